"""The report as one offline HTML file."""

from collections.abc import Sequence
from pathlib import Path

from jinja2 import Environment, FileSystemLoader

from tom_tasks.metrics.question import story_of
from tom_tasks.metrics.replies import Response
from tom_tasks.metrics.statistics import Judgement
from tom_tasks.report import figures
from tom_tasks.report.audit.audit_tables import audit_tables, sentences_of
from tom_tasks.report.audit.findings import audits_of
from tom_tasks.report.curves import curves, has_checkpoints, panels_of
from tom_tasks.report.entries import Entry
from tom_tasks.report.tables import SUMMARY, Table
from tom_tasks.runs.run import Run

MAX_REPLY_CHARACTERS = 4000


def as_html(tables: Sequence[Table], runs: Sequence[Run], entries: Sequence[Entry]) -> str:
    """Returns a page with the tables, their plots, the audit, and a searchable list of the wrong answers.

    `entries` are those of the summary, which give the curves.
    """
    audits = [(table, own, figures.audit(table)) for table, own in audit_tables(audits_of(runs))]
    runs = [run for run in runs if not run.setup.probe]
    # An empty summary stays, since its notes say what the runs lack.
    shown = [table for table in tables if table.task == SUMMARY or table.has_scores]
    sections = [(table, _pictures(table, entries)) for table in shown]
    stories, answers = _wrong_answers(runs)
    templates = Environment(loader=FileSystemLoader(Path(__file__).parent), autoescape=True)
    template = templates.get_template("report.html.jinja")
    return template.render(
        sections=sections,
        audits=audits,
        sentences_of=sentences_of,
        runs=runs,
        stories=stories,
        answers=answers,
    )


def _pictures(table: Table, entries: Sequence[Entry]) -> dict[str, str]:
    """Returns the data URLs of a table's plots, by their descriptions."""
    if table.is_breakdown:
        if table.title == "by construct":
            return {"Heat map of constructs": figures.heat_map(table)}
        return {}
    pictures = {"Scores against baselines and humans": figures.scores(table.without_costs())}
    if table.task == SUMMARY:
        panels = {title: points for title, points in panels_of(entries).items() if has_checkpoints(points)}
        if panels:
            pictures["Curve over checkpoints"] = figures.data_url(curves(panels))
    return pictures


def _wrong_answers(runs: Sequence[Run]) -> tuple[list[str], list[dict[str, object]]]:
    """Returns the stories, and the answers that either reading finds wrong.

    An answer names its story by an index, so that the page holds each story once.
    """
    story_indices: dict[str, int] = {}
    answers: list[dict[str, object]] = []
    for run_index, run in enumerate(runs):
        for question, response, judgement in zip(run.questions, run.responses, run.judgements, strict=True):
            right = judgement.get("right")
            right_authors = judgement.get("right_authors", right)
            if False not in (right, right_authors):  # None means that a reading gives no verdict.
                continue
            authors_field = "read_authors" if "read_authors" in judgement else "read"
            _, story_end = question["story_span"]
            answers.append(
                {
                    "run": run_index,
                    "id": question["question_id"],
                    "story": story_indices.setdefault(story_of(question), len(story_indices)),
                    "question": question["prompt"][story_end:].strip(),
                    "target": question["target"],
                    "reply": _reply_text(response),
                    "authors": _reading(judgement, authors_field, right_authors),
                    "ours": _reading(judgement, "read", right),
                    "disputed": bool(judgement.get("disputed")),
                }
            )
    return list(story_indices), answers


def _reply_text(response: Response) -> str:
    """A response is one reply, the replies to a question that was asked several times, or likelihoods."""
    if isinstance(response, list):
        return "(scored by likelihood)"
    if isinstance(response, str):
        text = response
    else:
        text = "\n".join(f"{number}: {reply}" for number, reply in enumerate(response, 1))
    if len(text) > MAX_REPLY_CHARACTERS:
        return f"{text[:MAX_REPLY_CHARACTERS]} […]"
    return text


def _reading(judgement: Judgement, field: str, is_right: bool | None) -> str:
    verdict = "right" if is_right else "wrong"
    if field not in judgement:
        return f"by embedding ({verdict})"
    read = judgement[field] or "nothing"
    return f"{read} ({verdict})"
