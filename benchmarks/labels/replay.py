"""Checks the tracker against rows in the release's format: `python -m benchmarks.labels.replay FILE.csv`."""

import argparse
import ast
import csv
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from tom_tasks.yaml.exploretom.world import parsing, wording
from tom_tasks.yaml.exploretom.world.actions import Fact
from tom_tasks.yaml.exploretom.world.questions import belief_questions, factual_questions
from tom_tasks.yaml.exploretom.world.story import Story

Row = Mapping[str, str]
_COLUMNS = ("story_structure", "question", "expected_answer", "qprop=params", "sprop=global_idx")


class Replayed(NamedTuple):
    row: Row
    answer: str | None  # None: by the tracker, this person has no belief to ask about
    interesting: bool | None

    @property
    def agrees(self) -> bool:
        return self.answer == self.row["expected_answer"]


def replay(rows: Iterable[Row]) -> Iterator[Replayed]:
    """The tracker's answer to each location and topic question, from the story's text alone.

    Questions on states are left out: the release gives those as free text, without their visibility.
    """
    stories: dict[str, list[Row]] = {}
    for row in rows:
        stories.setdefault(row["sprop=global_idx"], []).append(row)
    for story_rows in stories.values():
        story = Story.of(parsing.parse(story_rows[0]["story_structure"], _item(story_rows)))
        questions = list(factual_questions(story))
        for fact in story.tracker.world:
            questions += belief_questions(story, fact)
        by_text = {question.text: question for question in questions}
        for row in story_rows:
            if question := by_text.get(row["question"]):
                yield Replayed(row, question.answer, question.interesting)
            elif not _params(row)[1].startswith("<state_update>"):
                yield Replayed(row, _answer_never_generated(story, row["question"]), None)


def _params(row: Row) -> tuple[str, str]:
    _, subject, relation = ast.literal_eval(row["qprop=params"])
    return subject, relation


def _item(rows: Sequence[Row]) -> str:
    """The story's one object, which a free-text state change does not set apart from its other words."""
    asked = map(_params, rows)
    return next(
        (subject for subject, relation in asked if "state" in relation or "container" in relation), ""
    )


def _answer_never_generated(story: Story, text: str) -> str | None:
    """Reads as the release does the ambiguous factual questions that we do not ask."""
    worlds = [Story.of(story.actions[:count]).tracker.world for count in range(len(story.actions))]
    worlds.append(story.tracker.world)
    for item in story.tracker.items:
        for fact in (Fact("container", item), Fact("room", item)):
            places = [str(world[fact]) if world.get(fact) else None for world in worlds]
            if text == wording.beginning_question(fact):
                return next(filter(None, places), None)
            for index, action in reversed(list(enumerate(story.actions))):
                events = [wording.clause(action), *(aside[:-1] for aside in wording.sentences(action)[1:])]
                if any(text == wording.before_question(fact, event) for event in events):
                    return places[index]
    return None


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("file", type=Path, help="a CSV file with the release's columns")
    path = parser.parse_args().file
    try:
        with path.open(newline="", encoding="utf-8-sig") as file:
            rows = list(csv.DictReader(file))
    except (OSError, UnicodeError, csv.Error) as error:
        parser.error(f"cannot read {path}: {error}")
    if not rows or not all(row.get(column) for row in rows for column in _COLUMNS):
        parser.error(f"{path} needs rows with these columns filled: {', '.join(_COLUMNS)}")
    replayed = list(replay(rows))
    for row, answer, _ in (result for result in replayed if not result.agrees):
        where = f"story {row['sprop=global_idx']}: {row['question']}"
        print(f"{where} file: {row['expected_answer']}; tracker: {answer}")
    agreed = sum(result.agrees for result in replayed)
    print(f"{agreed} of {len(replayed)} answers agree; {len(rows) - len(replayed)} state questions left out")


if __name__ == "__main__":
    main()
