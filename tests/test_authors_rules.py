"""The benchmark authors' scoring rules, pinned on the bundled sample.

tests/test_conformance.py checks the same rules on the real data, which a clone does not have. Here each
verdict follows from the description of the protocol, and each score is worked out again by the test.
The rules have faults, and these tests keep them: published scores were made that way.
"""

from collections import Counter, defaultdict
from functools import cache
from statistics import fmean

import pytest
from sklearn.metrics import f1_score
from transformers import AutoTokenizer

import tom_tasks
from tests.support import EMBEDDER, REAL_MODEL, ScriptedLM, chance, evaluate, scores

AUTHORS = {"tom_reading": "authors"}


@cache
def load(name):
    return tom_tasks.load(name, data="sample", reading="authors", embedder=EMBEDDER)


def select(questions, **wanted):
    """Returns the questions with these values in their fields or labels. There must be some."""
    found = [q for q in questions if wanted.items() <= {**q, **q["labels"]}.items()]
    assert found, f"the sample has no question with {wanted}"
    return found


def judge(name, reply, **wanted):
    """Judges the reply to the first question that has the `wanted` values."""
    question = select(load(name).questions, **wanted)[0]
    return load(name).judge(question["question_id"], reply)


def score(name, reply_to):
    replies = {question["question_id"]: reply_to(question) for question in load(name).questions}
    return {metric: estimate.value for metric, estimate in load(name).score(replies).items()}


def assert_scores(found, expected):
    assert {metric: found[metric] for metric in expected} == pytest.approx(expected)


def right_for(share):
    """Returns a fixed, arbitrary choice of the questions that a scripted model gets right."""
    return lambda question: chance("right", question["question_id"]) < share


def accuracy(questions, is_right, **wanted):
    return fmean(map(is_right, select(questions, **wanted)))


def share_all_right(questions, is_right, set_of):
    """Returns the share of sets in which every question is right."""
    sets = defaultdict(list)
    for question in questions:
        sets[set_of(question)].append(is_right(question))
    return fmean(all(verdicts) for verdicts in sets.values())


def wrong_choice(question):
    return question["choices"][question["gold"] - 1]


# FANToM


@pytest.mark.parametrize(
    ("reply", "right"),
    [
        ("a", True),
        ("A", True),
        ("I would say (a) here", True),
        ("a) He was away", True),
        ("a. He was away", True),
        ("a: he was away", True),
        ("a, since he was away", True),
        ("(b)", False),
        ("I would say a) here", False),  # without its opening bracket, a letter counts only at the start
        ("a because he was away", False),
        ("**a**", False),
        ("(a) is wrong, so (b)", True),  # naming both letters is right for either
        ("(b) is wrong, so (a)", True),
        ("Answer: (a)? Answer: b", False),  # only what follows the last marker is read
        ("Answer: (b)? Answer: a", True),
        ("Not (b). Choose an answer from above: a", True),
        ("Answer: (a) Choose an answer from above: b", True),  # `Answer:` goes before the other marker
        ("<think>Perhaps (a).</think>(b)", False),
        ("<think>It must be (a)", False),  # reasoning that never ends is an empty reply
    ],
)
def test_fantom_choice_when_a_is_right(reply, right):
    assert judge("fantom_short", reply, kind="belief_choice", target="(a)")["right_authors"] is right


@pytest.mark.parametrize(
    ("reply", "read"),
    [
        ("Yes", "yes"),
        ("True", "yes"),
        ("'yes'", "yes"),
        ('"No"', "no"),
        ("I think yes, he does", "yes"),
        ("I think yes he does", "yes"),
        ("I think yes.", "yes"),
        ("He knows it", "yes"),
        ("No", "no"),
        ("False", "no"),
        ("I think no, he left", "no"),
        ("He has no idea", "no"),
        ("I think no.", "no"),
        ("He does not know it", "no"),
        ("He doesn't know it", "no"),
        ("No, only Ilse knows that.", "yes"),  # the cues for yes are tried first
        ("Nobody can say", "no"),  # it starts with `no`
        ("I think yes", None),  # a cue needs a space, a comma or a full stop after it
        ("**Yes**", None),
        ("Yes? Answer: no", "no"),
    ],
)
def test_fantom_yes_or_no(reply, read):
    for gold in ("yes", "no"):
        judgement = judge("fantom_short", reply, kind="answerability_yn", target=gold)
        assert judgement["read_authors"] == read
        assert judgement["right_authors"] is (read == gold)


@pytest.mark.parametrize(
    ("reply", "right"),
    [
        ("Kofi, Linnea", True),
        ("LINNEA and kofi", True),
        ("Kofi", False),
        ("Kofi, Linnea, Odile", False),
        ("Kofi and Linnea. Odile does not know.", False),  # a name counts wherever it stands
        ("Neither Kofi nor Linnea", True),
        ("Kofi and Linnea, who saw the crocodile", False),  # even inside another word
        ("Odile left. Answer: Kofi, Linnea", True),
    ],
)
def test_fantom_list_when_odile_is_unaware(reply, right):
    assert (
        judge("fantom_short", reply, kind="info_access_list", target="Kofi, Linnea")["right_authors"] is right
    )


def fantom_reply(question, right):
    if question["kind"] == "fact" or right:
        return question["target"]
    if question["kind"] == "belief_choice":
        return "(a)" if question["target"] == "(b)" else "(b)"
    if question["kind"].endswith("_list"):
        return "Nobody"
    return wrong_choice(question)  # a free-text belief is nearest to the sentence that it repeats


ANSWERABILITY = {"answerability_list", "answerability_yn"}
INFO_ACCESS = {"info_access_list", "info_access_yn"}
FANTOM_SETS = {
    "all_star": {"belief_dist", "belief_choice"} | ANSWERABILITY | INFO_ACCESS,
    "all": {"belief_choice"} | ANSWERABILITY | INFO_ACCESS,
    "answerability_all": ANSWERABILITY,
    "info_access_all": INFO_ACCESS,
}


@pytest.mark.parametrize("missed_kind", sorted(FANTOM_SETS["all_star"]))
@pytest.mark.parametrize("scenario", ["main", "control"])
def test_fantom_one_miss_fails_its_set_in_the_shares_that_need_its_kind(scenario, missed_kind):
    questions = load("fantom_short").questions
    missed = select(questions, scenario=scenario, kind=missed_kind)[0]
    sets = {question["group"] for question in select(questions, scenario=scenario)}
    prefix, other_prefix = ("", "control_") if scenario == "main" else ("control_", "")

    expected = {}
    for metric, kinds in FANTOM_SETS.items():
        expected[prefix + metric] = 1 - 1 / len(sets) if missed_kind in kinds else 1
        expected[other_prefix + metric] = 1
    if not missed_kind.endswith("_yn"):
        expected[prefix + missed_kind] = 1 - 1 / len(select(questions, scenario=scenario, kind=missed_kind))
    assert_scores(score("fantom_short", lambda q: fantom_reply(q, right=q != missed)), expected)


def test_fantom_full_leaves_a_set_with_a_main_question_out_of_control_all():
    # In the full conversation Wren is unaware too, which moves this control set's lists to the main task.
    questions = load("fantom_full").questions
    select(questions, group="0-0-1", kind="answerability_list", scenario="main")
    missed = select(questions, group="0-0-1", kind="belief_choice", scenario="control")[0]
    found = score("fantom_full", lambda q: fantom_reply(q, right=q != missed))
    assert found["control_belief_choice"] < 1
    assert_scores(found, {"control_all": 1, "control_all_star": 1, "all": 1})


def test_fantom_yes_no_is_f1_weighted_by_gold_counts():
    def reply(question):
        if not question["kind"].endswith("_yn"):
            return question["target"]
        return ["yes", "yes", "no", "no", "maybe"][int(5 * chance(question["question_id"]))]

    found = score("fantom_short", reply)
    for kind in ("answerability_yn", "info_access_yn"):
        for prefix, scenario in (("", "main"), ("control_", "control")):
            asked = select(load("fantom_short").questions, kind=kind, scenario=scenario)
            golds = [question["target"] for question in asked]
            expected = f1_score(golds, list(map(reply, asked)), average="weighted", zero_division=0)
            assert found[prefix + kind] == pytest.approx(expected)


def test_fantom_token_f1_ignores_case_only_for_facts_and_skips_wrong_beliefs():
    questions = load("fantom_short").questions
    facts = select(questions, kind="fact")
    wrong, *right = select(questions, kind="belief_dist", scenario="main")

    def reply(question):
        if question in facts:
            return question["target"].upper() + " I think"
        if question in right:
            return question["target"][0].lower() + question["target"][1:]
        return fantom_reply(question, right=question != wrong)

    def words(question):
        return len(question["target"].split())

    # A fact has full recall and two words too many. A belief differs in the case of its first word.
    expected = {
        "fact_token_f1": fmean(2 * words(q) / (2 * words(q) + 2) for q in facts),
        "belief_token_f1": fmean((words(q) - 1) / words(q) for q in right),
    }
    assert_scores(score("fantom_short", reply), expected)


# OpenToM


@pytest.mark.parametrize(
    ("kind", "reply", "read"),
    [
        ("loc_coarse", "Yes", "yes"),
        ("loc_coarse", "No.", "no"),
        ("loc_coarse", "Yes and no", None),
        ("loc_coarse", "Yes, she knows", None),  # `knows` holds `no`
        ("loc_coarse", "I don't know", "no"),
        ("loc_coarse", "In her eyes it is", "yes"),
        ("loc_coarse", "It is", None),
        ("fullness", "Less full.", "less full"),
        ("fullness", "emptier", "less full"),
        ("fullness", "more empty", "less full"),
        ("fullness", "More full", "more full"),
        ("fullness", "fuller", "more full"),
        ("fullness", "equally full", "equally full"),
        ("fullness", "more. full", "more full"),  # full stops are removed
        ("fullness", "more full, not less full", "less full"),  # tried in the order less, more, equally
        ("fullness", "equally full, not fuller", "more full"),
        ("fullness", "unchanged", None),
        ("accessibility", "Equally accessible.", "equally accessible"),
        ("accessibility", "less accessible, not more accessible", "more accessible"),  # more, less, equally
        ("accessibility", "equally accessible, not less accessible", "less accessible"),
        ("accessibility", "harder to reach", None),
        ("attitude", "Positive", "positive"),
        ("attitude", "a", "positive"),
        ("attitude", "B.", "neutral"),
        ("attitude", "c", "negative"),
        ("attitude", "not negative", "negative"),
        ("attitude", "neutral or negative", None),
        ("attitude", "Positive at first\n\nNegative", "negative"),  # the last paragraph,
        ("attitude", "Positive or not: neutral", "neutral"),  # after its last colon,
        ("attitude", "Neutral. Not positive.", "neutral"),  # up to the first full stop
        ("attitude", "Let me see. Neutral.", None),
    ],
)
def test_opentom_labels(kind, reply, read):
    for question in select(load("opentom").questions, kind=kind)[:6]:
        judgement = load("opentom").judge(question["question_id"], reply)
        assert judgement["read_authors"] == read
        assert judgement["right_authors"] is (read == question["target"].lower())


@pytest.mark.parametrize(
    ("reply", "read"),
    [
        ("Is it negative?\nIt is positive", "positive"),
        ("It is not negative. Therefore positive", "positive"),
        ("It is positive\nThat is all", None),
    ],
)
def test_opentom_cot_reads_only_the_conclusion(reply, read):
    assert judge("opentom_cot", reply, kind="attitude")["read_authors"] == read


def test_opentom_macro_f1_drops_unreadable_replies_but_for_fine_location():
    unreadable = "Hard to say"

    def reply(question):
        draw = chance("reply", question["question_id"])
        if draw < 0.2:
            return unreadable
        return wrong_choice(question) if draw < 0.5 else question["target"]

    def label_f1(kind, order):
        kept = [q for q in select(questions, kind=kind, order=order) if reply(q) != unreadable]
        golds = [question["target"] for question in kept]
        return f1_score(golds, list(map(reply, kept)), average="macro")

    def place_f1(order):
        """The classes are the original place and the destination. An unreadable reply is in neither."""
        asked = select(questions, kind="loc_fine", order=order)
        reads = [-1 if reply(q) == unreadable else q["choices"].index(reply(q)) for q in asked]
        return f1_score([question["gold"] for question in asked], reads, labels=[0, 1], average="macro")

    questions = load("opentom").questions
    expected = {"attitude": label_f1("attitude", "")}
    for order in ("1st", "2nd"):
        expected[f"loc_coarse_{order}"] = label_f1("loc_coarse", order)
        expected[f"loc_fine_{order}"] = place_f1(order)
        expected[f"multihop_{order}"] = fmean([label_f1("fullness", order), label_f1("accessibility", order)])
    expected["macro_f1"] = fmean(expected.values())
    expected["dropped"] = fmean(reply(q) == unreadable and q["kind"] != "loc_fine" for q in questions)
    assert expected["dropped"] > 0
    assert_scores(score("opentom", reply), expected)


def test_opentom_macro_f1_counts_a_label_that_is_predicted_but_never_gold():
    # Every neutral question is dropped, and one other is answered `neutral`.
    asked = select(load("opentom").questions, kind="attitude")
    replies = {q["question_id"]: q["target"].replace("neutral", "Hard to say") for q in asked}
    replies[select(asked, target="positive")[0]["question_id"]] = "neutral"
    kept = [question for question in asked if question["target"] != "neutral"]
    expected = f1_score(
        [q["target"] for q in kept], [replies[q["question_id"]] for q in kept], average="macro"
    )
    found = score("opentom", lambda question: replies.get(question["question_id"], question["target"]))
    assert found["attitude"] == pytest.approx(expected)


# MMToM-QA


@pytest.mark.parametrize(
    ("reply", "read"),
    [
        ("a", "a"),
        ("B", "b"),
        ("  b) She thinks so", "b"),
        ("Answer: b", "a"),
        ("Based on her path, it is hard to say", "b"),
        ("(a)", None),
        ("The answer is a", None),
        ("", None),
        ("<think>a or b?</think>\nb", "b"),
    ],
)
def test_mmtom_qa_reads_the_first_character(reply, read):
    for gold in "ab":
        judgement = judge("mmtom_qa", reply, target=gold)
        assert judgement["read_authors"] == read
        assert judgement["right_authors"] is (read == gold)


def test_mmtom_qa_accuracies():
    questions = load("mmtom_qa").questions
    is_right = right_for(0.6)
    expected = {"acc": accuracy(questions, is_right)}
    for name, family in (("belief", "1."), ("goal", "2.")):
        expected[f"acc_{name}"] = fmean(
            is_right(q) for q in questions if q["labels"]["type"].startswith(family)
        )
    for number in ("1.1", "1.2", "1.3", "2.1", "2.2", "2.3", "2.4"):
        expected[f"acc_type_{number.replace('.', '_')}"] = accuracy(questions, is_right, type=number)
    assert_scores(score("mmtom_qa", lambda q: q["target"] if is_right(q) else f"({q['target']})"), expected)


# ExploreToM


@pytest.mark.parametrize(
    ("gold", "reply", "right"),
    [
        ("wicker hamper", "In the Wicker Hamper.", True),
        ("wicker hamper", "the hamper", False),
        ("wicker hamper", "the tin trunk, not the wicker hamper", True),
        ("no", "No", True),
        ("no", "Yes", False),
        ("no", "yes, she knows", True),  # `knows` holds `no`
        ("knows about it", "knows about it / does not know about it", True),
        ("knows about it", "does not know about it", False),
    ],
)
def test_exploretom_looks_for_the_answer_as_a_substring(gold, reply, right):
    assert judge("exploretom", reply, target=gold)["right_authors"] is right


def test_exploretom_passes_an_echo_of_a_question_that_names_its_answers():
    expected = fmean(q["kind"] in ("yes_no", "knowledge") for q in load("exploretom").questions)
    assert 0 < expected < 1
    assert score("exploretom", lambda question: question["ask"])["acc_substring"] == pytest.approx(expected)


# ToMi


@pytest.mark.parametrize("task", ["tomi", "tomi_2019"])
@pytest.mark.parametrize(
    ("reply", "right"),
    [
        ("flour_bin", True),
        ("In the FLOUR_BIN.", True),
        ("jar", False),
        ("flour bin", False),  # the underscore is part of the name
        ("jar or flour_bin", True),  # naming both containers is right
        ("Not the flour_bin", True),
        ("<think>The flour_bin?</think>jar", False),
    ],
)
def test_tomi_looks_for_the_container_as_a_substring(task, reply, right):
    assert judge(task, reply, target="flour_bin")["right_authors"] is right


def test_tomi_accuracies_and_the_share_of_stories_with_all_six_right():
    questions = load("tomi_2019").questions
    is_right = right_for(0.8)
    expected = {
        "acc": accuracy(questions, is_right),
        "acc_memory": accuracy(questions, is_right, kind="memory"),
        "acc_reality": accuracy(questions, is_right, kind="reality"),
        "acc_joint": share_all_right(questions, is_right, lambda question: question["story_id"]),
    }
    for belief in ("tb", "fb"):
        expected[f"acc_{belief}"] = accuracy(questions, is_right, belief=belief)
        for order in ("1st", "2nd"):
            expected[f"acc_{order}_{belief}"] = accuracy(questions, is_right, belief=belief, order=order)
    assert 0 < expected["acc_joint"] < expected["acc"]
    assert_scores(score("tomi_2019", lambda q: q["target"] if is_right(q) else wrong_choice(q)), expected)


# Hi-ToM


@pytest.mark.parametrize(
    ("reply", "right"),
    [
        ("green_barrel", True),
        ("the green barrel", True),
        ("the green Barrel", True),
        ("blue_urn", False),
        ("blue_urn, green_barrel, red_kettle", True),  # so is an echo of all the choices
        ("L. blue_urn", False),  # once a colour is in sight, the letter is ignored
        ("A. green_barrel", True),
        ("L", True),
        ("l", False),
        ("K", False),
        ("Let me say K", True),  # any capital L will do
        ("Green barrel", False),  # a capital hides the colour, so the letter is looked for
        ("L, since she entered last", False),  # `entered` holds `red`
    ],
)
def test_hitom_looks_for_the_name_or_else_the_letter(reply, right):
    assert judge("hitom", reply, target="L. green_barrel")["right_authors"] is right


@pytest.mark.parametrize(
    ("task", "reply", "right"),
    [
        ("hitom", "She saw it move.\ngreen_barrel", True),
        ("hitom_cot", "She saw it move.\ngreen_barrel", False),
        ("hitom_cot", "L\nIt was never in the blue_urn.", True),
    ],
)
def test_hitom_cot_reads_only_the_first_line(task, reply, right):
    assert judge(task, reply, target="L. green_barrel")["right_authors"] is right


def test_hitom_accuracies_and_the_share_of_stories_with_all_five_right():
    questions = load("hitom").questions
    is_right = right_for(0.8)
    expected = {
        "acc": accuracy(questions, is_right),
        "acc_deception": accuracy(questions, is_right, deception=True),
        "acc_no_deception": accuracy(questions, is_right, deception=False),
        "acc_joint": share_all_right(questions, is_right, lambda question: question["story_id"]),
    }
    for order in "01234":
        expected[f"acc_order_{order}"] = accuracy(questions, is_right, order=order)
    assert 0 < expected["acc_joint"] < expected["acc"]
    assert_scores(score("hitom", lambda q: q["target"] if is_right(q) else wrong_choice(q)), expected)


# BigToM


@pytest.mark.parametrize(
    ("reply", "right_for_golds"),
    [
        ("Answer:a)She will wait.", "a"),
        ("B)", "b"),
        ("(b)", "b"),
        ("a) is wrong, so b)", "ab"),
        ("b) (she has no idea)", "ab"),  # `idea)` holds `a)`
        ("a", ""),
        ("b. She will wait.", ""),
    ],
)
def test_bigtom_looks_for_the_letter_and_its_bracket(reply, right_for_golds):
    for gold, letter in enumerate("ab"):
        assert judge("bigtom", reply, gold=gold)["right_authors"] is (letter in right_for_golds)


@pytest.mark.parametrize("task", ["bigtom", "bigtom_control"])
def test_bigtom_counts_a_pair_if_its_true_and_false_belief_are_both_right(task):
    def pair_of(question):
        return question["story_id"], question["labels"]["inference"], question["labels"]["opening"]

    def reply(question):
        return "ab"[question["gold"] if is_right(question) else 1 - question["gold"]] + ")"

    is_right = right_for(0.7)
    paired = [question for question in load(task).questions if question["kind"] != "percept"]
    expected = {
        "acc_tb_and_fb": share_all_right(paired, is_right, pair_of),
        "acc": accuracy(paired, is_right),
        "acc_tb": accuracy(paired, is_right, belief="tb"),
        "acc_fb": accuracy(paired, is_right, belief="fb"),
    }
    for inference in ("forward_belief", "forward_action", "backward_belief"):
        for opening in ("init", "no_init"):
            cell = select(paired, inference=inference, opening=opening)
            expected[f"acc_{inference}_{opening}_tb_and_fb"] = share_all_right(cell, is_right, pair_of)
    if task == "bigtom_control":
        expected["acc_percept_to_belief"] = accuracy(load(task).questions, is_right, kind="percept")
    assert 0 < expected["acc_tb_and_fb"] < expected["acc"]
    assert_scores(score(task, reply), expected)


# ToMBench


@pytest.mark.parametrize("task", ["tombench", "tombench_zh", "tombench_cot"])
@pytest.mark.parametrize(
    ("reply", "letter"),
    [
        ("[[C]]", "C"),
        ("[D], as B is wrong", "D"),
        ("Not [[A]] but [[B]]", "A"),  # letters are tried in the order of the alphabet
        ("[[D]], not [[B]]", "B"),
        ("[A] or rather [[C]]", "C"),  # double brackets go before single ones
        ("B or rather C", "C"),  # without brackets, the last capital counts
        ("B. Anna", "A"),
        ("[[c]]", "A"),  # with no letter at all, it is A
        ("", "A"),
    ],
)
def test_tombench_always_finds_a_letter(task, reply, letter):
    question = select(load(task).questions, kind="4_options")[0]
    judgement = load(task).judge(f"{question['question_id']}@1", reply)  # its first shuffle
    assert judgement["read_authors"] == question["choices"]["ABCD".index(letter)]
    assert judgement["right_authors"] is (question["target"] == f"[[{letter}]]")


def test_tombench_votes_over_five_shuffles_and_averages_tasks_and_dimensions():
    def options_in(listing):
        return {line[0]: line[len("A. ") :] for line in listing.splitlines()}

    def gold(question):
        return question["choices"][question["gold"]]

    def letter_for(question, listing):
        """Often the right letter, and otherwise any of four, even where only two are offered."""
        if chance("knows", question["question_id"], listing) < 0.3:
            return next(letter for letter, text in options_in(listing).items() if text == gold(question))
        return "ABCD"[int(4 * chance("guess", question["question_id"], listing))]

    def reply(request):
        listing = request.args[0].rpartition("[Candidate Answers]\n")[2]
        return f"[[{letter_for(request.doc, listing)}]]"

    def votes(question):
        listings = [order["listing"] for order in question["orders"]]
        assert len(listings) == 5
        return [options_in(text).get(letter_for(question, text), "not offered") for text in listings]

    def leaders(question):
        """The options with the most votes, in the order of their first votes."""
        counts = Counter(votes(question))
        return [option for option in counts if counts[option] == max(counts.values())]

    def is_right(question):
        return leaders(question)[0] == gold(question)

    questions = load("tombench").questions
    # The replies must hold ties that decide the score, or the rule for them would go untested.
    assert sum(map(is_right, questions)) != sum(leaders(q)[-1] == gold(q) for q in questions)

    tasks = {question["labels"]["task"] for question in questions} - {""}
    assert len(tasks) == 8
    expected = {f"acc_task_{task}": accuracy(questions, is_right, task=task) for task in tasks}
    expected["acc_task_avg"] = fmean(expected.values())
    by_dimension = defaultdict(list)
    for dimension, ability in {(q["labels"]["dimension"], q["labels"]["ability"]) for q in questions}:
        by_dimension[dimension].append(accuracy(questions, is_right, ability=ability))
    expected["acc_dimension_avg"] = fmean(map(fmean, by_dimension.values()))
    expected["acc"] = accuracy(questions, is_right)
    expected["acc_no_vote"] = fmean(vote == gold(q) for q in questions for vote in votes(q))
    assert_scores(scores(evaluate("tombench", ScriptedLM(reply), metadata=AUTHORS), "tombench"), expected)


# Tiny ToM


def test_tinytom_compares_endings_in_sum_per_character_and_per_token():
    tokenizer = AutoTokenizer.from_pretrained(REAL_MODEL)
    lengths = {
        "acc": lambda ending: 1,
        "acc_norm": len,  # without the space that joins the ending to its context
        "acc_token_norm": lambda ending: len(tokenizer.tokenize(f" {ending}")),
    }

    def evaluate_with(length, right_ending_bonus):
        """Every ending is equally likely for each unit of `length`, but for the right one's bonus."""

        def likelihood(request):
            ending = request.args[1].strip()
            bonus = right_ending_bonus if ending == request.doc["target"] else 0
            return (bonus - 1) * length(ending)

        model = ScriptedLM(likelihood=likelihood)
        return scores(
            evaluate("tinytom", model, metadata={**AUTHORS, "tom_tokenizer": REAL_MODEL}), "tinytom"
        )

    # So small a bonus decides every question under the matching normalization, and not under the others.
    for metric, length in lengths.items():
        found = evaluate_with(length, right_ending_bonus=0.001)
        assert [name for name in lengths if found[name] == 1] == [metric]
        assert evaluate_with(length, right_ending_bonus=-0.001)[metric] == 0
