"""The real data, with scripted replies whose scores came from the benchmarks' own code."""

import json

import pytest

from tests.support import (
    GENERATIVE,
    SHARED,
    SHEETS,
    conformance_sheet,
    evaluate,
    load_task,
    log_run,
    needs_shared,
    real_data,
    scored,
    scores,
    sheet_model,
)
from tom_tasks.metrics.question import story_of
from tom_tasks.runs.loading import load_runs
from tom_tasks.yaml.fantom import analyses as fantom_analyses

FIRST = ("fantom", "opentom", "mmtom_qa", "exploretom")
MORE = [name for name in SHEETS if not name.startswith(FIRST)]


@needs_shared
@pytest.mark.parametrize("task", SHEETS)
def test_sheet_gets_its_expected_scores(task, tmp_path):
    sheet = conformance_sheet(task)
    logged = "expected_analysis" in sheet
    options = {"data": SHARED / "data", "metadata": {"tom_reading": "authors"}, "log_samples": logged}
    results = log_run(tmp_path, task, sheet_model(sheet), **options)
    assert results["n-samples"][task]["effective"] == sheet["questions"]
    ours = scores(results, task)
    assert {name: ours[name] for name in sheet["expected"]} == pytest.approx(sheet["expected"], abs=1e-5)
    if logged:
        (run,) = load_runs([tmp_path], reading="authors")
        check = check_fantoms_analyses if run.benchmark.name == "fantom" else check_breakdowns
        check(run, sheet["expected_analysis"])


def check_breakdowns(run, expected):
    found = {name: score.value for _, table in run.benchmark.breakdowns(run) for name, score in table.items()}
    assert found == pytest.approx(expected, abs=1e-5)


def check_fantoms_analyses(run, expected):
    counts = expected.pop("tom:lists:wrong_reasons:freq") | expected.pop("tom:binary:wrong_reasons:freq")
    assert fantom_analyses.error_counts(run) == {"did_both": 0, **counts}
    found = fantom_analyses.belief_types(run) | fantom_analyses.character_tracking(run)
    assert {name: score.value for name, score in found.items()} == pytest.approx(
        {name.removeprefix("set:"): value for name, value in expected.items()}, abs=1e-5
    )


def real_task(name):
    task = load_task(name, real_data(name))
    return task.scorer, task.questions


@pytest.mark.parametrize("task", [name for name in GENERATIVE if name != "exploretom_infilled"])
def test_every_gold_answer_is_right_under_our_reading(task):
    scorer, questions = real_task(task)
    closed = [question for question in questions if question["kind"] not in ("fact", "belief_dist")]
    assert [q["question_id"] for q in closed if not scorer.judge(q, q["target"])["right"]] == []
    if task in MORE:  # the option's own words, with no letter
        said = (scorer.judge(q, q["choices"][q["gold"]]) for q in closed)
        assert [judgement["question_id"] for judgement in said if not judgement["right"]] == []


def options_of(question):
    """As the prompt lists them."""
    prompt = question["prompt"]
    after = prompt.index(question["ask"], question["story_span"][1]) + len(question["ask"])
    lines = prompt[after:].splitlines()
    return "\n".join(line for line in lines if any(text.strip() in line for text in question["choices"]))


@pytest.mark.parametrize("task", [name for name in MORE if not name.endswith(("_cot", "_control", "_2019"))])
def test_an_echo_of_the_prompt_or_its_options_is_no_answer(task):
    scorer, questions = real_task(task)
    for question in questions[:600]:
        whole = f"{question.get('system', '')}\n\n{question['prompt']}"
        for echo in (
            whole,
            " ".join(whole.split("\n")),
            question["prompt"],
            story_of(question),
            options_of(question),
        ):
            assert scorer.judge(question, echo)["read"] is None, echo


def test_opentoms_gold_places_are_right_as_the_release_spells_them():
    scorer, questions = real_task("opentom")
    files = {
        order: json.loads((real_data("opentom") / f"opentom/location_fg_{name}_new.json").read_text())
        for order, name in (("1st", "fo"), ("2nd", "so"))
    }
    for question in (q for q in questions if q["kind"] == "loc_fine"):
        released = files[question["labels"]["order"]][question["story_id"]][int(question["question_id"][-1])]
        assert scorer.judge(question, released["answer"])["right"], released


@pytest.mark.parametrize("task", ["fantom_short_mc", "fantom_full_mc", "opentom_mc", "mmtom_qa_mc"])
def test_a_slight_preference_for_gold_gets_full_marks(task):
    found = scores(evaluate(task, data=real_data(task), log_samples=False), task)
    assert found.pop("gold_prob") < 0.6
    assert found == pytest.approx(dict.fromkeys(found, 1.0))


def test_no_echoed_exploretom_question_is_an_answer():
    task = load_task("exploretom", real_data("exploretom"))
    found = scored(task, [question["ask"] for question in task.questions])
    assert round(found["acc_substring"].value, 3) == 0.614
    assert found["unanswered"].value == 1
