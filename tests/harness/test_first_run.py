"""What a newcomer sees: the list of tasks, and a quiet start."""

import pytest

import tom_tasks
from tests.support import FIRST_NINE, evaluate, load_task, real_data, scores, task_manager
from tom_tasks.metrics.baseline_scores import headline_floor
from tom_tasks.registry import OURS

EXACT_ROWS = {task: row for b in OURS for task, row in b.sizes.items() if not row["floor"].startswith("~")}
QUICK = ("bigtom", "mmtom_qa", "tomi", "tombench_mc", "hitom_mc")


def test_the_fantom_sample_has_its_headline_within_ten_questions():
    assert scores(evaluate("fantom_short", limit=10), "fantom_short")["all_star"] == 1


def test_python_shows_no_bar_for_instant_work(capsys):
    assert tom_tasks.load("tomi", data="sample").prompts
    assert "it/s" not in capsys.readouterr().err


def test_the_list_has_every_task_and_reads_no_data(printed, monkeypatch):
    monkeypatch.setenv("TOM_TASKS_DATA", "/no/such/folder")
    listed = printed("list")
    rows = [
        [cell.strip() for cell in line.split("|")[1:-1]] for line in listed.splitlines()[2:] if "|" in line
    ]
    assert sorted(row[0] for row in rows) == sorted(task_manager().all_subtasks)
    assert ["tomi_mc", "1,000", "acc", "0.529", "base", "CC BY-NC 4.0"] in rows
    assert "unknown" not in printed("list", *FIRST_NINE, *(b.name for b in OURS if b.sizes))
    assert "Unknown benchmark" in printed("list", "tomy", status=1)


@pytest.mark.parametrize(
    "name", [task if task in QUICK else pytest.param(task, marks=pytest.mark.slow) for task in EXACT_ROWS]
)
def test_the_listed_size_and_floor_are_those_of_the_data(name):
    task = load_task(name, real_data(name))
    floor = headline_floor(task.benchmark, task.rules, task.questions)
    assert (EXACT_ROWS[name]["questions"], EXACT_ROWS[name]["floor"]) == (
        f"{len(task.questions):,}",
        f"{floor:.3f}",
    )
