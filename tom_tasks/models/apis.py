"""The quirks of each API that lm-eval can call."""

import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any

from tom_tasks.errors import TomTasksError
from tom_tasks.metrics.generation import Generation
from tom_tasks.models.backend import Backend
from tom_tasks.models.server import Server, read_likelihoods
from tom_tasks.utils.patching import replaced

FIXED_TEMPERATURE = re.compile(r"(?:^|[/:])(?:o[134]|gpt-5)(?!\w|.*chat)")  # OpenAI's reasoning models


class ChatServer(Server):
    @property
    def takes_messages(self) -> bool:
        return True


class OpenAIChat(ChatServer):
    @property
    def _has_fixed_temperature(self) -> bool:
        return bool(FIXED_TEMPERATURE.search(self.model.model))

    def require_fit(self, task: str, generation: Generation | None) -> None:
        super().require_fit(task, generation)
        asked = (generation or {}).get("temperature", 0)
        if self._has_fixed_temperature and asked != 1:
            raise TomTasksError(
                f"{task}: lm-eval sends {self.model.model} temperature 1 in place of {asked}, as such models "
                "require. Pass --gen_kwargs temperature=1 to accept that its scores will vary from run to run."
            )

    @contextmanager
    def unaltered(self) -> Iterator[None]:
        """lm-eval takes any name with a 5 in it, such as gpt-3.5-turbo, for a reasoning model's."""
        stock_payload = self.model._create_payload

        def payload(*args: Any, gen_kwargs: dict[str, Any], **kwargs: Any) -> dict[str, Any]:
            asked = {"temperature": gen_kwargs.get("temperature", 0), "stop": gen_kwargs.get("until")}
            made = stock_payload(*args, gen_kwargs=gen_kwargs, **kwargs)
            return made if "stop" in made or self._has_fixed_temperature else made | asked

        with super().unaltered(), replaced(self.model, "_create_payload", payload):
            yield


class Gguf(Backend):
    @property
    def likelihoods(self) -> Callable[..., list[Any]]:
        return partial(read_likelihoods, self.model)

    def window(self, generating: bool) -> int | None:
        return None

    def require_fit(self, task: str, generation: Generation | None) -> None:
        if generation is not None:
            raise TomTasksError(
                f"{task}: the gguf backend sends no reply budget. Use --model local-chat-completions with "
                "base_url=ADDRESS/v1/chat/completions; or for a base model, --model local-completions with "
                "base_url=ADDRESS/v1/completions,tokenizer_backend=none."
            )
