"""Stands in for lm-eval's `majority_vote`, which counts equal strings, and so never finds a majority in prose."""

from collections.abc import Iterable
from typing import Any

from tom_tasks.metrics.question import Question
from tom_tasks.metrics.scorer import Scorer
from tom_tasks.metrics.voting import winner


class VoteOverAnswers:
    def __init__(self, scorer: Scorer) -> None:
        self._scorer = scorer

    def __repr__(self) -> str:
        """It is written in the results file."""
        return "a vote over the answers that tom-tasks reads"

    def __call__(self, replies: Iterable[list[str]], docs: Iterable[Question]) -> list[list[str]]:
        winners = []
        for own, doc in zip(replies, docs, strict=True):
            samples = [own] if isinstance(own, str) else own  # an earlier filter may have left only one
            winners.append([samples[winner(self._scorer, _as_shown(doc), samples)]])
        return winners


def with_our_vote(filter_list: list[dict[str, Any]], scorer: Scorer) -> list[dict[str, Any]]:
    ours = {"function": "custom", "filter_fn": VoteOverAnswers(scorer)}
    changed = []
    for pipeline in filter_list:
        steps = [ours if step["function"] == "majority_vote" else step for step in pipeline["filter"]]
        changed.append(pipeline | {"filter": steps})
    return changed


def _as_shown(doc: Question) -> Question:
    """Each order of a question's options is a request of its own, whose prompt lists them in that order."""
    if not doc.get("orders"):
        return doc
    return doc | {"orders": [max(doc["orders"], key=lambda order: doc["prompt"].rfind(order["listing"]))]}
