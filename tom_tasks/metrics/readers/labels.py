"""Reads one of a few fixed labels, by its own words or a plain synonym."""

import re
from collections.abc import Sequence
from functools import lru_cache

from tom_tasks.metrics.readers.decision import Mention, decide
from tom_tasks.metrics.readers.text import answer_part, spaced
from tom_tasks.metrics.readers.yes_no import SHRUG, clause_up_to, polar_mention

ALONE = r"(?= [.,;!|)/]| or\b|$)"
UNCHANGED = (
    rf"equal(?:ly)?{ALONE}|unchanged|no change|(?:would|will|does|did) not change"
    rf"|the same(?={ALONE}| as\b)|^same$"
)
MORE, LESS = rf"(?:more|increase[sd]?){ALONE}", rf"(?:less|decrease[sd]?){ALONE}"
SYNONYMS = {
    "more full": rf"fuller|more filled|less empty|{MORE}",
    "less full": rf"emptier|more empty|less filled|{LESS}",
    "equally full": rf"(?:just )?as full|equal(?:ly)? (?:fullness|filled|empty)|{UNCHANGED}",
    "more accessible": rf"more easily accessible|easier to (?:access|reach|get)|{MORE}",
    "less accessible": rf"inaccessible|(?:harder|more difficult) to (?:access|reach|get)|{LESS}",
    "equally accessible": rf"(?:just )?as accessible|equal accessibility|{UNCHANGED}",
    "positive": "positively",
    "negative": "negatively",
    "neutral": "neutrally|indifferent|neither positive nor negative|neither negative nor positive",
}
ABOUT_THE_LABEL = re.compile(r"\b(?:perspective|thinks?|believes?|attitude|feels?)\b")
KNOWLEDGE = re.compile(
    r"\b(?:knows?|knew|(?:un)?aware|knowledge)\b(?! (?:that|whether|if)\b)(?: about it\b)?"
)
BOTH_LABELS = re.compile(
    r"(?:\( )?(?:does not )?knows? about it (?:/|or|and) (?:does not )?knows? about it(?: \))?"
)


@lru_cache(maxsize=32)
def _pattern(labels: tuple[str, ...]) -> re.Pattern[str]:
    forms = ("|".join(filter(None, [re.escape(label), SYNONYMS.get(label)])) for label in labels)
    return re.compile(r"\b(?:" + "|".join(f"({form})" for form in forms) + r")\b")


def read_label(reply: str, labels: Sequence[str]) -> str | None:
    text = spaced(answer_part(reply)).lower()
    found = _pattern(tuple(labels)).finditer(text)
    mentions = [Mention(*match.span(), labels[(match.lastindex or 1) - 1]) for match in found]
    return decide(text, mentions, ABOUT_THE_LABEL)


def read_knowledge(reply: str) -> str | None:
    """ExploreToM's `knows about it` against `does not know about it`."""
    text = spaced(answer_part(reply)).lower()
    text = BOTH_LABELS.sub("", text).strip()
    mentions = []
    for found in KNOWLEDGE.finditer(text):
        if not SHRUG.search(clause_up_to(text, found.end())):
            mentions.append(polar_mention(text, found, "knows about it", "does not know about it"))
    return decide(text, mentions, ABOUT_THE_LABEL)
