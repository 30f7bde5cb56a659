"""MMToM-QA's closed vocabulary, and a scanner that finds its terms in a text."""

import re
from collections.abc import Iterator
from typing import Literal, NamedTuple

ROOMS = {"kitchen": "kitchen", "living room": "livingroom", "bedroom": "bedroom", "bathroom": "bathroom"}
CONTAINERS = {
    "kitchen cabinet": "kitchencabinet",
    "bathroom cabinet": "bathroomcabinet",
    "cabinet": "cabinet",
    "fridge|refrigerator": "fridge",
    "microwave": "microwave",
    "stove|oven": "stove",
    "dishwasher": "dishwasher",
}
SURFACES = {
    "kitchen table": "kitchentable",
    "coffee table": "coffeetable",
    "table": "table",
    "desk": "desk",
    "sofa": "sofa",
}
OBJECTS = {
    "wine ?glass|glass(?:es)? of wine": "wineglass",
    "water ?glass|glass(?:es)? of water": "waterglass",
    "dish ?bowl|dish|bowl": "dishbowl",
    "condiment ?bottle|bottles? of condiment|condiment": "condimentbottle",
    "bottles? of wine|wine bottle|wine": "wine",
    "remote ?control|remote": "remotecontrol",
    "(?:bags? of )?chips": "chips",
    **{name: name for name in ("apple", "book", "cupcake", "plate", "salmon")},
}
ORDINALS = {
    "first|1st": "1st",
    "second|2nd": "2nd",
    "third|3rd": "3rd",
    "fourth|4th": "4th",
    "fifth|5th": "5th",
    "sixth|6th": "6th",
    "seventh|7th": "7th",
    "eighth|8th": "8th",
}

Sort = Literal["container", "surface", "object", "room", "ordinal"]
# Compounds come before the rooms and words that they start with.
_SORTS: dict[Sort, dict[str, str]] = {
    "container": CONTAINERS,
    "surface": SURFACES,
    "object": OBJECTS,
    "room": ROOMS,
    "ordinal": ORDINALS,
}
_TERMS = [(sort, pattern, name) for sort, terms in _SORTS.items() for pattern, name in terms.items()]
_SCANNER = re.compile(r"\b(?:" + "|".join(f"({pattern})" for _, pattern, _ in _TERMS) + r")(?:e?s)?\b")


class Unparsable(ValueError):
    """The text is outside the language that the rules know."""


class Term(NamedTuple):
    sort: Sort
    name: str
    start: int
    end: int


def terms(text: str) -> Iterator[Term]:
    """Yields the vocabulary's terms in a lower-case text, from left to right."""
    for found in _SCANNER.finditer(text):
        sort, _, name = _TERMS[(found.lastindex or 1) - 1]
        yield Term(sort, name, *found.span())
