"""An lm-eval model for our own commands, and what may be written down about it."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any
from urllib.parse import urlsplit

from lm_eval.api.model import LM

from tom_tasks.errors import TomTasksError
from tom_tasks.metrics.options import WEIGHTS_KEYS
from tom_tasks.utils.hashes import digest
from tom_tasks.utils.secrets import CREDENTIAL, without_secrets

# These and SETTING_KEYS are the only --model_args that we ever write down. Any other may be a secret.
IDENTIFYING_KEYS = (*WEIGHTS_KEYS, "tokenizer", "dtype", "max_length")
# What else changes a model's replies.
SETTING_KEYS = (
    "load_in_4bit", "load_in_8bit", "bnb_4bit_quant_type", "bnb_4bit_compute_dtype", "bnb_4bit_use_double_quant",
    "quantization", "quantization_config", "autogptq", "gptqmodel", "kv_cache_dtype", "mixed_precision_dtype",
    "softmax_dtype", "enable_thinking", "think_end_token", "chat_template_args", "add_bos_token",
    "prefix_token_id", "custom_prefix_token_id", "eos_string", "tokenizer_revision", "tokenizer_backend",
    "tokenized_requests", "truncation", "max_model_len", "context_length", "lora_local_path", "steer_path",
    "backend", "engine", "seed",
)  # fmt: skip


def public_arguments(arguments: Mapping[str, Any]) -> dict[str, Any]:
    """Those that name the model or its settings, and any number or switch that is not named like a secret."""
    return {
        key: value
        for key, value in arguments.items()
        if key in (*IDENTIFYING_KEYS, *SETTING_KEYS, "path")
        or (isinstance(value, int | float) and not CREDENTIAL.search(key))
    }


@dataclass(frozen=True)
class ModelSpec:
    backend: str
    arguments: dict[str, Any] = field(repr=False)
    batch_size: str = "1"
    device: str | None = None
    max_batch_size: int | None = None
    chat_template: bool = False
    gen_kwargs: dict[str, Any] = field(default_factory=dict)
    system_instruction: str | None = None
    use_cache: str | None = None

    @property
    def name(self) -> str:
        names = [str(self.arguments[key]) for key in WEIGHTS_KEYS if key in self.arguments]
        return " ".join(names) or self.backend

    def identity(self) -> dict[str, Any]:
        named = {key: self.arguments[key] for key in IDENTIFYING_KEYS if key in self.arguments}
        return {"model": self.backend, "model_args": named}

    def settings(self) -> dict[str, Any]:
        named = {key: self.arguments[key] for key in SETTING_KEYS if key in self.arguments}
        if self.arguments.get("base_url"):
            # A key may stand anywhere in an address, so only a digest of its host and path is kept.
            with self.explained("base_url is no address", "Mend it."):
                address = urlsplit(str(self.arguments["base_url"]))
            named["base_url"] = "digest " + digest([address.netloc.rpartition("@")[2], address.path])[:12]
        return named

    def record(self) -> dict[str, Any]:
        """All that decides its replies, as far as it may be written down."""
        return {
            **self.identity(),
            "model_settings": self.settings(),
            "apply_chat_template": self.chat_template,
            "gen_kwargs": without_secrets(self.gen_kwargs),
        }

    def load(self) -> LM:
        import lm_eval.models  # noqa: F401 (registers the built-in backends)
        from lm_eval.api.registry import get_model

        shared = {"batch_size": self.batch_size, "max_batch_size": self.max_batch_size, "device": self.device}
        with self.explained(f"--model {self.backend} cannot be loaded", "Check --model and --model_args."):
            model = get_model(self.backend).create_from_arg_obj(self.arguments, shared)
        if model.world_size > 1:
            raise TomTasksError(
                "This command runs in one process. Start it without accelerate or torchrun, and scale "
                "inside the backend instead: vLLM, parallelize=True or an API's num_concurrent."
            )
        return model

    @contextmanager
    def explained(self, what: str, way_out: str) -> Iterator[None]:
        try:
            yield
        except TomTasksError as error:
            raise type(error)(self._redacted(str(error))) from None
        except Exception as error:  # each backend has its own classes
            cause = self._redacted(f"{type(error).__name__}: {error}")
            # Not chained: the original may quote a key or an address.
            raise TomTasksError(f"{what} ({cause}). {way_out}") from None

    def _redacted(self, text: str) -> str:
        private = [value for key, value in self.arguments.items() if key not in IDENTIFYING_KEYS]
        private += [value for key, value in self.gen_kwargs.items() if CREDENTIAL.search(key)]
        while private:
            value = private.pop()
            if isinstance(value, dict):
                private += value.values()
            elif not isinstance(value, bool) and len(str(value)) > 4:
                text = text.replace(str(value), "***")
        return text
