"""`tom-tasks report`."""

import argparse
import sys
from pathlib import Path

from tom_tasks.report.runs import load_runs
from tom_tasks.report.tables import build_tables
from tom_tasks.report.text_formats import as_csv, as_json, as_latex, as_markdown
from tom_tasks.utils.errors import TomTasksError

TEXT_FORMATS = {"markdown": as_markdown, "latex": as_latex, "csv": as_csv, "json": as_json}


def add_scoring_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--reading",
        choices=("own", "robust"),
        default="own",
        help="read replies by the benchmark's own rule (default), or by ours",
    )
    parser.add_argument("--embedder", metavar="NAME", help="compute the embedding metrics with this model")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "runs", nargs="+", type=Path, metavar="RUN", help="an lm-eval output folder or results file"
    )
    parser.add_argument("--format", choices=(*TEXT_FORMATS, "html"), default="markdown")
    parser.add_argument("--output", "-o", type=Path, metavar="FILE", help="default: standard output")
    add_scoring_arguments(parser)


def run(args: argparse.Namespace) -> None:
    if args.format == "html":
        try:
            from tom_tasks.report.html import as_html
        except ModuleNotFoundError as error:
            raise TomTasksError(
                f"The HTML report needs {error.name}. Install the `report` extra: pip install '.[report]'"
            ) from error
    runs = load_runs(args.runs, args.embedder, reading=args.reading)
    tables = build_tables(runs)
    text = as_html(tables, runs) if args.format == "html" else TEXT_FORMATS[args.format](tables)
    if args.output:
        args.output.parent.mkdir(parents=True, exist_ok=True)
        args.output.write_bytes(text.encode(errors="replace"))
    else:
        sys.stdout.buffer.write(text.encode(errors="replace"))  # UTF-8, whatever the terminal claims
