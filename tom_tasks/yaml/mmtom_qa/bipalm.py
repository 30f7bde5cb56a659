"""BIP-ALM's last step: from the likelihood of each planned action to one of the two options."""

from typing import Any

from tom_tasks.metrics.likelihood import are_usable
from tom_tasks.metrics.question import Question
from tom_tasks.metrics.scorer import as_read
from tom_tasks.metrics.statistics import Judgement


def infer(plan: dict[str, Any], log_likelihoods: list[float], tokens: list[int] | None) -> str | None:
    if plan["rule"] in ("unparsed", "settled"):
        return plan["letter"] or None
    if not are_usable(log_likelihoods):
        return None
    scores: dict[str, list[float]] = {}
    lengths = tokens or [_words(request) for request in plan["requests"]]
    for request, value, length in zip(plan["requests"], log_likelihoods, lengths, strict=True):
        scores.setdefault(request["role"], []).append(value / length)
    if plan["rule"] == "goal":
        return "a" if sum(scores["a"]) >= sum(scores["b"]) else "b"
    # She thinks that it is there if removing that place makes her action strictly the least likely.
    if min(scores["asked"]) < min(scores["other"]):
        return plan["letter"]
    return "b" if plan["letter"] == "a" else "a"


def verdict(question: Question, log_likelihoods: list[float], tokens: list[int] | None) -> Judgement:
    return as_read(question["target"], infer(question["extra"], log_likelihoods, tokens))


def belief_list_policy(question: Question) -> list[float]:
    """Favours the actions that name a place in the request's belief list, and knows nothing else."""

    def score(request: dict[str, str]) -> float:
        suspected = request["context"].rpartition("could be): ")[2].partition(" \n")[0].split(", ")
        return 0.0 if request["action"].partition(" ")[2] in suspected else -float(_words(request))

    return [score(request) for request in question["extra"]["requests"]]


def _words(request: dict[str, str]) -> int:
    return len(request["action"].split())
