import hashlib
import json
import os
import subprocess
import sys
from collections import defaultdict
from statistics import fmean

import pytest

from tests.support import ScriptedLM, evaluate, scores
from tom_tasks.errors import TomTasksError
from tom_tasks.explore import fresh


def questions(**options):
    return fresh.build(**options)["test"].to_list()


GUESSES = {
    "always the affirmative, or the place first in the alphabet": lambda choices, story: (
        min(choices) if choices[0] in story else choices[0]
    ),
    "first mentioned": lambda choices, story: choices[0],
    "last introduced": lambda choices, story: choices[-1],
    "last mentioned": lambda choices, story: max(reversed(choices), key=story.rfind),
}


def guess_accuracy(documents, guess):
    return fmean(guess(doc["choices"], doc["prompt"].split("\n")[0]) == doc["target"] for doc in documents)


@pytest.mark.parametrize("options", [{}, {"tom_seed": 7, "tom_stories": 25}], ids=["default", "small"])
def test_baselines_are_at_chance(options):
    """With -s, prints the table in the docs."""
    documents, cells = questions(**options), defaultdict(list)
    for doc in documents:
        if doc["labels"]["interesting"] or doc["labels"]["order"] == "factual":
            kind = "state" if " believe" in doc["ask"] else doc["kind"]
            cells["topic" if kind in ("yes_no", "knowledge") else kind, doc["labels"]["order"]].append(doc)
    assert len(cells) == 9
    print("\nquestions, chance,", ", ".join(GUESSES))
    interesting = [doc for doc in documents if doc["labels"]["interesting"]]
    for name, docs in [*sorted(cells.items()), ("interesting", interesting), ("all", documents)]:
        chance = fmean(1 / len(doc["choices"]) for doc in docs)
        baselines = [guess_accuracy(docs, guess) for guess in GUESSES.values()]
        print(name, len(docs), *(f"{share:.3f}" for share in (chance, *baselines)))
        if name != "all":
            assert baselines == pytest.approx([chance] * len(GUESSES))


def test_a_seed_gives_the_same_stories_everywhere():
    """If this fails, every seed's stories have changed: raise FORMAT_VERSION and the tasks' versions."""
    script = (
        "import json; from tom_tasks.explore.fresh import fresh_rows; print(json.dumps(fresh_rows(0, 18)))"
    )
    other = subprocess.check_output([sys.executable, "-c", script], env={**os.environ, "PYTHONHASHSEED": "1"})
    rows = fresh.fresh_rows(0, 18)
    assert json.loads(other) == rows
    assert hashlib.sha256(json.dumps(rows).encode()).hexdigest()[:16] == "b8eef0ae0b2f5885"


def test_more_stories_extend_a_seed_and_another_seed_shares_nothing():
    few, more, other = (questions(tom_seed=seed, tom_stories=n) for seed, n in ((1, 3), (1, 5), (2, 3)))
    assert all(question in more for question in few)
    for field in ("question_id", "prompt"):
        assert not {doc[field] for doc in few} & {doc[field] for doc in other}


@pytest.mark.parametrize("stories", [0, -1])
def test_no_stories_is_refused(stories):
    with pytest.raises(TomTasksError, match="tom_stories must be at least 1"):
        evaluate("exploretom_fresh", metadata={"tom_stories": stories})


def test_both_tasks_ask_the_same_questions_and_score_gold_as_right():
    tasks = ["exploretom_fresh", "exploretom_fresh_mc"]
    results = evaluate(tasks, metadata={"tom_seed": 4, "tom_stories": 6}, log_samples=True)
    expected = {doc["question_id"] for doc in questions(tom_seed=4, tom_stories=6)}
    for task in tasks:
        assert {sample["doc"]["question_id"] for sample in results["samples"][task]} == expected
        assert {value for name, value in scores(results, task).items() if name.startswith("acc")} == {1.0}


def test_a_model_that_takes_the_last_candidate_scores_chance():
    model = ScriptedLM(reply=lambda request: request.doc["choices"][-1])
    results = evaluate("exploretom_fresh", model, metadata={"tom_stories": 18})
    documents = [doc for doc in questions(tom_stories=18) if doc["labels"]["interesting"]]
    chance = fmean(1 / len(doc["choices"]) for doc in documents)
    assert scores(results, "exploretom_fresh")["acc_interesting"] == pytest.approx(chance)
