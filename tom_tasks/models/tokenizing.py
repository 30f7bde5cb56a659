"""What holds for every backend for which lm-eval tokenizes, and cuts what does not fit."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any

from tom_tasks.errors import TomTasksError
from tom_tasks.metrics.generation import Generation
from tom_tasks.metrics.request import Request
from tom_tasks.models import bos, thinking
from tom_tasks.models.appended_tokens import appended_by
from tom_tasks.models.backend import Backend

DEFAULT_WINDOWS = (2047, 2048)  # of lm-eval's API backends, and of its local ones
PROMPT_END = 200  # characters; far more than a token that reaches into an option can cover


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

    @property
    def _has_transformers_tokenizer(self) -> bool:
        """Another kind may ask a server about each text."""
        return hasattr(self.tokenizer, "all_special_ids")

    @cached_property
    def appended(self) -> list[int]:
        """The tokens that wrongly end each prompt. An encoder's input is meant to end in EOS."""
        if not self._has_transformers_tokenizer or self.takes_messages:
            return []
        tokens = appended_by(self.model.tok_encode)
        return [] if not tokens or self.is_seq2seq else tokens

    def require_sound(self, task: str, requests: Sequence[Request]) -> None:
        if self.appended:
            self.heed_appended(task, self.tokenizer.decode(self.appended))
        if self._has_transformers_tokenizer and not requests[0].is_generative:
            with self.sending_likelihoods():
                self._require_own_tokens(task, requests)

    def heed_appended(self, task: str, appended: str) -> None:
        """Stops, unless the family can leave these tokens out."""
        raise TomTasksError(
            f"{task}: the tokenizer ends each text with {appended}, so the model would start a new text instead of "
            "continuing the prompt. Name one that appends nothing, such as the base model's, with tokenizer= in "
            "--model_args. Or use --model hf-prefix, which leaves the token out."
        )

    def _require_own_tokens(self, task: str, requests: Sequence[Request]) -> None:
        """lm-eval sums over an option's tokens, so one that has none would get a probability of 1."""
        # Whole prompts take long to encode, so only a fault that shows at their end is checked on one of them.
        by_end = {(request.prompt[-PROMPT_END:], request.continuation): request for request in requests}
        for (end, option), request in by_end.items():
            if self._has_no_tokens(end, option) and self._has_no_tokens(request.prompt, option):
                raise TomTasksError(
                    f"{task}: Cannot score the ending {option!r:.60}: it has 0 tokens of its own after "
                    f"{end[-30:]!r}. It is empty, or one token covers both it and the end of the prompt. Check the "
                    "task's choices, set another target_delimiter in its YAML, or run the generative task."
                )

    def _has_no_tokens(self, prompt: str, option: str | None) -> bool:
        return bool(prompt) and not self.model._encode_pair(prompt, option)[1]

    def require_fit(self, task: str, generation: Generation | None) -> None:
        super().require_fit(task, generation)
        thinking.require_heeded(self, task)
        bos.require_heeded(self, task)

    def signed(self, generation: Generation, prompt: Any) -> dict[str, Any]:
        return thinking.signed(self, prompt) | bos.signed(self, prompt)
