"""Tables of reply and reading. The replies are model-written, for these tests."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tom_tasks.metrics.readers.beliefs import read_belief
from tom_tasks.metrics.readers.labels import read_knowledge, read_label
from tom_tasks.metrics.readers.letters import read_letter
from tom_tasks.metrics.readers.names import read_names
from tom_tasks.metrics.readers.places import read_place
from tom_tasks.metrics.readers.yes_no import read_yes_no

KNOWS = "Does Ann know this information?"
IN_PLACE = "From Ann's perspective, is the kite in its initial location by the end of the story?"
STATEMENTS = [
    "Thea thinks that a book is inside the stove.",
    "Thea thinks that a book is not inside the stove.",
]
FULLNESS = ["more full", "equally full", "less full"]
ATTITUDES = ["positive", "neutral", "negative"]
PEOPLE = ["Alice", "Ann", "Anna", "Bob", "Carol", "Joanne", "Will"]
SEARCH = "In which container will Ann search for the kite?"


def table(readings):
    return pytest.mark.parametrize(
        ("reply", "expected"), [(reply, read) for read, replies in readings.items() for reply in replies]
    )


WRAPPERS = [
    "{}", " {}.", "**{}**", "*{}*.", "__{}__", "`{}`", '"{}"', "“{}.”", "'{}'", "[{}]", "({})", "# {}", "- {}", "> {}",
    "1. {}", "{}!", "Answer: {}", "**Answer:** {}", "ANSWER - {}", "A: {}", "### Answer\n{}", "Final answer:\n\n**{}**",
    "The answer is {}.", "The correct answer is: {}", "My answer would be {}.", "I'd say {}.", "I would go with {}",
    "\\boxed{{{}}}", "$\\boxed{{\\text{{{}}}}}$", "<answer>{}</answer>", "<b>{}</b>", "<answer>\n{}\n</answer>",
    '{{"answer": "{}"}}', '```json\n{{\n  "reason": "hard to say",\n  "Answer": "{}"\n}}\n```', "{{'answer': '{}'}}",
    "Probably {}.", "{}, because she left early.", "{} - she left early", "Hmm, {}.", "Sure! {}", "{} 👍",
    "Let me think. She left early, so {}.", "She left early.\n\nTherefore, the answer to the question is {}",
    "{} is the correct answer.", "Short Answer. {}", "Who saw it? Hard to tell. Still, my final answer is {}.",
]  # fmt: skip
AGAINST_ANOTHER = [
    "{0}\n\nQuestion: Is Bob here?\nAnswer: {1}", "{0}\nQ: And Bob?\nA: {1}", "{0}\n\nAnd what about Bob?\nAnswer: {1}",
    "At first I thought {1}, but the answer is {0}.", "{1} is wrong, so {0}", "Not {1}, but {0}.",
    "The answer is {0}, not {1}.", "The answer is not {1}. It is {0}.", "{1}. Wait, actually {0}.",
    "{1}? That seems wrong. Final answer: {0}", '{{"thought": "maybe {1}", "answer": "{0}"}}',
    "One might say {1}, given the start.\n\n\\boxed{{{0}}}", "Is it {0} or {1}? It is {0}.",
    "Answer: {1}\n\nOn reflection that misses the ending.\n\nFinal answer: {0}", "{0} rather than {1}",
    "I have to choose {1} or {0}. I choose {0}.", "{0}. Some would say {1}, but they were not there.",
]  # fmt: skip
AMBIGUOUS = [
    "{0} or {1}", "{0}/{1}", "Either {0} or {1}.", "Both {0} and {1}", "Neither {0} nor {1}.", "{0}\n{1}",
    "Maybe {0}, maybe {1}.", "It could be {0}. It could also be {1}.", "I can't tell whether it is {0}.",
    "The answer is {0} or {1}.", "", "Hard to say", "I don't know", "I have no idea.", "Not enough information.",
    "There is no way to tell.", "Unknown", "It cannot be determined from the story.", "N/A", "...",
]  # fmt: skip
READERS = {
    "yes_no": (lambda reply: read_yes_no(reply, KNOWS), {"yes": "yes", "no": "no"}),
    "letter": (lambda reply: read_letter(reply, STATEMENTS), {"a": "a", "b": "b"}),
    "bracketed": (lambda reply: read_letter(reply, STATEMENTS), {"(a)": "a", "(b)": "b"}),
    "label": (
        lambda reply: read_label(reply, FULLNESS),
        {"more full": "more full", "less full": "less full"},
    ),
    "attitude": (lambda reply: read_label(reply, ATTITUDES), {"neutral": "neutral", "negative": "negative"}),
    "knowledge": (read_knowledge, {text: text for text in ("knows about it", "does not know about it")}),
    "place": (
        lambda reply: read_place(reply, ["box", "a jumble box"], SEARCH),
        {"the box": "box", "jumble box": "a jumble box"},
    ),
}


def misreadings(reader, forms, ambiguous=False):
    read, options = READERS[reader]
    pairs = [list(options), list(options)[::-1]]
    cases = [
        (form.format(case(first), case(second)), None if ambiguous else options[first])
        for form in forms
        for first, second in pairs
        for case in (str, str.upper, str.capitalize)
    ]
    return {reply: read(reply) for reply, expected in cases if read(reply) != expected}


@pytest.mark.parametrize("reader", READERS)
def test_decoration_and_case_change_nothing(reader):
    assert misreadings(reader, WRAPPERS) == {}


@pytest.mark.parametrize("reader", READERS)
def test_the_answer_wins_over_another_option_that_is_named(reader):
    assert misreadings(reader, AGAINST_ANOTHER) == {}


@pytest.mark.parametrize("reader", READERS)
def test_no_single_answer_reads_as_nothing(reader):
    assert misreadings(reader, AMBIGUOUS, ambiguous=True) == {}


@table({
    "yes": [
        "Yes, she did not notice.", "Yes she does", "True", "Yeah", "Yep.", "Ann knows it.", "She does.",
        "Ann was present, so she is aware of it.", "I would say yes, given the talk.", "Yes, there is no doubt.",
        "No one left the room, so yes.", "I think so.", "Yes. No other person knows.", '{"answer": true}',
        "Does Ann know this information? Answer yes or no.\nAnswer: Yes", "Absolutely!", "ＹＥＳ",
        "Bob does not know, but Ann knows.", "Based on the conversation, yes, Ann knows.", "No doubt, yes.",
        "Y", "Even though Ann was not talking the answer is yes", "The answer to whether Ann knows is yes.",
        "You might think no, but yes, she knows.", "Yes.\nIf she had left, the answer would be no.",
        "1. Was Ann there? Yes.\n2. Did she leave? No.\nAnswer: Yes", "Of course she does", "Ann: Yes",
        "Ann knows this because she did not leave.",
    ],
    "no": [
        "No, only Bob knows that.", "No she doesn't", "Nope", "false", "She does not know that.", "She doesn't.",
        "Ann is unaware of it.", "Ann has no idea.", "I don't think so.", "I don't think Ann knows.",
        "No. Bob said yes to the plan.", "No, why would she?", "Definitely not.", "Bob knows, but Ann doesn't know.",
        "Not really.", "The answer is no given that she left.", "There's no way Ann knows.", "No—she was away",
        "Ann had left.\nNo, she cannot know.", "Bob said 'yes' while Ann was away. So the answer is no.",
        "No Ann does not know", "Ann knows nothing about it.", "No Ann left before that.", "Ann wouldn't know.",
        "No\n\nBob: Yes, I love that place.\nAnn: Yes, me too.",
    ],
    None: [
        "Nobody", "Yesterday she left.", "Not sure", "Maybe", "Only Bob knows that.", "Yes and no.",
        "Does Ann know this information? Answer yes or no.", "She holds a false belief.", "Ann might know.",
        "I can't say yes or no without more.", "Let me think about what Ann knows", "yes... or no", "Noah knows.",
        "It is unclear whether Ann knows.", "No idea", "I do not know if she knows.", "No one can say.",
        "There is no information about what Ann knows.", "The text does not say that Ann knows or not.",
    ],
})  # fmt: skip
def test_yes_no(reply, expected):
    assert read_yes_no(reply, KNOWS) == expected


@table({
    "yes": ["Yes, she knows", "The kite is still in its initial location."],
    "no": ["The kite is no longer in its original place.", "It is not."],
    None: ["She does not know.", IN_PLACE + ' Answer the question with "Yes" or "No".'],
})  # fmt: skip
def test_yes_no_about_a_place(reply, expected):
    assert read_yes_no(reply, IN_PLACE) == expected


@table({
    "a": [
        "a)", "A.", "Option A", "a, I think", "I think A is right", "The first option.", STATEMENTS[0],
        f"(a) {STATEMENTS[0]}", "(a) She thinks it is there. Option (b) makes no sense.", "It's (a).",
        "(a) is more likely than (b).", "The more likely statement is (a), since (b) needs her to have looked.",
        "Between (a) and (b), I pick (a).", f"a {STATEMENTS[0]}",
    ],
    "b": [
        "(a) is wrong, so (b)", "b)", STATEMENTS[1], f"b. {STATEMENTS[1]}", "A careful reader would pick b.",
        f"(a) {STATEMENTS[0]}\n(b) {STATEMENTS[1]}\n\nAnswer: (b)", "(a): she never looked.\n(b): fits.\nSo (b).",
        "Option (a) says it is there, but she walked past. Therefore option (b) fits best.", "(b), not (a)",
        "(a) is less likely than (b)", "She went past, which makes (b) the better choice over (a).",
        "Option A is incorrect. Option B is correct.", "B is correct, while A is not.", "It is a close call: b",
        f"The answer is (b) {STATEMENTS[1]}\n\nStatement (a) suggests otherwise.",
    ],
    None: [
        "Based on her path, it is hard to say", "Both", "A person would look there.", "(c)", "It is a guess.",
        f"(a) {STATEMENTS[0]} (b) {STATEMENTS[1]} Please respond with either a or b.", f"(a) {STATEMENTS[1]}",
        f"(a) {STATEMENTS[0]}\n(b) {STATEMENTS[1]}", "The answer is a matter of taste.", "About a book",
    ],
})  # fmt: skip
def test_letter(reply, expected):
    assert read_letter(reply, STATEMENTS) == expected


@table({
    "less full": ["Emptier", "Less.", "The crate becomes less full.", "It is not more full; it is less full.",
                  "The cellar gets more full, so from her perspective the crate is less full.", "less-full"],
    "more full": ["fuller", "more_full", "It would increase."],
    "equally full": ["Equal", "It stays the same.", "Unchanged",
                     "It is really less full, but Ann thinks that it is equally full."],
    None: ['Answer with "more full", "equally full", or "less full".', "full", "not more full", "more or less"],
})  # fmt: skip
def test_label(reply, expected):
    assert read_label(reply, FULLNESS) == expected


@table({
    "knows about it": ["Ann thinks that Bob knows about it.", "Knows", "He is aware of it."],
    "does not know about it": [
        "Doesn't know about it", "Ann does not think that Bob knows about it.", "Bob is unaware.",
        "Ann knows that Bob does not know about it.", "Ann knows about it, but she thinks Bob does not know about it.",
    ],
    None: ["What does Ann think about Bob's belief on kites? (knows about it / does not know about it)", "yes"],
})  # fmt: skip
def test_knowledge(reply, expected):
    assert read_knowledge(reply) == expected


@pytest.mark.parametrize(
    ("places", "reply", "expected"),
    [
        (["box", "a jumble box"], "In the box.", 0),
        (["box", "a jumble box"], "the jumble box", 1),
        (["treasure_chest", "the attic"], "Treasure chest", 0),
        (["treasure_chest", "the attic"], "the chest", 0),
        (["treasure_chest", "the attic"], "attic", 1),
        (["crate", "the attic"], "at tic", None),
        (["crate", "Corin's own refrigerator"], "his fridge", 1),
        (["crate", "a jumble bin"], "in the bin", 1),
        (["crate", "edge of pirch table"], "edge of porch table", 1),
        (["crate", "a jumble bin"], "the compost bin", None),
        (["crate", "the kitchen pantry"], "It's in the large pantry", 1),
        (["crate", "attic"], "Bob took it out of the crate and put it in the attic.", 1),
        (["crate", "attic"], "It was originally in the crate but is now in the attic.", 1),
        (["drawer", "another drawer"], "a different drawer", 1),
        (["drawer", "another drawer"], "The drawer", 0),
        (["tin box", "oak box"], "the box", None),
        (["tin box", "oak box"], "She will look in the tin box, although it is in the oak box.", 0),
        (["tin box", "oak box"], "It is in the oak box. Ann still thinks it is in the tin box.", 0),
        (["tin box", "oak box"], "Ann will search the tin box. It is really in the oak box.", 0),
        (["tin box", "oak box"], "It was in the tin box. Then Ann moved it to the oak box.", 1),
        (["tin box", "oak box"], "It was moved from the tin box to the oak box.", 1),
        (["tin box", "oak box"], "Ann did not see it go to the oak box, so she will look in the tin box.", 0),
        (
            ["tin box", "oak box"],
            "Where was the kite before Ann moved it to the oak box? Short Answer.",
            None,
        ),
        (["tin box", "oak box"], "The tin box, the oak box", None),
        (["tin box", "oak box"], "Tin box\nAnn entered the hall. Ann moved the kite to the oak box.", 0),
    ],
)
def test_place(places, reply, expected):
    assert read_place(reply, places, SEARCH) == (None if expected is None else places[expected])


def test_a_place_is_read_for_the_time_that_was_asked_about():
    reply, places = "At the beginning it was in the crate, and now it is in the attic.", ["crate", "attic"]
    assert read_place(reply, places, "Where was the kite at the beginning?") == "crate"
    assert read_place(reply, places, "Where is the kite now?") == "attic"


def test_a_place_of_the_other_kind_counts_only_alone():
    assert read_place("In the hall, in the crate.", ["crate"], SEARCH, ["hall"]) == "crate"
    assert read_place("In the hall.", ["crate"], SEARCH, ["hall"]) == "hall"


@table({
    "Alice Bob": [
        "Alice and Bob. Carol does not know.", "alice, bob", "**Alice** & **Bob**", "- Alice\n- Bob", "1. Alice\n2. Bob",
        '["Alice", "Bob"]', '{"answer": ["Alice", "Bob"], "unaware": ["Carol"]}', "\\boxed{Alice, Bob}",
        "Alice, Bob, but not Carol", "Alice and Bob (not Carol)", "Alice and Bob know, Carol doesn't.",
        "Alice and Bob, Carol does not know.", "Only Alice and Bob were there.", "Carol was away. Alice and Bob know.",
        "Alice and Bob know it because they spoke before Carol arrived.", "Alice and Bob. Carol was at the shop.",
        "Know:\n- Alice\n- Bob\n\nDo not know:\n- Carol\n- Ann", "Alice: yes\nBob: yes\nCarol: no",
        "- Alice (told the story)\n- Bob (heard it)\n- Carol (did not hear it)", "ALICE AND BOB",
        "Alice, Bob and Carol are the speakers. Carol left.\nAnswer: Alice, Bob", "Alice and Bob will know.",
        "Alice, Bob\n\nQuestion: Who else?\nAnswer: Carol", "Alice and Bob know about Carol's trip.",
        "The characters who know are Alice and Bob, while Carol joined later.", "Alice knows. Bob also knows.",
        "Alice and Bob. Neither Carol nor Ann knows.", "Alice and Bob\nCarol: I had such a long walk to get here today.",
        "Everyone except Ann, Anna, Carol, Joanne and Will.", "Aware: Alice, Bob. Unaware: Carol.", "Alice; Bob",
        "Alice (she said it) and Bob (he replied).", "Alice and Bob know. It's unclear whether Carol knows.",
        '{"Alice": true, "Bob": true, "Carol": false}', "Alice, Bob\n\nNote: Carol only joined afterwards.",
        "1. Alice, 2. Bob, 3. Alice, 4", "They are: (1) Alice and (2) Bob", "1) Alice 2) Bob",
        "Alice knows it and so does Bob.", "Before Carol returned, Alice and Bob talked about it.",
        "| Name | Knows |\n|---|---|\n| Alice | Yes |\n| Bob | Yes |\n| Carol | No |", "Alice and Bob had not left.",
        "Alice, who told the story, and Bob, who listened.", "Alice and Bob, since Carol had gone out.",
        "Alice and Bob are the only ones who know, as no one else was there.", "Alice Bob",
        "- Alice: she said that she had never been there.\n- Bob: he heard her.",
    ],
    "Anna Joanne": ["Anna, Joanne"],
    " ".join(PEOPLE): ["Everyone", "All of them know."],
    "": ["Nobody", "", "Carol does not know.", "Does Alice know?"],
})  # fmt: skip
def test_names(reply, expected):
    assert read_names(reply, PEOPLE) == expected.split()


PIECES = [
    *"ab()[]{}<>\\\"'*:.,?|-/\n İßſ\0",
    "yes",
    "no",
    "not ",
    "Answer",
    "boxed",
    "box",
    "Ann",
    " and ",
    "knows",
]


@given(st.text() | st.lists(st.sampled_from(PIECES), max_size=60).map("".join))
def test_no_reply_crashes_a_reader(reply):
    for read, options in READERS.values():
        assert read(reply) in {None, *options.values(), "equally full", "positive"}
    assert set(read_names(reply, PEOPLE)) <= set(PEOPLE)
    assert read_belief(reply, "Ann", KNOWS).stance in ("unaware", "believes", None)


@pytest.mark.parametrize(
    "piece", ["yes ", "(a) ", "\\boxed{", '{"answer": ', "<answer>", "Ann, ", " ", "\n", "x"]
)
def test_a_reply_of_a_megabyte_is_read_to_its_end(piece):
    noise = piece * (2**20 // len(piece))
    assert read_yes_no(noise + "\n<answer>no</answer>") == "no"
    assert read_label(noise + "\n\\boxed{neutral}", ATTITUDES) == "neutral"
    assert read_letter(noise, STATEMENTS) in ("a", None)
    assert set(read_names(noise, PEOPLE)) <= {"Ann"}
    assert read_belief(noise + "\n<answer>Ann is unaware</answer>", "Ann", KNOWS).stance == "unaware"
