"""`tom-tasks audit`, which asks of stored runs whether their scores are theory of mind."""

import argparse
from pathlib import Path

from tom_tasks.commands.report import (
    add_layout_arguments,
    add_scoring_arguments,
    check_width,
    checks_of,
    name_list,
    write_report,
)
from tom_tasks.errors import TomTasksError
from tom_tasks.report.audit.findings import audits_of
from tom_tasks.report.audit.output import audit_document, audit_for_a_paper, audit_record
from tom_tasks.report.review.corrections import corrected
from tom_tasks.report.writers.data import as_json
from tom_tasks.report.writers.latex import as_latex
from tom_tasks.report.writers.markdown import as_markdown
from tom_tasks.runs.loading import load_runs
from tom_tasks.runs.names import renamed


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("runs", nargs="+", type=Path, metavar="RUN", help="plain runs, and any probed ones")
    parser.add_argument("--format", choices=("markdown", "json", "latex"), default="markdown")
    parser.add_argument("--output", "-o", type=Path, metavar="FILE", help="default: standard output")
    parser.add_argument(
        "--tasks", type=name_list, action="extend", default=[], metavar="A,B", help="only these"
    )
    parser.add_argument(
        "--details", action="store_true", help="add the figures, and the command for each missing probe"
    )
    add_layout_arguments(parser)
    add_scoring_arguments(parser)


def run(args: argparse.Namespace) -> None:
    check_width(args.width)
    runs = load_runs(args.runs, args.embedder, args.tasks, args.reading)
    runs = corrected(runs, checks_of(args, runs))
    if all(run.setup.probe for run in runs):
        raise TomTasksError(
            "These runs are all probed, and a probe is judged by its change from a plain run. Add the folder "
            "of one, or make both with `tom-tasks run --probes`."
        )
    audits = audits_of(renamed(runs, args.rename))
    if not audits:
        raise TomTasksError("These runs hold no question that is judged right or wrong. Raise --limit.")
    if args.format == "latex":
        text = as_latex(audit_for_a_paper(audits, args.details), args.width)
    elif args.format == "json":
        text = as_json(audits=[audit_record(audit) for audit in audits])
    else:
        text = as_markdown(audit_document(audits, args.details))
    write_report(text, args.output)
