"""Reads which of a story's places a reply names, in full or by a shorter name that fits only one."""

import re
from collections.abc import Iterator, Sequence
from difflib import get_close_matches
from functools import lru_cache
from itertools import combinations
from typing import Literal

from .decision import decide
from .ranks import Mention
from .text import read_answer, spaced
from .unlisted import (
    ELSEWHERE,
    only_lists_places,
    other_rooms,
    searches_elsewhere,
    unlisted_places,
)
from .views import view_of


DETERMINERS = {
    "a",
    "an",
    "the",
    "his",
    "her",
    "their",
    "its",
    "own",
    "my",
    "that",
    "this",
}
LINKS = {
    "in",
    "inside",
    "into",
    "on",
    "at",
    "to",
    "of",
    "from",
    "or",
    "and",
    "is",
    "not",
    "probably",
    "likely",
}
PLAIN_ADJECTIVES = {
    "large",
    "big",
    "small",
    "little",
    "same",
    "nearby",
    "new",
    "old",
    "original",
}
PARTS = {"center", "back", "front", "side", "area", "centerpiece", "section"}
SAME_WORD = {
    "refrigerator": "fridge",
    "garbage": "trash",
    "different": "another",
    "other": "another",
}
MAX_NAME_WORDS = 7
OPTION_LETTER = re.compile(
    r"(?<=[a-z] )[A-Z]\. (?=[a-z])"
)  # `in the C. crate` is one sentence
# Around the first words of a compound name, where they stand for it: `in the fridge`, not `the fridge door`.
BEFORE_A_QUALIFIER = re.compile(
    r"(?:^|(?:\b(?:in|inside|into|on|at|to|is|be|check|checks|search|open)|[:,.|-]) )(?:(?:the|an?|his|her|their|own) )*$"
)
AFTER_A_QUALIFIER = re.compile(
    r"$| [^\w]| (?:one|because|since|as|where|and|but|so|by|at|to|for|after|when|first|now|\w*though)\b"
)

Name = tuple[str, ...]
Fit = Literal["whole", "head", "qualifier"]  # how much of a place's name some words are


def read_place(
    reply: str, places: Sequence[str], question: str = "", others: Sequence[str] = ()
) -> str | None:
    """`others` are places of a kind that was not asked for; they count only if none of `places` is named."""

    def read(part: str) -> str | None:
        text = spaced(OPTION_LETTER.sub("", part)).lower()
        named = list(named_places(text, names_of((*places, *others))))
        wanted = [mention for mention in named if mention.option in places]
        return decide_place(
            text,
            wanted if any(not m.doubtful for m in wanted) else named,
            named,
            question,
        )

    return read_answer(reply, read, question)


def decide_place(
    text: str, options: list[Mention], known: list[Mention], question: str
) -> str | None:
    """None too if the answer is a place that the story does not have. `known` are all that it has."""
    view = view_of(question)
    if (
        not options
        or only_lists_places(text, known)
        or searches_elsewhere(text, known, view)
    ):
        return None
    unlisted = list(unlisted_places(text, known))
    if "which room" in question.lower():
        unlisted += other_rooms(text, [*known, *unlisted])
    place = decide(text, [*options, *unlisted], view)
    return None if place == ELSEWHERE else place


def _stem(word: str) -> str:
    word = word.removesuffix("'s")
    word = (
        word[:-2] if word.endswith(("xes", "ches", "shes")) else word.removesuffix("s")
    )
    return SAME_WORD.get(word, word)


@lru_cache(maxsize=256)
def names_of(places: tuple[str, ...]) -> dict[Name, tuple[str, Fit]]:
    whole: dict[Name, tuple[str, Fit]] = {}
    short: dict[Fit, dict[Name, set[str]]] = {"qualifier": {}, "head": {}}
    for place in places:
        words = [
            word
            for word in spaced(place).lower().split()
            if word[0].isalnum() and word not in DETERMINERS
        ]
        whole.setdefault(tuple(map(_stem, words)), (place, "whole"))
        for name, fit in _short_names(words[:MAX_NAME_WORDS]):
            short[fit].setdefault(name, set()).add(place)
    names = {
        name: (min(fits), fit)
        for fit, named in short.items()
        for name, fits in named.items()
        if len(short["head"].get(name, fits)) == 1
    }
    return names | whole


def _short_names(words: list[str]) -> Iterator[tuple[Name, Fit]]:
    """Every choice of a name's words. `bin` is the head of `donation bin`, and `donation` qualifies it."""
    ends = [
        at
        for at in range(len(words))
        if at + 1 == len(words) or words[at + 1] in LINKS | PARTS
    ]
    heads = {at for at in ends if words[at] not in PARTS | LINKS}
    for size in range(1, len(words)):
        for kept in combinations(range(len(words)), size):
            last, name = words[kept[-1]], tuple(_stem(words[at]) for at in kept)
            if {words[kept[0]], last} & LINKS:
                continue
            if heads & set(kept):
                yield name, "head"
            elif (
                last not in PARTS | PLAIN_ADJECTIVES
                and "'" not in last
                and name[-1] != "another"
            ):
                yield name, "qualifier"


def named_places(text: str, names: dict[Name, tuple[str, Fit]]) -> Iterator[Mention]:
    tokens = list(re.finditer(r"\S+", text))
    words = [at for at, token in enumerate(tokens) if token[0] not in DETERMINERS]
    stems = [_stem(tokens[at][0]) for at in words]
    longest, at, previous_end = max(map(len, names), default=0), 0, -2
    while at < len(words):
        sizes = range(min(longest, len(words) - at), 0, -1)
        size = next(
            (size for size in sizes if tuple(stems[at : at + size]) in names), 0
        )
        if size:
            place, fit = names[tuple(stems[at : at + size])]
            start, end = tokens[words[at]].start(), tokens[words[at + size - 1]].end()
            if fit == "qualifier":
                locates_another = (
                    at == previous_end + 1 and stems[at - 1] in LINKS
                )  # the crate in the kitchen
                stands = BEFORE_A_QUALIFIER.search(
                    text[max(0, start - 40) : start]
                ) and AFTER_A_QUALIFIER.match(text, end)
                if stands and not locates_another:
                    yield Mention(start, end, place, doubtful=True)
            elif fit == "whole" or _leaves_name_open(
                tokens[words[at] - 1][0] if words[at] else "the", place
            ):
                yield Mention(start, end, place)
                previous_end = at + size
        at += size or 1


def _leaves_name_open(previous: str, place: str) -> bool:
    """`the bin` may be the donation bin, and so may a misspelt `donaton bin`; `the trash bin` is another place."""
    if previous in DETERMINERS | LINKS | PLAIN_ADJECTIVES or not previous.isalpha():
        return True
    return bool(
        get_close_matches(previous[:40], place.lower().split(), n=1, cutoff=0.8)
    )
