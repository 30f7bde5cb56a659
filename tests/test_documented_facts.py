"""Where the docs repeat a benchmark's facts, they agree with its declaration."""

import re
from pathlib import Path

import pytest

from tests.support import FIRST_NINE, task_manager
from tom_tasks.registry import benchmarks

ROOT = Path(__file__).parents[1]
PAGES = "\n".join(path.read_text() for path in [ROOT / "README.md", *ROOT.glob("docs/*.md")])


def rows_under(*headings):
    """Those of the one table, on whatever page, that has these columns among its own."""
    tables = [
        [[cell.strip() for cell in line.split("|")[1:-1]] for line in table.splitlines()]
        for table in re.findall(r"(?:^\|.*\n)+", PAGES, re.MULTILINE)
    ]
    ((header, _, *rows),) = (table for table in tables if set(headings) <= set(table[0]))
    return [dict(zip(header, row, strict=True)) for row in rows]


def names_in(cell):
    return re.findall(r"`(\w+)/?`", cell)


def test_the_table_of_tasks_has_the_declared_licences():
    for row in rows_under("Benchmark", "Licence"):
        if folder := re.search(r"yaml/(\w+)/README", row["Benchmark"]):
            assert row["Licence"] == benchmarks()[folder[1]].licence


@pytest.mark.parametrize("name", [name for name, benchmark in benchmarks().items() if benchmark.exported])
def test_an_exported_readme_has_the_declared_licence(name):
    licence, _, _conditions = benchmarks()[name].licence.partition(",")
    assert f"Licence: {licence}" in (benchmarks()[name].folder / "README.md").read_text()


def test_the_table_of_tasks_has_their_kinds_and_headlines():
    scorers = {task: b.scorer_of(task) for b in benchmarks().values() for task in b.definitions}
    documented = set()
    for row in rows_under("Generative tasks", "Tasks for base models", "Headline metric"):
        generative, for_base = names_in(row["Generative tasks"]), names_in(row["Tasks for base models"])
        assert all(scorers[task].is_generative for task in generative)
        assert not any(scorers[task].is_generative for task in for_base)
        assert names_in(row["Headline metric"]) == [scorers[(generative or for_base)[0]].headline]
        documented |= {*generative, *for_base}
    assert documented >= {task for task in scorers if task.startswith(FIRST_NINE)}


def test_the_table_of_tags_has_their_members():
    manager = task_manager()
    documented = {names_in(row["Tag"])[0]: set(names_in(row["Tasks"])) for row in rows_under("Tag", "Tasks")}
    assert documented == {tag: manager.task_index[tag].tags for tag in manager.all_tags}
