"""The generated stories that are to be retold."""

from pathlib import Path
from typing import NamedTuple

from tom_tasks.errors import TomTasksError
from tom_tasks.explore.infill.steps import Step, steps_of
from tom_tasks.explore.search.summary import BEST_OF_RANDOM
from tom_tasks.explore.stories.export import STORIES_FILE, read_rows
from tom_tasks.explore.stories.rows import Row
from tom_tasks.yaml.exploretom.world import parsing
from tom_tasks.yaml.exploretom.world.story import Story


class Source(NamedTuple):
    file: Path  # its place in the folder that is read, and in the one that is written
    story_id: str
    rows: list[Row]
    steps: list[Step]


def rows_in(folder: Path) -> dict[Path, list[Row]]:
    """By file. A search pairs each of its stories with the hardest random one of the same trial."""
    if not (folder / STORIES_FILE).is_file():
        raise TomTasksError(
            f"{folder} has no {STORIES_FILE}. Give --input_path a folder that `tom-tasks explore` wrote."
        )
    files = [STORIES_FILE, BEST_OF_RANDOM / STORIES_FILE]
    return {file: read_rows(folder / file) for file in files if (folder / file).is_file()}


def matched_sources(rows_by_file: dict[Path, list[Row]]) -> list[list[Source]]:
    """Each list holds the stories that stay or go together."""
    by_id: dict[str, dict[Path, list[Row]]] = {}
    for file, rows in rows_by_file.items():
        for row in rows:
            by_id.setdefault(row["sprop=global_idx"], {}).setdefault(file, []).append(row)
    return [[_source(file, story_id, rows) for file, rows in own.items()] for story_id, own in by_id.items()]


def _source(file: Path, story_id: str, rows: list[Row]) -> Source:
    text = rows[0]["story_structure"]
    if any(row["story_structure"] != text for row in rows):
        raise TomTasksError(f"{file}: two stories have the sprop=global_idx {story_id}. Give each its own.")
    actions = parsing.parse(text, item="")
    # The parser takes any sentence that it does not know for a change to `item`.
    if any(getattr(action, "item", None) == "" for action in actions) or Story.of(actions).text != text:
        raise TomTasksError(
            f"{file}: story {story_id} is not in our generator's sentences, so its prose could not be checked. "
            "Use stories from `tom-tasks explore`. ExploreToM's released stories have their prose already."
        )
    return Source(file, story_id, rows, steps_of(actions))
