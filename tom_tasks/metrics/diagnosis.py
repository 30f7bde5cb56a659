"""Warnings about a run whose replies make its scores hard to trust."""

import logging
from collections import Counter
from collections.abc import Sequence

from tom_tasks.metrics.statistics import Judgement

logger = logging.getLogger(__name__)

LARGER_BUDGET = "--gen_kwargs max_gen_toks=4096"
IGNORES_FORMAT = (
    " The model likely ignores the answer format: for a base model use the _mc task or --num_fewshot, and for a "
    "chat model --apply_chat_template."
)
IGNORES_FORMAT_IN_CHAT = (
    " The model likely ignores the answer format, contradicts itself, or is cut off before its answer. Read a few "
    f"replies; if they are cut off, raise the budget, as in {LARGER_BUDGET}."
)
MOST_LEFT_OUT = 0.01  # of a task's questions, if the provider will never answer them
# The share above which each fault is warned of, and marked in a report.
LIMITS = {
    "not_a_number": 0,
    "tied": 0.5,
    "unfinished": 0.02,
    "empty": 0.02,
    "unanswered": 0.2,
    "disputed": 0.05,
}
FINDINGS = {
    "not_a_number": "{} of questions got a log-likelihood of NaN and count as wrong",
    "tied": "all options tie on {} of questions",
    "unfinished": "{} of replies are unfinished and give no answer",
    "empty": "{} of replies are empty",
    "unanswered": "{} of closed questions are unanswered",
    "disputed": "the authors' rule and our reading disagree on {} of replies",
}


def percent(share: float) -> str:
    """Never rounded to none or all."""
    if 0 < share < 0.005:
        return "under 1%"
    if 0.995 <= share < 1:
        return "over 99%"
    return f"{share:.0%}"


def faults(judgements: Sequence[Judgement]) -> dict[str, float]:
    """The shares that are past their limit."""
    states = Counter(state for j in judgements for state in j.get("states", [j["state"]]))
    shares = {state: count / states.total() for state, count in states.items()}
    shares |= {field: _share(judgements, field) for field in ("unanswered", "disputed")}
    return {fault: shares[fault] for fault, limit in LIMITS.items() if shares.get(fault, 0) > limit}


def bad_replies(judgements: Sequence[Judgement]) -> dict[str, float]:
    """The shares of replies that gave nothing to read, as far as they are past their limit."""
    return {
        fault: share
        for fault, share in faults(judgements).items()
        if fault in ("unfinished", "empty", "tied")
    }


def warn_of_faults(task: str, judgements: Sequence[Judgement], chat_template: bool) -> None:
    if warning := diagnose(judgements, chat_template):
        logger.warning(f"{task}: {warning}")


def diagnose(judgements: Sequence[Judgement], chat_template: bool) -> str | None:
    """One message with what is wrong and its likely cause, or None."""
    found = faults(judgements)
    if_empty = "" if chat_template else " An instruct model needs --apply_chat_template."
    if_unanswered = ""
    if next(iter(found), "") == "unanswered":  # no earlier fault explains it
        if_unanswered = IGNORES_FORMAT_IN_CHAT if chat_template else IGNORES_FORMAT
    advice = {
        "not_a_number": ": try dtype=bfloat16 or float32 in --model_args.",
        "tied": ", as for a model that has learnt nothing. Accuracies count the first option, and tom_score none.",
        "unfinished": ", so they count as wrong. If the model was still reasoning, raise the budget, as in "
        f"{LARGER_BUDGET}. That will not help a model that repeats itself.",
        "empty": f" and count as wrong.{if_empty}",
        "unanswered": f".{if_unanswered}",
        "disputed": ", likely because the model explains, decorates or runs on past its answer. So the "
        "authors' tables may not be comparable; `tom-tasks report --format html` lists the replies.",
    }
    sentences = (FINDINGS[fault].format(percent(share)) + advice[fault] for fault, share in found.items())
    told = [sentence[0].upper() + sentence[1:] for sentence in sentences]
    cut, replies = cut_off_count(judgements)
    if cut > LIMITS["unfinished"] * replies:
        told.append(
            f"{cut} of {replies} replies were cut off by their budget; any that had answered keep their answer."
        )
    return " ".join(told) or None


def cut_off_count(judgements: Sequence[Judgement]) -> tuple[int, int]:
    """The replies that are known to have used up their budget, and all replies."""
    cut = sum(len(judgement.get("cut_off", ())) for judgement in judgements)
    return cut, sum(len(judgement.get("states", [judgement["state"]])) for judgement in judgements)


def _share(judgements: Sequence[Judgement], field: str) -> float:
    values = [judgement[field] for judgement in judgements if field in judgement]
    return sum(values) / len(values) if values else 0.0
