"""What a reply stands by, among all that it says. The replies are model-written, for these tests."""

import pytest

import tom_tasks
from tests.metrics.test_readers import PEOPLE, READERS, SEARCH, misreadings, table
from tom_tasks.metrics.readers.choices import read_choice, read_lettered_place
from tom_tasks.metrics.readers.names import read_names
from tom_tasks.metrics.readers.places import read_place
from tom_tasks.metrics.readers.yes_no import read_yes_no

RETRACTED = [
    "{1}. No, sorry, I meant {0}.", "\\boxed{{{1}}}\nOops! Make that {0}.", "Answer: {1}\n\nCorrection: {0}",
    "{1}\n\nHold on, that is wrong. {0}", "I said {1} before, but I change my answer to {0}.",
    "<answer>{1}</answer>\nHmm, it should be {0}.", '{{"answer": "{1}"}}\nMy mistake: {0}',
    "{0}. Scratch that: {1}. No, I was wrong. It is {0}.",
    "{1} - no wait, she came back. {0}.", "{1}\nOn second thought, she never saw that. {0}",
    "{1}\nWait, that line is not in the story. It should be {0}.",
]  # fmt: skip
NOT_RETRACTED = [
    "{0}. Wait, let me check that she left. She did.", "{0}. Sorry for the short reply.",
    "The answer is {0}.\n\nShe was in the hall for the whole of the second scene. Oops, the first scene.",
    "{0}. If I was wrong about her leaving, tell me.", "{0}. By that I meant what she saw.",
    "Answer: {0}\nNo, she did not come back. It should be noted that this rules out {1}.",
]  # fmt: skip
DISCUSSED = [
    "The answer is {0}. You might think that the answer is {1}, but she had left.",
    "\\boxed{{{0}}}\n\nA frequent mistaken answer is {1}.", "Answer: {0}\nIt is tempting to answer {1}.",
    "The answer is **{0}**.\n\n(Had she stayed, the answer would be {1}.)",
    "Answer: {0}\n\n*If she had watched, the answer would be {1}.*",
    "Many would say that the answer is {1}, but the answer is {0}.", "Some would say that the answer is {0}.",
    "The answer is {1} at first sight. A better answer is {0}.",
    "\\boxed{{{0}}}. Some may pick \\boxed{{{1}}}, but she had left.", "The naive answer is {1}. Really it is {0}.",
    "{0}\n{1} would be right if she had stayed.",
    "At first it looks like {1}. She had left, though, and the answer would be {0}.",
    "At first it looks like {1}. If she left early, as it says, then the answer would be {0}.",
]  # fmt: skip
STRUCTURED = [
    '{{"answer": "{0}", "why": "At first the answer is {1}."}}', '{{"answer": "{0}", "label": "second order"}}',
    '{{"answer": "{0}", "rejected": [{{"option": "{1}"}}]}}', '{{"final_answer": "{0}", "answer": "{1}"}}',
    '{{"result": {{"answer": "{0}", "note": "the answer is not {1}"}}}}', '{{"answer": "", "choice": "{0}"}}',
    "It is \\boxed{{{0}}} and not \\boxed{{{1}}}.", "Not \\boxed{{{1}}}, but \\boxed{{{0}}}.",
    "At first, \\boxed{{{1}}}. In the end, \\boxed{{{0}}}.", "\\boxed{{{0}}}, that is \\boxed{{{0}}}",
]  # fmt: skip
UNDECIDED = [
    "\\boxed{{{0}}} or \\boxed{{{1}}}", "Either $\\boxed{{\\text{{{0}}}}}$ or $\\boxed{{\\text{{{1}}}}}$.",
    "Answer: {0}\n\nWait, that is not right. I give up.", '{{"answer": null, "thought": "Perhaps {0}."}}',
]  # fmt: skip


@pytest.mark.parametrize(
    "forms", [RETRACTED, NOT_RETRACTED, DISCUSSED, STRUCTURED], ids=lambda forms: forms[0]
)
@pytest.mark.parametrize("reader", READERS)
def test_the_answer_that_a_reply_stands_by_is_read(reader, forms):
    assert misreadings(reader, forms) == {}


@pytest.mark.parametrize("reader", READERS)
def test_a_reply_that_stands_by_no_single_answer_gives_none(reader):
    assert misreadings(reader, UNDECIDED, ambiguous=True) == {}


@table({
    2: ["[[B]]\nActually, that should be C.", "[[B]]\n抱歉，我说错了，[[C]]", "[[B]]\n纠正：C"],
    1: ["[[B]]\nSome would argue that the answer is [[C]]."],
})  # fmt: skip
def test_a_bracketed_letter(reply, expected):
    assert read_choice(reply, ["glad", "cross", "sad", "calm"]) == expected


@table({
    "tub": [
        "On the bottom rack of the tub",
        "Ann will look in the tub, though actually it should be in the crate.",
        "The tub. So far we cannot determine why he left.",
        "We cannot determine where Ava went. Ann will look in the tub.",
    ],
    None: [
        "Final answer: the scullery, although the tub was mentioned.",
        "Ann saw it in the tub. Ava took it to the crate. Thus it is impossible to determine what she believes.",
        "Ann thinks it is in the tub at first. She then hears two claims, and we cannot determine where she looks.",
    ],
})  # fmt: skip
def test_a_place(reply, expected):
    assert read_place(reply, ["crate", "tub"], SEARCH) == expected


def test_a_part_of_a_place_is_the_answer_where_the_story_has_both():
    assert read_place("On the low rack of the oven.", ["oven", "low rack"], SEARCH) == "low rack"


def test_letters_that_number_a_replys_own_questions_are_no_answer():
    reply = "Steps:\na. Where was it at first?\nb. Who saw it being moved?\nSo Ann will look in the tin."
    assert read_lettered_place(reply, ["tub", "crate", "tin"], SEARCH) == 2


@table({
    "yes": ["Her remark appears to be true.", "There is no evidence to show that it is false, so it was true."],
    "no": ["Her remark about the kite was probably not true.", "Her remark seems to be false, given the rain."],
    None: ["It is unclear whether her remark was true."],
})  # fmt: skip
def test_a_question_about_truth_is_answered_in_its_own_words(reply, expected):
    assert read_yes_no(reply, "Was what Ann said about the kite true?") == expected


@table({
    "Alice Bob": [
        "Just Alice and Bob. Carol heard the last part, but she missed the start.",
        "Alice and Bob. Carol was present for the goodbyes.",
        "Alice, Bob\n\n(Carol was out when Bob left his seat, so she missed it.)",
        "Alice and Bob both know it. Though Bob missed the start, Alice told him again.",
        "- Alice - told it\n- Bob - arrived later, but heard it from Alice\n- Carol - was present, but never heard it",
        "Carol only came back afterwards. That leaves:\n* Alice\n* Bob",
        "Alice. Bob also heard it.", "Alice, Bob, Carol. Wait, Carol had left by then.",
        "Alice, Carol. Sorry, I meant Alice and Bob.", "Alice, Bob, Carol\nCorrection: Carol does not know.",
        "Alice, Bob, Carol\n\nTo be exact, those who know it are:\nAlice, Bob", "Alice\nBob\nCarol was absent.",
        "\\boxed{\\text{Alice}, \\text{Bob}}", "\\boxed{Alice} and \\boxed{Bob}", "Alice knows. Bob was present.",
        "Alice and Bob know, but the others do not know.",
        "* **Alice:** She told the tale.\n* **Bob:** He sat beside her for all of that tale.",
        "Alice, who told it, and Bob, who listened. Carol only heard that they had talked.",
        "Alice.\n\nLooking again, he was told later. So the full list is Alice and Bob.",
        "At first I took Alice, Bob and Carol, but Carol was out. Just Alice and Bob.",
        "The speakers are Alice, Bob and Carol. Of these, only Alice and Bob were there.",
        '{"knows": ["Alice", "Bob"], "does_not_know": ["Carol"]}', "✅ Alice\n✅ Bob\n❌ Carol",
        "Alice, Bob\nCarol knows that they spoke of boats, but not the details.",
        "Alice knows it, and so does Bob, even though he was not there at the start.",
        "Alice knows it firsthand, and Bob learned it from her.",
        "Alice and Bob. There is no sign that it was ever shared with Carol or Ann.",
        "**Alice**\nShe told it.\n**Bob**\nHe heard it.\n**Carol**\nCame afterwards. Does not know it.",
    ],
    "": ["No character mentioned Carol being unwell."],
})  # fmt: skip
def test_circumstances_never_overrule_a_list(reply, expected):
    assert read_names(reply, PEOPLE) == expected.split()


def test_everyone_means_those_whom_the_conversation_shows():
    assert read_names("Everyone.", PEOPLE, ["Alice", "Bob"]) == ["Alice", "Bob"]


def test_a_room_that_the_story_lacks_is_wrong_though_the_right_one_is_named():
    task = tom_tasks.load("exploretom", data="sample")
    rooms = [question for question in task.questions if question["kind"] == "room"]
    replies = {q["question_id"]: f"Answer: the belfry, but the {q['target']} came up." for q in rooms}
    assert {task.judge(name, reply)["right"] for name, reply in replies.items()} == {False}
