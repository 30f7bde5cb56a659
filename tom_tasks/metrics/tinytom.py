"""Tiny ToM's scores: the likeliest ending wins, summed, per character or per token."""

from collections.abc import Sequence
from typing import Any

from tom_tasks.metrics.metric import Judgement, Mean, Metric
from tom_tasks.metrics.replies import likeliest
from tom_tasks.metrics.scorer import Scorer
from tom_tasks.questions.question import Question


def ending_tokens(tokenizer: Any, requests: Sequence[tuple[str, str]]) -> list[int]:
    """How many tokens lm-eval scores for each (context, ending); it counts a trailing space as ending."""
    whole = tokenizer([context + ending for context, ending in requests], add_special_tokens=False)
    opening = tokenizer([context.rstrip() for context, _ in requests], add_special_tokens=False)
    return [max(1, len(a) - len(b)) for a, b in zip(whole["input_ids"], opening["input_ids"], strict=True)]


def published_verdict(
    question: Question, log_likelihoods: list[float], tokens: list[int] | None
) -> Judgement:
    gold, characters = question["gold"], [len(ending) for ending in question["choices"]]
    winner = likeliest(log_likelihoods, tokens or characters)
    return {
        "right_summed": likeliest(log_likelihoods) == gold,
        "right_per_character": likeliest(log_likelihoods, characters) == gold,
        "right_per_token": winner == gold if tokens else None,
        "read": None if winner is None else question["choices"][winner][:200],
        "right": winner == gold,
    }


PUBLISHED: dict[str, Metric] = {
    "acc": Mean("right_summed"),
    "acc_norm": Mean("right_per_character"),
    "acc_token_norm": Mean("right_per_token"),
}
BY_DIFFICULTY = {
    f"acc_token_norm_{level}": Mean("right_per_token", difficulty=level) for level in ("easy", "medium")
}

LIKELIHOOD = Scorer(
    "tinytom",
    "tinytom",
    published_verdict,
    {**PUBLISHED, **BY_DIFFICULTY},
    headline="acc_token_norm",
    instrument="tokenizer",
    needs_instrument=("acc_token_norm", *BY_DIFFICULTY),
    bare_text=True,
)
