"""Warnings about a run whose replies make its scores hard to trust."""

from collections import Counter
from collections.abc import Sequence

from tom_tasks.metrics.statistics import Judgement

MAX_DISPUTED, MAX_UNANSWERED, MAX_EMPTY, MAX_UNFINISHED, MAX_TIED = 0.05, 0.20, 0.02, 0.02, 0.5
LARGER_BUDGET = "--gen_kwargs max_gen_toks=4096"


def diagnose(judgements: Sequence[Judgement], chat_template: bool, budget: str = LARGER_BUDGET) -> str | None:
    """One message with what is wrong and its likely cause, or None. `budget` is the flag that raises it."""
    states = Counter(judgement["state"] for judgement in judgements)
    unfinished, empty, tied = (states[s] / max(1, len(judgements)) for s in ("unfinished", "empty", "tied"))
    disputed, unanswered = _share(judgements, "disputed"), _share(judgements, "unanswered")
    findings = []
    if states["not_a_number"]:
        findings.append(
            f"{states['not_a_number']} questions got a log-likelihood of NaN and count as wrong: "
            "try dtype=bfloat16 or float32 in --model_args."
        )
    if tied > MAX_TIED:
        findings.append(
            f"All options tie on {tied:.0%} of questions, so the first always wins and the scores mean "
            "nothing. A server that ignores `echo` does this: use one that returns the prompt's "
            "log-probabilities, or run tom_generate."
        )
    if unfinished > MAX_UNFINISHED:
        findings.append(
            f"{unfinished:.0%} of replies ran out of tokens inside a reasoning block and count as empty: "
            f"raise the budget, as in {budget}."
        )
    if empty > MAX_EMPTY:
        remedy = (
            "the server may be returning nulls"
            if chat_template
            else "an instruct model needs --apply_chat_template"
        )
        findings.append(
            f"{empty:.0%} of replies are empty: {remedy}, and a reasoning model may need {budget}."
        )
    if unanswered > MAX_UNANSWERED:
        cause = (
            ""
            if findings
            else " The model likely ignores the answer format, or its reasoning is cut off before its answer: "
            "for a base model use the _mc task or --num_fewshot, for a chat model --apply_chat_template or "
            f"{budget}."
        )
        findings.append(f"{unanswered:.0%} of closed questions are unanswered.{cause}")
    if disputed > MAX_DISPUTED:
        findings.append(
            f"The benchmark's own rule and ours disagree on {disputed:.0%} of replies, likely because the "
            "model explains, decorates or runs on past its answer. Report both readings; "
            "`tom-tasks report --format html` lists the replies."
        )
    return " ".join(findings) or None


def _share(judgements: Sequence[Judgement], field: str) -> float:
    values = [judgement[field] for judgement in judgements if field in judgement]
    return sum(values) / len(values) if values else 0.0
