import json
import shutil
from statistics import fmean

import pytest

import tom_tasks
from tests.support import (
    SAMPLE_FOLDER,
    ScriptedLM,
    chance,
    evaluate,
    load_task,
    needs_shared,
    real_data,
    scores,
    shown_baselines,
)
from tom_tasks.errors import DataError, TomTasksError
from tom_tasks.harness.closing import summary_of
from tom_tasks.yaml.simpletom import utils

PARTS = {"mental_state": "mental-state-qa", "behavior": "behavior-qa", "judgment": "judgment-qa"}
ASKS = {
    "simpletom": "Respond with just",
    "simpletom_cot": "Think step by step to arrive at an answer. Start your response by explaining your reasoning "
    'process and end your response with "Therefore, the answer is: " followed by ',
}


def authors_prompt(row, ask):
    first, second = row["choices"]["text"]
    return (
        "<system>You are a helpful assistant.<user>"
        "Given the following story, answer the question by giving the correct answer choice, (A) or (B).\n\n"
        f"Story:\n{row['story']}\n\nQuestion: {row['question']} \n(A) {first} \n(B) {second}\n\n"
        f'What is the correct answer? {ask} "(A)" or "(B)"\n<assistant>'
    )


@pytest.mark.parametrize(("task", "budget"), [("simpletom", 20), ("simpletom_cot", 500)])
def test_the_prompts_and_scores_are_those_counted_from_the_files(task, budget):
    def is_b(prompt):
        return chance(prompt) < 0.4

    prompts, expected = set(), {}
    for kind, part in PARTS.items():
        lines = (real_data(task) / "simpletom" / part / "test.jsonl").read_bytes().splitlines()
        keyed = [(authors_prompt(row, ASKS[task]), row["answerKey"]) for row in map(json.loads, lines)]
        prompts |= {prompt for prompt, _ in keyed}
        expected[f"acc_{kind}"] = fmean("AB"[is_b(prompt)] == key for prompt, key in keyed)
        expected[f"acc_{kind}_authors"] = fmean(key == "A" for _, key in keyed)  # it reads both replies as A

    model = ScriptedLM(lambda r: "Not (A) but (B)" if is_b(r.args[0]) else "(A)")
    found = scores(evaluate(task, model, real_data(task), apply_chat_template=True, log_samples=False), task)
    assert set(model.prompts) == prompts
    assert load_task(task).config.generation_kwargs["max_gen_toks"] == budget
    assert found.keys() - expected.keys() == {"tom_score", "unanswered"}
    assert {name: found[name] for name in expected} == pytest.approx(expected)


@pytest.mark.parametrize(
    ("reply", "cot", "letter"),
    [
        ("Not (B) but (A)", False, "A"),
        ("(D) or (C)", False, "C"),
        ("A guess: (B", False, "B"),
        ("Answer: B", False, "B"),
        ("ANSWER B", False, "B"),
        ("Because", False, "B"),
        ("A or B", False, None),
        ("b", False, None),
        ("The answer is (A)? No.\nTherefore, the answer is: (B)", True, "B"),
        ("The answer is (A)? No.\nTherefore, the answer is: (B)", False, "A"),
        ("(A) fails, so (B)", True, "A"),
    ],
)
def test_the_authors_rule(reply, cot, letter):
    assert utils.read_letter(reply, cot) == letter


@pytest.mark.parametrize("reply", ["{option}", "({letter}) {option}", "There is no doubt: ({letter})"])
def test_our_reading_takes_either_option_by_its_words(reply):
    task = load_task("simpletom")
    for question in task.questions:
        for letter, option in zip("AB", question["choices"], strict=True):
            assert task.scorer.judge(question, reply.format(letter=letter, option=option))["read"] == letter


def test_a_letter_with_the_other_options_words_is_no_answer():
    task = load_task("simpletom")
    assert {task.scorer.judge(q, f"(A) {q['choices'][1]}")["read"] for q in task.questions} == {None}


def test_stories_that_differ_in_severity_are_one_cluster():
    kettles = [q for q in load_task("simpletom").questions if "kettle" in q["question_id"]]
    assert (len(kettles), {question["story_id"] for question in kettles}) == (6, {"kettle"})


@needs_shared  # the figures are those of its rebuilt rows
def test_rules_without_theory_of_mind_get_most_questions():
    found = shown_baselines("simpletom")
    assert found["Always No"]["acc_mental_state"] == found["Always Reasonable"]["acc_judgment"] == 100
    assert (found["Shorter option"]["acc_behavior"], found["Shorter option"]["tom_score"]) == (92.9, 85.9)


def test_the_summary_has_a_rule_beside_each_score():
    summary = summary_of(evaluate("simpletom"))
    assert '"Shorter option" gets acc_behavior 0.667, acc_judgment 1.000, tom_score 0.333' in summary
    assert '"Always No" gets acc_mental_state 1.000' in summary
    assert "no score shows that a model tracks who knows what" in summary


def test_it_offers_no_reward():
    task = tom_tasks.load("simpletom", data="sample")
    name = task.prompts[0]["question_id"]
    with pytest.raises(TomTasksError, match="simpletom offers no reward: nobody in its stories is aware"):
        task.reward([""], ["(A)"], [name])


def test_a_download_with_too_few_rows_is_refused(monkeypatch):
    monkeypatch.setattr("tom_tasks.utils.files.cached_path", lambda file: SAMPLE_FOLDER / file.path)
    with pytest.raises(DataError, match="has 6 records, and the release has 1147"):
        tom_tasks.load("simpletom")


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("_action", "_judge", "behavior-qa/test.jsonl: id 'kettle_sev1_judge': the ids of this file end in"),
        ('["A", "B"]', '["B", "A"]', "must have the labels A and B"),
        ('"answerKey": "B"', '"answerKey": "C"', "row 2, field 'answerKey'"),
    ],
)
def test_a_file_of_another_shape_is_named(old, new, message, tmp_path):
    path = shutil.copytree(SAMPLE_FOLDER / "simpletom", tmp_path / "simpletom") / "behavior-qa/test.jsonl"
    path.write_text(path.read_text().replace(old, new))
    with pytest.raises(DataError, match=message):
        load_task("simpletom", tmp_path)


def test_reordering_moves_the_right_option_with_its_letter():
    plain, moved = (load_task("simpletom", **probe).questions for probe in ({}, {"tom_probe": "reordered"}))
    for before, after in zip(plain, moved, strict=True):
        assert after["target"] != before["target"]
        assert f"\n{after['target']} {before['choices'][before['gold']]}" in after["prompt"]
