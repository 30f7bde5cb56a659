"""Replies that break off with no marker to show it. The replies are model-written."""

from functools import cache

import pytest

import tom_tasks

THINKING = (
    "Okay, let me go through the story. Yusuf and Marit are both in the bakehouse when the story opens. "
    "At that point the thimble is in the flour_bin, and both of them can see as much. Then Marit walks out, "
    "and she is not said to come back at any time. After she has gone, Yusuf takes the thimble and moves it. "
    "Nobody tells her about that, and the story gives no sign that she watched through a window or a door. "
    "The question is about her search, and a search follows what somebody believes rather than what is true. "
    "I should also make sure that I have the order of the events right, since it all depends on that order. "
)


@cache
def tomi():
    return tom_tasks.load("tomi", data="sample")


def judge(reply):
    """Marit will look in the flour_bin."""
    return tomi().judge("tomi/23", reply)


@pytest.mark.parametrize(
    "reply",
    [
        THINKING + "Going back to the third line, it says that the",
        THINKING + "So the flour_bin? But wait, she might have",
        THINKING + "The answer is flour_bin. Hmm, wait, let me check whether she really le",
        THINKING + "Therefore she will look in the flour_bin for it. " * 8 + "Therefore she",
        "Okay, it starts in the flour_bin, and then, wait, let me look again at the",
    ],
)
def test_a_reply_that_breaks_off_before_its_answer_is_unfinished(reply):
    judgement = judge(reply)
    assert (judgement["state"], judgement["read"], judgement["right"]) == ("unfinished", None, False)
    assert judgement["right_authors"]  # their rule knows no unfinished reply


@pytest.mark.parametrize(
    "reply",
    [
        THINKING + "So she will look in the flour_bin.",
        THINKING + "So she will look in the flour_bin",
        THINKING + "\n\nflour_bin",
        THINKING + "She will look in the flour_bin, because that is where she last",
        THINKING + "She will look in the flour_bin. Good luck 🙂",
        THINKING + "\n**Answer:** flour_bin",
        THINKING + "The answer is flour_bin. This is a classic test of a false belief, in which the",
        THINKING + "<answer>flour_bin</answer> To see why, note that the",
        "flour_bin\n\n" + THINKING + "And so the",
        "The flour_bin, because she left before the",
    ],
)
def test_a_reply_that_has_answered_keeps_its_answer(reply):
    judgement = judge(reply)
    assert (judgement["state"], judgement["right"]) == ("given", True)


@pytest.mark.parametrize(
    ("ending", "state"),
    [
        ("先看选项D，这种心情通常", "unfinished"),
        ("假如答案是D，那么她", "unfinished"),
        ("綜合來看，D最合適", "given"),
    ],
)
def test_a_chinese_reply_is_long_at_a_third_of_the_characters(ending, state):
    thinking = "".join(f"第{number}步，我们再读一遍故事，看看她当时知道些什么。" for number in range(10))
    task = tom_tasks.load("tombench_zh", data="sample")
    judgement = task.judge("tombench/unexpected_outcome_test/0@1", thinking + ending)
    assert (judgement["state"], judgement["right"]) == (state, state == "given")


def test_a_live_score_counts_it_as_the_judge_does():
    found = tomi().score({"tomi/23": THINKING + "Then there is the"}, partial=True)
    assert (found["acc"].value, found["unanswered"].value) == (0, 1)


@pytest.mark.parametrize(
    "piece",
    ["a", " ", "\n", "so the ", "jar or ", "the answer is ", "<|", "\\u00e9", "[故事]", "1. ", "not "],
)
def test_a_megabyte_that_breaks_off_is_not_right(piece):
    assert not judge(piece * (2**20 // len(piece)) + " and then the")["right"]
