"""Writes CSV and JSON, for programs to read. Whatever a name holds, it stays text."""

import csv
import io
import json
from collections.abc import Sequence
from dataclasses import asdict, replace

from tom_tasks.report.writers.markdown import one_line
from tom_tasks.report.writers.table import Cell, Row, Table

JSON_FORMAT = 1
CSV_HEADER = [
    "task",
    "table",
    "model",
    "kind",
    "flags",
    "metric",
    "value",
    "stderr",
    "low",
    "high",
    "mark",
    "source",
    "floor",
    "seeds",
    "seed_sd",
    "against",
    "difference",
    "p_holm",
]


def as_json(**records: object) -> str:
    return json.dumps({"format": JSON_FORMAT, **records}, indent=1, allow_nan=False) + "\n"


def as_csv(tables: Sequence[Table]) -> str:
    """Gives each score a line, on which it stands as a fraction."""
    output = io.StringIO()
    writer = csv.writer(output, lineterminator="\n")
    writer.writerow(CSV_HEADER)
    for table in tables:
        for row in table.rows:
            for metric, cell in _shown_cells(table, row).items():
                texts = [table.task, table.title, row.name, row.kind, "; ".join(row.flags), metric]
                low, high = cell.interval or (None, None)
                numbers = [cell.value, cell.stderr, low, high]
                line = [*map(_no_formula, texts), *numbers, cell.mark, _no_formula(row.source)]
                line += [cell.floor, cell.seeds, cell.seed_sd]
                line += [_no_formula(cell.against), cell.difference, cell.p_holm]
                writer.writerow(line)
    return output.getvalue()


def table_record(table: Table) -> dict[str, object]:
    rows = [replace(row, cells=_shown_cells(table, row)) for row in table.rows]
    return asdict(replace(table, rows=rows))


def _shown_cells(table: Table, row: Row) -> dict[str, Cell]:
    """Several tables may share a row, so it can hold cells that are not in this one's columns."""
    return {metric: row.cells[metric] for metric in table.columns if metric in row.cells}


def _no_formula(text: str) -> str:
    """A leading apostrophe keeps a spreadsheet from running the text as a formula."""
    text = one_line(text)
    return f"'{text}" if text.lstrip().startswith(("=", "+", "-", "@")) else text
