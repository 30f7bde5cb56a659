"""The document that every task hands to lm-eval. CONTRIBUTING.md describes its fields."""

import re
from collections.abc import Callable
from typing import Any

from tom_tasks.metrics.documents import REQUEST_FIELDS, Splits, as_splits, short_hash, story_of
from tom_tasks.utils.releases import DataFile

__all__ = ["Splits", "as_splits", "short_hash", "story_of"]  # a benchmark imports these from here too

Question = dict[str, Any]
# That of an exported task has `story` in place of the fields that only the pack uses.
Document = dict[str, Any]
Read = Callable[[DataFile], Any]  # a task's `custom_dataset` gets this, to fetch, verify and parse its files

FIELDS = ("question_id", "story_id", "kind", "prompt", "story_span", "target", "choices", "gold", "labels")


def as_question(document: Document, **fields: Any) -> Question:
    """Adds `fields` to an exported task's document, and notes where its prompt holds the story."""
    question = document | fields
    story = question.pop("story")
    start = question["prompt"].index(story)
    question["story_span"] = [start, start + len(story)]
    question.setdefault("group", question["story_id"])
    return question


def people_in_template(story: str) -> list[str]:
    """For a story made from templates, in which every capitalised word but `The` is a name."""
    return sorted(set(re.findall(r"\b[A-Z][a-z]+\b", story)) - {"The"})


def request_parts(question: Question) -> list[Any]:
    """Its system message, cue and orders, as far as it has them."""
    return [question[field] for field in REQUEST_FIELDS if question.get(field)]


def distinct_orders(question: Question) -> list[dict[str, Any]]:
    return list({order["listing"]: order for order in question["orders"]}.values())


def orders_answered(question: Question, replies: int) -> list[dict[str, Any]]:
    """The order of each of so many replies. A greedy run asks a repeated order only once."""
    return question["orders"] if replies == len(question["orders"]) else distinct_orders(question)
