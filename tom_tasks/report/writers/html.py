"""Writes a document as one offline HTML file."""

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
    return templates.get_template("page.html.jinja").render(title=title, document=document)
