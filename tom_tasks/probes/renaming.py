"""`renamed`: every person gets a new name, which is the same in all questions on a story."""

import json
import random
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from functools import cache
from typing import Any

from tom_tasks.metrics.question import Question
from tom_tasks.probes.genders import NAMES, genders_of, whole_words
from tom_tasks.probes.people import ordinary_words, people_to_rename, texts_of

NOT_TEXT = ("question_id", "story_id", "group", "kind", "story_span")
SHORTEST_NEW_NAME = 5  # FANToM's own rule finds a name inside any word, as it does Ava in `available`.


def renamed(questions: Sequence[Question], seed: int) -> list[Question]:
    """A story is renamed or left out as a whole, so that its sets and pairs stay whole."""
    ordinary = ordinary_words(questions)
    by_story = defaultdict(list)
    for question in questions:
        by_story[question["story_id"]].append(question)

    changed: dict[str, Question] = {}
    for story_id, asked in by_story.items():
        people = people_to_rename(asked, ordinary)
        names = _new_names(people, asked, random.Random(f"{seed}|{story_id}")) if people else {}
        if names:
            pairs = [[old, new] for old, new in names.items()]
            changed |= {q["question_id"]: q | {"renamed": pairs} for q in with_names(asked, names)}
    return [changed[question["question_id"]] for question in questions if question["question_id"] in changed]


def name_replacer(names: Mapping[str, str]) -> Callable[[str], str]:
    pattern = whole_words(names)
    return lambda text: pattern.sub(lambda found: names[found[0]], text)


def with_names(questions: Sequence[Question], names: Mapping[str, str]) -> list[Question]:
    replace = cache(name_replacer(names))  # these questions share their story
    changed = []
    for question in questions:
        fields = {
            key: _in_all_texts(value, replace) for key, value in question.items() if key not in NOT_TEXT
        }
        span = [len(replace(question["prompt"][:place])) for place in question["story_span"]]
        changed.append(question | fields | {"story_span": span})
    return changed


def _in_all_texts(value: Any, change: Callable[[str], str]) -> Any:
    if isinstance(value, str):
        return change(value)
    if isinstance(value, list):
        return [_in_all_texts(item, change) for item in value]
    if isinstance(value, dict):
        return {key: _in_all_texts(item, change) for key, item in value.items()}
    return value


def _new_names(people: list[str], questions: Sequence[Question], generator: random.Random) -> dict[str, str]:
    """No new name occurs in the questions, or inside another. It gives none if the list has too few."""
    taken = json.dumps(questions).lower()
    names: dict[str, str] = {}
    for person, gender in genders_of(people, texts_of(questions)).items():
        candidates = (
            name
            for name in generator.sample(NAMES[gender], len(NAMES[gender]))
            if len(name) >= SHORTEST_NEW_NAME
            and name.lower() not in taken
            and not any(_is_alike(name, other) for other in (*people, *names.values()))
        )
        if (name := next(candidates, None)) is None:
            return {}
        names[person] = name
    return names


def _is_alike(name: str, other: str) -> bool:
    name, other = name.lower(), other.lower()
    return name[:3] == other[:3] or name in other or other in name
