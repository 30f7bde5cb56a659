"""Reads which of a story's places a reply names, in full or by a shorter name that fits only one."""

import re
from collections.abc import Iterator, Sequence
from difflib import get_close_matches
from functools import lru_cache
from itertools import combinations

from tom_tasks.metrics.readers.decision import Mention, decide
from tom_tasks.metrics.readers.text import answer_part, spaced

DETERMINERS = {"a", "an", "the", "his", "her", "their", "its", "own", "my", "that", "this"}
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
PLAIN_ADJECTIVES = {"large", "big", "small", "little", "same", "nearby", "new", "old", "original"}
PARTS = {"center", "back", "front", "side", "area", "centerpiece", "section"}
SAME_WORD = {"refrigerator": "fridge", "garbage": "trash", "different": "another", "other": "another"}
MAX_NAME_WORDS = 7
# What a question asks about, and the words that tie a clause of the reply to that.
FOCI = (
    (
        r"\b(?:search|perspective|think)\b(?<!narrator's perspective)",
        r"think|believe|search|look|check|expect|perspective",
    ),
    (r"\bbeginning\b", r"beginning|initial|original|at first|start|began"),
    (r"\bbefore\b", r"before|previous|prior|was in"),
    (r"", r"now\b|end\b|ends\b|final|current"),
)


def read_place(
    reply: str, places: Sequence[str], question: str = "", others: Sequence[str] = ()
) -> str | None:
    """`others` are places of a kind that was not asked for; they count only if none of `places` is named."""
    text = spaced(answer_part(reply)).lower()
    named = list(_named_places(text, _names((*places, *others))))
    focus = next(cues for asked, cues in FOCI if re.search(asked, question))
    wanted = [mention for mention in named if mention.option in places]
    return decide(text, wanted or named, re.compile(rf"\b(?:{focus})"))


def _stem(word: str) -> str:
    word = word.removesuffix("'s")
    word = word[:-2] if word.endswith(("xes", "ches", "shes")) else word.removesuffix("s")
    return SAME_WORD.get(word, word)


@lru_cache(maxsize=256)
def _names(places: tuple[str, ...]) -> dict[tuple[str, ...], tuple[str, bool]]:
    """The words of each name -> its place, and whether they are the whole name."""
    whole: dict[tuple[str, ...], str] = {}
    short: dict[tuple[str, ...], set[str]] = {}
    for place in places:
        words = [
            word for word in spaced(place).lower().split() if word[0].isalnum() and word not in DETERMINERS
        ]
        whole.setdefault(tuple(map(_stem, words)), place)
        for name in _short_names(words[:MAX_NAME_WORDS]):
            short.setdefault(name, set()).add(place)
    names = {name: (min(fits), False) for name, fits in short.items() if len(fits) == 1}
    return names | {name: (place, True) for name, place in whole.items()}


def _short_names(words: list[str]) -> Iterator[tuple[str, ...]]:
    """Every choice of a name's words that keeps a noun that it turns on: `bin` of `donation bin`."""
    ends = [at for at in range(len(words)) if at + 1 == len(words) or words[at + 1] in LINKS | PARTS]
    heads = {at for at in ends if words[at] not in PARTS | LINKS}
    for size in range(1, len(words)):
        for kept in combinations(range(len(words)), size):
            if heads & set(kept) and not {words[kept[0]], words[kept[-1]]} & LINKS:
                yield tuple(_stem(words[at]) for at in kept)


def _named_places(text: str, names: dict[tuple[str, ...], tuple[str, bool]]) -> Iterator[Mention]:
    tokens = list(re.finditer(r"\S+", text))
    words = [at for at, token in enumerate(tokens) if token[0] not in DETERMINERS]
    stems = [_stem(tokens[at][0]) for at in words]
    longest, at = max(map(len, names), default=0), 0
    while at < len(words):
        sizes = range(min(longest, len(words) - at), 0, -1)
        size = next((size for size in sizes if tuple(stems[at : at + size]) in names), 0)
        if size:
            place, is_whole = names[tuple(stems[at : at + size])]
            previous = tokens[words[at] - 1][0] if words[at] else "the"
            if is_whole or _leaves_name_open(previous, place):
                yield Mention(tokens[words[at]].start(), tokens[words[at + size - 1]].end(), place)
        at += size or 1


def _leaves_name_open(previous: str, place: str) -> bool:
    """`the bin` may be the donation bin, and so may a misspelt `donaton bin`; `the trash bin` is another place."""
    if previous in DETERMINERS | LINKS | PLAIN_ADJECTIVES or not previous.isalpha():
        return True
    return bool(get_close_matches(previous[:40], place.lower().split(), n=1, cutoff=0.8))
