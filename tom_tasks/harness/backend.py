"""What can be known of the model under test before it is asked anything."""

import copy
import inspect
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from tom_tasks.metrics.instruments import from_pretrained, load_instrument
from tom_tasks.utils.options import Checkpoint, Options

WINDOW_FIELDS = ("n_positions", "max_position_embeddings", "n_ctx")  # as lm-eval's `hf` tries them


def evaluated_model() -> Any:
    """lm-eval tells a task neither its model nor the backend's name, so this looks in `evaluate`'s frame."""
    frame = inspect.currentframe()
    while frame and (frame.f_globals.get("__name__"), frame.f_code.co_name) != (
        "lm_eval.evaluator",
        "evaluate",
    ):
        frame = frame.f_back
    model: Any = frame.f_locals.get("lm") if frame else None
    return model.lm if type(model).__name__ == "CachingLM" else model


def _cached(loader: str, checkpoint: Checkpoint | None) -> Any:
    """A local model was loaded before its tasks, so its files are in the cache."""
    try:
        return checkpoint and from_pretrained(loader, checkpoint, cached_only=True)
    except Exception:  # not a transformers model
        return None


@dataclass(frozen=True)
class Backend:
    """Asks lm-eval's own backends. Of any other, only the files that --model_args names can tell."""

    model: Any
    options: Options
    chat_template: Callable[..., Any] | None = None

    def is_a(self, *class_names: str) -> bool:
        return any(base.__name__ in class_names for base in type(self.model).__mro__)

    @cached_property
    def takes_messages(self) -> bool:
        """Whether it is a chat API, which renders the template itself."""
        if self.is_a("LocalChatCompletion", "AnthropicChat"):
            return True
        rendered = self.chat_template([{"role": "user", "content": "?"}]) if self.chat_template else ""
        return not isinstance(rendered, str)

    @cached_property
    def drops_system(self) -> bool:
        """Where a chat template refuses a system message, lm-eval's `hf` sends the rest without it."""
        probe = [{"role": "system", "content": "Heed this"}, {"role": "user", "content": "?"}]
        return self.chat_template is not None and "Heed this" not in str(self.chat_template(probe))

    @property
    def strips_reasoning(self) -> bool:
        return (
            self.options.backend_strips_reasoning or getattr(self.model, "think_end_token", None) is not None
        )

    @cached_property
    def config(self) -> Any:
        return self.model.config if self.is_a("HFLM") else _cached("AutoConfig", self.options.model)

    @property
    def is_seq2seq(self) -> bool:
        return bool(getattr(self.config, "is_encoder_decoder", False))

    @cached_property
    def own_reply_budget(self) -> int | None:
        """A `max_new_tokens` in the model's generation_config.json, which `hf` lets win."""
        if self.is_a("TemplateLM"):
            settings = getattr(self.model.model, "generation_config", None) if self.is_a("HFLM") else None
        else:
            settings = _cached("GenerationConfig", self.options.model)
        return getattr(settings, "max_new_tokens", None)

    def as_sent(self, generation: dict[str, Any]) -> dict[str, Any]:
        """The generation arguments that will hold, where the backend overrules the task's."""
        if self.is_a("OpenAIChatCompletion"):
            sent = self.model._create_payload([], generate=True, gen_kwargs=copy.deepcopy(generation))
            return generation | {"temperature": sent.get("temperature")}
        if self.is_a("GGUFLM"):
            return {key: value for key, value in generation.items() if key != "max_gen_toks"}
        return generation | ({"max_gen_toks": self.own_reply_budget} if self.own_reply_budget else {})

    def window(self, generating: bool) -> int | None:
        """The length at which lm-eval cuts a request. None if that is unknown, or left to a server."""
        sends_text = generating and self.is_a("TemplateAPI") and not self.model.tokenized_requests
        if self.takes_messages or sends_text or self.is_a("GGUFLM"):
            return None
        if isinstance(size := getattr(self.model, "max_length", None), int):
            return size
        sizes = (getattr(self.config.get_text_config(), name, None) for name in WINDOW_FIELDS if self.config)
        return self.options.window or next(filter(None, sizes), None)

    @cached_property
    def tokenizer(self) -> Any:
        if self.is_a("TemplateLM"):
            return getattr(self.model, "tokenizer", None)
        return _cached("AutoTokenizer", self.options.tokenizer)

    def instrument(self, role: str) -> tuple[str, Any]:
        """Its name, and the model. A model that came as an object brings its own tokenizer."""
        if role == "tokenizer" and self.options.tokenizer is None and self.is_a("HFLM"):
            return self.tokenizer.name_or_path or type(self.tokenizer).__name__, self.tokenizer
        return load_instrument(role, self.options)

    def encode(self, text: str) -> list[int]:
        """Needs a `tokenizer`."""
        return self.model.tok_encode(text) if self.is_a("TemplateLM") else self.tokenizer.encode(text)

    @property
    def adds_bos(self) -> bool:
        if self.options.add_bos_token is not None:
            return bool(self.options.add_bos_token)
        bos = getattr(self.tokenizer, "bos_token_id", None)
        return bos is not None and self.encode("Once")[0] == bos
