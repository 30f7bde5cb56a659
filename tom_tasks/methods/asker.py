"""Sends batches of prompts to a model, formatted as the task itself would format them."""

import argparse
import logging
from collections.abc import Sequence
from typing import Any

from lm_eval.api.instance import Instance
from lm_eval.api.model import CachingLM

from tom_tasks.harness.models import ModelSpec, key_values
from tom_tasks.harness.window import truncation_warning

logger = logging.getLogger(__name__)


class Asker:
    def __init__(self, spec: ModelSpec, args: argparse.Namespace, cache_suffix: str = "") -> None:
        self._spec, self._args = spec, args
        self.gen_kwargs = key_values("gen_kwargs", args.gen_kwargs)
        self.model = spec.load()
        # lm-eval's cache ignores the model, so each role has its own file.
        cache = args.use_cache and f"{args.use_cache}{cache_suffix}_rank0.db"
        self._cached = CachingLM(self.model, cache) if cache else self.model

    def ask(self, task: Any, prompts: Sequence[str], max_gen_toks: int | None = None) -> list[str]:
        """One reply for each prompt. A repeated prompt is sent once."""
        generation = {**task.config.generation_kwargs, **self.gen_kwargs}
        if max_gen_toks is not None:
            generation["max_gen_toks"] = max_gen_toks
        contexts = {prompt: self._context(task, prompt) for prompt in dict.fromkeys(prompts)}
        requests = [
            Instance("generate_until", {}, (context, dict(generation)), 0, (task.config.task, at, 1))
            for at, context in enumerate(contexts.values())
        ]
        if warning := truncation_warning(task.options, [request.args for request in requests]):
            logger.warning(f"{task.config.task}: {warning}")
        with self._spec.explained("The model failed", "With --use_cache, repeating the command resumes it."):
            replies = dict(
                zip(contexts, self._cached.generate_until(requests) if requests else [], strict=True)
            )
        return [task.whole_reply(contexts[prompt], replies[prompt] or "") for prompt in prompts]

    def _context(self, task: Any, prompt: str) -> Any:
        chat = bool(self._args.apply_chat_template)
        return task.fewshot_context(
            {"prompt": prompt, "target": ""},
            num_fewshot=0,
            system_instruction=self._args.system_instruction,
            apply_chat_template=chat,
            chat_template=self.model.apply_chat_template if chat else None,
        )
