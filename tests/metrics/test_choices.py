"""Many lettered options, Chinese replies, and copies of the prompt."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tom_tasks.metrics.readers.choices import read_choice, read_lettered_place
from tom_tasks.metrics.readers.echo import without_echo

THINGS = ["Teapot", "A left boot", "The oven is not hot.", "Vase"]
IN_CHINESE = ["茶壶", "D.靴子", "他没看见我。", "花瓶"]
PLACES = [
    f"{colour}_{name}"
    for name in ("urn", "trunk", "hamper", "tea_chest")
    for colour in ("red", "blue", "green")
]
PLACES += ["red_locker", "blue_kettle", "green_barrel"]
BELIEF = "Where does Ines think Gus thinks the compass is?"


def letter(index):
    return "-" if index is None else "ABCDEFGHIJKLMNO"[index]


@pytest.mark.parametrize(
    ("reply", "expected"),
    [
        ("[[C]]", "C"),
        ("d", "D"),
        ("**B.**", "B"),
        ("[[ D ]]\nA vase would hide it.", "D"),
        ("[[B. A left boot]]", "B"),
        ("[[Vase]]", "D"),
        ("[[A left boot]]", "B"),
        ("D. Anna would look there", "D"),
        ("The answer is c.", "C"),
        ("Answer:<b>)A left boot", "B"),
        ("<b>Vase</b>", "D"),
        ("The oven is not hot", "C"),
        ("She would look in a left boot.", "B"),
        ("I pick the third option.", "C"),
        ("Not [[A]] but [[B]]", "B"),
        ("Not A but D", "D"),
        ("[[A]] is wrong, so C", "C"),
        ("[[A]]. Wait, the answer is D.", "D"),
        ("A. Teapot: possible.\nB. A left boot: the best choice is hard.\nD. Vase: no.\n[[C]]", "C"),
        ("The teapot is the most likely at first sight. Still, I output [[D]].", "D"),
        ("Answer Index: [[C]]\nA. Teapot is too small.", "C"),
        ("It is somewhere warm, e.g. near a stove, i.e. indoors.", "-"),
        ("[[A]] or [[B]]", "-"),
        ("[[A]]\n[[B]]\n[[C]]\n[[D]]", "-"),
        ('"[[A]]", "[[B]]", "[[C]]", or "[[D]]"', "-"),
        ("[[Answer Index]]", "-"),
        ("Not [[A]].", "-"),
        ("[[E]]", "-"),
        ("A friend cannot know.", "-"),
        ("", "-"),
    ],
)
def test_four_options(reply, expected):
    assert letter(read_choice(reply, THINGS)) == expected


def test_a_letter_that_was_not_offered_is_no_answer_even_beside_one_that_was():
    replies = ["[[C]]", "Yes, I am sure: the answer is C", "B. No", "No", "A. Yes. No one lied."]
    assert [letter(read_choice(reply, ["Yes", "No"], letters=4)) for reply in replies] == list("--BBA")


@pytest.mark.parametrize(
    ("reply", "expected"),
    [
        ("答案是C", "C"),
        ("答案：Ｂ", "B"),
        ("最可能的答案是[[D]]。", "D"),
        ("【A】", "A"),
        ("我选B。", "B"),
        ("选A", "A"),
        ("A选项", "A"),
        ("A 她没看到别的", "A"),
        ("花瓶", "D"),
        ("她会去茶壶里找。", "A"),
        ("他没看见我", "C"),
        ("B. D.靴子", "B"),
        ("靴子。", "B"),
        ("不是A，而是C。", "C"),
        ("A不正确，B也不对，所以答案应该是D。", "D"),
        ("选项A是错误的。选项C是正确的。", "C"),
        ("选项A：茶壶，有可能。选项D：花瓶，不太可能。因此，最终选择A。", "A"),
        ("小云把邮票放进茶壶，阿浩挪到了靴子。所以答案为：[[A]]", "A"),
        ("D，因为茶壶太小了。", "D"),
        ("A或B", "-"),
        ("A、B、C、D", "-"),
        ("答案不是A。", "-"),
        ("无法确定是A还是B。", "-"),
        ("故事里没有足够的信息。", "-"),
    ],
)
def test_chinese(reply, expected):
    assert letter(read_choice(reply, IN_CHINESE)) == expected


@pytest.mark.parametrize(
    ("reply", "expected"),
    [
        ("是", "A"),
        ("不是。", "B"),
        ("是的，她说了真话。", "A"),
        ("答案是B", "B"),
        ("答案是不是", "B"),
        ("这是个故事。", "-"),
    ],
)
def test_a_chinese_option_that_is_an_everyday_word_must_stand_alone(reply, expected):
    assert letter(read_choice(reply, ["A.是", "不是"], letters=4)) == expected


@pytest.mark.parametrize("at", range(15))
@pytest.mark.parametrize(
    "form",
    [
        "{0}",
        "{0}.",
        "({0})",
        "{0}. {1}",
        "{2}",
        "Answer: {0}",
        "A: {0}.",
        "A: {0}. {1}",
        "The answer is {0}.",
        "{0}, since she entered last",
    ],
)
def test_each_of_fifteen_places_in_each_form(at, form):
    reply = form.format(letter(at), PLACES[at], PLACES[at].replace("_", " ").title())
    assert read_lettered_place(reply, PLACES, BELIEF) == at


@pytest.mark.parametrize(
    ("reply", "expected"),
    [
        ("I think it is K.", "K"),
        ("I would say O", "O"),
        ("I do not know.", "-"),
        ("A. blue_kettle", "N"),
        ("In the blue kettle (N).", "N"),
        ("Ines thinks it is in the M. red_locker, though it is really in the red_urn.", "M"),
        ("It began in the red_urn. Gus moved it to the blue_trunk.\nAnswer: H", "H"),
        ("E. blue_trunk\n\n1. It began in the red_urn.\n2. Gus moved it to the green_barrel.", "E"),
        ("Answer: Z", "-"),
        ("red_kettle", "-"),
        (", ".join(f"{letter(at)}. {place}" for at, place in enumerate(PLACES)), "-"),
        ("\n".join(f"{letter(at)}. {place}" for at, place in enumerate(PLACES)), "-"),
        ("A. red_urn, B. blue_urn, C. green_urn, D. red", "-"),
    ],
)
def test_a_place_or_its_letter(reply, expected):
    assert letter(read_lettered_place(reply, PLACES, BELIEF)) == expected


PROMPT = "If it is the first, then output '[[A]]', and nothing else at all;\nYun leaves a stamp in the vase.\nWhere?"
LISTING = ["A. Teapot", "B. A rather old left boot", "C. Vase"]


@pytest.mark.parametrize(
    ("reply", "rest"),
    [
        (PROMPT, "Where?"),
        (PROMPT.replace("\n", " "), "Where?"),
        (PROMPT[:45], ""),
        (PROMPT[:90], ""),
        ("\n".join(LISTING) + "\nB", "B"),
        ("A. Teapot\nB. A rath", ""),
        ("B. A rather old left boot", "B. A rather old left boot"),
        ("A. Teapot\nIt is warm there.", "A. Teapot\nIt is warm there."),
    ],
)
def test_what_is_copied_goes_and_one_option_stays(reply, rest):
    assert without_echo(reply, "\n".join([PROMPT, *LISTING]), LISTING).strip() == rest


@given(st.text(alphabet="ABCIKabi[]()<>. ,:\n答案是不选项茶壶。İ", max_size=60))
def test_any_text_gives_an_option_or_none(reply):
    assert read_choice(reply, IN_CHINESE) in (None, 0, 1, 2, 3)
    assert read_choice(reply, ["Yes", "No"], letters=4) in (None, 0, 1)
    assert read_lettered_place(reply, PLACES, BELIEF) in (None, *range(15))
