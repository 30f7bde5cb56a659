"""Writes a document as one offline HTML file."""

import base64
import gzip
import json
from collections.abc import Sequence
from pathlib import Path

from tom_tasks.errors import TomTasksError
from tom_tasks.report.writers.document import PageBlock


def check_report_extra() -> None:
    try:
        import jinja2  # noqa: F401
    except ModuleNotFoundError as error:
        raise TomTasksError(
            f"HTML needs {error.name}. Install the `report` extra: pip install '.[report]'"
        ) from error


def as_html(title: str, document: Sequence[PageBlock]) -> str:
    check_report_extra()
    from jinja2 import Environment, FileSystemLoader

    templates = Environment(loader=FileSystemLoader(Path(__file__).parent), autoescape=True, trim_blocks=True)
    templates.filters["class_name"] = lambda value: type(value).__name__
    templates.filters["packed"] = _packed
    return templates.get_template("page.html.jinja").render(title=title, document=document)


def _packed(data: object) -> str:
    """A sweep's replies take tens of megabytes, which a browser would need seconds to read as part of a page."""
    return base64.b64encode(gzip.compress(json.dumps(data).encode(), compresslevel=6, mtime=0)).decode()
