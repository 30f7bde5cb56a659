"""`exploretom_hard` against shortcuts. With -s, prints the figures in the docs."""

import hashlib
import json
import os
import re
import subprocess
import sys
from collections import defaultdict
from itertools import islice
from statistics import fmean

import pytest

from benchmarks.labels.replay import replay
from tests.explore.text_rules import BLIND, OUTER
from tests.support import evaluate, scores
from tom_tasks.explore import hard
from tom_tasks.explore.fresh import fresh_quiz, fresh_rows
from tom_tasks.yaml.exploretom import baselines
from tom_tasks.yaml.exploretom.pack import generated_questions
from tom_tasks.yaml.exploretom.world.actions import Carry, Change, Fact, Put
from tom_tasks.yaml.exploretom.world.shortcuts import Shortcuts
from tom_tasks.yaml.exploretom.world.story import Story

FEW = 27
PARTIAL = {
    "without modifiers": Shortcuts.without_modifiers,
    "the inner person's belief": Shortcuts.inner_belief,
    "the outer person's belief": Shortcuts.outer_belief,
}


def interesting(rows):
    return [doc for doc in generated_questions(rows) if doc["labels"]["interesting"]]


def accuracy(documents, rule):
    return fmean(rule(doc) == doc["target"] for doc in documents)


@pytest.mark.parametrize(
    ("seed", "stories"), [(0, FEW), *(pytest.param(seed, 360, marks=pytest.mark.slow) for seed in range(5))]
)
def test_no_shortcut_solves_them(seed, stories):
    documents, by_story = interesting(hard.hard_rows(seed, stories)), defaultdict(list)
    for doc in documents:
        by_story[doc["story_id"], doc["kind"], doc["labels"]["order"]].append(doc)
    assert {accuracy(docs, rule) for docs in by_story.values() for rule in BLIND.values()} == {0.5}
    partial = {
        name: fmean(baselines.choice_by(rule, doc) == doc["gold"] for doc in documents)
        for name, rule in PARTIAL.items()
    }
    print(f"\nseed {seed}: {len(documents)} questions; outer name {accuracy(documents, OUTER):.3f};", partial)
    assert len(documents) / stories >= 1500 / 360
    assert max(partial.values()) <= 0.73
    assert len({key[1:] for key in by_story}) >= 5


def test_the_same_rules_do_solve_the_fresh_stories():
    documents = interesting(fresh_rows(0, 54))
    assert accuracy(documents, BLIND["name matching"]) > 0.65
    for doc in documents:
        assert doc["choices"][baselines.name_matching(doc)] == BLIND["name matching"](doc)


def oddities(story):
    for at, action in enumerate(story.actions):
        before = Story.of(story.actions[:at]).tracker
        if isinstance(action, Put | Carry | Change) and (holder := before.container_of(action.item)):
            yield from ["lost object"] * (
                before.belief((action.actor,), Fact("container", action.item)) != holder
            )
    for sentence in story.sentences:
        yield from ["own subject"] * bool(re.search(r"\b([A-Z]\w+) .*that \1 is in", sentence))


def test_the_stories_read_naturally_and_their_text_gives_their_labels():
    assert {odd for index in range(54) for odd in oddities(fresh_quiz(0, index).draft.story)} == {
        "lost object",
        "own subject",
    }
    assert [odd for quiz in islice(hard.hard_quizzes(3), FEW) for odd in oddities(quiz.draft.story)] == []
    rows = hard.hard_rows(0, FEW)
    assert [result.agrees for result in replay(rows)] == [True] * len(rows)


def test_a_seed_gives_the_same_stories_everywhere():
    """If this fails, every seed's stories have changed: raise the tasks' versions."""
    script = "import json; from tom_tasks.explore.hard import hard_rows; print(json.dumps(hard_rows(0, 9)))"
    other = subprocess.check_output([sys.executable, "-c", script], env={**os.environ, "PYTHONHASHSEED": "1"})
    rows = hard.hard_rows(0, 9)
    assert json.loads(other) == rows
    assert hashlib.sha256(json.dumps(rows).encode()).hexdigest()[:16] == "6e5de640ffe9299f"


def test_more_stories_extend_a_seed_and_another_seed_shares_nothing():
    few, more, other = (generated_questions(hard.hard_rows(seed, n)) for seed, n in ((1, 2), (1, 3), (2, 2)))
    assert more[: len(few)] == few
    for field in ("question_id", "prompt"):
        assert not {doc[field] for doc in few} & {doc[field] for doc in other}


def test_both_tasks_ask_the_same_questions_and_score_gold_as_right():
    tasks = ["exploretom_hard", "exploretom_hard_mc"]
    results = evaluate(tasks, metadata={"tom_seed": 4, "tom_stories": 3}, log_samples=True)
    expected = {doc["question_id"] for doc in generated_questions(hard.hard_rows(4, 3))}
    for task in tasks:
        assert {sample["doc"]["question_id"] for sample in results["samples"][task]} == expected
        assert scores(results, task)["acc_interesting"] == scores(results, task)["tom_score"] == 1
        signature = results["configs"][task]["metadata"]["signature"]
        assert signature.endswith("|stories:3|story-seed:4") and "reworded" not in signature
