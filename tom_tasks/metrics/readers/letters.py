"""Finds lettered options in a reply, by their letters or their words, and reads a choice of (a) or (b)."""

import re
from collections.abc import Iterator, Sequence

from .decision import decide
from .ranks import Mention
from .text import read_answer, spaced


ALPHABET = "abcdefghijklmno"
LETTER = re.compile(r"(?<![\w'])(\( )?([a-oA-O])(?![\w'])( \))?")
# `N/A`, and an opening `A:` that stands for `Answer:`. The alphabet fills the braces.
NO_LETTER = r"(?i)\bn / a\b|^a : (?=(?:\( )?[{}](?: [.,)]|$))"
# In `a. Where is it? b. Who saw that?`, the letters only number the reply's own questions.
NUMBERS_A_QUESTION = re.compile(r"(?<=\| )(?:\( )?[a-oA-O] [.)] (?=[^.|?]{8,200}\?)")
NAMED_OPTION = re.compile(r"(?:option|choice|statement|letter) $")
# What may follow the letter `a`, and never the article.
AFTER_A_LETTER = re.compile(
    r"$| [.,;:!?|)(/=-]| (?:is|was|seems|would|must|because|since|as|or|and|nor|but|over|rather)\b"
)
# A letter before these is being talked about, not given as the answer.
DISCUSSED = re.compile(
    r" (?:is|was|says|states|suggests|claims|describes|indicates|reflects|implies|assumes|would|seems|means|could|might)\b"
)
# What may follow `I`, or a later letter in lower case, where it is no pronoun, initial or abbreviation.
ENDS_ANSWER = re.compile(r"$| [,;:!|)(]| is\b| \.(?! [eg] \.)")
ABBREVIATED = re.compile(r"\b[ei] \. $")
ORDINAL = re.compile(
    r"\bthe (first|former|second|latter|third|fourth)(?: (?:option|statement|one|choice|answer)\b|(?= \.|$))"
)
ORDINALS = {
    "first": "a",
    "former": "a",
    "second": "b",
    "latter": "b",
    "third": "c",
    "fourth": "d",
}


def read_letter(reply: str, statements: Sequence[str] = ()) -> str | None:
    return read_answer(
        reply,
        lambda part: decide(*lettered(part, statements, "ab")),
        statements[0] if statements else "",
    )


def lettered(
    part: str, statements: Sequence[str], alphabet: str
) -> tuple[str, list[Mention]]:
    """Returns the text as `decide` takes it, and its mentions of the lettered options."""
    cased = re.sub(NO_LETTER.format(alphabet), "", spaced(part))
    if len(NUMBERS_A_QUESTION.findall(cased)) > 1:
        cased = NUMBERS_A_QUESTION.sub("", cased)
    text = "".join(character.lower()[0] for character in cased)  # keeps every offset
    quotes = _quoted_statements(text, statements)
    # An option's own words may hold an `a` or a `not`; blanked, they cannot sway the reading.
    characters = list(text)
    for quote in quotes:
        characters[quote.start : quote.end] = "x" * (quote.end - quote.start)
    text = "".join(characters)
    mentions = list(quotes)
    # Among many options, `the first one` is more likely a person or a place in the story.
    if len(alphabet) <= 4:
        for found in ORDINAL.finditer(text):
            if len(statements) <= 2 or found[1] not in ("former", "latter"):
                mentions.append(Mention(*found.span(), ORDINALS[found[1]]))
    mentions += _letters(text, cased)
    return text, [mention for mention in mentions if mention.option in alphabet]


def _quoted_statements(text: str, statements: Sequence[str]) -> list[Mention]:
    forms = [spaced(statement).lower().rstrip(" .") for statement in statements]
    if len(set(forms)) < 2 or not all(forms):
        return []
    quotes = []
    padded = f" {text} "
    # The longest goes first, because one statement may hold another.
    for form in sorted(forms, key=len, reverse=True):
        start = padded.find(f" {form} ")
        while start >= 0:
            quotes.append(
                Mention(start, start + len(form), ALPHABET[forms.index(form)])
            )
            start = padded.find(f" {form} ", start + len(form))
        padded = padded.replace(form, "x" * len(form))
    return quotes


def _letters(text: str, cased: str) -> Iterator[Mention]:
    """Yields the letters that name options. `cased` is `text` before it was lower-cased."""
    for found in LETTER.finditer(text):
        start, end = found.span()
        letter = found[2]
        is_capital = cased[found.start(2)].isupper()
        before = text[max(0, start - 12) : start]
        named = NAMED_OPTION.search(before)
        if letter == "a":
            # It is the article, unless something shows that it is not.
            opens_sentence = before[-2:].strip() in ("", ".", "!", "?", "|", ":", "-")
            before_a_name = (
                cased[end + 1 : end + 2].isupper()
                and cased[end + 2 : end + 3].islower()
            )
            is_letter = bool(
                (is_capital and not opens_sentence)
                or (before_a_name and before.endswith("answer : "))
                or AFTER_A_LETTER.match(text, end)
            )
        elif letter == "b" or (is_capital and letter != "i"):
            is_letter = True
        else:
            is_letter = bool(
                ENDS_ANSWER.match(text, end) and not ABBREVIATED.search(before)
            )
        has_closing_bracket = found[3]
        if has_closing_bracket or is_letter or (named and letter != "i"):
            is_discussed = named or DISCUSSED.match(text, end)
            yield Mention(start, end, letter, stands_alone=not is_discussed)
