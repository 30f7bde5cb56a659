"""What gives no answer is never right, and stays in the denominator."""

from functools import cache

import pytest

import tom_tasks
from tests.support import EMBEDDER, chance, load_task, scored
from tom_tasks.metrics.question import story_of

SILENCES = ["", "<think>Let me see"]


@cache
def sample(name):
    return tom_tasks.load(name, data="sample", embedder=EMBEDDER)


@pytest.mark.parametrize("reply", SILENCES)
@pytest.mark.parametrize(
    "name", ["fantom_short", "opentom", "mmtom_qa", "exploretom", "tomi", "hitom", "bigtom", "tombench"]
)
def test_silence_scores_nothing_on_any_metric(name, reply):
    task = sample(name)
    found = task.score({row["question_id"]: reply for row in task.prompts})
    assert found.pop("unanswered").value == 1
    earned = {metric for metric, score in found.items() if (score.value or 0) > 0}
    assert {metric for metric in earned if not metric.endswith("_authors")} <= {"dropped"}


@pytest.mark.parametrize("reply", [*SILENCES, "...", "I don't know.", "Sorry, I cannot answer that."])
def test_silence_wins_no_free_text_belief_whichever_reference_it_is_nearer_to(reply):
    task = load_task("fantom_short")
    question = next(q for q in task.questions if q["kind"] == "belief_dist")
    judgement = task.scorer.judge(question, reply, [0.2, 0.2])
    assert (judgement["right"], judgement["right_authors"]) == (False, True)
    assert task.scorer.judge(question, question["target"], [0.2, 0.2])["right"]


def test_silence_lowers_opentoms_f1_where_the_authors_rule_drops_it():
    task = load_task("opentom")
    replies = [q["target"] if chance(q["question_id"]) < 0.68 else "" for q in task.questions]
    found = scored(task, replies)
    assert 0.6 < found["macro_f1"].value < 0.9 < found["macro_f1_authors"].value


@pytest.mark.parametrize("name", ["fantom_short", "opentom", "mmtom_qa", "exploretom", "tomi", "hitom"])
def test_a_copy_of_the_story_is_no_answer(name):
    task = sample(name)
    for question in task.questions:
        if question["kind"] != "fact":
            judgement = task.judge(question["question_id"], story_of(question).lower())
            assert not judgement["right"], question["question_id"]
            assert not judgement.get("read"), question["question_id"]


@pytest.mark.parametrize(
    ("reply", "is_right"),
    [
        ("Answer: the pantry. (They met in the {room}.)", False),
        ("The pantry. Earlier they were in the {room}.", False),
        ("The {room} or the pantry", False),
        ("Having left the {room}, she will look in the kitchen.", False),
        ("Perhaps the {room}, perhaps the garage.", False),
        ("{room}, pantry, cellar", False),
        ("- cellar\n- {room}\n- pantry", False),
        ("Answer: the {room}. (There is no pantry.)", True),
        ("In the {room}, where the hamper is.", True),
        ("The {room}", True),
    ],
)
@pytest.mark.parametrize("room", ["boathouse", "ferry company's waiting room"])
def test_naming_a_storys_only_room_is_not_enough(reply, is_right, room):
    task = load_task("exploretom")
    question = next(q for q in task.questions if q["kind"] == "room") | {"choices": [room], "target": room}
    assert task.scorer.judge(question, reply.format(room=room))["right"] == is_right
