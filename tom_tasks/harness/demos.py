"""Worked examples chosen by `tom-tasks tune`: their file, and how they enter a prompt."""

import json
import logging
from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any

from tom_tasks.errors import DataError, TomTasksError
from tom_tasks.metrics.question import Question, Splits, as_splits, short_hash
from tom_tasks.runs.setup import Setup
from tom_tasks.utils.columns import checked, text
from tom_tasks.utils.formats import decode

logger = logging.getLogger(__name__)
DEMOS_FORMAT = 1
TUNE_AGAIN = "Make a new one with `tom-tasks tune`"

Example = tuple[Question, str]  # a question and the reply to show for it


@dataclass(frozen=True)
class Demos:
    task: str
    data_sha256: str
    seen_stories: list[str]
    examples: dict[str, list[dict[str, str]]]  # by kind of question: question_id and reply
    tuning: dict[str, Any]  # how they were found; for people to read
    format: int = DEMOS_FORMAT

    def as_json(self) -> str:
        return json.dumps(asdict(self), indent=2) + "\n"

    @property
    def checksum(self) -> str:
        return short_hash(json.dumps([self.examples, self.seen_stories], sort_keys=True))


def read_demos(path: str) -> Demos:
    try:
        fields = json.loads(decode(Path(path).expanduser().read_bytes(), path))
    except (OSError, ValueError, RecursionError) as error:
        raise TomTasksError(f"tom_demos: {path} cannot be read ({error}). {TUNE_AGAIN}.") from error
    try:
        if str(checked(fields, {}, path).get("format")) != str(DEMOS_FORMAT):
            raise DataError(f"{path} is not in format {DEMOS_FORMAT} (a later tom-tasks may read it)")
        checked(fields, {"task": text, "data_sha256": text, "seen_stories": [text], "examples": {}}, path)
        columns = {"question_id": text, "reply": text}
        stored = checked(fields["examples"], {kind: [columns] for kind in fields["examples"]}, path)
        examples = {kind: [{key: entry[key] for key in columns} for entry in stored[kind]] for kind in stored}
        seen = fields["seen_stories"]
        return Demos(fields["task"], fields["data_sha256"], seen, examples, fields.get("tuning", {}))
    except DataError as error:
        raise TomTasksError(f"tom_demos: {error}. {TUNE_AGAIN}.") from error


def with_examples(question: Question, examples: Sequence[Example]) -> Question:
    shown = "".join(f"{example['prompt']}\n{reply}\n\n" for example, reply in examples)
    span = [at + len(shown) for at in question["story_span"]]
    return {**question, "prompt": shown + question["prompt"], "story_span": span}


def with_demos(path: str, questions: list[Question], setup: Setup) -> tuple[Splits, Setup]:
    """The questions on stories that tuning never saw, each after its kind's examples. The `Setup` says so."""
    demos, task, data_sha256 = read_demos(path), setup.task, setup.data_sha256
    if demos.task != task:
        raise TomTasksError(
            f"tom_demos was tuned for {demos.task} and does not fit {task}. Run {task} without tom_demos."
        )
    if demos.data_sha256 != data_sha256:
        raise TomTasksError(
            f"tom_demos was tuned on other data ({demos.data_sha256[:12]}, not {data_sha256[:12]}). "
            f"Point TOM_TASKS_DATA at that data. Or: {TUNE_AGAIN}."
        )
    by_id = {question["question_id"]: question for question in questions}
    try:
        examples = {
            kind: [(by_id[entry["question_id"]], entry["reply"]) for entry in entries]
            for kind, entries in demos.examples.items()
        }
    except KeyError as error:
        raise TomTasksError(f"tom_demos names {error}, which {task} does not ask. {TUNE_AGAIN}.") from error
    seen = {*demos.seen_stories, *(shown["story_id"] for kind in examples.values() for shown, _ in kind)}
    stories = {question["story_id"] for question in questions}
    if stories <= seen:
        raise TomTasksError(f"tom_demos has seen every story, so none is left to score. {TUNE_AGAIN}.")
    setup = replace(
        setup, method=f"{setup.method}+demos-{demos.checksum}", stories_left_out=len(stories & seen)
    )
    logger.warning(f"{task}: leaving out {len(stories & seen)} of {len(stories)} stories, which tuning saw.")
    unseen = (question for question in questions if question["story_id"] not in seen)
    return as_splits([with_examples(q, examples.get(q["labels"]["family"], [])) for q in unseen]), setup
