"""Questions that are answered by the likelihood of each option."""

import math
from collections.abc import Sequence

import numpy as np
from scipy.special import softmax

from tom_tasks.metrics.documents import REQUEST_FIELDS


def for_likelihood(question: dict, lead: str = "") -> dict:
    """The question without its list of options, each of which will follow `Answer:`."""
    plain = {
        field: value for field, value in question.items() if field not in REQUEST_FIELDS
    }
    return plain | {
        "prompt": f"{lead}{question['story']}\nQuestion: {question['ask']}\nAnswer:",
        "target": question["choices"][question["gold"]],
    }


def verdict_per_character(question: dict, log_likelihoods: list[float]) -> dict:
    """For options that are phrases, since a longer one would otherwise always lose."""
    return likeliest(
        question["choices"], question["gold"], per_character(question, log_likelihoods)
    )


def per_character(question: dict, log_likelihoods: list[float]) -> list[float]:
    return [
        value / len(choice)
        for value, choice in zip(log_likelihoods, question["choices"], strict=True)
    ]


def likeliest(names: Sequence[str], gold: int, scores: list[float]) -> dict:
    """The verdict that the option with the highest score wins. A tie goes to the first.

    `chosen` is the winner's index, or None after a tie.
    """
    highest = max(scores)
    winner = scores.index(highest) if are_usable(scores) else None
    best = {name for name, score in zip(names, scores, strict=True) if score == highest}
    return {
        "gold": names[gold],
        "read": None if winner is None else names[winner],
        "right": winner == gold,
        "chosen": winner if len(best) == 1 else None,
        "gold_prob": gold_probability(scores, gold),
    }


def gold_probability(scores: list[float], gold: int) -> float:
    """The right option's share, from the numbers that pick the winner."""
    if not are_usable(scores):
        return 0.0
    return float(softmax(np.nan_to_num(scores))[gold])


def are_usable(log_likelihoods: list[float]) -> bool:
    return max(log_likelihoods) > -math.inf and not any(
        map(math.isnan, log_likelihoods)
    )
