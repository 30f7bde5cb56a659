"""One task's dealings with one model: the checks before it is asked, and what its replies show together."""

import logging
from collections.abc import Callable, Sequence
from typing import Any

from tom_tasks.harness import preflight
from tom_tasks.harness.backend import Backend
from tom_tasks.metrics import reasoning
from tom_tasks.metrics.diagnosis import LARGER_BUDGET, diagnose
from tom_tasks.metrics.options import Options
from tom_tasks.metrics.replies import reply_text
from tom_tasks.metrics.statistics import Judgement

logger = logging.getLogger(__name__)
STRIPPED = (
    "This model class removes reasoning itself, so we cannot see whether it finished. Leave think_end_token "
    "unset, or make --gen_kwargs max_gen_toks large enough for every reply."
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
        self._server_opens = False

    def begin(self, model: Any, chat_template: Callable[..., Any] | None) -> None:
        backend = Backend(model, self.backend.options, chat_template)
        if backend != self.backend:
            self.backend = backend
            self.forget()
        preflight.require_own_weights(self._task, self.backend)

    def drops_system(self) -> bool:
        self._warn_once({"system": NO_SYSTEM_ROLE} if self.backend.drops_system else {})
        return self.backend.drops_system

    def check(self, requests: Sequence[Any], standard_budget: int, bare_text: bool = False) -> set[Any]:
        """Stops or warns, and gives the prompts that will be cut."""
        arguments = [request.args[:2] for request in requests]
        cut = preflight.cut_prompts(self.backend, arguments)
        preflight.require_cuts_to_be_the_models(self._task, self.backend, arguments, cut, standard_budget)
        self._warn_once(preflight.warnings(self.backend, arguments, bare_text, cut))
        return cut

    def whole_replies(
        self, prompts: Sequence[Any], contents: Sequence[Any], *, is_trial: bool = False
    ) -> list[str]:
        """The replies as text, each showing by itself whether its reasoning is unfinished."""
        replies = list(map(reply_text, contents))
        if self.backend.strips_reasoning:
            self._warn_once({"stripped": STRIPPED})
        if is_trial:  # among so few, one closing marker may be a slip, and says nothing of later replies
            server_opens = reasoning.bare_closers(replies) > 1
        else:
            server_opens = self._server_opens = self._server_opens or reasoning.shows_opened_block(replies)

        def starts_inside(prompt: Any, reply: str) -> bool:
            if reply.lstrip().startswith(reasoning.UNMARKED_OPENING):
                return True
            is_opened = server_opens or (isinstance(prompt, str) and reasoning.opens_block(prompt))
            return is_opened and not self.backend.strips_reasoning

        return [
            reasoning.inside_block(reply) if starts_inside(prompt, reply) else reply
            for prompt, reply in zip(prompts, replies, strict=True)
        ]

    def review(self, judgements: Sequence[Judgement], part: str = "", budget: str = LARGER_BUDGET) -> None:
        if warning := diagnose(judgements, self.backend.chat_template is not None, budget):
            logger.warning(f"{self._task}{part and f', {part}'}: {warning}")

    def _warn_once(self, warnings: dict[str, str]) -> None:
        for topic, warning in warnings.items():
            if topic not in self._warned:
                self._warned.add(topic)
                logger.warning(f"{self._task}: {warning}")
