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
        ("I would never pick D.", "-"),
        ("I'm not going to go with the teapot.", "-"),
        ("I wouldn't say A, I'd say D.", "D"),
        ("[[D]]\nHere is a look at every possible answer:\nB. That does not work.", "D"),
        ("[[D]]\nThe answer is unclear to some extent.", "D"),
        ("[[D]]<|user|>And now?<|assistant|>[[A]]", "D"),
        ("[[D]]<|system|>The answer is [[A]].", "D"),
        ("[[D]]\n[Story]\nYun sings.\nThe answer is [[A]].", "D"),
        ("A. Incorrect.\nD. Correct.", "D"),
        ("C can be ruled out.", "-"),
        ("We can rule out A and C.", "-"),
        ("Nothing that Yun says supports option C.", "-"),
        ("Rule out A, B and D, which leaves C.", "C"),
        ("Not A, C.", "C"),
        ("A is possible, but C makes more sense.", "C"),
        ("No doubt it is the vase.", "D"),
        ("A ❌\nB ✅", "B"),
        ("[[B]]\nThe next best answer: D.", "B"),
        ("[[B]]\nIf the boot is gone, the answer is D.", "B"),
        ("[[B]]\nOops, it should be [[D]].", "D"),
        ('{"answer": "\\u0056ase"}', "D"),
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
        ("選項C不對，選項D才是正確的。", "D"),
        ("C比A更有可能。", "C"),
        ("和A相比，D更合理。", "D"),
        ('{"理由": "选项A太小", "最终答案": "C"}', "C"),
        ('{"answer": "\\u82b1\\u74f6"}', "D"),
        ("[[D]]\n[故事]\n小云在唱歌。\n答案是[[A]]", "D"),
        ("不要选择C。", "-"),
        ("C选项错误。", "-"),
        ("可以排除C。", "-"),
        ("我不觉得是C。", "-"),
        ("没有证据支持C。", "-"),
        ("排除A和B，剩下C。", "C"),
        ("与其选A，不如选C。", "C"),
        ("[[C]]\n再看其他答案：\nA. 茶壶太小。", "C"),
        ("[[C]]\n不对，应该是[[A]]。", "A"),
        ("选项C缺乏证据。", "-"),
        ("选项D和原文矛盾。", "-"),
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
        (f"It began in the red_urn.\nQuestion:\n{BELIEF}\n<answer>blue_trunk</answer>", "E"),
        ("I wouldn't choose the red_urn.", "-"),
        (f"It is in the red_urn now.\nQ: {BELIEF}\nA: The blue_trunk.", "E"),
        ("It is in the red_urn now.\nQuestion: where does Ines think Gus thinks?\nAnswer: E", "E"),
        ("It is in the red_urn now.\nQuestion: Where does Gus think the compass is?\nAnswer: E", "A"),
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
