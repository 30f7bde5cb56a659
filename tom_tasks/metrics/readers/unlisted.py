"""Finds where a reply names a place that is none of the options. Texts here are lower-case and `spaced`.

Without these, the one option in `the attic, or the kitchen` would pass for the answer.
"""

import re
from collections.abc import Iterator, Sequence

from .ranks import Mention, Rank, rank_of
from .views import View


ELSEWHERE = "(elsewhere)"  # the option of such a mention
# No place's name holds one of these. The last line has the words that stand in for a place.
NO_PLACE = (
    r"(?:an?|the|in|inside|on|at|to|of|or|and|but|so|is|was|are|be|will|would|not|no|yes|i|it|it's|s?he|they|there"
    r"|well|sure|ok|okay|hmm|however|therefore|thus|then|though|still|maybe|perhaps|\w+ly|\w{2,}ed|\d+|\w"
    r"|answers?|questions?|story|explanation|reason(?:ing)?|following|follows|below|above|clear|simple|obvious"
    r"|same|one|first|last|original|initial|place|location|spot|position|container|where)\b"
)
WORD = rf"(?!{NO_PLACE})[\w']+"
NAME = rf"{WORD}(?: {WORD}){{0,2}}"
COMMENT = r" , (?:(?:al)?though|but|since|because|not)\b"
ENDS = rf"(?= [.!;(|]| - |{COMMENT}|$)"
OUTRIGHT = re.compile(
    rf"\banswer (?::|is) (?:\| )?(?:(?:in|inside|at) )?(?:(?:the|an?) ({NAME})|({WORD})){ENDS}"
    rf"|^(?:(?:in|inside) )?the ({WORD}(?: {WORD})?)(?= [.!;(]|{COMMENT})"
)
AFTER_OR = re.compile(rf" (?:, )?or (?:(?:in|inside) )?(?:the ({NAME})|({WORD}){ENDS})")
BEFORE_OR = re.compile(rf"(?:\bthe |^)({NAME}) (?:, )?or (?:(?:in|inside) )?(?:the )?$")
SEARCHED = re.compile(
    rf"\b(?:look|search)(?: for (?:\w+ ){{1,3}}?| )in the {NAME}(?= [.!;(|,]|$)"
)
# Most stories have one room, so any other that a reply names is made up.
COMMON_ROOM = re.compile(
    r"\b(?:(?:bed|bath|class|play|store|rest|living |dining |guest |laundry )room|kitchen|attic|cellar|basement"
    r"|garage|hall(?:way)?|corridor|lobby|lounge|office|study|library|pantry|garden|shed|porch|(?:back)?yard)\b"
)
# What may stand before a list, and between its items.
LIST_OPENING = re.compile(r"^.{0,200}?(?::|\b(?:are|be|in|of|include)) ")
SEPARATOR = re.compile(r"(?:^| )(?:(?:[,;/|-]|or|and|\d+ [.)]|\.(?= \||$))(?: |$))+")
ITEM = re.compile(
    r"(?:(?:the|an?) )?(?:(?!(?:an?|the|in|is|was|not|no|yes|i|it|let|me|step|answer|\w+ly)\b)[\w']+(?: |$)){1,3}"
)
MIN_ITEMS = 3


def unlisted_places(text: str, named: Sequence[Mention]) -> Iterator[Mention]:
    """Yields the unknown places that are given outright, or as an alternative to an option."""
    spans = [found.span(found.lastindex or 0) for found in OUTRIGHT.finditer(text)]
    for mention in named:
        before = BEFORE_OR.search(text, max(0, mention.start - 80), mention.start)
        neighbours = (before, AFTER_OR.match(text, mention.end))
        spans += [found.span(found.lastindex or 0) for found in neighbours if found]
    taken = {at for mention in named for at in range(mention.start, mention.end)}
    for start, end in sorted(set(spans)):
        if taken.isdisjoint(range(start, end)):
            yield Mention(start, end, ELSEWHERE)


def other_rooms(text: str, named: Sequence[Mention]) -> Iterator[Mention]:
    """Common rooms that are no part of a known place's name, and do not stand next to one."""
    taken = {
        at for mention in named for at in range(mention.start - 2, mention.end + 2)
    }
    for room in COMMON_ROOM.finditer(text):
        if taken.isdisjoint(range(*room.span())):
            yield Mention(*room.span(), ELSEWHERE)


def only_lists_places(text: str, named: Sequence[Mention]) -> bool:
    """Whether the whole reply is a list of names, of which the story may have only one."""
    # A known name becomes one word, since it may be long or hold an `or`.
    words = []
    position = 0
    for mention in sorted(named):
        words += [text[position : mention.start], re.sub(r"\W", "", mention.option)]
        position = mention.end
    text = "".join([*words, text[position:]])
    for listing in (text, LIST_OPENING.sub("", text, count=1)):
        items = {item for item in SEPARATOR.split(listing) if item}
        if len(items) >= MIN_ITEMS and all(map(ITEM.fullmatch, items)):
            return True
    return False


def searches_elsewhere(text: str, named: Sequence[Mention], view: View) -> bool:
    """Whether it says where somebody will look, and names the options only as background."""
    if not (view.is_belief and SEARCHED.search(text)):
        return False
    return all(
        rank_of(text, mention, view) in (Rank.PASSING, Rank.BESIDE_THE_POINT)
        for mention in named
    )
