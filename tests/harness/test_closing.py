"""What a run prints last: a few rows of lm-eval's table, and the summary."""

import json
import os
import re
import subprocess
import sys

import pytest
from lm_eval.utils import make_table

import tom_tasks
from tests.support import (
    EMBEDDER,
    REAL_MODEL,
    ScriptedLM,
    evaluate,
    guesser,
    log_run,
    real_data,
    scores,
    task_manager,
)
from tom_tasks.cli import main
from tom_tasks.harness.closing import summary_of


def cells_of(summary):
    """By task, its cells of the summary's table."""
    rows = (re.split(r"  +", line) for line in summary.partition("\n\n")[0].splitlines()[1:])
    return {name: cells for name, *cells in rows}


def notes_of(summary):
    return summary.partition("\n\n")[2].splitlines()[1:]


def metrics_in(table):
    return [line.split("|")[5].strip() for line in table.splitlines()[2:] if line.startswith("|")]


def test_the_summary_has_the_reports_score_interval_and_floor(printed, tmp_path):
    summary = summary_of(log_run(tmp_path, "tomi", guesser(0.7), data=real_data("tomi"), limit=200))
    table = printed("report", tmp_path, "--summary")
    shown = re.search(r"\| (\S+) \[(\S+), (\S+)\] \|\n\| Floor.*?\| ([\d.]+)", table).groups()
    value, low, high, floor = (f"{float(number) / 100:.3f}" for number in shown)
    headline, score, against, _, published = cells_of(summary)["tomi"]
    assert (headline, score, against) == ("acc", f"{value} [{low}, {high}]", f"{floor}, score is above")
    assert published == "0.686, GPT-3.5-turbo"


@pytest.mark.parametrize(
    ("reply", "verdict"),
    [(lambda r: "Pass", "score is below"), (lambda r: r.doc["choices"][0], "within noise")],
)
def test_only_a_whole_interval_is_above_or_below_the_floor(reply, verdict):
    results = evaluate("tomi", ScriptedLM(reply), real_data("tomi"), metadata={"tom_questions": 60})
    assert cells_of(summary_of(results))["tomi"][2].endswith(verdict)


def test_published_figures_stand_only_where_they_compare():
    def summary(task, data=None, **metadata):
        return summary_of(evaluate(task, data=data or real_data("mmtom_qa"), metadata=metadata, limit=40))

    plain = summary("mmtom_qa")
    assert cells_of(plain)["mmtom_qa"][-2:] == ["0.825", "0.717, BIP-ALM with a fine-tuned GPT-J"]
    assert "follow the authors' rule, by which this run gets 1.000" in plain
    on_sample = summary("mmtom_qa", "sample")
    assert "This is the bundled sample" in on_sample
    for other in (on_sample, summary("mmtom_qa_mc"), summary("mmtom_qa", tom_probe="no_story")):
        assert "Humans" not in other and "published" not in other


def test_damage_is_told_of_the_task_that_has_it():
    model = ScriptedLM(lambda r: "" if r.task_name == "tomi" and r.doc["gold"] else r.doc["target"])
    assert "tomi: 48% of replies are empty." in notes_of(summary_of(evaluate(["tomi", "mmtom_qa"], model)))


def test_too_few_questions_are_called_so(caplog):
    notes = notes_of(summary_of(evaluate(["fantom_short", "opentom", "tombench", "tomi"], limit=1)))
    assert {note.partition(". Raise")[0] for note in notes} >= {
        "fantom_short, opentom, tombench: There are too few questions for the headline",
        "tomi: There are too few questions for an interval",
        "tom_score rests on too few questions to mean anything",
    }
    assert "tomi: Its tom_score of 0 rests on too little" in caplog.text


def test_every_task_has_its_line_and_a_few_rows_unless_nothing_is_scored():
    tasks = task_manager().all_subtasks
    results = evaluate(tasks, metadata={"tom_stories": 3, "tom_questions": 12})
    summary = summary_of(results)
    assert sorted(name.partition(" ")[0] for name in cells_of(summary)) == sorted(tasks)
    assert "tinytom: There is no acc_token_norm, since the run had no tokenizer." in notes_of(summary)
    table = make_table(results)
    assert len(metrics_in(table)) <= 6 * len(tasks) and "N/A|±" not in table
    assert summary_of(evaluate("tomi", predict_only=True)) == ""


def test_the_table_is_short_and_the_results_are_whole():
    results = evaluate("fantom_short")
    before = json.dumps(results["results"])
    shown = ["all", "all_star", "answerability_all", "info_access_all", "tom_score", "unanswered"]
    assert metrics_in(make_table(results)) == shown
    assert json.dumps(results["results"]) == before
    everything = evaluate("fantom_short", metadata={"tom_metrics": "all"})
    assert metrics_in(make_table(everything)) == sorted(scores(results, "fantom_short"))


def test_a_group_has_its_line_after_the_last_table():
    results = evaluate("theory_of_mind", guesser(0.6))
    assert "Headline" not in make_table(results)
    summary = make_table(results, "groups").partition("\n\n")[2]
    value = scores(results, "theory_of_mind")["tom_score"]
    assert cells_of(summary)["theory_of_mind"][1].startswith(f"{value:.3f} [")


def test_other_peoples_tasks_and_a_users_own_metrics_print_as_they_did(tmp_path):
    (tmp_path / "rows.jsonl").write_text('{"text": "Hi", "target": "Ho"}\n')
    (tmp_path / "theirs.yaml").write_text(
        f"task: theirs\ndataset_path: json\ndataset_kwargs: {{data_files: {tmp_path / 'rows.jsonl'}}}\n"
        "test_split: train\ndoc_to_text: text\ndoc_to_target: target\nmetric_list: [{metric: exact_match}]\n"
    )
    tomi = task_manager().task_index["tomi"].yaml_path
    (tmp_path / "mine.yaml").write_text(
        f"include: {tomi}\ntask: mine\ntag: []\nmetric_list: [{{metric: acc_memory}}]\n"
    )
    alone = evaluate("theirs", include=tmp_path)
    assert make_table(alone) == make_table.__wrapped__(alone)
    beside = evaluate(["theirs", "mine"], include=tmp_path)
    assert sorted(metrics_in(make_table(beside))) == ["acc_memory", "exact_match"]
    assert list(cells_of(summary_of(beside))) == ["mine"]


def run_outside_a_repository(folder, *arguments, **environment):
    environment = (
        os.environ | {"TOM_TASKS_DATA": "sample", "GIT_CEILING_DIRECTORIES": str(folder)} | environment
    )
    command = [sys.executable, "-m", *arguments]
    return subprocess.run(command, cwd=folder, env=environment, capture_output=True, text=True, check=True)


def test_the_stock_command_ends_with_the_summary_within_thirty_lines(tmp_path):
    metadata = json.dumps({"tom_embedder": EMBEDDER, "tom_tokenizer": REAL_MODEL})
    flags = ["--model", "dummy", "--tasks", "fantom_short,tinytom", "--metadata", metadata]
    said = run_outside_a_repository(tmp_path, "lm_eval", *flags).stdout
    assert len(said.splitlines()) <= 30
    assert list(cells_of(said.partition("|\n\n")[2])) == ["fantom_short", "tinytom"]


def test_without_the_start_up_hook_the_summary_is_logged(tmp_path):
    flags = ["--model", "dummy", "--tasks", "tomi_mc", "--include_path", tom_tasks.include_path()]
    said = run_outside_a_repository(tmp_path, "lm_eval", *flags, TOM_TASKS_DISCOVERY="off")
    assert re.search(r"^tomi_mc +acc +0\.\d+ \[", said.stderr, re.MULTILINE)


def test_our_commands_do_not_let_git_complain(capfd, monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("TOM_TASKS_DATA", "sample")
    assert main(["run", "--model", "dummy", "--tasks", "tomi_mc"]) == 0
    said = capfd.readouterr()
    assert "fatal" not in said.err and said.out.endswith("say nothing about a model.\n")
