"""Prepares the data of the HTML browser of replies, which writers/browser.js draws."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass
from typing import Any

from tom_tasks.report.replies.attempts import Attempt, Wording
from tom_tasks.report.writers.document import Browser


@dataclass(frozen=True)
class Card:
    """One question, with one or two sides that stand next to each other."""

    question_id: str
    kind: str
    labels: Mapping[str, object]
    tag: str  # one of its browser's tags, or empty
    wordings: Sequence[Wording]  # one for each side if they differ, and otherwise one
    sides: Sequence[Sequence[Attempt]]  # each has an attempt for each seed


@dataclass(frozen=True)
class Deck:
    """The cards of one entry in the menu of tasks."""

    title: str
    headings: Sequence[str]  # of the sides
    cards: Sequence[Card]


def browser_of(decks: Sequence[Deck], what: str, tags: Mapping[str, str]) -> Browser:
    """`what` names the cards where they are counted, and `tags` gives the words for each tag."""
    story_indices: dict[str | None, int] = {}
    cards = [
        _record(card, story_indices) | {"deck": index}
        for index, deck in enumerate(decks)
        for card in deck.cards
    ]
    return Browser(
        {
            "what": what,
            "tags": list(tags.items()),
            "decks": [{"title": deck.title, "headings": deck.headings} for deck in decks],
            "stories": list(story_indices),
            "cards": cards,
        }
    )


def _record(card: Card, story_indices: dict[str | None, int]) -> dict[str, Any]:
    """The card without its story, which would otherwise make up most of the page.

    A wording names its story by an index, and a prompt holds only the parts around the story.
    """
    record = asdict(card)
    wordings = record["wordings"]
    for attempts, wording in zip(record["sides"], (wordings[0], wordings[-1]), strict=False):
        for attempt in attempts:
            for call in attempt["calls"]:
                call["prompt"] = _prompt_around(wording["story"], call["prompt"])
    for wording in wordings:
        wording["story"] = story_indices.setdefault(wording["story"], len(story_indices))
    return record


def _prompt_around(story: str | None, prompt: str | list[dict[str, str]]) -> list[dict[str, object]]:
    """A plain prompt becomes one message with no role."""
    messages = [{"role": "", "content": prompt}] if isinstance(prompt, str) else prompt
    return [
        {"role": message["role"], "parts": message["content"].split(story) if story else [message["content"]]}
        for message in messages
    ]
