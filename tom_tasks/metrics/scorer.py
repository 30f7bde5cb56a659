"""What a metrics module offers a task, and the verdict fields that benchmarks share."""

import importlib
import math
import pkgutil
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache
from typing import Any, Literal

from tom_tasks.metrics.metric import Judgement, Mean, Metric
from tom_tasks.metrics.replies import reply_state
from tom_tasks.questions.question import Question

UNANSWERED = Mean("unanswered")


@dataclass(frozen=True)
class Scorer:
    name: str  # stored in logged runs: never rename
    benchmark: str
    # (question, reply or log-likelihoods[, measurement]) -> verdict fields
    verdict: Callable[..., Judgement]
    metrics: Mapping[str, Metric]
    headline: str
    # The benchmark's metrics under our reading of replies, where that differs.
    robust: Mapping[str, Metric] = field(default_factory=dict)
    # A model that measures replies in batches, and the metrics that need it.
    instrument: Literal["embedder", "tokenizer"] | None = None
    needs_instrument: tuple[str, ...] = ()
    bare_text: bool = False  # its published scores use no chat template and no BOS token

    def declared(self, reading: str) -> dict[str, Metric]:
        return {**self.metrics, **(self.robust if reading == "robust" else {})}

    def judge(self, question: Question, response: Any, measured: Any = None) -> Judgement:
        judgement = {
            "question_id": question["question_id"],
            "story_id": question["story_id"],
            "kind": question["kind"],
            **question["labels"],
            "state": _state(response),
        }
        if self.instrument is None:
            return judgement | self.verdict(question, response)
        return judgement | self.verdict(question, response, measured) | {"measured": measured}


def _state(response: Any) -> str:
    if isinstance(response, list):
        if any(map(math.isnan, response)):
            return "not_a_number"
        return "tied" if len(response) > len(set(response)) == 1 else "given"
    return reply_state(response)


def with_our_reading(published: Judgement, ours: str | None) -> Judgement:
    """Add our reading of a closed question to the benchmark's own verdict."""
    return published | {
        "read_robust": ours,
        "right_robust": ours == published["gold"],
        "unanswered": ours is None,
        "disputed": ours != published["read"],
    }


def chosen(names: Sequence[str], gold: int, winner: int | None) -> Judgement:
    """The verdict on a likelihood question."""
    return {"gold": names[gold], "read": None if winner is None else names[winner], "right": winner == gold}


@cache
def scorers() -> dict[str, Scorer]:
    """Every scorer that a metrics module declares, by name."""
    package = importlib.import_module(__name__.rpartition(".")[0])
    modules = [
        importlib.import_module(f"{package.__name__}.{module.name}")
        for module in pkgutil.iter_modules(package.__path__)
    ]
    return {v.name: v for module in modules for v in vars(module).values() if isinstance(v, Scorer)}
