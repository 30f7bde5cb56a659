"""What `tom_score` needs to know of an answer: its question's kind, and the roles of the options.

A kind is what the question alone shows, such as a first-order belief. It is never a condition that gives the
answer away, such as a false belief. A role means the same in every story of a kind, such as the object's
first place.
"""

import re
import sys
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from tom_tasks.metrics.question import Question
from tom_tasks.metrics.statistics import Judgement

NO_ROLE = ""  # that of no answer, and of an answer that is no option
LETTER = re.compile(r"\W*([a-z])\b", re.IGNORECASE)


class Roles(NamedTuple):
    kind: str
    gold: str  # the role of the right option
    read: str  # the role of the answer
    alike: int  # the options that have the right one's role; 0 for an open question, where they are countless
    right: bool


def roles_in(judgement: Judgement) -> Roles | None:
    """None if the question does not count. A judgement holds them as a list."""
    return Roles(*judgement["roles"]) if "roles" in judgement else None


def among(kind: str, roles: Sequence[str], question: Question, chosen: int | None) -> Roles:
    """`roles` has one for each of the question's `choices`, and `chosen` is the index of the answer."""
    counts = Counter(roles)
    # Answers are shuffled only among questions that offer the same roles, or guessing would not get 0.
    offered = ", ".join(role if count == 1 else f"{role} x{count}" for role, count in sorted(counts.items()))
    gold = roles[question["gold"]]
    return Roles(
        kind=sys.intern(f"{kind} ({offered})"),  # one copy for all the judgements of a sweep
        gold=gold,
        read=NO_ROLE if chosen is None else roles[chosen],
        alike=counts[gold],
        right=chosen == question["gold"],
    )


def positions(question: Question) -> list[str]:
    return [str(number) for number in range(1, len(question["choices"]) + 1)]


def by_position(question: Question, judgement: Judgement) -> Roles:
    """For a benchmark that names no roles."""
    choices = question["choices"]
    names_options = "read" in judgement and _position(judgement.get("gold"), choices) == question["gold"]
    if names_options or "chosen" in judgement:
        return among(question["kind"], positions(question), question, chosen_in(question, judgement))
    # The question is open, or its verdict names the options in a way of its own. All answers share one role.
    return Roles(
        kind=question["kind"],
        gold="any",
        read=NO_ROLE if judgement.get("unanswered") else "any",
        alike=len(choices),
        right=bool(judgement["right"]),
    )


def chosen_in(question: Question, judgement: Judgement) -> int | None:
    """The index of the answer, from a verdict that names options by their words or their letters."""
    if "chosen" in judgement:
        return judgement["chosen"]
    if judgement["right"]:
        return question["gold"]
    choices, read = question["choices"], judgement["read"]
    if judgement["gold"] in choices and read not in choices:  # so `a box` is not taken for a letter
        return None
    return _position(read, choices)


def _position(name: object, choices: Sequence[str]) -> int | None:
    if name in choices:
        return choices.index(name)
    letter = LETTER.match(name) if isinstance(name, str) else None
    if letter is None:
        return None
    position = ord(letter[1].lower()) - ord("a")
    return position if position < len(choices) else None
