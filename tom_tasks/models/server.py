"""What holds for every backend that calls a server over HTTP."""

import os
import re
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager
from functools import cached_property, partial
from typing import Any

from tom_tasks.metrics.replies import Reply
from tom_tasks.models.http_errors import Guard, one_for_each_prompt, parsing
from tom_tasks.models.marks import as_content
from tom_tasks.models.providers import replies_in_body
from tom_tasks.models.sampling import seed_for
from tom_tasks.models.soundness import LIKELIHOODS_ELSEWHERE
from tom_tasks.models.tokenizing import Tokenizing
from tom_tasks.utils.patching import replaced
from tom_tasks.utils.secrets import secrets_in

ENDPOINTS = {"completions", "messages", "generate"}
UNREADABLE = (KeyError, IndexError, TypeError, ValueError)  # what lm-eval raises on another form of response


def read_likelihoods(model: Any, instances: list[Any]) -> list[Any]:
    try:
        contents = model.loglikelihood(instances)
        if len(contents) != len(instances):
            raise ValueError(f"{len(contents)} responses to {len(instances)} requests")
    except UNREADABLE as error:
        failure = (
            f"lm-eval cannot read this server's log-probabilities ({type(error).__name__}: {error!s:.100}). "
            f"llama.cpp's server, for one, gives none for the prompt. {LIKELIHOODS_ELSEWHERE}"
        )
        return [Reply(end="failed", failure=failure)] * len(instances)
    return contents


def _in_story_order(collator: Any, requests: list[Any], sort_fn: Any, **options: Any) -> Any:
    """lm-eval sends the longest prompts first, so a story has left the server's cache by its next question."""
    return collator(requests, sort_fn=lambda request: request[0], **options)


class Server(Tokenizing):
    is_server = True
    # The modules of lm-eval's parsers for which `_parse` can stand.
    known_parsers: tuple[str, ...] = ("lm_eval.models.openai_completions", "lm_eval.models.anthropic_llms")
    reads_last_token = True

    @property
    def seed(self) -> int | None:
        return getattr(self.model, "_seed", None)

    @property
    def own_arguments(self) -> dict[str, Any]:
        return {name: getattr(self.model, name, None) for name in ("model", "base_url")}

    @cached_property
    def private_texts(self) -> list[Any]:
        """A key may stand anywhere in the address. A library may have taken one from the environment."""
        address = re.split("[/:@?&=#]", str(self.model.base_url))
        sent = vars(self.model).get("header", {})  # lm-eval keeps it once it has been used
        headers = " ".join(map(str, sent.values())).split()
        return [*(set(address) - ENDPOINTS), *headers, *secrets_in(os.environ)]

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
            if self.model.parse_generations.__module__ in self.known_parsers:
                stack.enter_context(self._guarded("parse_generations", self._parse))
            yield

    def sending_likelihoods(self) -> AbstractContextManager[None]:
        return self._guarded("parse_logprobs", self.model.parse_logprobs)

    @contextmanager
    def _guarded(self, parser: str, parse: Callable[..., list[Any]]) -> Iterator[None]:
        """Meanwhile, a request that fails costs only its own reply, and those of a story go out together."""
        from lm_eval.models import api_models  # it needs the packages of lm_eval[api]

        guard = Guard(self.model)
        with (
            replaced(api_models, "Collator", partial(_in_story_order, api_models.Collator)),
            replaced(self.model, "model_call", guard.call),
            replaced(self.model, "amodel_call", guard.async_call),
            replaced(self.model, parser, parsing(parse)),
        ):
            yield

    @property
    def likelihoods(self) -> Callable[..., list[Any]]:
        return partial(read_likelihoods, self.model)

    def _parse(self, outputs: Any, **_: Any) -> list[str]:
        bodies = outputs if isinstance(outputs, list) else [outputs]
        replies = [reply for body in bodies for reply in self._replies_in(body)]
        return list(map(as_content, one_for_each_prompt(replies)))

    def _replies_in(self, body: dict[str, Any]) -> list[Reply]:
        """A chat request has one reply. The choices of a completions request are those of a batch of prompts."""
        return replies_in_body(body)[: 1 if self.takes_messages else None]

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
