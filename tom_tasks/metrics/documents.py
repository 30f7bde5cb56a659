"""Helpers for a benchmark's documents: their ids, their stories and their order."""

import hashlib
from collections import Counter

import datasets


Splits = dict[str, datasets.Dataset]
# These optional fields shape a document's requests beyond its `prompt`.
REQUEST_FIELDS = ("system", "cue", "orders")


def short_hash(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:12]


def story_of(doc: dict) -> str:
    """A document holds its story, or says where the prompt does."""
    if "story_span" not in doc:
        return doc["story"]
    start, end = doc["story_span"]
    return doc["prompt"][start:end]


def with_unique_ids(docs: list[dict]) -> list[dict]:
    seen: Counter[str] = Counter()
    for doc in docs:
        name = doc["question_id"]
        seen[name] += 1
        if seen[name] > 1:
            doc["question_id"] = f"{name}#{seen[name]}"
    return docs


def as_splits(docs: list[dict]) -> Splits:
    """Shuffles them in a fixed way, so that --limit takes a fair sample.

    Each `group` stays together. By default, a group is a story.
    """

    def place(doc: dict) -> tuple[str, str]:
        group = doc.get("group") or doc["story_id"]
        return short_hash(group), short_hash(doc["question_id"])

    return {"test": datasets.Dataset.from_list(sorted(docs, key=place))}
