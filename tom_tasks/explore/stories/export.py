"""Stories as files: the release's CSV, and chat-format JSON Lines for fine-tuning."""

import csv
import io
import json
from collections.abc import Sequence
from pathlib import Path

from tom_tasks.errors import TomTasksError
from tom_tasks.explore.stories.draws import Draws
from tom_tasks.explore.stories.rows import FORMAT_VERSION, Row
from tom_tasks.utils.formats import parse
from tom_tasks.yaml.exploretom import pack
from tom_tasks.yaml.exploretom.utils import FILE, make_docs

# The release's own place and name, so that the folder can be given as `tom_data`.
STORIES_FILE = Path(FILE)


def as_csv(rows: Sequence[Row]) -> str:
    text = io.StringIO()
    writer = csv.DictWriter(text, fieldnames=list(rows[0]), lineterminator="\n")
    writer.writeheader()
    writer.writerows(rows)
    return text.getvalue()


def read_rows(path: Path) -> list[Row]:
    try:
        rows = parse(path.read_bytes(), pack.FILE, str(path))
        make_docs(rows)  # a bad answer is found before the model loads
    except (OSError, ValueError) as error:
        raise TomTasksError(f"{path} cannot be read ({error}). Repeat the command that wrote it.") from error
    return rows


def as_chat_files(rows: list[Row], validation_share: float, seed: int) -> dict[str, str]:
    """Returns the text of each file by its name. All the questions on a story go to the same file."""
    stories = Draws(seed, "split").shuffled(list(dict.fromkeys(row["story_structure"] for row in rows)))
    held_out: set[str] = set()
    if validation_share:
        count = max(1, round(validation_share * len(stories)))
        count = min(count, len(stories) - 1)  # at least one story is left to train on
        held_out = set(stories[:count])
    # Both files are always written. Otherwise a file left by an earlier split could overlap with this one.
    files: dict[str, list[str]] = {"train.jsonl": [], "validation.jsonl": []}
    for row, question in zip(rows, make_docs(rows), strict=True):
        example = {
            "messages": [
                {"role": "user", "content": question["prompt"]},
                {"role": "assistant", "content": question["target"]},
            ],
            "story_id": question["story_id"],
            "format_version": FORMAT_VERSION,
        }
        name = "validation.jsonl" if row["story_structure"] in held_out else "train.jsonl"
        files[name].append(json.dumps(example) + "\n")
    return {name: "".join(lines) for name, lines in files.items()}
