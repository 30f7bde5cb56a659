"""The report as one offline HTML file."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from jinja2 import Environment, FileSystemLoader

from tom_tasks.metrics.question import story_of
from tom_tasks.report import figures
from tom_tasks.report.runs import Run
from tom_tasks.report.tables import Table

MAX_REPLY_CHARACTERS = 4000


def as_html(tables: Sequence[Table], runs: Sequence[Run]) -> str:
    templates = Environment(loader=FileSystemLoader(Path(__file__).parent), autoescape=True)
    sections = [
        (table, _pictures(table, [run for run in runs if run.base_task == table.task])) for table in tables
    ]
    return templates.get_template("report.html.jinja").render(
        sections=sections, runs=runs, **_wrong_answers(runs)
    )


def _pictures(table: Table, runs: Sequence[Run]) -> dict[str, str]:
    if table.is_breakdown:
        return {"Heat map of constructs": figures.heat_map(table)} if table.title == "by construct" else {}
    pictures = {"Scores against baselines and humans": figures.scores(table)}
    if runs and table.title != "control task" and (curve := figures.checkpoints(table, runs)):
        pictures["Curve over checkpoints"] = curve
    return pictures


def _wrong_answers(runs: Sequence[Run]) -> dict[str, Any]:
    """Answers that either reading finds wrong. Each story is stored once."""
    stories: dict[str, int] = {}
    answers = []
    for number, run in enumerate(runs):
        for question, response, judgement in zip(run.questions, run.responses, run.judgements, strict=True):
            ours = judgement.get("right")
            own = judgement.get("right_authors", ours)
            if False not in (own, ours):
                continue
            reply = "(scored by likelihood)" if isinstance(response, list) else response
            reply = (
                reply if isinstance(reply, str) else "\n".join(f"{n}: {r}" for n, r in enumerate(reply, 1))
            )
            answers.append(
                {
                    "run": number,
                    "id": question["question_id"],
                    "story": stories.setdefault(story_of(question), len(stories)),
                    "question": question["prompt"][question["story_span"][1] :].strip(),
                    "target": question["target"],
                    "reply": reply[:MAX_REPLY_CHARACTERS] + " […]" * (len(reply) > MAX_REPLY_CHARACTERS),
                    "own": _reading(
                        judgement, "read_authors" if "read_authors" in judgement else "read", own
                    ),
                    "ours": _reading(judgement, "read", ours),
                    "disputed": bool(judgement.get("disputed")),
                }
            )
    return {"stories": list(stories), "answers": answers}


def _reading(judgement: dict[str, Any], field: str, right: bool | None) -> str:
    read = (judgement[field] or "nothing") if field in judgement else "by embedding"
    return f"{read} ({'right' if right else 'wrong'})"
