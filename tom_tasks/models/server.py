"""What holds for every backend that calls a server over HTTP."""

from collections.abc import Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager
from typing import Any

from tom_tasks.models.marks import as_content
from tom_tasks.models.providers import replies_in_body
from tom_tasks.models.sampling import seed_for
from tom_tasks.models.tokenizing import Tokenizing
from tom_tasks.utils.patching import replaced

KNOWN_PARSERS = ("lm_eval.models.openai_completions", "lm_eval.models.anthropic_llms")


class Server(Tokenizing):
    is_server = True
    reads_last_token = True

    @property
    def seed(self) -> int | None:
        return getattr(self.model, "_seed", None)

    @property
    def name(self) -> str:
        return getattr(self.model, "model", None) or super().name

    def count_tokens(self, text: str) -> int | None:
        """A server may apply a template of its own, and keep the model's reasoning to itself."""
        return None

    def window(self, generating: bool) -> int | None:
        sends_text = generating and not self.model.tokenized_requests
        return None if sends_text else super().window(generating)

    @contextmanager
    def unaltered(self) -> Iterator[None]:
        """lm-eval's parsers drop the finish reason. Anybody else's is left alone."""
        with super().unaltered(), ExitStack() as stack:
            if self.model.parse_generations.__module__ in KNOWN_PARSERS:
                stack.enter_context(replaced(self.model, "parse_generations", self._parse))
            yield

    def _parse(self, outputs: Any, **_: Any) -> list[str]:
        """A chat request has one reply. The choices of a completions request are those of a batch of prompts."""
        contents: list[str] = []
        for body in outputs if isinstance(outputs, list) else [outputs]:
            replies = replies_in_body(body)
            contents += map(as_content, replies[:1] if self.takes_messages else replies)
        return contents

    def seed_arguments(self, seed: int, prompt: Any) -> dict[str, Any]:
        """lm-eval sends only requests with equal arguments together, so `seeding` mixes the prompt in later."""
        return {"seed": seed}

    def seeding(self) -> AbstractContextManager[None]:
        stock_payload = self.model._create_payload

        def payload(messages: Any, *args: Any, gen_kwargs: dict[str, Any], **kwargs: Any) -> dict[str, Any]:
            others = {key: value for key, value in gen_kwargs.items() if key != "seed"}
            made = stock_payload(messages, *args, gen_kwargs=others, **kwargs)
            if "seed" in made and "seed" in gen_kwargs:  # an API that takes no seed is sent none
                made["seed"] = seed_for(gen_kwargs["seed"], messages)
            return made

        return replaced(self.model, "_create_payload", payload)
