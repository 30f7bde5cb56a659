"""Flips as one offline HTML file."""

from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any

from jinja2 import Environment, FileSystemLoader

from tom_tasks.report import flips_summary
from tom_tasks.report.flips import Flip, Flips
from tom_tasks.report.flips_questions import Call, Message


def as_page(tasks: Sequence[Flips]) -> str:
    story_indices: dict[str | None, int] = {}
    records = [
        _record(flip, story_indices) | {"task": task_index}
        for task_index, flips in enumerate(tasks)
        for flip in flips.flips
    ]
    data = {
        "tasks": [
            {"title": flips_summary.title_of(flips), "a": flips.a.model, "b": flips.b.model}
            for flips in tasks
        ],
        "stories": list(story_indices),
        "flips": records,
    }
    templates = Environment(loader=FileSystemLoader(Path(__file__).parent), autoescape=True)
    return templates.get_template("flips.html.jinja").render(tasks=tasks, summary=flips_summary, data=data)


def _record(flip: Flip, story_indices: dict[str | None, int]) -> dict[str, Any]:
    """The flip as in the JSON, but without its story, which would otherwise make up most of the page.

    A wording names its story by an index, and a prompt holds only the parts around the story.
    """
    record = asdict(flip)
    for wording in (record["asked"], record["asked_of_b"]):
        if wording:
            wording["story"] = story_indices.setdefault(wording["story"], len(story_indices))
    for side, attempts, asked in (("a", flip.a, flip.asked), ("b", flip.b, flip.asked_of_b or flip.asked)):
        for attempt, attempt_record in zip(attempts, record[side], strict=True):
            for call, call_record in zip(attempt.calls, attempt_record["calls"], strict=True):
                call_record["prompt"] = _prompt_around(asked.story, call)
    return record


def _prompt_around(story: str | None, call: Call) -> list[dict[str, object]]:
    """A plain prompt becomes one message with no role."""
    messages = [Message("", call.prompt)] if isinstance(call.prompt, str) else call.prompt
    return [
        {"role": message.role, "parts": message.content.split(story) if story else [message.content]}
        for message in messages
    ]
