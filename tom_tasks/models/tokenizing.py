"""What holds for every backend for which lm-eval tokenizes, and cuts what does not fit."""

from functools import cached_property
from typing import Any

from tom_tasks.metrics.generation import Generation
from tom_tasks.models import bos, thinking
from tom_tasks.models.backend import Backend

DEFAULT_WINDOWS = (2047, 2048)  # of lm-eval's API backends, and of its local ones


class Tokenizing(Backend):
    @cached_property
    def tokenizer(self) -> Any:
        return getattr(self.model, "tokenizer", None)

    def encode(self, text: str) -> list[int]:
        return self.model.tok_encode(text)

    def count_tokens(self, text: str) -> int | None:
        if self.tokenizer is None:
            return None
        return len(self.model.tok_encode(text, add_special_tokens=False))

    @cached_property
    def has_default_window(self) -> bool:
        if self.options.window or getattr(self.model, "_max_length", None):
            return False
        own = (self.configured_window, getattr(self.tokenizer, "model_max_length", None))
        return getattr(self.model, "max_length", None) in DEFAULT_WINDOWS and DEFAULT_WINDOWS[1] not in own

    def require_fit(self, task: str, generation: Generation | None) -> None:
        super().require_fit(task, generation)
        thinking.require_heeded(self, task)
        bos.require_heeded(self, task)

    def signed(self, generation: Generation, prompt: Any) -> dict[str, Any]:
        return thinking.signed(self, prompt) | bos.signed(self, prompt)
