"""The document that every task hands to lm-eval. CONTRIBUTING.md describes its fields."""

import hashlib
from typing import Any

import datasets

Question = dict[str, Any]
FIELDS = ("question_id", "story_id", "kind", "prompt", "story_span", "target", "choices", "gold", "labels")
FRAME = ("system", "cue", "orders")  # optional; they shape its requests beyond `prompt`


def story_of(question: Question) -> str:
    start, end = question["story_span"]
    return question["prompt"][start:end]


def frame_of(question: Question) -> list[Any]:
    return [question[field] for field in FRAME if question.get(field)]


def distinct_orders(question: Question) -> list[dict[str, Any]]:
    return list({order["listing"]: order for order in question["orders"]}.values())


def short_hash(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:12]


def as_splits(questions: list[Question]) -> dict[str, Any]:
    """In a fixed order in which the first N questions are a fair sample, each group together."""
    shuffled = sorted(questions, key=lambda q: (short_hash(q["group"]), short_hash(q["question_id"])))
    return {"test": datasets.Dataset.from_list(shuffled)}
