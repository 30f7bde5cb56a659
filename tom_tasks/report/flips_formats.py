"""Flips as Markdown, JSON or an offline page."""

import json
from collections.abc import Sequence
from dataclasses import asdict

from tom_tasks.errors import TomTasksError
from tom_tasks.report.flips import BROKE, FIXED, Flips
from tom_tasks.report.flips_summary import count_grid, headline_of, notes_on, title_of
from tom_tasks.report.markdown import markdown_grid, markdown_text

FLIPS_FORMAT = 1


def render(tasks: Sequence[Flips], format_name: str) -> str:
    """`format_name` is markdown, json or html."""
    return {"markdown": _as_markdown, "json": _as_json, "html": _as_html}[format_name](tasks)


def _as_json(tasks: Sequence[Flips]) -> str:
    return json.dumps({"format": FLIPS_FORMAT, "tasks": [asdict(flips) for flips in tasks]}, indent=1)


def _as_html(tasks: Sequence[Flips]) -> str:
    try:
        from tom_tasks.report.flips_page import as_page
    except ModuleNotFoundError as error:
        raise TomTasksError(
            f"The page of flips needs {error.name}. Install the `report` extra: pip install '.[report]'"
        ) from error
    return as_page(tasks)


def _as_markdown(tasks: Sequence[Flips]) -> str:
    paragraphs = []
    for flips in tasks:
        paragraphs.append(f"### {markdown_text(title_of(flips))}: flips")
        paragraphs += [markdown_text(line) for line in (headline_of(flips), *notes_on(flips))]
        paragraphs.append(markdown_grid(count_grid(flips)))
        paragraphs += _id_lists(flips, FIXED) + _id_lists(flips, BROKE)
    return "\n\n".join(paragraphs)


def _id_lists(flips: Flips, change: str) -> list[str]:
    """A heading and a list with an item for each kind, or nothing if no question changed this way."""
    items = []
    for kind in flips.by_kind:
        ids = [flip.question_id for flip in flips.flips if (flip.change, flip.kind) == (change, kind)]
        if ids:
            items.append("- " + markdown_text(f"{kind}: {', '.join(ids)}"))
    return [f"B {change}:", "\n".join(items)] if items else []
