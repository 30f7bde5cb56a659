"""A second model that some scores need. It is loaded before inference, and measures replies in one batch."""

from collections.abc import Callable
from dataclasses import asdict, dataclass
from functools import lru_cache
from typing import Any, Literal

from tom_tasks.errors import TomTasksError
from tom_tasks.metrics.embedder import Embedder
from tom_tasks.metrics.options import Checkpoint, Options


@dataclass(frozen=True)
class Instrument:
    role: Literal["embedder", "tokenizer"]
    # (the loaded model, questions, responses, each question's requests) -> a measurement for each
    measure: Callable[..., list[Any]]
    metrics: tuple[str, ...]  # those that need it
    # A sample logged by the exported task -> the model's name, and the measurement
    recover: Callable[[dict[str, Any]], tuple[str, Any]] = lambda _: ("", None)
    applies: Callable[[dict[str, Any]], bool] = lambda _: True  # to a question
    fallback: str = ""  # how the scores are made without it, if they still are


@lru_cache(maxsize=2)
def load_embedder(name: str, device: str) -> Embedder:
    return Embedder(name, device)


def from_pretrained(loader: str, checkpoint: Checkpoint, cached_only: bool = False) -> Any:
    import transformers

    arguments = asdict(checkpoint)
    return getattr(transformers, loader).from_pretrained(
        arguments.pop("name"), local_files_only=cached_only, **arguments
    )


@lru_cache(maxsize=2)
def load_tokenizer(checkpoint: Checkpoint) -> Any:
    return from_pretrained("AutoTokenizer", checkpoint)


def count_tokens(tokenizer: Any, _questions: Any, _responses: Any, requests: list[Any]) -> list[list[int]]:
    """Those that lm-eval scores in each request, where the context's trailing spaces join the ending."""

    def count(context: str, ending: str) -> int:
        whole, opening = tokenizer([context + ending, context.rstrip()], add_special_tokens=False)[
            "input_ids"
        ]
        return max(1, len(whole) - len(opening))

    return [[count(*request[:2]) for request in asked] for asked in requests]


def load_instrument(role: str, options: Options) -> tuple[str, Any]:
    """Its name, and the model."""
    remedy = f'name it with --metadata \'{{"tom_{role}": "NAME"}}\''
    if role == "embedder":
        name, load = options.embedder, lambda: load_embedder(options.embedder, options.embedder_device)
        device = (
            ""
            if options.embedder_device == "cpu"
            else f"check that tom_embedder_device={options.embedder_device} exists, "
        )
        remedy = (
            f"{device}install the `hf` extra and run `tom-tasks data --fetch`, or {remedy}. `tom-tasks report "
            "--embedder NAME` can add its scores afterwards"
        )
    elif tokenizer := options.tokenizer:
        name, load = (
            "@".join(filter(None, [tokenizer.name, tokenizer.revision])),
            lambda: load_tokenizer(tokenizer),
        )
    else:
        raise TomTasksError(f"the model's tokenizer is unknown; {remedy}")
    try:
        return name, load()
    except Exception as error:  # a missing package, file or network: each has its own class
        raise TomTasksError(f"the {role} {name} cannot be loaded ({cause_of(error)}); {remedy}") from error


def cause_of(error: Exception) -> str:
    return f"{type(error).__name__}: {str(error).strip().partition(chr(10))[0]:.160}"
