"""BIP-ALM's inference, with scripted policies in the model's place. `pytest -s` prints the figures."""

import json
import math
import re

import pytest

from tests.support import SHARED, ScriptedLM, chance, evaluate, needs_shared, scores
from tom_tasks.methods.bipalm.actions import parse_actions
from tom_tasks.methods.bipalm.apartment import parse_apartment
from tom_tasks.methods.bipalm.planner import plan
from tom_tasks.utils.releases import SAMPLE_FOLDER

TASK = "mmtom_qa_bipalm"
HOME = (
    "The apartment has a kitchen, a bedroom, a bathroom and a living room. The kitchen has three cabinets, a "
    "refrigerator and a stove. The first and third cabinets each hold a plate. The refrigerator holds an apple, "
    "and a salmon is cooking in the stove. The bedroom has a desk and a sofa with two books on it. "
)


def rational(request):
    """Heads for where the goal may be, and would take the goal on seeing it."""
    context, action = request.args
    if not context.startswith("goal: "):
        return 0.0
    goal, state, belief = (line.partition(": ")[2].strip() for line in context.splitlines()[:3])
    places = {
        name: (room, held.split(", "))
        for name, room, held in re.findall(
            r"(?:^|(?<=\. ))([\w ]+?) is in the (\w+) and holds ([^.]+)", state
        )
    }
    here, suspected = re.search(r"the person is in the (\w+)", state)[1], belief.split(", ")
    verb, _, target = action.partition(" ")
    if verb == "close":
        sensible = goal not in places[target][1]
    elif target in places:
        sensible = target in suspected
    elif target in ("kitchen", "bedroom", "bathroom", "livingroom"):
        sensible = any(places[name][0] == target for name in suspected if name) and target != here
    else:
        sensible = target == goal
    return math.log(0.9 if sensible else 0.01) * len(action.split())


def test_the_apartment_is_parsed():
    apartment = parse_apartment(HOME)
    assert {apartment.label(place): (place.room, *place.contents) for place in apartment.places} == {
        "1st kitchencabinet": ("kitchen", "plate"),
        "2nd kitchencabinet": ("kitchen",),
        "3rd kitchencabinet": ("kitchen", "plate"),
        "fridge": ("kitchen", "apple"),
        "stove": ("kitchen", "salmon"),
        "desk": ("bedroom",),
        "sofa": ("bedroom", "book"),
    }


def test_abbreviated_actions_are_spelled_out():
    text = (
        "Ida is in the bedroom. She goes to the kitchen, opens the stove and shuts it, and repeats this with the "
        "third and first cabinets. Now she is about to open the refrigerator."
    )
    start, actions = parse_actions(text, parse_apartment(HOME))
    spelled = [f"{verb} {getattr(target, 'name', target)}" for verb, target, _ in actions]
    searched = ["stove", "3rd kitchencabinet", "1st kitchencabinet"]
    assert (start, spelled[0]) == ("bedroom", "walktowards kitchen")
    assert spelled[1:-2] == [
        f"{verb} {name}" for name in searched for verb in ("walktowards", "open", "close")
    ]
    assert spelled[-2:] == ["walktowards fridge", "open fridge"]
    assert not actions[-1].done


def test_the_exact_requests_for_a_goal_question():
    requests = plan(
        "The kitchen has a fridge and a stove. The fridge holds an apple. Actions taken by Ida: Ida is in the "
        "kitchen. She walks to the stove. Question: If Ida think there isn't an apple inside the stove, which? "
        "(a) Ida has been trying to get an apple. (b) Ida has been trying to get a plate."
    )["requests"]
    state = (
        "fridge is in the kitchen and holds apple. stove is in the kitchen and holds nothing. "
        "the person is in the kitchen."
    )
    assert [(request["context"], request["action"]) for request in requests] == [
        (
            f"goal: {goal} \nstate: {state} \nbelief (possible locations the person suspects the {goal} could be): "
            f"{belief} \naction: ",
            "walktowards stove",
        )
        for goal, belief in (("apple", "fridge"), ("plate", "fridge, stove"))
    ]


def test_requests_ignore_answer_and_type_and_an_unparsed_question_is_wrong(tmp_path):
    rows = [json.loads(line) for line in (SAMPLE_FOLDER / "mmtom_qa/questions.json").read_text().splitlines()]
    relabelled = [{**row, "answer": "a", "question_type": 1.1} for row in rows]
    odd = {**rows[0], "question": "A poem.\nQuestion: Which? (a) This. (b) That.", "answer": "a"}
    (tmp_path / "questions.json").write_text(json.dumps([*relabelled, odd]))
    first, second = ScriptedLM(likelihood=rational), ScriptedLM(likelihood=rational)
    assert scores(evaluate(TASK, first), TASK)["acc"] == 1.0
    results = evaluate(TASK, second, data=tmp_path)
    assert [r.args for r in second.requests if r.args[1] != "wait"] == [r.args for r in first.requests]
    assert scores(results, TASK)["unanswered"] == pytest.approx(1 / 22)
    assert [s["judgement"]["right"] for s in results["samples"][TASK] if s["unanswered"]] == [False]


@needs_shared
def test_a_rational_policy_solves_the_real_questions_and_a_random_one_does_not():
    solved = scores(evaluate(TASK, ScriptedLM(likelihood=rational), SHARED / "data", log_samples=False), TASK)
    random_policy = ScriptedLM(likelihood=lambda request: -chance(request.args))
    guessed = scores(evaluate(TASK, random_policy, SHARED / "data", log_samples=False), TASK)
    print(f"rational: {solved}\nrandom: {guessed}\nrequests: {len(random_policy.requests)}")
    assert solved.pop("unanswered") <= 0.02
    assert solved["acc"] >= 0.95
    assert min(solved.values()) >= 0.85
    assert 0.44 <= guessed["acc"] <= 0.56
