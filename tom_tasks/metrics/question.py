"""The document that every task hands to lm-eval. CONTRIBUTING.md describes its fields."""

import hashlib
import re
from collections.abc import Callable
from typing import Any

import datasets

from tom_tasks.utils.releases import DataFile

Question = dict[str, Any]
Document = dict[
    str, Any
]  # of an exported task: it has `story` in place of the fields that only the pack uses
Splits = dict[str, datasets.Dataset]
Read = Callable[[DataFile], Any]  # a task's `custom_dataset` gets this, to fetch, verify and parse its files

FIELDS = ("question_id", "story_id", "kind", "prompt", "story_span", "target", "choices", "gold", "labels")
REQUEST_FIELDS = ("system", "cue", "orders")  # these are optional, and shape its requests beyond `prompt`


def as_question(document: Document, story_at: int = 0, **fields: Any) -> Question:
    """Adds `fields` to an exported task's document, whose story starts at the character `story_at` of its prompt."""
    question = document | fields
    story = question.pop("story")
    question["story_span"] = [story_at, story_at + len(story)]
    question.setdefault("group", question["story_id"])
    return question


def story_of(question: Question) -> str:
    start, end = question["story_span"]
    return question["prompt"][start:end]


def people_in_template(story: str) -> list[str]:
    """For a story made from templates, in which every capitalised word but `The` is a name."""
    return sorted(set(re.findall(r"\b[A-Z][a-z]+\b", story)) - {"The"})


def request_parts(question: Question) -> list[Any]:
    """Its system message, cue and orders, as far as it has them."""
    return [question[field] for field in REQUEST_FIELDS if question.get(field)]


def distinct_orders(question: Question) -> list[dict[str, Any]]:
    return list({order["listing"]: order for order in question["orders"]}.values())


def short_hash(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:12]


def as_splits(questions: list[Question]) -> Splits:
    """Shuffles them in a fixed way, so that the first N are a fair sample. Each group stays together."""

    def place(question: Question) -> tuple[str, str]:
        return short_hash(question.get("group") or question["story_id"]), short_hash(question["question_id"])

    return {"test": datasets.Dataset.from_list(sorted(questions, key=place))}
