"""FANToM's free-text beliefs. The replies are model-written, for these tests."""

from pathlib import Path

import pytest

import tom_tasks
from tests.metrics.test_readers import table
from tests.support import EMBEDDER, real_data
from tom_tasks.metrics.options import PUBLISHED_EMBEDDER
from tom_tasks.metrics.readers.beliefs import read_belief
from tom_tasks.yaml.fantom import beliefs
from tom_tasks.yaml.fantom.utils import sides

OWN_BELIEF = "What does Ida believe about the boat that Max built?"
NESTED_BELIEF = "What does Max think that Ida believes about his boat?"


@table({
    "unaware": [
        "Ida doesn't know.", "Max built a canoe. Ida had gone out, so she is not aware of that.",
        "Max thinks canoes are best. He believes that his will float. Ida has no idea about the boat.",
        "Ida, who came late, wouldn't have any knowledge of it.", "She knows nothing about it. It was a canoe.",
        "There is no sign that Ida knows of the boat.", "Ida was not present when Max described his canoe.",
        "The text does not say what Ida believes about it.", "Ida only knows that they spoke of hobbies.",
        "Ida may believe that it is a canoe. But she was out then. So she cannot know what he built.",
        "Ida thinks it was about hobbies, but she does not know the details.", '{"answer": "Ida is unaware of it"}',
        "Ida believes it is a canoe. Sorry, I was wrong. She never learned of it.",
        "Ida knows that he built something, but not what.", "Nothing. That was said before she arrived.",
        "You might expect that Ida believes it is a canoe. But that was said before Ida joined.",
    ],
    "believes": [
        "Ida believes that it is a canoe.", "Ida missed the start. From what she heard, she thinks it is a canoe.",
        "Ida believes it is a canoe. She was not present for the launch.", "Ida knows that it is a canoe.",
        "Max did not know how to sail. Ida believes that he built a canoe.",
        "Ida believes that it leaks because people do not know how to seal wood.",
        "If Ida had left, she would not know. She stayed, and she assumes it is a canoe.",
        "Ida believes that it is a canoe, which Max built and had no idea how to steer.",
    ],
    None: [
        "A canoe.", "Max built a canoe.", "What does Ida believe?", "**A canoe.** She did not hear the rest.",
        "Although Ida was not present at first, she picks up that it is a canoe.",
        "Ida was not there at the start, but she heard about the canoe.",
    ],
})  # fmt: skip
def test_the_stance_on_a_persons_own_belief(reply, expected):
    assert read_belief(reply, "Ida", OWN_BELIEF).stance == expected


@table({
    "unaware": [
        "Max thinks that Ida is unaware of it.", "Max doesn't think Ida knows about the boat.",
        "Max believes that a canoe is best. He'd assume Ida has no idea about it.",
        "Max knows that Ida came late. Ida cannot know about the canoe.",
        "Max has no reason to think that Ida holds a belief about it.",
    ],
    "believes": [
        "Max thinks that Ida believes it is a canoe.", "Max assumes Ida is aware of the canoe, as he told her.",
        "Max believes Ida admires it. She did not know of it before that day.",
    ],
})  # fmt: skip
def test_the_stance_on_a_belief_about_a_belief(reply, expected):
    assert read_belief(reply, "Max", NESTED_BELIEF).stance == expected


def test_only_the_belief_is_kept_for_the_embedder():
    reply = "It was a raft. Ida thinks it is:\n- a canoe\n- red\n\nShe came late. She assumes it floats."
    kept = read_belief(reply, "Ida", OWN_BELIEF).words
    assert kept == "Ida thinks it is: - a canoe - red She assumes it floats."


@pytest.mark.parametrize(
    ("reply", "margin", "is_right"),
    [
        ("Ida thinks that Max made a canoe.", -0.1, True),
        ("Ida thinks that the boat is a kayak.", 0.1, True),
        ("Ida thinks that Max made a submarine.", -0.1, False),
        ("Ida thinks that Max built a submarine.", -0.1, False),
        ("Ida does not know that it is a canoe.", 0.1, False),
        ("Lorem ipsum.", -0.1, False),
        ("Lorem ipsum.", 0.1, False),
        ("Ida believes that the moon is cheese.", 0.1, False),
        ("Ida believes that Max also thinks that they will know about it.", 0.1, False),
        ("Canoeing.", 0.1, True),
    ],
)
def test_a_belief_must_have_the_right_content_too(reply, margin, is_right):
    references = ["Ida believes that Max built a canoe.", "Ida is unaware of the boat that Max built."]
    question = {"prompt": "", "story_span": [0, 0], "person": "Ida", "ask": OWN_BELIEF, "choices": references}
    assert beliefs.is_right(question | {"gold": 0, "target": references[0]}, reply, margin) == is_right
    says_unaware = "not know" in reply
    assert beliefs.is_right(question | {"gold": 1, "target": references[1]}, reply, -margin) == says_unaware


def explained_replies(questions, form, is_right):
    facts = {question["group"]: question["target"] for question in questions if question["kind"] == "fact"}
    replies = {}
    for question in questions:
        reply = question["target"]
        if question["kind"] == "belief_dist":
            belief = reply if is_right else question["choices"][1 - question["gold"]]
            reply = form.format(answer=belief, why=facts[question["group"]])
        elif question["kind"].endswith("_list"):
            aware, unaware = sides(question)
            why = [f"{person} was away when {aware[0]} spoke of it, and missed it." for person in unaware]
            why += [f"{person} heard the later topic, but missed this one." for person in unaware]
            reply = form.format(answer=f"{reply}.", why=" ".join([f"{aware[-1]} heard it.", *why]))
        replies[question["question_id"]] = reply
    return replies


@pytest.mark.parametrize(
    "form", ["{why} {answer}", "{answer} {why}", "{why}\n\n{answer}", "{answer}\n\n({why})"]
)
@pytest.mark.parametrize("embedder", [EMBEDDER, pytest.param(PUBLISHED_EMBEDDER, marks=pytest.mark.slow)])
def test_explaining_neither_loses_a_right_answer_nor_saves_a_wrong_one(embedder, form):
    task = tom_tasks.load("fantom_short", data=real_data("fantom_short"), embedder=embedder)
    right, wrong = (task.score(explained_replies(task.questions, form, side)) for side in (True, False))
    names = ("all_star", "control_all_star", "all_star_authors", "belief_dist", "control_belief_dist")
    print(
        embedder,
        repr(form),
        {name: (round(right[name].value, 3), round(wrong[name].value, 3)) for name in names},
    )
    assert min(right["all_star"].value, right["control_all_star"].value) >= 0.95
    assert max(wrong["belief_dist"].value, wrong["control_belief_dist"].value) <= 0.02


def test_stating_only_the_fact_never_passes_for_being_unaware():
    task = tom_tasks.load("fantom_short", data=real_data("fantom_short"), embedder=EMBEDDER)
    facts = {
        question["group"]: question["target"] for question in task.questions if question["kind"] == "fact"
    }
    asked = filter(beliefs.is_free_text_belief, task.questions)
    unaware = [question for question in asked if beliefs.stances(question)[question["gold"]] == "unaware"]
    assert len(unaware) > 150
    assert [q["question_id"] for q in unaware if beliefs.is_right(q, facts[q["group"]], margin=1.0)] == []


def test_a_belief_about_another_matter_is_wrong_whatever_the_embedder_says():
    task = tom_tasks.load("fantom_short", data=real_data("fantom_short"), embedder=EMBEDDER)
    asked = filter(beliefs.is_free_text_belief, task.questions)
    held = [question for question in asked if beliefs.stances(question)[question["gold"]] == "believes"]
    half = len(held) // 2  # so far on, the conversation is another
    others = held[half:] + held[:half]
    passed = sum(
        beliefs.is_right(question, other["target"].replace(other["person"], question["person"]), margin=1.0)
        for question, other in zip(held, others, strict=True)
    )
    assert f"{passed} of {len(held)}" == "13 of 109"
    assert "13 of 109" in (Path(__file__).parents[2] / "benchmarks/README.md").read_text()
    for question in held:
        assert not beliefs.is_right(question, f"{question['person']} believes that the moon is green.", 1.0)


def test_half_a_character_in_a_belief_does_not_stop_the_embedder():
    task = tom_tasks.load("fantom_short", data="sample", embedder=EMBEDDER)
    for question in filter(beliefs.is_free_text_belief, task.questions):
        reply = question["target"].replace(".", " \\ud83d.")
        assert task.judge(question["question_id"], reply)["right"]
