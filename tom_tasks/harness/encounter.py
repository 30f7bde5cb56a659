"""One task's dealings with one model: the checks before it is asked, and what its replies show together."""

import logging
from collections.abc import Callable, Sequence
from typing import Any

from tom_tasks.harness import preflight
from tom_tasks.harness.backend import Backend
from tom_tasks.metrics import reasoning
from tom_tasks.metrics.diagnosis import LARGER_BUDGET, diagnose
from tom_tasks.metrics.replies import reply_text
from tom_tasks.metrics.statistics import Judgement
from tom_tasks.utils.options import Options

logger = logging.getLogger(__name__)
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
NO_SYSTEM_ROLE = (
    "The chat template takes no system message. This benchmark's holds the answer format, so it opens the "
    "first user message instead."
)


class Encounter:
    """What one batch of replies has shown holds for the later ones, and each warning is given once."""

    def __init__(self, task: str, options: Options) -> None:
        self._task, self.backend = task, Backend(None, options)
        self.forget()

    def forget(self) -> None:
        """The next replies are another model's."""
        self._warned: set[str] = set()
        self._server_opens = self._any_closed = False

    def begin(
        self, model: Any, chat_template: Callable[..., Any] | None, generation: dict[str, Any] | None
    ) -> None:
        backend = Backend(model, self.backend.options, chat_template)
        if backend != self.backend:
            self.backend = backend
            self.forget()
        if generation is None:
            preflight.require_likelihoods(self._task, self.backend)
        else:
            preflight.require_room(self._task, self.backend, generation)

    def drops_system(self) -> bool:
        self._warn_once({"system": NO_SYSTEM_ROLE} if self.backend.drops_system else {})
        return self.backend.drops_system

    def check(self, requests: Sequence[Any], bare_text: bool = False, afresh: bool = False) -> set[Any]:
        """Warns, and gives the prompts that will be cut, unless an earlier batch was warned of for that.

        `afresh`: these prompts are not of the kind that earlier ones were.
        """
        self._warned -= {"window"} if afresh else set()
        arguments = [request.args[:2] for request in requests]
        cut = set() if "window" in self._warned else preflight.cut_prompts(self.backend, arguments)
        self._warn_once(preflight.warnings(self.backend, arguments, bare_text, cut))
        return cut

    def whole_replies(self, prompts: Sequence[Any], contents: Sequence[Any]) -> list[str]:
        """The replies as text, each showing by itself whether its reasoning is unfinished."""
        replies = list(map(reply_text, contents))
        # Where the backend strips reasoning, a finished block is gone.
        inside = unmarked = [reply.lstrip().startswith(reasoning.UNMARKED_OPENING) for reply in replies]
        if not self.backend.strips_reasoning:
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
            self._warn_once({warning: warning for warning, applies in doubts.items() if applies})
        return [reasoning.inside_block(r) if within else r for r, within in zip(replies, inside, strict=True)]

    def review(self, judgements: Sequence[Judgement], part: str = "", budget: str = LARGER_BUDGET) -> None:
        if warning := diagnose(judgements, self.backend.chat_template is not None, budget):
            logger.warning(f"{self._task}{part and f', {part}'}: {warning}")

    def _warn_once(self, warnings: dict[str, str]) -> None:
        for topic, warning in warnings.items():
            if topic not in self._warned:
                self._warned.add(topic)
                logger.warning(f"{self._task}: {warning}")
