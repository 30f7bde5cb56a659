"""The probes on every question of the real data."""

import json
import re
from collections import defaultdict
from functools import cache

import pytest

from tests.support import load_task, real_data, scored
from tom_tasks.metrics.question import story_of
from tom_tasks.probes.renaming import with_names

# For each task, the least share of its questions that the probe must keep.
RENAMED = {
    "bigtom": 0.98,
    "exploretom": 1,
    "exploretom_infilled": 0.99,
    "fantom_short": 0.85,
    "fantom_full": 0.8,
    "hitom": 1,
    "mmtom_qa": 1,
    "opentom": 1,
    "tombench": 0.35,
    "tomi": 1,
}
REORDERED = {"bigtom": 1, "fantom_short": 0.13, "hitom": 1, "mmtom_qa": 1, "tombench": 0.999, "tomi": 1}


@cache
def plain_questions(task):
    return {question["question_id"]: question for question in load_task(task, real_data(task)).questions}


def perfect_response(question):
    orders = question.get("orders")
    return tuple(order["target"] for order in orders) if orders else question["target"]


def assert_perfect(task, questions):
    judged = [task.scorer.judge(question, perfect_response(question)) for question in questions]
    assert [j["question_id"] for j in judged if task.scorer.in_tom_score(j) and not j["right"]] == []
    assert scored(task, map(perfect_response, questions), questions)["tom_score"].value == pytest.approx(1)


def options_of(question):
    return (question.get("extra") or {}).get("statements") or question["choices"]


@pytest.mark.parametrize("name", RENAMED)
def test_renaming_leaves_no_old_name_can_be_undone_and_keeps_a_perfect_score(name):
    plain, task = plain_questions(name), load_task(name, real_data(name), tom_probe="renamed")
    questions, by_story = task.questions, defaultdict(list)
    for question in questions:
        by_story[question["story_id"]].append(question)
        assert not question["labels"].pop("lacks", None)  # FANToM notes there what a set has lost.
    assert len(questions) >= RENAMED[name] * len(plain)
    assert int(task.setup.probe_left_out or 0) == len(plain) - len(questions)

    for asked in by_story.values():
        new_names = dict(asked[0]["renamed"])
        assert all(question["renamed"] == asked[0]["renamed"] for question in asked)
        assert len(set(new_names.values())) == len(new_names) > 0
        asked = [{key: value for key, value in question.items() if key != "renamed"} for question in asked]
        old_name = re.compile(rf"\b(?:{'|'.join(map(re.escape, new_names))})\b", re.IGNORECASE)
        assert not old_name.findall(json.dumps(asked, ensure_ascii=False).replace("\\n", " "))
        undone = with_names(asked, {new: old for old, new in new_names.items()})
        assert undone == [plain[question["question_id"]] for question in asked]
    assert_perfect(task, questions)


@pytest.mark.parametrize("name", REORDERED)
def test_reordering_moves_the_right_option_and_keeps_a_perfect_score(name):
    plain, task = plain_questions(name), load_task(name, real_data(name), tom_probe="reordered")
    questions = task.questions
    assert len(questions) >= REORDERED[name] * len(plain)
    for question in questions:
        before = plain[question["question_id"]]
        assert question["gold"] != before["gold"]
        assert options_of(question)[question["gold"]] == options_of(before)[before["gold"]]
        assert story_of(question) == story_of(before)
        assert question["prompt"] != before["prompt"]
        assert sorted(question["prompt"].replace(" ", "")) == sorted(before["prompt"].replace(" ", ""))
    assert_perfect(task, questions)


@pytest.mark.parametrize("name", ["bigtom", "fantom_short", "hitom", "mmtom_qa", "tombench"])
def test_after_reordering_the_targets_letter_stands_before_the_right_text(name):
    """This reads the prompt alone, so a wrong `gold` that agrees with a wrong `target` cannot pass."""
    plain = plain_questions(name)
    for question in load_task(name, real_data(name), tom_probe="reordered").questions:
        before = plain[question["question_id"]]
        letter = re.search(r"[A-Za-z]", question["target"])[0]
        right_text = options_of(before)[before["gold"]].strip()
        listing = question["prompt"][question["story_span"][1] :]
        assert re.search(rf"\b{letter}[.)] *{re.escape(right_text)}", listing), question["question_id"]


@pytest.mark.parametrize(
    ("name", "accuracy"),
    [("bigtom", 48.0), ("fantom_short_mc", 73.2), ("mmtom_qa", 57.7), ("tombench", 43.2)],
)
def test_without_the_story_the_question_stays_and_a_blind_learner_gets_its_share(name, accuracy):
    plain = plain_questions(name)
    questions = load_task(name, real_data(name), tom_probe="no_story").questions
    assert [question["question_id"] for question in questions] == list(plain)
    for question in questions:
        before = plain[question["question_id"]]
        assert question["prompt"].strip() == before["prompt"].replace(story_of(before), "", 1).strip()
    closed = [q for q in questions if not name.startswith("fantom") or q["kind"] == "belief_choice"]
    right = sum(question["blind_choice"] == question["gold"] for question in closed)
    assert 100 * right / len(closed) == pytest.approx(accuracy, abs=1)
