"""Reads a choice of (a) or (b), by its letter or by its words."""

import re
from collections.abc import Iterator, Sequence

from .decision import decide
from .ranks import Mention
from .text import read_answer, spaced


LETTER = re.compile(r"(?<![\w'])(\( )?([abAB])(?![\w'])( \))?")
NO_LETTER = re.compile(r"(?i)\bn / a\b|^a : (?=(?:\( )?[ab](?: [.,)]|$))")  # N/A, and A: for Answer:
NAMED_OPTION = re.compile(r"(?:option|choice|statement|letter) $")
# What may follow the letter `a`, and never the article.
AFTER_A_LETTER = re.compile(
    r"$| [.,;:!?|)(/=-]| (?:is|was|seems|would|must|because|since|as|or|and|nor|but|over|rather)\b"
)
# A letter before these is being talked about, not given as the answer.
DISCUSSED = re.compile(
    r" (?:is|was|says|states|suggests|claims|describes|indicates|reflects|implies|assumes|would|seems|means|could|might)\b"
)
ORDINAL = re.compile(
    r"\bthe (?:(first|former)|second|latter)(?: (?:option|statement|one|choice|answer)\b|(?= \.|$))"
)


def read_letter(reply: str, statements: Sequence[str] = ()) -> str | None:
    return read_answer(
        reply, lambda part: _read_letter(part, statements), statements[0] if statements else ""
    )


def _read_letter(part: str, statements: Sequence[str]) -> str | None:
    cased = NO_LETTER.sub("", spaced(part))
    text = "".join(character.lower()[0] for character in cased)  # keeps every offset
    quotes = _quoted_statements(text, statements)
    # An option's own words may hold an `a` or a `not`; blanked, they cannot sway the reading.
    characters = list(text)
    for quote in quotes:
        characters[quote.start : quote.end] = "x" * (quote.end - quote.start)
    text = "".join(characters)
    ordinals = [Mention(*found.span(), "a" if found[1] else "b") for found in ORDINAL.finditer(text)]
    return decide(text, [*quotes, *ordinals, *_letters(text, cased)])


def _quoted_statements(text: str, statements: Sequence[str]) -> list[Mention]:
    forms = [spaced(statement).lower().rstrip(" .") for statement in statements]
    if len(set(forms)) != 2 or not all(forms):
        return []
    quotes, padded = [], f" {text} "
    for form in sorted(forms, key=len, reverse=True):  # one statement may hold the other
        start = padded.find(f" {form} ")
        while start >= 0:
            quotes.append(Mention(start, start + len(form), "ab"[forms.index(form)]))
            start = padded.find(f" {form} ", start + len(form))
        padded = padded.replace(form, "x" * len(form))
    return quotes


def _letters(text: str, cased: str) -> Iterator[Mention]:
    for found in LETTER.finditer(text):
        start, end = found.span()
        before = text[max(0, start - 12) : start]
        mid_sentence_capital = cased[found.start(2)] == "A" and before[-2:].strip() not in ("", *".!?|:-")
        named = NAMED_OPTION.search(before)
        before_a_name = cased[end + 1 : end + 2].isupper() and cased[end + 2 : end + 3].islower()
        marked = found[3] or mid_sentence_capital or named or (before_a_name and before.endswith("answer : "))
        if found[2] == "b" or marked or AFTER_A_LETTER.match(text, end):
            yield Mention(start, end, found[2], stands_alone=not (named or DISCUSSED.match(text, end)))
