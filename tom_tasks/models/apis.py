"""The quirks of each API that lm-eval can call."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cached_property, partial
from typing import Any

from tom_tasks.errors import TomTasksError
from tom_tasks.metrics.generation import Generation
from tom_tasks.metrics.replies import Reply
from tom_tasks.models import hosted, served
from tom_tasks.models.backend import Backend
from tom_tasks.models.providers import reply_of
from tom_tasks.models.server import Server, read_likelihoods
from tom_tasks.utils.patching import replaced

MOST_STOPS = 4  # lm-eval sends a chat API no more
# The arguments that move a reply, and that litellm drops for a model that does not take them.
DROPPABLE = (
    "temperature", "top_p", "top_k", "frequency_penalty", "presence_penalty", "logit_bias", "reasoning_effort",
    "thinking", "verbosity", "response_format",
)  # fmt: skip

Payload = dict[str, Any]


class CompletionsServer(Server):
    """It speaks OpenAI's protocol, or one that lm-eval derives from it."""

    def require_fit(self, task: str, generation: Generation | None) -> None:
        super().require_fit(task, generation)
        if "chat_template_kwargs" in (generation or {}) and not self.takes_messages:
            raise TomTasksError(
                f"{task}: a completions endpoint ignores chat_template_kwargs, since it renders no template. "
                "Use --model local-chat-completions, or drop that from --gen_kwargs."
            )

    @contextmanager
    def unaltered(self) -> Iterator[None]:
        stock_payload = self.model._create_payload

        def payload(*args: Any, gen_kwargs: dict[str, Any], **kwargs: Any) -> Payload:
            asked = dict(gen_kwargs, until=hosted.stops_asked(gen_kwargs))  # lm-eval changes its argument
            return self._mended(stock_payload(*args, gen_kwargs=gen_kwargs, **kwargs), asked)

        with super().unaltered(), replaced(self.model, "_create_payload", payload):
            yield

    def _mended(self, payload: Payload, asked: Generation) -> Payload:
        """What is sent in place of lm-eval's payload."""
        return served.NEUTRAL_ARGUMENTS | payload if self._engines_entry else payload

    @cached_property
    def _engines_entry(self) -> dict[str, Any]:
        return served.engines_entry(self.model)

    @property
    def served_window(self) -> int | None:
        try:
            return self._engines_entry.get("max_model_len")
        except OSError:  # the first request will say what is wrong
            return None


class ChatServer(CompletionsServer):
    @property
    def takes_messages(self) -> bool:
        return True

    def require_fit(self, task: str, generation: Generation | None) -> None:
        super().require_fit(task, generation)
        self._require_stops_sent(task, hosted.stops_asked(generation or {}))

    def _require_stops_sent(self, task: str, stops: list[str]) -> None:
        if len(stops) > MOST_STOPS:
            raise TomTasksError(
                f"{task}: lm-eval sends a chat API only {MOST_STOPS} of these {len(stops)} stop strings. "
                "Shorten `until` in --gen_kwargs."
            )


class OpenAIChat(ChatServer):
    def require_fit(self, task: str, generation: Generation | None) -> None:
        super().require_fit(task, generation)
        hosted.require_accepted(task, self.model.model, generation or {})

    def _mended(self, payload: Payload, asked: Generation) -> Payload:
        """lm-eval takes any name with a 5 in it, such as gpt-3.5-turbo, for a reasoning model's."""
        if "temperature" in payload:
            payload["temperature"] = asked.get("temperature", 0)
        if stops := asked.get("stop") or asked["until"]:
            payload.setdefault("stop", stops)
        elif not self.model._eos_string:
            # Some models reject any `stop`, and a deployment's name need not show which model it is.
            payload.pop("stop", None)
        return super()._mended(payload, asked)


class LiteLLM(OpenAIChat):
    """lm-eval has litellm drop, without a word, each argument that the model does not take."""

    def require_fit(self, task: str, generation: Generation | None) -> None:
        super().require_fit(task, generation)
        if self.model.base_url:
            raise TomTasksError(
                f"{task}: the litellm backend ignores base_url, and would call the provider itself. Give the "
                "address as --gen_kwargs api_base=ADDRESS, or use --model local-chat-completions."
            )
        generation = {"temperature": 0, **(generation or {})}
        dropped = self._dropped_from(generation)
        if "temperature" in dropped:
            raise TomTasksError(
                f"{task}: litellm sends {self.model.model} no temperature in place of "
                f"{generation['temperature']}, so it would sample. {hosted.ACCEPT_SAMPLING}"
            )
        if dropped:
            raise TomTasksError(
                f"{task}: litellm does not send {self.model.model} {' or '.join(dropped)}. "
                "Drop that from --gen_kwargs."
            )

    def _dropped_from(self, generation: Generation) -> list[str]:
        """Providers have their own names, so an argument counts as dropped if the request is the same without it."""
        litellm = self.model._litellm
        route = {key: generation.get(key) for key in ("custom_llm_provider", "api_base")}
        name, provider, *_ = litellm.get_llm_provider(self.model.model, **route)
        asked = {key: generation[key] for key in (*DROPPABLE, "stop") if key in generation}
        if stops := hosted.stops_asked(generation):
            asked.setdefault("stop", stops)

        def sent(left_out: str = "") -> Payload:
            arguments = {key: value for key, value in asked.items() if key != left_out}
            return litellm.utils.get_optional_params(model=name, custom_llm_provider=provider, **arguments)

        # A model that takes no temperature samples at 1.
        return [key for key in asked if sent(key) == sent() and (key, asked[key]) != ("temperature", 1)]


class AnthropicChat(ChatServer):
    def require_fit(self, task: str, generation: Generation | None) -> None:
        super().require_fit(task, generation)
        hosted.require_accepted(task, self.model.model, generation or {})

    def _require_stops_sent(self, task: str, stops: list[str]) -> None:
        if any(not stop.strip() for stop in stops):
            raise TomTasksError(
                f"{task}: lm-eval sends Anthropic no stop string that is all white space. "
                "Drop it from `until` in --gen_kwargs."
            )


class SglangServer(Server):
    """SGLang's own endpoint, /generate."""

    known_parsers = ("lm_eval.models.sglang_generate_API",)

    def _replies_in(self, body: dict[str, Any]) -> list[Reply]:
        ending = body.get("meta_info", {}).get("finish_reason") or {}
        return [reply_of(body.get("text"), ending.get("type"))]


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
