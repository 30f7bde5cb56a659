"""Reads one of a few fixed labels, by its own words or a plain synonym."""

import re
from collections.abc import Sequence
from functools import lru_cache

from .decision import decide
from .ranks import Mention
from .text import read_answer, spaced
from .views import view_of
from .yes_no import SHRUG, clause_up_to, polar_mention


ALONE = r"(?= [.,;!|)/]| or\b|$)"
# What may follow a word of change. Any other noun would be what changes instead: `increases her joy`.
OF_THE_QUANTITY = (
    rf"(?={ALONE}| (?:\w+ly|as|than|at|by|since|because|after|when|once|due|from|to|over|with|and|but|for"
    r"|compared|given|now|though|although|even|throughout|during|until|somewhat"
    r"|a (?:bit|little|lot)|in (?:the end|his|her|their))\b"
    r"| (?:[\w']+ ){0,5}(?:fullness|accessibility|access|contents?|number of)\b)"
)
UNCHANGED = (
    rf"equal(?:ly)?{ALONE}|unchanged|unaffected|neither \w+ nor (?:in|de)creases?|no change"
    rf"|(?:would|will|does|did|has) not (?:have )?changed?|(?:the same|constant){OF_THE_QUANTITY}|^same$"
)
UP = r"higher|greater|increas(?:e[sd]?|ing)|improve[sd]?|rises?|grows?|go(?:es)? up"
DOWN = r"lower|decreas(?:e[sd]?|ing)|(?:reduc|declin)e[sd]?|diminish\w*|(?:would|will) drop|go(?:es)? down"
MORE = rf"more{ALONE}|(?:{UP}){OF_THE_QUANTITY}"
LESS = rf"less{ALONE}|(?:{DOWN}){OF_THE_QUANTITY}"
SYNONYMS = {
    "more full": rf"fuller|more filled|more (?:items|things)|less empty|{MORE}",
    "less full": rf"emptier|more empty|less filled|fewer (?:items|things)|(?:not|no longer) (?:be )?as full|{LESS}",
    "equally full": rf"(?:just )?as full|equal(?:ly)? (?:fullness|filled|empty)|{UNCHANGED}",
    "more accessible": rf"more easily accessible|easier to (?:access|reach|get)|{MORE}",
    "less accessible": rf"inaccessible|(?:not|no longer) (?:be )?as accessible"
    rf"|(?:harder|more difficult) to (?:access|reach|get)|{LESS}",
    "equally accessible": rf"(?:just )?as accessible|equal accessibility|{UNCHANGED}",
    "positive": "positively",
    "negative": "negatively",
    "neutral": "neutrally|indifferent|neither positive nor negative|neither negative nor positive",
}
KNOWLEDGE = re.compile(
    r"\b(?:knows?|knew|(?:un)?aware|knowledge)\b(?! (?:that|whether|if)\b)(?: about it\b)?"
)
BOTH_LABELS = re.compile(
    r"(?:\( )?(?:does not )?knows? about it (?:/|or|and) (?:does not )?knows? about it(?: \))?"
)


@lru_cache(maxsize=32)
def _pattern(labels: tuple[str, ...]) -> re.Pattern[str]:
    """Returns a pattern with one group for each label, in their order."""
    groups = []
    for label in labels:
        forms = re.escape(label)
        if label in SYNONYMS:
            forms += f"|{SYNONYMS[label]}"
        groups.append(f"({forms})")
    return re.compile(rf"\b(?:{'|'.join(groups)})\b")


def read_label(reply: str, labels: Sequence[str], question: str = "") -> str | None:
    def read(part: str) -> str | None:
        text = spaced(part).lower()
        found = _pattern(tuple(labels)).finditer(text)
        mentions = [
            Mention(*match.span(), labels[(match.lastindex or 1) - 1])
            for match in found
        ]
        return decide(text, mentions, view_of(question))

    return read_answer(reply, read, question)


def read_knowledge(reply: str, question: str = "") -> str | None:
    """ExploreToM's `knows about it` against `does not know about it`."""

    def read(part: str) -> str | None:
        text = BOTH_LABELS.sub("", spaced(part).lower()).strip()
        mentions = [
            polar_mention(text, found, "knows about it", "does not know about it")
            for found in KNOWLEDGE.finditer(text)
            if not SHRUG.search(clause_up_to(text, found.end()))
        ]
        return decide(text, mentions, view_of(question))

    return read_answer(reply, read, question)
