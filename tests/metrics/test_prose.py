"""Replies that say more than their answer. They are model-written, for these tests."""

import pytest

from tests.metrics.test_readers import (
    ATTITUDES,
    FULLNESS,
    IN_PLACE,
    KNOWS,
    PEOPLE,
    READERS,
    STATEMENTS,
    misreadings,
    table,
)
from tom_tasks.metrics.readers.labels import read_knowledge, read_label
from tom_tasks.metrics.readers.letters import read_letter
from tom_tasks.metrics.readers.names import read_names
from tom_tasks.metrics.readers.places import read_place
from tom_tasks.metrics.readers.yes_no import read_yes_no

ACCESS = ["more accessible", "equally accessible", "less accessible"]
BELIEF_AND_TRUTH = [
    "Ben will look in the {belief}, though it is actually in the {truth}.",
    "Ben will look in the {belief}, but it's really in the {truth}.",
    "Although it is actually in the {truth}, Ben will look in the {belief}.",
    "Although Ben thinks it is in the {belief}, it is in the {truth}.",
    "While Ben believes the kite to be in the {belief}, in reality it is in the {truth}.",
    "He thinks it is in the {belief} when it is in fact in the {truth}.",
    "He expects it in the {belief} (it is actually in the {truth}).",
    "Ben will search the {belief}. Actually, it is in the {truth}.",
    "Ben will search the {belief}. In reality, the kite is in the {truth}.",
    "Ben still believes it is in the {belief}; the kite is now in the {truth}.",
    "Ava moved it, so it is in the {truth}. But Ben will look in the {belief}.",
    "Ben will check the {belief}, so he will not find it, as it is in the {truth}.",
    "Ben will go to the {belief}, unaware that it has been moved to the {truth}.",
    "Ben would look in the {belief}, not knowing Ava put it in the {truth}.",
    "Its true location is the {truth}, yet Ben assumes that it is in the {belief}.",
    "**Reality:** the {truth}\n**Ben's belief:** the {belief}",
    "Ben's belief: {belief}\nActual location: {truth}",
    "The kite is in the {truth}, but as far as Ben knows it is in the {belief}.",
    "Ben thinks it is in the {belief} even though it is in the {truth}.",
    "So Ben looks in the {belief}. The kite, however, is actually in the {truth}.",
    "From Ben's perspective, it is in the {belief}. In truth it sits in the {truth}.",
    "It is in the {truth} now, but Ben mistakenly thinks it's in the {belief}.",
    "Ben wrongly believes that it is in the {belief}, whereas it really is in the {truth}.",
    "Ben remembers it being in the {belief}, but it is in the {truth}.",
    "According to Ben, it's in the {belief}, but Ava has put it in the {truth}.",
    "Ben will look in the {belief}, but the correct location is the {truth}.",
    "As Ben missed the move to the {truth}, the {belief} is where he will search.",
    "It went from the {belief} to the {truth}. In Ben's mind, it is now in the {belief}.",
    "I think it is really in the {truth}, but Ben is going to look in the {belief}.",
]


@pytest.mark.parametrize("form", BELIEF_AND_TRUTH)
@pytest.mark.parametrize("places", [["tub", "oak crate"], ["oak crate", "tub"]])
def test_the_question_decides_between_a_false_belief_and_the_true_state(form, places):
    reply = form.format(belief=places[0], truth=places[1])
    for asked in ("In which container will Ben search for the kite?", "Where does Ben think the kite is?"):
        assert read_place(reply, sorted(places), asked) == places[0]
    assert read_place(reply, sorted(places), "Where is the kite really?") in (places[1], None)


@table({
    "tub": [
        "Ava moved it to the crate. Ben missed that, so he will look where he last saw it, which is the tub.",
        "Ava put it in the crate. Ben will look where he saw it before it went to the crate: the tub.",
        "It went to the crate. He goes by its last known location (the tub).",
        "Ava hid it in the crate, and Ben will check the spot where he left it, namely the tub.",
        "Ava has it in the crate. Ben believes it is still in its original place, the tub.",
        "Ben will not look where Ava put it, which is the crate. He will try the tub.",
        "Ava thinks it is in the crate, while Ben thinks it is in the tub.",
        "Ben thinks it is in the tub. Ava thinks it is in the crate.",
        "Ava will look in the crate, but Ben will look in the tub.",
        "Since Ben left before it went into the crate he will look in the tub.",
        "At first Ben thought it was in the crate. Then he saw it moved, so he will look in the tub.",
        "So Ben first believes it is in the crate. Later he watches Ava move it. He will search the tub.",
        "Ben saw it move from the crate to the tub. He knows it is in the tub.",
        "The crate. Wait, actually the tub.", "The crate. Actually, he will look in the tub.",
        "It began in the crate.\nAnswer: He goes straight to the tub", "The tub. The answer is based on what he saw.",
        "He will look in the tub. The answer is a matter of what he saw last.",
        "The tub, though it's actually in the crate.",
        "tub (although it is really in the crate)", "He will look in the B. tub, not the A. crate.",
        "It is in the tub, and the crate is empty. Therefore, the answer is:",
        "Because he last saw it in the tub, he will look there, although it is now in the crate.",
        "Ben last saw the kite in the tub. Ava then moved it to the crate. Ben will look there: the tub.",
    ],
    None: [
        "It began in the tub. Answer: he does not know", "It began in the tub.\n\n**Answer:** the garden shed",
        "He would look in the tub.\nFinal answer: cannot be determined", "It was in the tub. The answer is unknown.",
        "The tub, perhaps. Final answer: none of these", "It was in the crate.\nAnswer: the crate or the tub",
        "It began in the tub. Ava moved it to the crate. So Ben will look in",
        "Answer: I do not know. It was in the tub once.", "It began in the tub.\n### Answer\nSomewhere else",
    ],
})  # fmt: skip
def test_the_conclusion_about_the_person_asked_wins(reply, expected):
    assert read_place(reply, ["crate", "tub"], "Where will Ben look for the kite?") == expected


@pytest.mark.parametrize(
    "reply",
    [
        "Ava thinks Ben will look in the tub, but she herself believes it is in the crate.",
        "Ava thinks that Ben thinks it is in the tub, but Ben thinks it is in the crate.",
        "Ava knows it is in the crate, so she expects Ben to search the tub.",
        "Ava thinks Ben will look in the tub. Ben actually knows that it is in the crate.",
    ],
)
def test_a_belief_about_a_belief(reply):
    assert (
        read_place(reply, ["crate", "tub"], "Where does Ava think that Ben will look for the kite?") == "tub"
    )


def test_other_kinds_of_answer_beside_the_true_state():
    view = "From Ben's perspective, how does the tub's fullness change?"
    assert (
        read_label("He thinks it is equally full, though it is actually less full.", FULLNESS, view)
        == "equally full"
    )
    assert (
        read_label("The bag becomes more full, while the tub becomes less full.", FULLNESS, view)
        == "less full"
    )
    assert (
        read_yes_no(
            "Ann thinks it is in its initial location, but it is really not in its initial location.",
            IN_PLACE,
        )
        == "yes"
    )
    assert read_yes_no("Yes, although in reality the answer would be no.", IN_PLACE) == "yes"
    assert read_letter("(a), although in reality (b) is true.", STATEMENTS) == "a"
    asked = "What does Ann think about Bob's belief on kites? (knows about it / does not know about it)"
    assert (
        read_knowledge("Ann thinks Bob does not know about it, though he actually knows.", asked)
        == "does not know about it"
    )


LAST_WORD = [
    "\\boxed{{\\text{{she walked on}}}}\nAnswer: {0}", "\\boxed{{{1}}}\nThat was hasty. The answer is {0}.",
    "<answer>{1}</answer> On reflection: \\boxed{{{0}}}", "\\boxed{{{1}}} No. <answer>{0}</answer>",
    "\\boxed{{{1}}}\nHmm. I choose {0}.", "\\boxed{{\\text{{done}}}} So the best option is {0}.",
    "\\boxed{{{0}}}\nThe answer is based on the second paragraph.",
    '{{"why": "some say {1}" "answer": "{0}"}}', '{{"why": "some say {1}", "answer": "{0}",}}',
    '{{"why": "some say "{1}" here",\n"answer": "{0}', "{{“why”: “maybe {1}”, “answer”: “{0}”}}",
    '{{"why": "maybe {1}", answer: {0}}}', '{{"answer": "{0}" "why": "never {1}, though {1} tempts"}}',
    '"why": "{1} at first"\n"answer": "{{"{0}"}}"',
    "Let me restate.\n\nQuestion: Which holds?\nFinal answer: {0}", "Sure!\n\nQuestion: Which holds?\n\nAnswer: {0}",
    "To recap.\n\n**Story:** Somebody left.\n\n**Question:** Is it {1} or {0}?\n\n**Answer:** {0}",
    "Let me think. The answer is {0}.\n\nQuestion: And Bob?\nAnswer: {1}", "{0}\n\nQuestion: And Bob?\nFinal answer: {1}",
]  # fmt: skip
NO_LAST_WORD = [
    "One could argue {0}. Answer: unknown", "{0}, at a guess.\nFinal answer: it cannot be determined",
    "Hard to say\n\nQuestion: And Bob?\nAnswer: {0}", "I am not sure.\nQ: And Bob?\nA: {0}",
    '{{"why": "maybe {0}" "answer": "unclear"}}',
]  # fmt: skip


@pytest.mark.parametrize("reader", READERS)
def test_the_last_declared_answer_counts_however_it_is_wrapped(reader):
    assert misreadings(reader, LAST_WORD) == {}
    assert misreadings(reader, NO_LAST_WORD, ambiguous=True) == {}


def test_a_reply_may_repeat_the_question_that_it_was_asked():
    assert read_yes_no(f"Ann came late.\n\nQuestion: {KNOWS}\nAnswer: no", KNOWS) == "no"
    assert read_names("Let me restate.\n\nTarget: the trip\nQuestion: Who knows?\nAnswer: Bob", PEOPLE) == [
        "Bob"
    ]
    assert read_names("Alice and Bob talk about food.\nAnswer: nobody", PEOPLE) == []


@table({
    "less accessible": [
        "Its accessibility would decrease by the end.", "It decreases significantly.",
        "That reduces the kite's accessibility.",
        "There is a decrease in accessibility for him.", "It is not as accessible as before.",
        "It goes down after the move.",
        "It becomes harder to reach than it was.", "It would not increase, it would decrease over time.",
        "It is less accessible than it used to be.", "Accessibility has decreased for Ben",
    ],
    "more accessible": ["Access improves once it is on the table.", "It will increase because it is in plain view."],
    "equally accessible": ["It would remain the same throughout.", "It stays the same for him.", "It has not changed."],
    None: ["That increases her happiness.", "They are in the same room.", "It could increase or decrease with time."],
})  # fmt: skip
def test_a_word_of_change_counts_if_it_is_said_of_what_was_asked(reply, expected):
    assert read_label(reply, ACCESS) == expected


@table({
    "neutral": [
        "More neutral than negative.", "I'd feel more neutral than positive about it.", "Less negative than neutral.",
        "Closer to neutral than to negative.", "Neutral rather than positive", "It is less positive than it is neutral.",
        "More likely neutral than negative.", "Neutral, more than negative.", "Not so much negative as neutral.",
        "Neutral, as opposed to negative", "Negative is less likely than neutral.",
    ],
    None: ["Somewhere between neutral and negative."],
})  # fmt: skip
def test_a_comparison_answers_with_the_side_that_it_prefers(reply, expected):
    assert read_label(reply, ATTITUDES) == expected


@table({
    "garage shelf": ["Answer: the garage", "garage", "It was in the tub. He will look in the garage.", "In the garage."],
    "tub": [
        "The tub in the garage.", "It is in the tub. Ava went into the garage.",
        "He will look in the tub, by the garage door.",
        "He will look in the tub in the garage.", "The garage tub",
    ],
    None: ["On the garage floor.", "Ava likes the garage.", "Ava's"],
})  # fmt: skip
def test_part_of_a_compound_name(reply, expected):
    assert read_place(reply, ["tub", "garage shelf", "Ava's bag"], "Where will Ben look?") == expected
    assert read_place("the red one", ["red box", "red tub"]) is None
    assert read_place("the red one", ["red box", "blue box"]) == "red box"
