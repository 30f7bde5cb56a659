"""What a newcomer sees: the list of tasks, and the line that ends a run."""

import logging
import re

import pytest

import tom_tasks
from tests.support import ScriptedLM, evaluate, guesser, load_task, log_run, real_data, scores, task_manager
from tom_tasks.metrics.baseline_scores import headline_floor
from tom_tasks.registry import OURS

EXACT_ROWS = {task: row for b in OURS for task, row in b.sizes.items() if not row["floor"].startswith("~")}
QUICK = ("bigtom", "mmtom_qa", "tomi", "tombench_mc", "hitom_mc")


@pytest.fixture
def lines(caplog):
    caplog.set_level(logging.INFO, "lm_eval.tom_tasks")
    logging.getLogger("lm_eval.tom_tasks").addHandler(caplog.handler)

    def of_run(*arguments, run=evaluate, **keywords):
        caplog.clear()
        run(*arguments, **keywords)
        return list(dict.fromkeys(r.getMessage() for r in caplog.records if r.name == "lm_eval.tom_tasks"))

    yield of_run
    logging.getLogger("lm_eval.tom_tasks").removeHandler(caplog.handler)


def test_the_line_has_the_reports_score_interval_and_floor(lines, printed, tmp_path):
    (line,) = lines(tmp_path, "tomi", guesser(0.7), run=log_run, data=real_data("tomi"), limit=200)
    table = printed("report", tmp_path, "--summary")
    shown = re.search(r"\| (\S+) \[(\S+), (\S+)\] \|\n\| Floor.*?\| ([\d.]+)", table).groups()
    assert re.findall(r"0\.\d{3}", line) == [f"{float(number) / 100:.3f}" for number in shown]
    assert line.startswith("tomi: acc is ") and "above the floor" in line


@pytest.mark.parametrize(
    ("reply", "verdict"),
    [(lambda r: "Pass", "is below the floor"), (lambda r: r.doc["choices"][0], "within noise of the floor")],
)
def test_only_a_whole_interval_is_above_or_below_the_floor(lines, reply, verdict):
    (line,) = lines("tomi", ScriptedLM(reply), real_data("tomi"), metadata={"tom_questions": 60})
    assert verdict in line


def test_too_few_questions_are_called_so(lines):
    found = lines(["fantom_short", "opentom", "tombench", "tomi"], limit=1)
    assert [line.partition(": ")[2].partition(". Raise")[0] for line in sorted(found)] == [
        "1 question is too few for the headline, all_star",
        "1 question is too few for the headline, macro_f1",
        "1 question is too few for the headline, acc_task_avg",
        "acc is 1.000, but 1 question is too few for an interval",
    ]


def test_every_task_has_its_line_unless_nothing_is_scored(lines):
    tasks = task_manager().all_subtasks
    found = lines(tasks, metadata={"tom_stories": 3, "tom_questions": 12})
    assert sorted(re.split("[,:]", line)[0] for line in found) == sorted(tasks)
    assert (
        "tinytom, on the bundled sample: there is no acc_token_norm, since the run had no tokenizer." in found
    )
    assert lines("tomi", predict_only=True) == []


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
    assert "unknown" not in listed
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
