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
    f"{word}|{short}": short
    for word, short in zip(
        ("first", "second", "third", "fourth", "fifth", "sixth", "seventh", "eighth"),
        ("1st", "2nd", "3rd", "4th", "5th", "6th", "7th", "8th"),
        strict=True,
    )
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
    """`text` is lower-case."""
    for found in _SCANNER.finditer(text):
        sort, _, name = _TERMS[(found.lastindex or 1) - 1]
        yield Term(sort, name, *found.span())
