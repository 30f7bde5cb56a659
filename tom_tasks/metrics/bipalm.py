"""BIP-ALM's last step: from the likelihood of each planned action to one of the two options."""

from pathlib import Path
from typing import Any

from tom_tasks.metrics.scorer import Scorer, are_usable
from tom_tasks.metrics.statistics import Judgement
from tom_tasks.utils.question import Question
from tom_tasks.yaml.mmtom_qa import utils


def infer(plan: dict[str, Any], log_likelihoods: list[float]) -> str | None:
    if plan["rule"] in ("unparsed", "settled"):
        return plan["letter"] or None
    if not are_usable(log_likelihoods):
        return None
    per_word: dict[str, list[float]] = {}
    for request, value in zip(plan["requests"], log_likelihoods, strict=True):
        per_word.setdefault(request["role"], []).append(value / len(request["action"].split()))
    if plan["rule"] == "goal":
        return "a" if sum(per_word["a"]) >= sum(per_word["b"]) else "b"
    # She thinks that it is there if removing that place makes her action strictly the least likely.
    return (
        plan["letter"]
        if min(per_word["asked"]) < min(per_word["other"])
        else "ab".replace(plan["letter"], "")
    )


def verdict(question: Question, log_likelihoods: list[float]) -> Judgement:
    read, gold = infer(question["extra"], log_likelihoods), question["target"]
    return {"gold": gold, "read": read, "right": read == gold, "unanswered": read is None}


TASK = Path(utils.__file__).with_name("mmtom_qa_bipalm.yaml")
INVERSE_PLANNING = Scorer("mmtom_qa_bipalm", TASK, verdict, utils.items, "acc", "bipalm")
