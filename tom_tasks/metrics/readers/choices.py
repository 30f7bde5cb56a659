"""Reads a choice among up to fifteen lettered options, in English or Chinese. It gives the option's index."""

import re
from collections.abc import Sequence

from .chinese import HAS_HAN, in_english
from .decision import decide
from .letters import ALPHABET, lettered
from .places import decide_place, named_places, names_of
from .ranks import SENTENCE_END, Mention, Rank, rank_of, sentence_before
from .text import read_answer, unescaped


BARE_LETTER = re.compile(r"\W{0,6}([A-Za-z])\W{0,6}")
# `[[B]]` is ToMBench's form, and `<b>` what a model makes of BigToM's `<option>`.
BRACKETED = re.compile(
    r"(?:\[ ?\[|【) ?([A-Oa-o])(?![^\W_]|['’]| [a-z])[.)]?([^\[\]【】\n]{0,300})(?:\] ?\]|】)"
)
ANGLED = re.compile(r"<([a-o])>(?![^<]{0,300}</\1>)")
# A tick or a cross that ends an option's line.
TICK, CROSS = (
    re.compile(rf"(?m)(?<=\S) ?[{marks}]\ufe0f? ?$") for marks in ("✓✔✅√", "✗✘❌×")
)
BETWEEN_LETTER_AND_PLACE = re.compile(r"(?:[ .):-]|the )*")


def read_choice(
    reply: str, options: Sequence[str], question: str = "", letters: int = 0
) -> int | None:
    """`letters` is how many the prompt speaks of, if it offers fewer: the others are wrong answers."""
    if bare := BARE_LETTER.fullmatch(reply):
        return _index(bare[1].lower(), options)
    reply = unescaped(reply)
    if HAS_HAN.search(reply):
        reply, options = in_english(reply, options)
    reply = ANGLED.sub(r"(\1)", reply)
    reply = CROSS.sub(" - wrong", TICK.sub(" - correct", reply))
    alphabet = ALPHABET[: max(letters, len(options))]

    def read(part: str) -> str | None:
        text, mentions = lettered(
            BRACKETED.sub(r" ((\1)) \2 ", part), options, alphabet
        )
        mentions = [_with_brackets(text, mention) for mention in mentions]
        if not (
            tagged := sorted(m for m in mentions if text.startswith("( ( ", m.start))
        ):
            return decide(text, mentions)
        # The form that was asked for outweighs prose, unless the reply then declares another answer.
        later = [
            m
            for m in mentions
            if m.start > tagged[-1].end and _is_declared_outright(text, m)
        ]
        ending = SENTENCE_END.search(text, max(tagged + later).end)
        return decide(
            text[: ending.end()] if ending else text, tagged + later
        ) or decide(text, mentions)

    return _index(read_answer(reply, read, question), options)


def read_lettered_place(reply: str, places: Sequence[str], question: str) -> int | None:
    """A place's name outweighs the letter beside it."""
    if bare := BARE_LETTER.fullmatch(reply):
        return _index(bare[1].lower(), places)

    def read(part: str) -> str | None:
        text, letters = lettered(part, (), ALPHABET[: len(places)])
        mentions = [
            m._replace(option=ALPHABET[places.index(m.option)])
            for m in named_places(text, names_of(tuple(places)))
        ]
        named = sorted([(m, True) for m in mentions] + [(m, False) for m in letters])
        options = _with_their_letters(text, named)
        return decide_place(text, options, options, question)

    return _index(read_answer(reply, read, question), places)


def _is_declared_outright(text: str, mention: Mention) -> bool:
    is_conditional = "if" in sentence_before(text, mention).split()
    return rank_of(text, mention, None) == Rank.DECLARED and not is_conditional


def _index(letter: str | None, options: Sequence[str]) -> int | None:
    return (
        ALPHABET.index(letter)
        if letter and letter in ALPHABET[: len(options)]
        else None
    )


def _with_brackets(text: str, mention: Mention) -> Mention:
    start, end = mention.start - 2, mention.end + 2
    is_doubled = (
        start >= 0
        and text.startswith("( ( ", start)
        and text.startswith(") )", end - 3)
    )
    return mention._replace(start=start, end=end) if is_doubled else mention


def _with_their_letters(text: str, found: list[tuple[Mention, bool]]) -> list[Mention]:
    """`K. red box` and `red box (K)` are each one mention. `found` says of each whether it is a place."""
    joined: list[Mention] = []
    alone = None  # whether the last is a place, while it has no partner
    for mention, is_place in found:
        gap = text[joined[-1].end : mention.start] if joined else ""
        if alone is False and is_place and BETWEEN_LETTER_AND_PLACE.fullmatch(gap):
            joined[-1], alone = (
                Mention(joined[-1].start, mention.end, mention.option, True),
                None,
            )
        elif alone and not is_place and gap == " " and text[mention.start] == "(":
            joined[-1], alone = joined[-1]._replace(end=mention.end), None
        else:
            joined.append(mention)
            alone = is_place
    return joined
