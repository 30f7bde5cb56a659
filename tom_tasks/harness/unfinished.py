"""Finds the unfinished reasoning that a reply alone does not show, because the template opened its block."""

from collections.abc import Sequence
from typing import Any

from tom_tasks.harness.backend import Backend
from tom_tasks.metrics import reasoning

NONE_CLOSED = (
    "The chat template opens a reasoning block and no reply closes it, so all count as unfinished. If they "
    "ran out of tokens, raise --gen_kwargs max_gen_toks. If the backend removed the reasoning or its closing "
    "marker, these scores are too low: name the marker with think_end_token in --model_args."
)
FEW_CLOSED = (
    "A few replies close a reasoning block that they never opened. If the server's template opened it, the "
    "others are unfinished reasoning, yet they are read as answers. Look at the replies, and if so raise "
    "--gen_kwargs max_gen_toks."
)
UNMARKED = (
    "Replies open with `thought`: reasoning whose markers the backend dropped, so it is read as part of the "
    "answer. Set think_end_token in --model_args to the closing token's number, and make --gen_kwargs "
    "max_gen_toks large enough."
)


class BlockWatch:
    """What one batch of a model's replies has shown holds for its later ones."""

    def __init__(self, backend: Backend) -> None:
        self._backend = backend
        self._server_opens = self._any_closed = False

    def marked(self, prompts: Sequence[Any], replies: Sequence[str]) -> tuple[list[str], dict[str, str]]:
        """The replies, and by topic the warnings about what cannot be told."""
        unmarked = [reply.lstrip().startswith(reasoning.UNMARKED_OPENING) for reply in replies]
        if self._backend.strips_reasoning:
            inside, warnings = unmarked, {}  # a finished block would be gone
        else:
            self._server_opens |= reasoning.shows_opened_block(replies)
            self._any_closed |= any(map(reasoning.closes_block, replies))
            inside = [
                self._server_opens or (isinstance(p, str) and reasoning.opens_block(p)) for p in prompts
            ]
            doubts = {
                NONE_CLOSED: any(inside) and not self._any_closed,
                FEW_CLOSED: not any(inside) and reasoning.bare_closers(replies) > 0,
                UNMARKED: any(unmarked),
            }
            warnings = {warning: warning for warning, applies in doubts.items() if applies}
        pairs = zip(replies, inside, strict=True)
        return [
            reasoning.inside_block(reply) if began_inside else reply for reply, began_inside in pairs
        ], warnings
