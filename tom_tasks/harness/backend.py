"""What can be known of the model under test before it is asked anything."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from lm_eval.api.model import LM

from tom_tasks.harness import internals
from tom_tasks.metrics.helper_models import Role, load_helper_model
from tom_tasks.metrics.options import Checkpoint, Options
from tom_tasks.metrics.reasoning import FORMS, opens_block
from tom_tasks.utils.hashes import digest

WINDOW_FIELDS = ("n_positions", "max_position_embeddings", "n_ctx")  # as lm-eval's `hf` tries them
DEFAULT_WINDOWS = (2047, 2048)  # of lm-eval's API backends, and of its local ones
REASONING_SWITCHES = ("enable_thinking", "reasoning_effort")  # variables of a chat template
FIXED_TEMPERATURE = re.compile(r"(?:^|[/:])(?:o[134]|gpt-5)(?!\w|.*chat)")  # OpenAI's reasoning models
SAMPLED_WEIGHTS = 256  # of each tensor


def _cached(auto_class: str, checkpoint: Checkpoint | None) -> Any:
    """A local model was loaded before its tasks, so its files are in the cache."""
    if checkpoint is None:
        return None
    import transformers

    try:
        loader = getattr(transformers, auto_class)
        return loader.from_pretrained(checkpoint.name, local_files_only=True, **checkpoint.arguments)
    except Exception:  # not a transformers model
        return None


def weights_digest(network: Any) -> str:
    """A folder may be overwritten by a later checkpoint, and a model in memory has no name."""
    flat = (tensor.detach().flatten() for tensor in network.parameters() if not tensor.is_meta)
    return digest(str(weights[:: len(weights) // SAMPLED_WEIGHTS + 1].tolist()) for weights in flat)[:12]


@dataclass(frozen=True)
class Backend:
    """Asks lm-eval's own backends. Of any other, only the files that --model_args names can tell."""

    model: LM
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

    @property
    def has_fixed_temperature(self) -> bool:
        return self.is_a("OpenAIChatCompletion") and bool(FIXED_TEMPERATURE.search(self.model.model))

    @cached_property
    def drops_system(self) -> bool:
        """Where a chat template refuses a system message, lm-eval's `hf` sends the rest without it."""
        probe = [{"role": "system", "content": "Heed this"}, {"role": "user", "content": "?"}]
        return self.chat_template is not None and "Heed this" not in str(self.chat_template(probe))

    @property
    def strips_reasoning(self) -> bool:
        """Whether it is a class of the user's that does so. In lm-eval's own backends we turn that off."""
        return self.options.backend_strips_reasoning and not hasattr(self.model, "think_end_token")

    @cached_property
    def reasons(self) -> bool:
        """Whether its chat template, as it is set, has the model reason before it answers."""
        if self.chat_template is None or self.takes_messages:
            return False
        rendered = self.chat_template([{"role": "user", "content": "?"}])
        if rendered.rstrip().endswith(tuple(FORMS)) or self.options.thinking is False:
            return False
        source = str(getattr(self.tokenizer, "chat_template", ""))
        return opens_block(rendered) or any(switch in source for switch in REASONING_SWITCHES)

    @cached_property
    def config(self) -> Any:
        return self.model.config if self.is_a("HFLM") else _cached("AutoConfig", self.options.model)

    @property
    def is_seq2seq(self) -> bool:
        return bool(getattr(self.config, "is_encoder_decoder", False))

    @property
    def has_overwritten_head(self) -> bool:
        """transformers 5 marks every T5 as tied, and lm-eval's `hf` then ties it, losing Flan-T5's own head."""
        if not self.is_a("HFLM") or getattr(self.config, "scale_decoder_outputs", True):
            return False
        network = self.model.model
        return network.get_output_embeddings().weight is network.get_input_embeddings().weight

    @cached_property
    def identity(self) -> dict[str, Any]:
        """What must be the same for its replies to be reused."""
        if self.is_a("HFLM") and hasattr(self.model.model, "parameters"):
            name = weights_digest(self.model.model)
        elif self.is_a("TemplateAPI") and getattr(self.model, "model", None):
            name = self.model.model
        else:
            name = self.options.identity
        return {"model": name, "window": self.window(generating=False) if self.tokenizer else None}

    @cached_property
    def set_up(self) -> str:
        """A digest of all else that is known of it, which may or may not change its replies."""
        address = str(getattr(self.model, "base_url", "")).rpartition("@")[2].partition("?")[0]
        return digest([type(self.model).__name__, address, self.options.arguments_digest])[:12]

    def window(self, generating: bool) -> int | None:
        """The length at which lm-eval cuts a request. None if that is unknown, or left to a server."""
        sends_text = generating and self.is_a("TemplateAPI") and not self.model.tokenized_requests
        if self.takes_messages or sends_text or self.is_a("GGUFLM"):
            return None
        if isinstance(size := getattr(self.model, "max_length", None), int):
            return size
        return self.options.window or self._configured_window

    @property
    def _configured_window(self) -> int | None:
        if not self.config:
            return None
        sizes = (getattr(self.config.get_text_config(), name, None) for name in WINDOW_FIELDS)
        return next((size for size in sizes if size), None)

    @cached_property
    def has_default_window(self) -> bool:
        """Whether lm-eval guessed the window, so that the model may hold far more."""
        if not self.is_a("TemplateLM") or self.options.window or internals.was_given_a_window(self.model):
            return False
        own = (self._configured_window, getattr(self.tokenizer, "model_max_length", None))
        return getattr(self.model, "max_length", None) in DEFAULT_WINDOWS and DEFAULT_WINDOWS[1] not in own

    def fills(self, reply: str, budget: int) -> bool:
        """Whether a local model's reply used up its budget. A server says so itself."""
        can_count = self.is_a("TemplateLM") and not self.is_a("TemplateAPI") and self.tokenizer is not None
        if not can_count or len(reply.encode()) < budget:
            return False
        return len(self.model.tok_encode(reply, add_special_tokens=False)) >= budget

    @cached_property
    def tokenizer(self) -> Any:
        if self.is_a("TemplateLM"):
            return getattr(self.model, "tokenizer", None)
        return _cached("AutoTokenizer", self.options.tokenizer)

    def helper_model(self, role: Role) -> tuple[str, Any]:
        """Its name, and the model. A model that came as an object brings its own tokenizer."""
        if role == "tokenizer" and self.options.tokenizer is None and self.is_a("HFLM"):
            return self.tokenizer.name_or_path or type(self.tokenizer).__name__, self.tokenizer
        return load_helper_model(role, self.options)

    def encode(self, text: str) -> list[int]:
        """Needs a `tokenizer`."""
        return self.model.tok_encode(text) if self.is_a("TemplateLM") else self.tokenizer.encode(text)

    @property
    def adds_bos(self) -> bool:
        if self.options.add_bos_token is not None:
            return bool(self.options.add_bos_token)
        bos = getattr(self.tokenizer, "bos_token_id", None)
        return bos is not None and self.encode("Once")[0] == bos
