"""What version 0.1.0 stored. make_2296b70.py made the archive."""

import json
import shutil

import pytest

from tests.released.support import (
    READING_NOW,
    assert_same_cells,
    assert_same_scores,
    report_of,
    results_in,
    unpacked,
)
from tests.support import REAL_MODEL, SAMPLE_FOLDER, evaluate, guesser, load_task, log_run, scored, scores
from tom_tasks.cli import main
from tom_tasks.replay.prompt_rows import prompt_rows
from tom_tasks.report.marks import flags_of
from tom_tasks.runs.loading import load_runs

SAMPLE = '--metadata={"tom_data": "sample"}'


@pytest.fixture(scope="module")
def stored(tmp_path_factory):
    return unpacked("2296b70", tmp_path_factory.mktemp("released"))


def rows_in(path):
    return [json.loads(line) for line in path.read_text().splitlines()]


@pytest.mark.parametrize("reading", READING_NOW)
def test_stored_runs_give_the_same_report(stored, reading, tmp_path):
    report = report_of(stored / "runs", READING_NOW[reading], tmp_path / "report.json")
    assert_same_cells(report, json.loads((stored / f"runs_{reading}.json").read_text()))


def test_a_stored_runs_plain_names_now_hold_what_its_robust_ones_did(stored):
    released, compared = results_in(stored / "runs"), 0
    for run in load_runs([stored / "runs"]):
        then, now = scores(released, run.task), run.scores()
        for name in (name.removesuffix("_robust") for name in then if name.endswith("_robust")):
            assert now[name].value == pytest.approx(then[f"{name}_robust"]), run.task
            if f"{name}_authors" in now:
                assert now[f"{name}_authors"].value == pytest.approx(then[name]), run.task
                compared += 1
    assert compared > 12


def test_a_stored_run_gets_todays_tom_score_and_says_that_it_was_scored_again(stored):
    (run,) = load_runs([stored / "runs"], tasks=["tomi"])
    live = scored(load_task("tomi"), run.responses, run.questions)["tom_score"]
    assert run.scores()["tom_score"] == live
    assert live.value != scores(results_in(stored / "runs"), "tomi")["tom_score"]
    assert "run at version 1.0, scored again by the rules of 4.0" in flags_of(run)


def test_a_stored_limited_run_pairs_with_todays(stored, tmp_path, capsys):
    log_run(tmp_path, ["hitom", "mmtom_qa", "tombench"], guesser(0.7), limit=10)
    capsys.readouterr()
    assert main(["compare", str(stored / "limited"), str(tmp_path)]) == 0
    printed = capsys.readouterr().out
    assert "reply budget: 32, 1024" in printed
    gains = [line.split("|")[4].split()[0] for line in printed.splitlines() if line.startswith("| acc ")]
    assert [float(gain) for gain in gains] == [0, 0, 0]


@pytest.mark.parametrize("task", ["mmtom_qa", "tombench", "tombench_zh_cot"])
@pytest.mark.parametrize("form", ["prompts", "batch"])
def test_replies_to_stored_prompts_are_scored_under_their_own_budget(stored, task, form, tmp_path):
    asked = rows_in(stored / f"{task}_{form}.jsonl")
    body = {"choices": [{"message": {"content": "(a)"}, "finish_reason": "stop"}]}
    if form == "batch":
        rows = [
            {"custom_id": row["custom_id"], "response": {"status_code": 200, "body": body}} for row in asked
        ]
    else:
        rows = [{key: row[key] for key in ("question_id", "fingerprint")} | {"reply": "(a)"} for row in asked]
    (tmp_path / "replies.jsonl").write_text("".join(json.dumps(row) + "\n" for row in rows))
    assert main(["score", task, str(tmp_path / "replies.jsonl"), SAMPLE, f"--output_path={tmp_path}"]) == 0
    results = results_in(tmp_path)
    assert scores(results, task)["unanswered"] == 0
    assert ("|budget:" in results["configs"][task]["metadata"]["signature"]) == (task != "mmtom_qa")


def test_stored_demos_give_the_same_questions_and_scores(stored):
    options = {"tom_demos": str(stored / "demos.json"), "tom_reading": "authors", "tom_tokenizer": REAL_MODEL}
    results = evaluate("opentom_cot", guesser(0.8), metadata=options)
    assert_same_scores(results, results_in(stored / "tuned"))
    (run,) = load_runs([stored / "tuned"])
    for sample, question in zip(results["samples"]["opentom_cot"], run.questions, strict=True):
        assert question.items() <= sample["doc"].items()


@pytest.mark.parametrize("gen_kwargs", [{}, {"max_gen_toks": 500}], ids=["its budget", "a given budget"])
def test_replies_to_few_shot_prompts_on_a_repeated_story_are_scored(gen_kwargs, tmp_path, capsys):
    """Version 0.1.0 drew a question's examples by its `group`, and had a budget of 32 tokens."""
    data = shutil.copytree(SAMPLE_FOLDER / "tombench", tmp_path / "data/tombench").parent
    shutil.copy(data / "tombench/Hidden Emotions.jsonl", data / "tombench/Moral Emotions.jsonl")

    def requests(story_field, budget):
        task = load_task("tombench", data).configured(1, gen_kwargs or budget)
        task.sampler.story_field = story_field
        return prompt_rows(task, None, None)

    former, current = requests("group", {"max_gen_toks": 32}), requests("story_id", {})
    assert [request.messages for request in former] != [request.messages for request in current]
    flags = ["--num_fewshot=1", f"--metadata={json.dumps({'tom_data': str(data)})}"]
    flags += [f"--gen_kwargs={json.dumps(gen_kwargs)}"]
    for asked in (former, current):
        rows = [{"question_id": r.id, "fingerprint": r.fingerprint, "reply": "[[A]]"} for r in asked]
        (tmp_path / "replies.json").write_text(json.dumps(rows))
        assert main(["score", "tombench", str(tmp_path / "replies.json"), *flags]) == 0
        assert ("|budget:32|" in capsys.readouterr().out) == (asked is former and not gen_kwargs)
