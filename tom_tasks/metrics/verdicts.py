"""A verdict on a reply: what it answers and whether that is right, by two readings.

The plain fields come from the readers. Those that end in `_authors` follow the rule
of the benchmark's authors.
"""

import sys


BY_AUTHORS = "_authors"  # ends the name of such a field, and of such a metric


def authors_fields(judgement: dict) -> dict:
    return {
        name: value for name, value in judgement.items() if name.endswith(BY_AUTHORS)
    }


def as_authors(published: dict) -> dict:
    """The fields of the authors' verdict, under the names that say whose they are."""
    # Interned, or each of many thousand verdicts would hold its own copy of each name.
    return {
        sys.intern(name + BY_AUTHORS): value
        for name, value in published.items()
        if name != "gold"
    }


def as_read(gold: str, read: str | None) -> dict:
    """Our verdict on a closed question."""
    return {
        "gold": gold,
        "read": read,
        "right": read == gold,
        "unanswered": read is None,
    }


def with_our_reading(published: dict, ours: str | None) -> dict:
    """Our verdict on a closed question, with the authors' beside it."""
    both = published | as_authors(published) | as_read(published["gold"], ours)
    return both | {"disputed": ours != published["read"]}


def by_authors(judgement: dict) -> dict:
    """The judgement, with the authors' verdict in its plain fields."""
    theirs = authors_fields(judgement).items()
    return judgement | {name.removesuffix(BY_AUTHORS): value for name, value in theirs}
