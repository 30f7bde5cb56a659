"""Watches one task's run on one model: the checks before it is asked, and what its replies show together."""

import logging
from collections.abc import Callable, Sequence
from typing import Any

from lm_eval.api.instance import Instance
from lm_eval.api.model import LM

from tom_tasks.harness import preflight
from tom_tasks.harness.backend import Backend
from tom_tasks.metrics import reasoning
from tom_tasks.metrics.diagnosis import diagnose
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


class RunMonitor:
    """What one batch of replies has shown holds for the later ones, and each warning is given once."""

    def __init__(self, task: str, options: Options) -> None:
        self._task = task
        self.backend = Backend(None, options)
        self._warned: set[str] = set()
        self._server_opens_block = False

    def start(self, model: LM | None, chat_template: Callable[..., Any] | None) -> None:
        backend = Backend(model, self.backend.options, chat_template)
        if backend != self.backend:
            self.backend = backend
            self._warned.clear()
            self._server_opens_block = False
        preflight.require_own_weights(self._task, self.backend)

    def drops_system(self) -> bool:
        if self.backend.drops_system:
            self.warn_once("system", NO_SYSTEM_ROLE)
        return self.backend.drops_system

    def check(
        self, requests: Sequence[Instance], standard_budget: int, is_bare_text: bool = False
    ) -> set[str]:
        """Stops or warns, and gives the prompts that will lose their beginning."""
        arguments = [request.args[:2] for request in requests]
        cut = preflight.cut_prompts(self.backend, arguments)
        if cut:
            preflight.require_cuts_to_be_the_models(self._task, self.backend, arguments, cut, standard_budget)
            self.warn_once("window", preflight.window_warning(self.backend, arguments, cut))
        if is_bare_text and (warning := preflight.bare_text_warning(self.backend)):
            self.warn_once("bare text", warning)
        return cut

    def show_blocks(
        self, prompts: Sequence[Any], contents: Sequence[Any], *, is_trial: bool = False
    ) -> list[str]:
        """The replies as text, each marked so that it shows by itself whether its reasoning is unfinished.

        They are logged in this form, since a later scoring no longer knows the backend.
        """
        replies = [reply_text(content) for content in contents]
        if self.backend.strips_reasoning:
            self.warn_once("stripped", STRIPPED)
            return [reasoning.with_block_shown(reply, opened=False) for reply in replies]
        if is_trial:  # among so few, one closing marker may be a slip, and it says nothing of later replies
            server_opens = reasoning.bare_closers(replies) > 1
        else:
            self._server_opens_block = self._server_opens_block or reasoning.shows_opened_block(replies)
            server_opens = self._server_opens_block
        return [
            reasoning.with_block_shown(
                reply, server_opens or (isinstance(prompt, str) and reasoning.opens_block(prompt))
            )
            for prompt, reply in zip(prompts, replies, strict=True)
        ]

    def review(self, judgements: Sequence[Judgement], part: str = "") -> None:
        """Warns of what makes the scores hard to trust. `part` names the filter that was judged."""
        if warning := diagnose(judgements, self.backend.chat_template is not None):
            where = f"{self._task}, {part}" if part else self._task
            logger.warning(f"{where}: {warning}")

    def warn_once(self, topic: str, warning: str) -> None:
        if topic not in self._warned:
            self._warned.add(topic)
            logger.warning(f"{self._task}: {warning}")
