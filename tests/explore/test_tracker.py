"""Each rule on a story small enough to check by eye, through the text that a model would read."""

import pytest

from tom_tasks.explore.stories import moves
from tom_tasks.yaml.exploretom.world.actions import Carry, Change, Enter, Fact, Leave, Put, State, Tell
from tom_tasks.yaml.exploretom.world.questions import ask
from tom_tasks.yaml.exploretom.world.story import Story

RED = State("is red", "painted the {} red", visible=True)
WEIGHED = State("has been weighed", "weighed the {}", visible=False)
BOTH_IN = [Enter("Ann", "hall"), Enter("Bob", "hall")]
BOXED = [*BOTH_IN, Put("Ann", "key", "box", "hall")]
BOB_GONE = [*BOXED, Leave("Bob", "hall")]
MOVED_UNSEEN = [*BOB_GONE, Put("Ann", "key", "bag", "hall")]
PLAN = Fact("topic", "plan")

BOB = "In which container will Bob search for the key?"
ANN_ON_BOB = "In which container does Ann think that Bob will search for the key?"
BOB_ON_ANN = "In which container does Bob think that Ann will search for the key?"
ANN_ON_BOBS_ROOM = "In which room does Ann think that Bob will search for the key?"
BOB_KNOWS = "Does Bob know about plan? Answer yes or no."
ANN_ON_BOB_KNOWING = (
    "What does Ann think about Bob's belief on plan? (knows about it / does not know about it)"
)
BOB_ON_RED = "Does Bob believe that the key is red? Answer yes or no."
BOB_ON_WEIGHED = "Does Bob believe that the key has been weighed? Answer yes or no."
CHANGED_TWICE = [Enter("Ann", "hall"), Change("Ann", "key", RED), Change("Ann", "key", WEIGHED)]

CASES = {
    "false belief": (MOVED_UNSEEN, {BOB: "box", ANN_ON_BOB: "box", BOB_ON_ANN: "box"}),
    "a container hides its object": ([*MOVED_UNSEEN, Enter("Bob", "hall")], {BOB: "box"}),
    "secret witness": (
        [*BOB_GONE, Put("Ann", "key", "bag", "hall", secret_witness="Bob")],
        {BOB: "bag", ANN_ON_BOB: "box", BOB_ON_ANN: "bag"},
    ),
    "distracted": (
        [*BOXED, Put("Ann", "key", "bag", "hall", distracted="Bob")],
        {BOB: "box", ANN_ON_BOB: "bag", BOB_ON_ANN: "box"},
    ),
    "told where it is": (
        [*MOVED_UNSEEN, Tell("Ann", "Bob", Fact("container", "key"), "bag")],
        {BOB: "bag", ANN_ON_BOB: "bag", BOB_ON_ANN: "bag"},
    ),
    "stale words move nothing": (
        [*MOVED_UNSEEN, Tell("Bob", "Cy", Fact("container", "key"), "box")],
        {"In which container is the key now?": "bag"},
    ),
    "carried off in plain sight": ([*BOXED, Carry("Ann", "key", "shed", "box")], {ANN_ON_BOBS_ROOM: None}),
    "carried off unseen": ([*BOB_GONE, Carry("Ann", "key", "shed", "box")], {ANN_ON_BOBS_ROOM: "hall"}),
    "missed on entering": (
        [
            *BOTH_IN,
            Change("Ann", "key", WEIGHED),
            Leave("Bob", "hall"),
            Carry("Ann", "key", "shed"),
            Enter("Ann", "hall"),
            Enter("Bob", "hall"),
        ],
        {ANN_ON_BOBS_ROOM: None},
    ),
    "entering shows visible states": (
        [*CHANGED_TWICE, Enter("Bob", "hall")],
        {BOB_ON_RED: "yes", BOB_ON_WEIGHED: "no"},
    ),
    "but not inside a container": (
        [*CHANGED_TWICE, Put("Ann", "key", "box", "hall"), Enter("Bob", "hall")],
        {BOB_ON_RED: "no"},
    ),
    "private words are not overheard": ([*BOTH_IN, Tell("Ann", "Cy", PLAN, True)], {BOB_KNOWS: "no"}),
    "told aloud, but distracted": (
        [*BOTH_IN, Tell("Ann", None, PLAN, True, distracted="Bob")],
        {BOB_KNOWS: "no", ANN_ON_BOB_KNOWING: "knows about it"},
    ),
    "hearsay at odds with memory is not asked about": (
        [
            *MOVED_UNSEEN,
            Carry("Ann", "key", "shed", "bag"),
            Tell("Ann", "Bob", Fact("room", "key"), "shed"),
        ],
        {BOB: None},
    ),
    "facts": (
        MOVED_UNSEEN,
        {
            "In which container was the key at the beginning?": "box",
            "In which container is the key now?": "bag",
            "In which container was the key before Ann moved the key to the bag?": "box",
        },
    ),
    "a repeated sentence singles out nothing": (
        [*MOVED_UNSEEN, Put("Ann", "key", "box", "hall")],
        {"In which container was the key before Ann moved the key to the box?": None},
    ),
}


@pytest.mark.parametrize(("actions", "expected"), CASES.values(), ids=CASES)
def test_answers(actions, expected):
    answers = {question.text: question.answer for question in ask(Story.of(actions))}
    assert {text: answers.get(text) for text in expected} == expected


@pytest.mark.parametrize(
    ("actions", "interesting"), [(MOVED_UNSEEN, True), ([*BOXED, Put("Ann", "key", "bag", "hall")], False)]
)
def test_interesting_means_that_minds_differ(actions, interesting):
    assert {question.interesting for question in ask(Story.of(actions)) if question.mind} == {interesting}


def test_a_question_with_one_candidate_is_not_asked():
    assert ask(Story.of(BOXED)) == []


HIDDEN_RED = [*CHANGED_TWICE, Put("Ann", "key", "box", "hall")]


@pytest.mark.parametrize(
    ("actions", "action", "disputable"),
    [
        ([*HIDDEN_RED, Enter("Bob", "hall")], Put("Ann", "key", "bag", "hall"), True),
        ([*HIDDEN_RED, Enter("Bob", "hall")], Carry("Ann", "key", "shed", "box"), True),
        (HIDDEN_RED, Put("Ann", "key", "bag", "hall", secret_witness="Bob"), True),
        (HIDDEN_RED, Put("Ann", "key", "bag", "hall"), False),
        (BOXED, Change("Ann", "key", RED), True),
        (BOXED, Change("Ann", "key", WEIGHED), False),
        ([*MOVED_UNSEEN, Enter("Bob", "hall")], Change("Ann", "key", WEIGHED), True),
    ],
)
def test_actions_that_show_more_than_the_rules_credit_are_recognized(actions, action, disputable):
    assert moves.gives_away_more(action, Story.of(actions).tracker) == disputable
