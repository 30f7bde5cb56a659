"""What can be known of any model before it is asked, and how its requests are fitted to it.

A family of lm-eval's backends that differs from this has a subclass, which families.py lists.
"""

import logging
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, ExitStack, contextmanager, nullcontext
from functools import cached_property, partial
from pathlib import Path
from typing import Any

from lm_eval.api.model import LM

from tom_tasks.errors import TomTasksError
from tom_tasks.metrics.generation import DEFAULT_BUDGET, NO_STOP, REASONING_BUDGET, Generation, budget_in
from tom_tasks.metrics.helper_models import Role, load_helper_model
from tom_tasks.metrics.model_arguments import WEIGHTS_KEYS, identity_of
from tom_tasks.metrics.open_blocks import opens_block
from tom_tasks.metrics.options import Checkpoint, Options
from tom_tasks.metrics.reasoning import END_THINK, FORMS
from tom_tasks.metrics.request import Request, Terms
from tom_tasks.utils.hashes import digest
from tom_tasks.utils.patching import replaced

logger = logging.getLogger(__name__)

WINDOW_FIELDS = ("n_positions", "max_position_embeddings", "n_ctx")  # as lm-eval's `hf` tries them
# Variables of a chat template.
REASONING_SWITCHES = ("enable_thinking", "reasoning_effort", "reasoning_strength")
REPLY_COUNTS = ("n", "num_return_sequences")
REAL_WINDOW = "Give the model's real window, as in --model_args {}=32768"
NO_SYSTEM_ROLE = (
    "The chat template takes no system message. This benchmark's holds the answer format, so it opens the "
    "first user message instead."
)

Messages = list[dict[str, str]]
Template = Callable[..., Any]


class Backend:
    """Of a class that we do not know, or with no model at all, only the files that --model_args names can tell."""

    is_server = False
    reads_last_token = False  # a local model predicts the last token without reading it
    reserved_tokens = 0  # of its window, which a likelihood request cannot use
    window_argument = "max_length"  # of --model_args

    def __init__(self, model: LM | None, options: Options, chat_template: Template | None = None) -> None:
        self.model: Any = model
        self.options = options
        self.chat_template = chat_template
        self._warned: set[tuple[str, str]] = set()

    def warn_once(self, task: str, topic: str, warning: str) -> None:
        if (task, topic) not in self._warned:
            self._warned.add((task, topic))
            logger.warning(f"{task}: {warning}")

    # Its chat template

    def context(self, task: str, messages: Messages, is_open: bool = True) -> Any:
        """The prompt for these messages. `is_open` says that the model's turn is yet to begin."""
        if self.chat_template is None:
            return "\n\n".join(message["content"] for message in messages)
        if messages[0]["role"] == "system" and len(messages) > 1 and self._drops_system:
            self.warn_once(task, "system", NO_SYSTEM_ROLE)
            system, first, *rest = messages
            messages = [first | {"content": f"{system['content']}\n\n{first['content']}"}, *rest]
        return self.chat_template(messages, add_generation_prompt=is_open)

    @cached_property
    def _drops_system(self) -> bool:
        """Where a chat template refuses a system message, lm-eval's `hf` sends the rest without it."""
        probe = [{"role": "system", "content": "Heed this"}, {"role": "user", "content": "?"}]
        return self.chat_template is not None and "Heed this" not in str(self.chat_template(probe))

    @cached_property
    def _rendered(self) -> Any:
        return self.chat_template([{"role": "user", "content": "?"}]) if self.chat_template else ""

    @property
    def takes_messages(self) -> bool:
        """Whether it is a chat API, which renders the template itself."""
        return not isinstance(self._rendered, str)

    @cached_property
    def reasons(self) -> bool:
        """Whether its chat template, as it is set, has the model reason before it answers."""
        if self.chat_template is None or self.takes_messages:
            return False
        if self._rendered.rstrip().endswith(tuple(FORMS)) or self.options.asked_thinking is False:
            return False
        source = str(getattr(self.tokenizer, "chat_template", ""))
        return opens_block(self._rendered) or any(switch in source for switch in REASONING_SWITCHES)

    # Its tokens and its window

    @cached_property
    def tokenizer(self) -> Any:
        return from_cache("AutoTokenizer", self.options.tokenizer)

    def encode(self, text: str) -> list[int]:
        """Needs a `tokenizer`."""
        return self.tokenizer.encode(text)

    def count_tokens(self, text: str) -> int | None:
        """None unless we see the very text that the model reads and writes."""
        return None

    @property
    def adds_bos(self) -> bool:
        if self.options.add_bos_token is not None:
            return bool(self.options.add_bos_token)
        bos = getattr(self.tokenizer, "bos_token_id", None)
        return bos is not None and self.encode("Once")[0] == bos

    def helper_model(self, role: Role, options: Options) -> tuple[str, Any]:
        """Its name, and the model. `options` are those of the task that needs it."""
        return load_helper_model(role, options)

    @cached_property
    def config(self) -> Any:
        return from_cache("AutoConfig", self.options.model)

    @property
    def is_seq2seq(self) -> bool:
        return bool(getattr(self.config, "is_encoder_decoder", False))

    def window(self, generating: bool) -> int | None:
        """The length at which lm-eval cuts a request. None if that is unknown, or left to a server."""
        if self.takes_messages:
            return None
        if isinstance(size := getattr(self.model, "max_length", None), int):
            return size
        return self.options.window or self.configured_window

    @cached_property
    def has_default_window(self) -> bool:
        """Whether lm-eval guessed the window, so that the model may hold far more."""
        return False

    @property
    def served_window(self) -> int | None:
        """That which a server names as its own. It refuses a budget that does not fit."""
        return None

    @property
    def configured_window(self) -> int | None:
        if not self.config:
            return None
        sizes = (getattr(self.config.get_text_config(), name, None) for name in WINDOW_FIELDS)
        return next((size for size in sizes if size), None)

    # Fitting requests to it

    def fitted(self, terms: Terms, generation: Generation) -> dict[str, Any]:
        """With the stop strings and the budget that suit this model, where the user gave none."""
        fitted = dict(generation)
        # Ours keep a base model from running on. They would cut a chat model's reasoning, or its restating.
        if terms.our_stops:
            fitted["until"] = [NO_STOP] if self.chat_template else terms.our_stops
        budget = terms.given_budget or self.budget_for(terms.standard_budget)
        if budget != budget_in(fitted):
            fitted["max_gen_toks"] = budget
        return fitted

    def budget_for(self, standard: int) -> int:
        """That of a user who gave none. A chat model gets room to explain itself, and the prompt most of the window."""
        window = self.window(generating=True) or (self.served_window if self.chat_template else None)
        wanted = max(standard, REASONING_BUDGET) if self.chat_template and not self.is_seq2seq else standard
        if window is None or self.is_seq2seq:
            return wanted
        if self.has_default_window and self.window(
            generating=True
        ):  # the model may hold far more, and a stop will ask for its real window
            return wanted if self.reasons else max(standard, modest(wanted, window))
        return min(wanted, window // 2) if self.reasons else modest(wanted, window)

    def require_fit(self, task: str, generation: Generation | None) -> None:
        """Stops unless it can generate under these arguments or, given none, can give likelihoods."""
        if generation is None:
            if self.takes_messages:
                raise TomTasksError(
                    f"{task} compares likelihoods, which a chat API does not give. Run generative tasks, as in "
                    "--tasks tom_generate, or use a completions endpoint through local-completions."
                )
            return
        if several := [name for name in REPLY_COUNTS if generation.get(name, 1) != 1]:
            raise TomTasksError(
                f"{task}: lm-eval takes one reply for each request, so drop {several[0]} from --gen_kwargs. "
                "To sample several, use `tom-tasks run --vote`."
            )
        window, budget = self.window(generating=True), budget_in(generation)
        if window and budget >= window and not self.is_seq2seq:
            raise TomTasksError(
                f"{task}: a reply budget of {budget} tokens leaves the prompt no room in the window of {window}. "
                f"{REAL_WINDOW.format(self.window_argument)}, or lower max_gen_toks in --gen_kwargs."
            )

    def require_sound(self, task: str, requests: Sequence[Request]) -> None:
        """Stops if one of these requests cannot give a true result. None of them has been sent yet."""

    def signed(self, generation: Generation, prompt: Any) -> dict[str, Any]:
        """What it really applies to such a request, by the fields of `Settings`. `sampling` holds arguments."""
        return {}

    # Sending them

    @property
    def strips_reasoning(self) -> bool:
        """Whether it is a class of the user's that does so. In lm-eval's own backends we turn that off."""
        return self.options.backend_strips_reasoning and not hasattr(self.model, "think_end_token")

    @contextmanager
    def unaltered(self) -> Iterator[None]:
        """Keeps it from changing our generation requests, and from hiding how their replies ended.

        With `think_end_token`, a backend removes finished reasoning and gives unfinished reasoning as the answer.
        """
        token = getattr(self.model, "think_end_token", None)
        with ExitStack() as stack:
            if token is not None:
                stack.enter_context(replaced(self.model, "think_end_token", None))
            if isinstance(token, int):
                decode = partial(_decode_with_marker, self.model.tok_decode, token)
                stack.enter_context(replaced(self.model, "tok_decode", decode))
            yield

    def sending_likelihoods(self) -> AbstractContextManager[None]:
        """It holds while likelihood requests are sent."""
        return nullcontext()

    @cached_property
    def private_texts(self) -> list[Any]:
        """What its errors may quote, and we must not repeat."""
        return []

    @property
    def seed(self) -> int | None:
        """That of its own --model_args."""
        return None

    def seed_arguments(self, seed: int, prompt: Any) -> dict[str, Any]:
        """The generation arguments that give one sample its seed. Without any, it draws from torch's generator."""
        return {}

    def seeding(self) -> AbstractContextManager[None]:
        """It holds while samples are sent."""
        return nullcontext()

    @property
    def takes_trials(self) -> bool:
        """Sharded ranks must all make the same calls, so they are checked only afterwards."""
        return self.model.world_size == 1

    @property
    def requests_at_once(self) -> int | None:
        """The most in one call, for a backend that gives no reply until it has them all."""
        return None

    @property
    def likelihoods(self) -> Callable[..., list[Any]]:
        return self.model.loglikelihood

    # Reusing its replies

    @property
    def weights(self) -> str:
        """What tells its weights from others, besides its arguments. A later checkpoint may overwrite a folder."""
        folder = Path(self.options.model.name) if self.options.model else None
        if folder is None or not folder.is_dir():
            return ""
        files = sorted(path for path in folder.iterdir() if path.is_file())
        return digest(f"{path.name} {path.stat().st_size} {path.stat().st_mtime_ns}" for path in files)[:12]

    @property
    def own_arguments(self) -> dict[str, Any]:
        """Those that a model which came as an object knows of itself."""
        return {}

    @cached_property
    def identity(self) -> dict[str, str] | None:
        """What must be the same for its replies to be reused. None if nothing names the model."""
        known = identity_of(self.own_arguments) | dict(self.options.model_arguments)
        if weights := self.weights:
            known["weights"] = weights
        if known.keys().isdisjoint({*WEIGHTS_KEYS, "path", "engine", "base_url", "weights"}):
            return None
        window = self.window(generating=False) if self.tokenizer else None
        return known | {"backend": type(self.model).__name__, "window": str(window)}


def modest(standard: int, window: int) -> int:
    """A long budget gives way to the prompt in a small window."""
    return min(standard, max(DEFAULT_BUDGET, window // 4))


def from_cache(auto_class: str, checkpoint: Checkpoint | None) -> Any:
    """A local model was loaded before its tasks, so its files are in the cache."""
    if checkpoint is None:
        return None
    import transformers

    try:
        loader = getattr(transformers, auto_class)
        return loader.from_pretrained(checkpoint.name, local_files_only=True, **checkpoint.arguments)
    except Exception:  # not a transformers model
        return None


def _decode_with_marker(decode: Callable[..., str], token: int, tokens: Any, **options: Any) -> str:
    """Decoding drops a special token, so our closing marker is written in its place."""
    if not isinstance(tokens, list) or token not in tokens:
        return decode(tokens, **options)
    after = len(tokens) - tokens[::-1].index(token)
    return decode(tokens[: after - 1], **options) + END_THINK + decode(tokens[after:], **options)
