"""`tom-tasks report`."""

import argparse
import sys
from pathlib import Path

from tom_tasks.errors import TomTasksError, unknown_name
from tom_tasks.metrics.options import READINGS, ROBUST
from tom_tasks.report.latex import MIN_PAGE_WIDTH, PAGE_WIDTH, as_latex
from tom_tasks.report.loading import load_runs
from tom_tasks.report.names import label_runs, rename
from tom_tasks.report.runs import Run
from tom_tasks.report.summary import summary_table
from tom_tasks.report.tables import Table, build_tables
from tom_tasks.report.text_formats import as_csv, as_json, as_markdown
from tom_tasks.utils.writing import write_whole


def name_list(text: str) -> list[str]:
    if names := [name.strip() for name in text.split(",") if name.strip()]:
        return names
    raise argparse.ArgumentTypeError("give one name or more, joined by commas")


def add_scoring_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--reading",
        choices=READINGS,
        default=ROBUST,
        help="read replies our way (default), or by the authors' rule, as their tables do",
    )
    parser.add_argument("--embedder", metavar="NAME", help="compute the embedding metrics with this model")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "runs", nargs="+", type=Path, metavar="RUN", help="an lm-eval output folder or results file"
    )
    parser.add_argument("--format", choices=("markdown", "latex", "csv", "json", "html"), default="markdown")
    parser.add_argument("--output", "-o", type=Path, metavar="FILE", help="default: standard output")
    parser.add_argument("--summary", action="store_true", help="one table, with each task's headline")
    for flag in ("tasks", "metrics"):
        parser.add_argument(
            f"--{flag}",
            type=name_list,
            action="extend",
            default=[],
            metavar="A,B",
            help="only these, in this order",
        )
    parser.add_argument(
        "--rename", action="append", default=[], metavar="OLD=NEW", help="a model; may repeat"
    )
    parser.add_argument(
        "--width", type=int, default=PAGE_WIDTH, metavar="PT", help="LaTeX's text width; default: %(default)s"
    )
    add_scoring_arguments(parser)


def _tables(args: argparse.Namespace) -> tuple[list[Table], list[Run]]:
    runs = load_runs(args.runs, args.embedder, args.tasks, args.reading)
    runs.sort(key=lambda run: (args.tasks.index(run.task) if args.tasks else 0, run.base_task))
    rename(runs, args.rename)
    label_runs(runs)
    known = {name for run in runs for name in run.rules.metrics()}
    for name in (name for name in args.metrics if name not in known):
        raise unknown_name("--metrics, in these runs", "metric", name, known)
    return [summary_table(runs, args.metrics)] if args.summary else build_tables(runs, args.metrics), runs


def run(args: argparse.Namespace) -> None:
    if args.width < MIN_PAGE_WIDTH:
        raise TomTasksError(f"--width is in points, and must be at least {MIN_PAGE_WIDTH}.")
    if args.format == "html":
        try:
            from tom_tasks.report.html import as_html
        except ModuleNotFoundError as error:
            raise TomTasksError(
                f"The HTML report needs {error.name}. Install the `report` extra: pip install '.[report]'"
            ) from error
    tables, runs = _tables(args)
    if args.format in ("html", "latex"):
        text = as_html(tables, runs) if args.format == "html" else as_latex(tables, args.width)
    else:
        text = {"markdown": as_markdown, "csv": as_csv, "json": as_json}[args.format](tables)
    if args.output:
        write_whole(args.output, text.encode(errors="replace"))
    else:
        sys.stdout.buffer.write(text.encode(errors="replace"))  # UTF-8, whatever the terminal claims
