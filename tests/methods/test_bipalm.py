"""BIP-ALM's inference, with scripted policies in the model's place. `pytest -s` prints the figures."""

import json
import math
import re

import pytest

from tests.support import (
    REAL_MODEL,
    SAMPLE_FOLDER,
    ScriptedLM,
    chance,
    evaluate,
    real_data,
    scores,
)
from tom_tasks.methods.bipalm.actions import parse_actions
from tom_tasks.methods.bipalm.apartment import parse_apartment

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
    spelled = [f"{verb} {getattr(target, 'name', target)}" for verb, target in actions]
    searched = ["stove", "3rd kitchencabinet", "1st kitchencabinet"]
    assert (start, spelled[0]) == ("bedroom", "walktowards kitchen")
    assert spelled[1:-1] == [
        f"{verb} {name}" for name in searched for verb in ("walktowards", "open", "close")
    ]
    assert spelled[-1] == "walktowards fridge"


FLAT = (
    "bathroomcabinet is in the bathroom and holds nothing. cabinet is in the livingroom and holds cupcake, "
    "dishbowl. desk is in the bedroom and holds book. fridge is in the kitchen and holds cupcake. microwave is in "
    "the kitchen and holds plate. sofa is in the livingroom and holds book. stove is in the kitchen and holds nothing."
)
# By their line in the bundled sample. Both end with `is about to open`.
EPISODES = {
    # Thea passes the sofa, and goes to the cabinet. Does she think that the cupcake is in the fridge?
    2: [
        ("cupcake", "livingroom", "bathroomcabinet, cabinet, desk, microwave, stove", "walktowards cabinet"),
        ("cupcake", "livingroom", "bathroomcabinet, cabinet, desk, fridge, stove", "walktowards cabinet"),
        ("cupcake", "livingroom", "bathroomcabinet, cabinet, desk, fridge, microwave", "walktowards cabinet"),
        ("cupcake", "livingroom", "bathroomcabinet, desk, fridge, microwave, stove", "walktowards cabinet"),
        ("cupcake", "livingroom", "bathroomcabinet, cabinet, fridge, microwave, stove", "walktowards cabinet"),
        ("cupcake", "livingroom", "cabinet, desk, fridge, microwave, stove", "walktowards cabinet"),
    ],
    # Thea goes to the fridge, where she expects no plate. Does she want a cupcake or a plate?
    3: [
        ("cupcake", "kitchen", "bathroomcabinet, cabinet, desk, fridge, microwave, sofa, stove", "walktowards fridge"),
        ("plate", "kitchen", "bathroomcabinet, cabinet, desk, microwave, sofa, stove", "walktowards fridge"),
    ],
}  # fmt: skip


@pytest.mark.parametrize("line", EPISODES)
def test_the_exact_requests_for_two_sample_episodes(line, tmp_path):
    row = (SAMPLE_FOLDER / "mmtom_qa/questions.json").read_text().splitlines()[line]
    (tmp_path / "questions.json").write_text(row)
    evaluate(TASK, model := ScriptedLM(likelihood=rational), tmp_path)
    assert [request.args for request in model.requests] == [
        (
            f"goal: {goal} \nstate: {FLAT} the person is in the {room}. \n"
            f"belief (possible locations the person suspects the {goal} could be): {belief} \naction:  ",
            action,
        )
        for goal, room, belief, action in EPISODES[line]
    ]


def test_actions_are_scored_per_token_or_else_per_word_with_a_warning(tmp_path, caplog):
    """Goal (a) loses 6 on an action of 5 tokens, and (b) 7 on one of 8. Each has two words."""
    text = (
        "The kitchen has a fridge. The bathroom has a bathroom cabinet. Actions taken by Ida: Ida is in the "
        "bathroom. She walks to the kitchen and then to the bathroom cabinet. Question: Which? "
        "(a) Ida has been trying to get an apple. (b) Ida has been trying to get a plate."
    )
    row = {"question": text, "question_type": 2.1, "episode": 1, "answer": "b"}
    (tmp_path / "questions.json").write_text(json.dumps(row))
    model = ScriptedLM(likelihood=lambda request: [-6.0, 0.0, 0.0, -7.0][request.idx])

    def run(**metadata):
        results = evaluate(TASK, model, tmp_path, metadata=metadata)
        return results["samples"][TASK][0]["judgement"], results["configs"][TASK]["metadata"]["signature"]

    judgement, signature = run(tom_tokenizer=REAL_MODEL)
    assert (judgement["read"], judgement["measured"]) == ("b", [5, 8, 5, 8])
    assert f"|tokenizer:{REAL_MODEL}|" in signature and "per-word" not in signature + caplog.text
    judgement, signature = run()
    assert (judgement["read"], judgement["measured"]) == ("a", None)
    assert "|version:5.0|" in signature and signature.endswith("|scoring:per-word")
    assert "scoring per-word, unlike its authors" in caplog.text and "tom_tokenizer" in caplog.text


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


def test_a_rational_policy_solves_the_real_questions_and_a_random_one_does_not():
    solved = scores(evaluate(TASK, ScriptedLM(likelihood=rational), real_data(TASK), log_samples=False), TASK)
    random_policy = ScriptedLM(likelihood=lambda request: -chance(request.args))
    guessed = scores(evaluate(TASK, random_policy, real_data(TASK), log_samples=False), TASK)
    print(f"rational: {solved}\nrandom: {guessed}\nrequests: {len(random_policy.requests)}")
    assert solved.pop("unanswered") <= 0.02
    assert solved["acc"] >= 0.95
    assert min(solved.values()) >= 0.85
    assert 0.39 <= guessed["acc"] <= 0.50  # 200 draws give 0.442, with a standard deviation of 0.017
