"""The embedder and the tokenizer: loaded before inference, then run over a rank's replies at once."""

import itertools
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from tom_tasks.harness.backend import load_tokenizer
from tom_tasks.metrics.embedding import load_embedder
from tom_tasks.metrics.fantom import measure_beliefs
from tom_tasks.metrics.tinytom import ending_tokens
from tom_tasks.utils.errors import TomTasksError
from tom_tasks.utils.options import Options


class Instrument(NamedTuple):
    name: str
    # lm-eval's answered requests -> a measurement by question id
    measure: Callable[[Sequence[Any]], dict[str, Any]]


def embedder(options: Options) -> Instrument:
    try:
        model = load_embedder(options.embedder)
    except Exception as error:  # a missing package, file or network: each has its own class
        raise TomTasksError(
            f"the embedder {options.embedder} cannot be loaded ({_first_line(error)}). Install the `hf` "
            "extra and run `tom-tasks data --fetch`, or name another with --metadata "
            '\'{"tom_embedder": "NAME"}\'. `tom-tasks report --embedder` can add these scores afterwards'
        ) from error

    def measure(requests: Sequence[Any]) -> dict[str, Any]:
        questions = [request.doc for request in requests]
        margins = measure_beliefs(model, questions, [request.filtered_resps["none"] for request in requests])
        return {question["question_id"]: margin for question, margin in zip(questions, margins, strict=True)}

    return Instrument(options.embedder, measure)


def tokenizer(options: Options) -> Instrument:
    remedy = 'Name it with --metadata \'{"tom_tokenizer": "NAME"}\''
    if options.tokenizer is None:
        raise TomTasksError(f"the model's tokenizer is unknown. {remedy}")
    try:
        loaded = load_tokenizer(options.tokenizer)
    except Exception as error:
        raise TomTasksError(
            f"the tokenizer {options.tokenizer.name} cannot be loaded ({_first_line(error)}). {remedy}"
        ) from error

    def measure(requests: Sequence[Any]) -> dict[str, Any]:
        counts = zip(requests, ending_tokens(loaded, [request.args for request in requests]), strict=True)
        by_question = itertools.groupby(counts, key=lambda pair: pair[0].doc["question_id"])
        return {question_id: [count for _, count in pairs] for question_id, pairs in by_question}

    revision = options.tokenizer.revision
    return Instrument(options.tokenizer.name + (f"@{revision}" if revision else ""), measure)


def _first_line(error: Exception) -> str:
    return f"{type(error).__name__}: {str(error).strip().partition(chr(10))[0]:.160}"


INSTRUMENTS = {"embedder": embedder, "tokenizer": tokenizer}
