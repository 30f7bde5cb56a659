"""An lm-eval model for our own commands, and what may be written down about it."""

import logging
import secrets
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from copy import deepcopy
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any

from lm_eval.api.model import LM

from tom_tasks.errors import TomTasksError
from tom_tasks.metrics.model_arguments import (
    IDENTIFYING_KEYS,
    SETTING_KEYS,
    WEIGHTS_KEYS,
    address_digest,
    route_of,
)
from tom_tasks.metrics.options import read_options
from tom_tasks.models.client import Client
from tom_tasks.models.families import backend_of
from tom_tasks.models.sampling import DEFAULT_SEED
from tom_tasks.models.store import ReplyStore, cache_file, temporary_store
from tom_tasks.utils.secrets import redacted, secrets_in, without_secrets
from tom_tasks.utils.writing import require_writable

logger = logging.getLogger(__name__)

MEND = "Mend that, and repeat the command."
RESUME = "The answers so far are kept: mend the cause, and repeat the command to resume."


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
    store_name: str = field(default_factory=lambda: secrets.token_hex(6), compare=False)  # without use_cache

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
            named["base_url"] = address_digest(str(self.arguments["base_url"]))
        return named

    def record(self) -> dict[str, Any]:
        """All that decides its replies, as far as it may be written down."""
        route = route_of(self.arguments)
        return {
            **self.identity(),
            **({"model_route": route} if route else {}),
            "model_settings": self.settings(),
            "apply_chat_template": self.chat_template,
            "gen_kwargs": without_secrets(self.gen_kwargs),
        }

    def connect(
        self, metadata: Mapping[str, Any], cache_suffix: str = "", has_folder: bool = False
    ) -> Client:
        """Loads the model. Each model of a command has its own `cache_suffix`.

        A command that `has_folder` keeps its replies there itself, and shows its own progress.
        """
        if self.use_cache:
            require_writable("--use_cache", Path(cache_file(self.use_cache)).parent)
        model = self.load()
        explained = partial(self.explained, "The model failed", RESUME if has_folder else MEND)
        template = explained()(model.apply_chat_template) if self.chat_template else None
        backend = backend_of(model, read_options({**self.arguments, **metadata}), template)
        if template is None and any(word in self.name.lower() for word in ("inst", "chat")):
            logger.warning("The model's name suggests an instruct model, which needs --apply_chat_template.")
        store: ReplyStore | None = None
        if self.use_cache:
            store = ReplyStore(cache_file(self.use_cache + cache_suffix))
        elif not has_folder:
            store = temporary_store(self.store_name, cache_suffix, rank=0)
        return Client(model, backend, DEFAULT_SEED, store, is_quiet=has_folder, explained=explained)

    def load(self) -> LM:
        import lm_eval.models  # noqa: F401 (registers the built-in backends)
        from lm_eval.api.registry import get_model

        shared = {"batch_size": self.batch_size, "max_batch_size": self.max_batch_size, "device": self.device}
        with self.explained(f"--model {self.backend} cannot be loaded", "Check --model and --model_args."):
            # `vllm` takes enable_thinking out of chat_template_args.
            model = get_model(self.backend).create_from_arg_obj(deepcopy(self.arguments), shared)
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
        return redacted(text, [*private, *secrets_in(self.gen_kwargs)])
