"""Reads which of a story's places a reply names, in full or by a shorter name that fits only one."""

import re
from collections.abc import Iterator, Sequence
from difflib import get_close_matches
from functools import lru_cache
from itertools import combinations, pairwise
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
# This is removed, so that `in the C. crate` is one sentence.
OPTION_LETTER = re.compile(r"(?<=[a-z] )[A-Z]\. (?=[a-z])")
# Around the first words of a compound name, where they stand for it: `in the fridge`, not `the fridge door`.
BEFORE_A_QUALIFIER = re.compile(
    r"(?:^|(?:\b(?:in|inside|into|on|at|to|is|be|check|checks|search|open)|[:,.|-]) )(?:(?:the|an?|his|her|their|own) )*$"
)
AFTER_A_QUALIFIER = re.compile(
    r"$| [^\w]| (?:one|because|since|as|where|and|but|so|by|at|to|for|after|when|first|now|\w*though)\b"
)
PART_OF = re.compile(r" of (?:(?:the|an?|his|her|their|own) )*")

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
        if all(mention.doubtful for mention in wanted):
            wanted = named
        wanted = _without_wholes(text, wanted)
        return decide_place(text, wanted, named, question)

    return read_answer(reply, read, question)


def _without_wholes(text: str, mentions: list[Mention]) -> list[Mention]:
    """If the story has both places, `the lid of the box` is the lid."""
    wholes = {
        second
        for first, second in pairwise(mentions)
        if PART_OF.fullmatch(text, first.end, second.start)
    }
    return [mention for mention in mentions if mention not in wholes]


def decide_place(
    text: str, options: list[Mention], known: list[Mention], question: str
) -> str | None:
    """Decides among the mentions in `options`. `known` are those of any place in the story.

    Returns None also if the reply's answer is a place that the story does not have.
    """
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
    plural_ending = "es" if word.endswith(("xes", "ches", "shes")) else "s"
    word = word.removesuffix(plural_ending)
    return SAME_WORD.get(word, word)


@lru_cache(maxsize=256)
def names_of(places: tuple[str, ...]) -> dict[Name, tuple[str, Fit]]:
    """Maps each name that a reply may use to the place that it means, and to how well it fits."""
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
    names: dict[Name, tuple[str, Fit]] = {}
    # Words that are one place's head and another's qualifier mean the former.
    for fit in ("qualifier", "head"):
        for name, meant in short[fit].items():
            if len(short["head"].get(name, meant)) == 1:
                names[name] = (min(meant), fit)
    return names | whole


def _short_names(words: list[str]) -> Iterator[tuple[Name, Fit]]:
    """Yields every shorter name that can be made of these words.

    In `donation bin`, `bin` is the head and `donation` is a qualifier.
    """
    ends = [
        at
        for at in range(len(words))
        if at + 1 == len(words) or words[at + 1] in LINKS | PARTS
    ]
    heads = {at for at in ends if words[at] not in PARTS | LINKS}
    for size in range(1, len(words)):
        for kept in combinations(range(len(words)), size):
            name = tuple(_stem(words[at]) for at in kept)
            last = words[kept[-1]]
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
    """Yields the mentions of places from left to right, taking the longest name each time."""
    tokens = list(re.finditer(r"\S+", text))
    # Names are matched without determiners. These are the indices of the other tokens.
    words = [index for index, token in enumerate(tokens) if token[0] not in DETERMINERS]
    stems = [_stem(tokens[index][0]) for index in words]
    longest = max(map(len, names), default=0)
    previous_end = None
    at = 0
    while at < len(words):
        name = tuple(stems[at : at + longest])
        while name and name not in names:
            name = name[:-1]
        if not name:
            at += 1
            continue
        place, fit = names[name]
        first, last = words[at], words[at + len(name) - 1]
        start, end = tokens[first].start(), tokens[last].end()
        if fit == "qualifier":
            # In `the crate in the kitchen`, the kitchen only says where the crate is.
            locates_another = previous_end == at - 1 and stems[at - 1] in LINKS
            if _stands_for_its_place(text, start, end) and not locates_another:
                yield Mention(start, end, place, doubtful=True)
        elif (
            fit == "whole"
            or first == 0
            or _leaves_name_open(tokens[first - 1][0], place)
        ):
            yield Mention(start, end, place)
            previous_end = at + len(name)
        at += len(name)


def _stands_for_its_place(text: str, start: int, end: int) -> bool:
    before = text[max(0, start - 40) : start]
    return bool(
        BEFORE_A_QUALIFIER.search(before) and AFTER_A_QUALIFIER.match(text, end)
    )


def _leaves_name_open(previous: str, place: str) -> bool:
    """`the bin` may be the donation bin, and so may a misspelt `donaton bin`; `the trash bin` is another place."""
    if previous in DETERMINERS | LINKS | PLAIN_ADJECTIVES or not previous.isalpha():
        return True
    return bool(
        get_close_matches(previous[:40], place.lower().split(), n=1, cutoff=0.8)
    )
