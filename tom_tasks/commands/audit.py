"""`tom-tasks audit`, which asks of stored runs whether their scores are theory of mind."""

import argparse
from pathlib import Path

from tom_tasks.commands.report import (
    add_layout_arguments,
    add_scoring_arguments,
    check_width,
    name_list,
    write_report,
)
from tom_tasks.errors import TomTasksError
from tom_tasks.report.audit import formats
from tom_tasks.report.audit.findings import audits_of
from tom_tasks.runs.loading import load_runs
from tom_tasks.runs.names import renamed


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("runs", nargs="+", type=Path, metavar="RUN", help="plain runs, and any probed ones")
    parser.add_argument("--format", choices=("markdown", "json", "latex"), default="markdown")
    parser.add_argument("--output", "-o", type=Path, metavar="FILE", help="default: standard output")
    parser.add_argument(
        "--tasks", type=name_list, action="extend", default=[], metavar="A,B", help="only these"
    )
    add_layout_arguments(parser)
    add_scoring_arguments(parser)


def run(args: argparse.Namespace) -> None:
    check_width(args.width)
    runs = load_runs(args.runs, args.embedder, args.tasks, args.reading)
    if all(run.setup.probe for run in runs):
        raise TomTasksError(
            "These runs are all probed, and a probe is judged by its change from a plain run. Add the folder "
            "of one, or make both with `tom-tasks run --probes`."
        )
    audits = audits_of(renamed(runs, args.rename))
    if not audits:
        raise TomTasksError("These runs hold no question that is judged right or wrong. Raise --limit.")
    if args.format == "latex":
        text = formats.as_latex(audits, args.width)
    elif args.format == "json":
        text = formats.as_json(audits)
    else:
        text = formats.as_markdown(audits)
    write_report(text, args.output)
