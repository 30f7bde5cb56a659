"""Sends batches of prompts to a model, formatted as the task itself would format them."""

import argparse
import logging
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from lm_eval.api.instance import Instance
from lm_eval.api.model import CachingLM

from tom_tasks.harness.models import ModelSpec, key_values
from tom_tasks.harness.preflight import require_room
from tom_tasks.harness.saving import require_writable
from tom_tasks.metrics.diagnosis import LARGER_BUDGET, diagnose
from tom_tasks.metrics.replies import reply_state

logger = logging.getLogger(__name__)


class Asker:
    def __init__(self, spec: ModelSpec, args: argparse.Namespace, cache_suffix: str = "") -> None:
        self._spec, self._args = spec, args
        self.gen_kwargs = key_values("gen_kwargs", args.gen_kwargs)
        if args.use_cache:
            require_writable("--use_cache", Path(f"{args.use_cache}_").parent)
        self.model = spec.load()
        # lm-eval's cache ignores the model, so each role has its own file.
        cache = args.use_cache and f"{args.use_cache}{cache_suffix}_rank0.db"
        self._cached = CachingLM(self.model, cache) if cache else self.model

    def generation(self, task: Any, max_gen_toks: int | None = None) -> dict[str, Any]:
        """The task's generation arguments for this model. Stops if they leave a prompt no room."""
        task.set_config("generation_kwargs", self.gen_kwargs, update=True)
        task.meet(self.model, self.model.apply_chat_template if self._args.apply_chat_template else None)
        generation = task.config.generation_kwargs | ({"max_gen_toks": max_gen_toks} if max_gen_toks else {})
        require_room(task.config.task, task.backend, generation)
        return generation

    def ask(self, task: Any, prompts: Sequence[str], max_gen_toks: int | None = None) -> list[str]:
        """One reply for each prompt. A repeated prompt is sent once."""
        generation = self.generation(task, max_gen_toks)
        contexts = {prompt: self._context(task, prompt) for prompt in dict.fromkeys(prompts)}
        requests = [
            Instance("generate_until", {}, (context, dict(generation)), 0, (task.config.task, at, 1))
            for at, context in enumerate(contexts.values())
        ]
        task.check_requests(requests)
        with self._spec.explained("The model failed", "With --use_cache, repeating the command resumes it."):
            contents = self._cached.generate_until(requests) if requests else []
        replies = dict(zip(contexts, task.whole_replies(list(contexts.values()), contents), strict=True))
        states = [{"state": reply_state(reply)} for reply in replies.values()]
        budget = "--first_max_gen_toks 4096" if max_gen_toks else LARGER_BUDGET
        if warning := diagnose(states, bool(self._args.apply_chat_template), budget):
            logger.warning(f"{task.config.task}{', first calls' if max_gen_toks else ''}: {warning}")
        return [replies[prompt] for prompt in prompts]

    def _context(self, task: Any, prompt: str) -> Any:
        chat = bool(self._args.apply_chat_template)
        return task.fewshot_context(
            {"prompt": prompt, "target": ""},
            num_fewshot=0,
            system_instruction=self._args.system_instruction,
            apply_chat_template=chat,
            chat_template=self.model.apply_chat_template if chat else None,
        )
