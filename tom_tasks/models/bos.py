"""Whether a prompt begins with the BOS token that its tokenizer would give it."""

from itertools import takewhile
from typing import Any

from tom_tasks.errors import TomTasksError
from tom_tasks.metrics.options import Checkpoint
from tom_tasks.models.backend import Backend, from_cache

COUNTS = ("no", "yes", "twice")
OPENING = 200  # characters of a prompt


def signed(backend: Backend, prompt: Any) -> dict[str, str]:
    """The setting `bos` of a task that has this prompt. It is empty where `hf` by default would do the same."""
    if not isinstance(prompt, str) or not _sends_tokens(backend) or not _has_bos(backend):
        return {}
    opening = prompt[:OPENING]
    sent = _leading_bos(backend.tokenizer, backend.encode(opening))
    return {} if sent == _usual_count(backend, opening) else {"bos": COUNTS[min(sent, 2)]}


def require_heeded(backend: Backend, task: str) -> None:
    """Stops if add_bos_token in --model_args will not take effect."""
    if (asked := backend.options.add_bos_token) is None:
        return
    if not _sends_tokens(backend):
        cause = "since the server tokenizes the prompts"
    elif _has_bos(backend) and bool(_leading_bos(backend.tokenizer, backend.encode("Once"))) != bool(asked):
        cause = "with this tokenizer"
    else:
        return
    raise TomTasksError(
        f"{task}: this backend ignores add_bos_token={asked} {cause}. Drop it from --model_args, or have "
        "the prompts tokenized here, as by local-completions with tokenizer_backend=huggingface."
    )


def _sends_tokens(backend: Backend) -> bool:
    return bool(getattr(backend.model, "tokenized_requests", True)) and not backend.takes_messages


def _has_bos(backend: Backend) -> bool:
    return getattr(backend.tokenizer, "bos_token_id", None) is not None


def _leading_bos(tokenizer: Any, tokens: list[int]) -> int:
    bos = tokenizer.bos_token_id
    return len(list(takewhile(lambda token: token == bos, tokens)))


def _usual_count(backend: Backend, prompt: str) -> int | None:
    """None if the tokenizer's own habit is unknown."""
    if (tokenizer := _tokenizer_as_published(backend)) is None:
        return None
    is_written = bool(tokenizer.bos_token) and prompt.startswith(tokenizer.bos_token)  # by a chat template
    return _leading_bos(tokenizer, tokenizer.encode(prompt, add_special_tokens=not is_written))


def _tokenizer_as_published(backend: Backend) -> Any:
    """`hf` and `vllm` write add_bos_token into theirs, and a server's remote one never adds the token."""
    named = backend.options.tokenizer
    if (name := getattr(backend.tokenizer, "name_or_path", None)) is None:
        return from_cache("AutoTokenizer", named)
    if backend.is_server or getattr(backend.model, "add_bos_token", None) is None:
        return backend.tokenizer
    return from_cache("AutoTokenizer", named if named and named.name == name else Checkpoint(name))
