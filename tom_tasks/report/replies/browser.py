"""Prepares the data of the HTML browser of replies, which writers/browser.js draws."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from tom_tasks.report.replies.attempts import Attempt, Message, Wording
from tom_tasks.report.writers.document import Browser

Indices = dict[str | None, int]  # of texts, in the order in which they were met


@dataclass(frozen=True)
class Card:
    """One question, with one or two sides that stand next to each other."""

    question_id: str
    kind: str
    labels: Mapping[str, object]
    tags: Sequence[str]  # some of its browser's
    wordings: Sequence[Wording]  # one for each side if they differ, and otherwise one
    sides: Sequence[Sequence[Attempt]]  # each has an attempt for each seed
    fault: str = ""  # why the question's label is faulty


@dataclass(frozen=True)
class Deck:
    """The cards of one entry in the menu of tasks."""

    title: str
    headings: Sequence[str]  # of the sides
    cards: Sequence[Card]


def browser_of(decks: Sequence[Deck], what: str, tags: Mapping[str, str]) -> Browser:
    """`what` names the cards where they are counted, and `tags` gives the words for each tag."""
    stories: Indices = {}
    questions: Indices = {}
    cards = [
        _record(card, stories, questions) | {"deck": index}
        for index, deck in enumerate(decks)
        for card in deck.cards
    ]
    return Browser(
        {
            "what": what,
            "tags": list(tags.items()),
            "decks": [{"title": deck.title, "headings": deck.headings} for deck in decks],
            "stories": list(stories),
            "questions": list(questions),
            "cards": cards,
        }
    )


def _record(card: Card, stories: Indices, questions: Indices) -> dict[str, Any]:
    """The card without the texts that it shares with others, which would otherwise make up most of the page.

    A wording names its story and its question by an index, and a prompt holds only the parts around the story.
    """
    wordings = [
        vars(wording)
        | {
            "story": stories.setdefault(wording.story, len(stories)),
            "question": questions.setdefault(wording.question, len(questions)),
        }
        for wording in card.wordings
    ]
    sides = [
        [_attempt_record(attempt, wording.story) for attempt in attempts]
        for attempts, wording in zip(card.sides, (card.wordings[0], card.wordings[-1]), strict=False)
    ]
    return vars(card) | {"wordings": wordings, "sides": sides}


def _attempt_record(attempt: Attempt, story: str | None) -> dict[str, Any]:
    calls = [vars(call) | {"prompt": _prompt_around(story, call.prompt)} for call in attempt.calls]
    return vars(attempt) | {"replies": list(map(vars, attempt.replies)), "calls": calls}


def _prompt_around(story: str | None, prompt: str | list[Message]) -> list[dict[str, object]]:
    """A plain prompt becomes one message with no role."""
    messages = [Message("", prompt)] if isinstance(prompt, str) else prompt
    return [
        {"role": message.role, "parts": message.content.split(story) if story else [message.content]}
        for message in messages
    ]
