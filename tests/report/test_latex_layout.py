"""Splitting a table into parts."""

from tom_tasks.report.writers.latex_layout import parts_of
from tom_tasks.report.writers.table import Cell, Row, Table


def test_published_rows_that_lack_most_of_a_long_breakdown_leave_no_empty_part():
    metrics = {f"slice {number}": f"slice {number}" for number in range(120)}
    model = Row("model", "model", dict.fromkeys(metrics, Cell(0.5)))
    published = [Row(f"Published-{number}", "published", {"slice 0": Cell(0.5)}) for number in range(8)]
    parts = parts_of(Table("task", "by slice", metrics, [model, *published], is_breakdown=True), 200)
    assert all(part.table.rows and part.width <= 200 for part in parts)
    assert {row.name for part in parts for row in part.table.rows} == {
        row.name for row in [model, *published]
    }
    assert [name for part in parts if model in part.table.rows for name in part.table.columns] == list(
        metrics
    )
