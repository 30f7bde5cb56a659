"""The document that every task hands to lm-eval."""

import hashlib
from collections import Counter
from collections.abc import Sequence
from typing import Any, TypedDict


class Question(TypedDict):
    question_id: str  # the same in every variant that asks this question
    story_id: str  # questions that share it are not independent
    group: str  # the set or story that stays together in the shuffled order
    kind: str
    prompt: str
    story_span: list[int]  # where the story stands in the prompt
    ask: str  # the question alone
    person: str  # whose view it asks for; empty for facts
    target: str  # the right answer, in the form that the prompt asks for
    choices: list[str]  # the allowed answers, if they are known
    gold: int  # the right one's index, or -1
    labels: dict[str, Any]  # what scores are sliced by; copied into the judgement
    extra: Any  # whatever else the benchmark's judge needs


def make_question(
    question_id: str,
    story_id: str,
    kind: str,
    *,
    story: str,
    prompt: str,
    ask: str,
    target: str,
    labels: dict[str, Any],
    choices: Sequence[str] = (),
    gold: int | None = None,
    person: str = "",
    group: str = "",
    extra: dict[str, Any] | None = None,
) -> Question:
    start = prompt.index(story)
    if gold is None:
        gold = choices.index(target) if target in choices else -1
    return Question(
        question_id=question_id,
        story_id=story_id,
        group=group or story_id,
        kind=kind,
        prompt=prompt,
        story_span=[start, start + len(story)],
        ask=ask,
        person=person,
        target=target,
        choices=list(choices),
        gold=gold,
        labels=labels,
        extra=extra,
    )


def story_of(question: Question) -> str:
    start, end = question["story_span"]
    return question["prompt"][start:end]


def short_hash(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:12]


def number_repeats(questions: list[Question]) -> list[Question]:
    """Keep ids unique where they are made from text, and a file asks the same thing twice."""
    seen: Counter[str] = Counter()
    for question in questions:
        seen[question["question_id"]] += 1
        if (count := seen[question["question_id"]]) > 1:
            question["question_id"] += f"#{count}"
    return questions


def shuffled(questions: list[Question]) -> list[Question]:
    """A fixed order in which the first N questions are a fair sample, each group together."""
    return sorted(questions, key=lambda q: (short_hash(q["group"]), short_hash(q["question_id"])))
