"""Each benchmark's authors' rule beside ours."""

import json
import random
from dataclasses import replace
from functools import cache

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.support import SAMPLE_FOLDER, chance, load_task, real_data, scored
from tom_tasks.metrics.baseline_scores import baselines
from tom_tasks.metrics.baselines import Guesser
from tom_tasks.metrics.replies import answer_text
from tom_tasks.metrics.scoring import Rules
from tom_tasks.metrics.statistics import estimates
from tom_tasks.yaml.exploretom import pack as exploretom
from tom_tasks.yaml.fantom import pack as fantom
from tom_tasks.yaml.mmtom_qa import pack as mmtom_qa
from tom_tasks.yaml.opentom import pack as opentom

MODULES = {"fantom": fantom, "opentom": opentom, "mmtom_qa": mmtom_qa, "exploretom": exploretom}


def fantom_rows():
    return json.loads((SAMPLE_FOLDER / "fantom/fantom_v1.json").read_text())


def build_fantom(rows, context):
    return fantom.load(context, read=lambda *_: rows)["test"].to_list()


@cache
def sample(name):
    return load_task(MODULES[name].BENCHMARK.main_task).questions


def judge(name, kind, reply, **changes):
    question = next(q for q in sample(name) if q["kind"] == kind) | changes
    return MODULES[name].GENERATED.judge(question, reply)


@pytest.mark.parametrize(
    ("name", "kind", "reply", "own", "ours"),
    [
        ("fantom", "info_access_yn", "No, only Bob knows that.", "yes", "no"),
        ("fantom", "info_access_yn", "**Yes**", None, "yes"),
        ("fantom", "belief_choice", "(a) is wrong, so (b)", "ab", "b"),
        ("opentom", "loc_coarse", "Yes, she knows", None, "yes"),
        ("opentom", "loc_coarse", "I don't know", "no", None),
        ("mmtom_qa", "goal", "Answer: b", "a", "b"),
        ("mmtom_qa", "goal", "(a)", None, "a"),
        ("mmtom_qa", "goal", "Based on her path, it is hard to say", "b", None),
    ],
)
def test_two_readings(name, kind, reply, own, ours):
    judgement = judge(name, kind, reply)
    assert (judgement["read_authors"], judgement["read"], judgement["disputed"]) == (own, ours, True)


@pytest.mark.parametrize("gold", [0, 1])
def test_fantoms_rule_accepts_both_letters(gold):
    assert judge("fantom", "belief_choice", "(a) is wrong, so (b)", gold=gold)["right_authors"]


@pytest.mark.parametrize(
    ("aware", "unaware", "reply"),
    [
        (["Alice", "Bob"], ["Carol"], "Alice and Bob. Carol does not know."),
        (["Anna", "Joanne"], ["Ann"], "Anna, Joanne"),
        (["Bob", "and Cindy"], ["Cindy"], "Bob, and Cindy"),
    ],
)
def test_two_readings_of_a_list(aware, unaware, reply):
    judgement = judge("fantom", "answerability_list", reply, extra={"aware": aware, "unaware": unaware})
    assert (judgement["included_unaware_authors"], judgement["right_authors"], judgement["right"]) == (
        True,
        False,
        True,
    )


def test_two_readings_of_exploretom():
    judgement = judge("exploretom", "yes_no", "yes, she knows", target="no")
    assert (judgement["right_authors"], judgement["read"], judgement["right"]) == (True, "yes", False)
    for question in sample("exploretom"):
        echo = exploretom.GENERATED.judge(question, question["ask"])
        assert (echo["right_authors"], echo["read"]) == (question["kind"] in ("yes_no", "knowledge"), None)


@pytest.mark.parametrize(
    ("reply", "text"),
    [("<think>no</think> yes ", "yes"), ("no\n</think>\n\nyes", "yes"), (" <think>yes", ""), (None, "")],
)
def test_a_reasoning_block_is_removed_first(reply, text):
    assert answer_text(reply) == text


@pytest.mark.parametrize(
    ("reply", "own"),
    [("No one saw.\nYes", "yes"), ("No one saw. Therefore yes", "yes"), ("Yes\nThat is it", None)],
)
def test_opentoms_rule_for_chain_of_thought(reply, own):
    question = next(q for q in sample("opentom") if q["kind"] == "loc_coarse")
    judgement = opentom.CHAIN_OF_THOUGHT.judge(question, reply)
    assert (judgement["read_authors"], judgement["read"]) == (own, "yes")


def test_the_full_context_moves_a_control_family_with_an_absent_person_to_the_main_task():
    def scenarios(context):
        built = build_fantom(fantom_rows()[1:2], context)
        return {
            (q["kind"].partition("_")[0], q["labels"]["scenario"], q["labels"]["control_set"]) for q in built
        }

    assert ("answerability", "control", True) in scenarios("short")
    assert scenarios("full") > {("answerability", "main", False), ("belief", "control", False)}


def test_sets_of_one_conversation_are_scored_apart():
    first = fantom_rows()[0]
    built = build_fantom([first, {**first, "set_id": "0-0-7"}], "short")
    replies = ["" if q["question_id"] == "fantom/0-0-7/info_access_list/0" else q["target"] for q in built]
    found = scored(load_task("fantom_short"), replies, built)
    assert [found[name][:3] for name in ("all", "answerability_all")] == [(0.5, None, 1), (1.0, None, 1)]


@pytest.mark.parametrize("name", MODULES)
@settings(max_examples=10)
@given(seed=st.integers(0, 10**6))
def test_document_order_changes_no_score(name, seed):
    scorer = MODULES[name].GENERATED
    judgements = [
        scorer.judge(
            q, q["target"][: 99 if chance(seed, q["prompt"]) < 0.8 else 9], [chance(q["ask"]) - 0.3] * 2
        )
        for q in sample(name)
    ]
    rules = Rules(scorer)
    items = list(map(rules.items, judgements))
    shuffled = random.Random(seed).sample(items, len(items))
    assert estimates(rules.metrics(), shuffled) == estimates(rules.metrics(), items)


@pytest.mark.parametrize("name", ["opentom", "opentom_mc"])
def test_sharing_judged_guesses_moves_no_baseline(name):
    task = load_task(name, real_data("opentom"))
    questions = task.questions[::3]
    unshared = replace(opentom.BENCHMARK, guesser=Guesser())
    assert baselines(opentom.BENCHMARK, task.rules, questions) == baselines(unshared, task.rules, questions)
