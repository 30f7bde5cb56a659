"""Decodes a reply so that its reasoning markers stay, even where they are special tokens."""

import re
from collections.abc import Callable, Sequence
from itertools import groupby

from tom_tasks.metrics.open_blocks import WAYS_TO_ANSWER
from tom_tasks.metrics.reasoning import ANSWER_ENDS, ANSWER_STARTS, FORMS, OPENERS

_MARKERS = {*FORMS, *OPENERS, *ANSWER_STARTS, *ANSWER_ENDS, *WAYS_TO_ANSWER.values()}
# Longest first, since one may begin with another.
ANY_MARKER = "|".join(map(re.escape, sorted(_MARKERS, key=len, reverse=True)))


class MarkerDecoder:
    def __init__(self, decode: Callable[..., str]) -> None:
        """`decode` takes tokens and `skip_special_tokens`, as a tokenizer's does."""
        self._decode = decode
        self._is_special: dict[int, bool] = {}

    def is_special(self, token: int) -> bool:
        """Tokenizers list their special tokens in several ways, but all drop them in decoding."""
        if token not in self._is_special:
            is_dropped = not self._decode([token], skip_special_tokens=True)
            self._is_special[token] = is_dropped and bool(self._spelled(token).strip())
        return self._is_special[token]

    def with_markers(self, tokens: Sequence[int]) -> str | None:
        """The text, with only those special tokens that are part of a marker. None if it has no marker."""
        pieces: list[str] = []
        specials: set[str] = set()
        # Piece by piece, because some tokenizers put spaces around a special token.
        for are_special, run in groupby(tokens, self.is_special):
            if are_special:
                spelled = [self._spelled(token) for token in run]
                pieces += spelled
                specials.update(spelled)
            else:
                pieces.append(self._decode(list(run), skip_special_tokens=True))
        text = "".join(pieces)
        if not re.search(ANY_MARKER, text):
            return None
        marker_or_special = "|".join([f"({ANY_MARKER})", *map(re.escape, specials)])
        return re.sub(marker_or_special, lambda found: found[1] or "", text)

    def _spelled(self, token: int) -> str:
        return self._decode([token], skip_special_tokens=False)
