"""A second model that some scores need: an embedder, or the tokenizer of the model under test."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Any, Literal

from tom_tasks.errors import TomTasksError
from tom_tasks.metrics.embedder import Embedder
from tom_tasks.metrics.options import Checkpoint, Options
from tom_tasks.metrics.question import Question
from tom_tasks.metrics.replies import Response

Role = Literal["embedder", "tokenizer"]
Requests = Sequence[Sequence[Any]]  # the arguments of each request of one question


@dataclass(frozen=True)
class HelperModel:
    """It is loaded before inference, and measures all responses together. A judgement keeps its measurement."""

    role: Role
    measure: Callable[[Any, list[Question], list[Response], list[Requests]], list[Any]]
    """Gets the loaded model, the questions, their responses and their requests."""
    metrics: tuple[str, ...]
    """Those that are left out if it cannot be loaded."""
    recover: Callable[[dict[str, Any]], tuple[str, Any]] = lambda _: ("", None)
    """Finds the model's name and its measurement in a sample that an exported task logged."""
    applies: Callable[[dict[str, Any]], bool] = lambda _: True
    """Whether a question, or its judgement, needs a measurement."""
    baseline_fields: Callable[[Any, list[Question]], dict[str, dict[str, Any]]] = lambda _model, _questions: {}
    """By question_id, what a baseline needs the model for. It is logged, so that a report needs no model."""
    fallback: str = ""
    """How the scores are made without it, if they still are."""


def load_helper_model(role: Role, options: Options) -> tuple[str, Any]:
    """Its name, and the model."""
    way_out = f'name it with --metadata \'{{"tom_{role}": "NAME"}}\''
    if role == "embedder":
        return options.embedder, _named_embedder(options, way_out)
    if options.tokenizer is None:
        raise TomTasksError(f"the model's tokenizer is unknown; {way_out}")
    checkpoint = options.tokenizer
    name = f"{checkpoint.name}@{checkpoint.revision}" if checkpoint.revision else checkpoint.name
    try:
        return name, load_tokenizer(checkpoint)
    except Exception as error:  # a missing package, file or network: each has its own class
        raise TomTasksError(
            f"the tokenizer {name} cannot be loaded ({cause_of(error)}); {way_out}"
        ) from error


def _named_embedder(options: Options, way_out: str) -> Embedder:
    try:
        return load_embedder(options.embedder, options.embedder_device)
    except Exception as error:  # a missing package, file or network: each has its own class
        way_out = f"install the `hf` extra and run `tom-tasks data --fetch`, or {way_out}"
        if options.embedder_device != "cpu":
            way_out = f"check that tom_embedder_device={options.embedder_device} exists, {way_out}"
        raise TomTasksError(
            f"the embedder {options.embedder} cannot be loaded ({cause_of(error)}); {way_out}. "
            "`tom-tasks report --embedder NAME` can add its scores afterwards"
        ) from error


@lru_cache(maxsize=2)
def load_embedder(name: str, device: str) -> Embedder:
    return Embedder(name, device)


@lru_cache(maxsize=2)
def load_tokenizer(checkpoint: Checkpoint) -> Any:
    from transformers import AutoTokenizer

    return AutoTokenizer.from_pretrained(checkpoint.name, **checkpoint.arguments)


def count_tokens(
    tokenizer: Any, questions: list[Question], responses: list[Response], requests: list[Requests]
) -> list[list[int]]:
    """The tokens that lm-eval scores in each request, where the context's trailing spaces join the ending."""

    def count(context: str, ending: str) -> int:
        encoded = tokenizer([context + ending, context.rstrip()], add_special_tokens=False)
        whole, opening = encoded["input_ids"]
        return max(1, len(whole) - len(opening))

    return [[count(request[0], request[1]) for request in asked] for asked in requests]


def cause_of(error: Exception) -> str:
    first_line = str(error).strip().partition("\n")[0]
    return f"{type(error).__name__}: {first_line:.160}"
