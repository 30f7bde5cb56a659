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
TICK = re.compile(r"(?m)(?<=\S) ?[✓✔✅√]\ufe0f? ?$")
CROSS = re.compile(r"(?m)(?<=\S) ?[✗✘❌×]\ufe0f? ?$")
BETWEEN_LETTER_AND_PLACE = re.compile(r"(?:[ .):-]|the )*")


def read_choice(
    reply: str, options: Sequence[str], question: str = "", letters: int = 0
) -> int | None:
    """Returns the index of the option that the reply chooses.

    A prompt may speak of more letters than it has options. `letters` says how many, and
    a reply that chooses one of the spare letters has chosen no option.
    """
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
        tagged = sorted(m for m in mentions if text.startswith("( ( ", m.start))
        if not tagged:
            return decide(text, mentions)
        # The form that was asked for outweighs prose, unless the reply then declares another answer.
        later = [
            m
            for m in mentions
            if m.start > tagged[-1].end and _is_declared_outright(text, m)
        ]
        ending = SENTENCE_END.search(text, max(tagged + later).end)
        up_to_answer = text[: ending.end()] if ending else text
        return decide(up_to_answer, tagged + later) or decide(text, mentions)

    return _index(read_answer(reply, read, question), options)


def read_lettered_place(reply: str, places: Sequence[str], question: str) -> int | None:
    """Returns the index of the chosen place. A name outweighs the letter beside it."""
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
    if letter and letter in ALPHABET[: len(options)]:
        return ALPHABET.index(letter)
    return None


def _with_brackets(text: str, mention: Mention) -> Mention:
    """Widens the mention of a letter to take in the double brackets around it."""
    start, end = mention.start - 2, mention.end + 2
    is_doubled = (
        start >= 0
        and text.startswith("( ( ", start)
        and text.startswith(") )", end - 3)
    )
    return mention._replace(start=start, end=end) if is_doubled else mention


def _with_their_letters(text: str, found: list[tuple[Mention, bool]]) -> list[Mention]:
    """Joins a place with the letter beside it, as in `K. red box` and `red box (K)`.

    `found` says of each mention whether it is a place, or else a letter.
    """
    joined: list[Mention] = []
    unpaired = None  # what the last mention is, while it has no partner
    for mention, is_place in found:
        gap = text[joined[-1].end : mention.start] if joined else ""
        is_letter_in_brackets = not is_place and text.startswith("(", mention.start)
        if (
            unpaired == "letter"
            and is_place
            and BETWEEN_LETTER_AND_PLACE.fullmatch(gap)
        ):
            start = joined[-1].start
            joined[-1] = Mention(start, mention.end, mention.option, stands_alone=True)
            unpaired = None
        elif unpaired == "place" and is_letter_in_brackets and gap == " ":
            joined[-1] = joined[-1]._replace(end=mention.end)
            unpaired = None
        else:
            joined.append(mention)
            unpaired = "place" if is_place else "letter"
    return joined
