"""`tom-tasks report`, which turns stored runs into tables."""

import argparse
import logging
import sys
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from tom_tasks.errors import TomTasksError, unknown_name
from tom_tasks.metrics.options import READINGS, ROBUST
from tom_tasks.metrics.tom_score import TOM_SCORE
from tom_tasks.report.groups import groups_among
from tom_tasks.report.labels import RELEASED, SOUND, with_sound_labels
from tom_tasks.report.review.agreement import note_on_agreement
from tom_tasks.report.review.corrections import OK, Check, checks_in, corrected
from tom_tasks.report.review.sheet import review_sheet
from tom_tasks.report.tables.entries import Entry, entries_of
from tom_tasks.report.tables.group_tables import group_tables
from tom_tasks.report.tables.summary import summary_table
from tom_tasks.report.tables.task_tables import build_tables
from tom_tasks.report.writers.data import as_csv, as_json, table_record
from tom_tasks.report.writers.html import as_html, check_report_extra
from tom_tasks.report.writers.latex import MIN_PAGE_WIDTH, PAGE_WIDTH, as_latex
from tom_tasks.report.writers.markdown import as_markdown
from tom_tasks.report.writers.table import Table
from tom_tasks.runs.loading import load_runs
from tom_tasks.runs.names import labelled, renamed
from tom_tasks.runs.run import Run
from tom_tasks.utils.writing import write_whole

logger = logging.getLogger(__name__)
CURVE_SUFFIXES = (".png", ".svg", ".pdf")


def name_list(text: str) -> list[str]:
    """Parses an argument such as `a,b`."""
    names = [name.strip() for name in text.split(",") if name.strip()]
    if not names:
        raise argparse.ArgumentTypeError("give one name or more, joined by commas")
    return names


def add_scoring_arguments(parser: argparse.ArgumentParser) -> None:
    """Adds the flags that say how stored replies are scored again. `compare` takes them too."""
    parser.add_argument(
        "--reading",
        choices=READINGS,
        default=ROBUST,
        help="read replies our way (default), or by the authors' rule, as their tables do",
    )
    parser.add_argument("--embedder", metavar="NAME", help="compute the embedding metrics with this model")
    parser.add_argument(
        "--corrections", type=Path, metavar="FILE", help="apply a sheet of `report --review`; the logs stay"
    )


def checks_of(args: argparse.Namespace, runs: Sequence[Run]) -> list[Check]:
    """The rows of the --corrections sheet, if there is one."""
    if not args.corrections:
        return []
    if args.reading != ROBUST:
        raise TomTasksError("--corrections corrects our reading, so it cannot go with --reading authors.")
    if args.output and args.output.resolve() == args.corrections.resolve():
        raise TomTasksError("--output would overwrite the corrections. Name another file.")
    return checks_in(args.corrections, runs)


def add_layout_arguments(parser: argparse.ArgumentParser) -> None:
    """`audit` takes these too."""
    parser.add_argument(
        "--rename", action="append", default=[], metavar="OLD=NEW", help="a model, method or task; may repeat"
    )
    parser.add_argument(
        "--width", type=int, default=PAGE_WIDTH, metavar="PT", help="LaTeX's text width; default: %(default)s"
    )


def check_width(width: int) -> None:
    if width < MIN_PAGE_WIDTH:
        raise TomTasksError(f"--width is in points, and must be at least {MIN_PAGE_WIDTH}.")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "runs", nargs="+", type=Path, metavar="RUN", help="an lm-eval output folder or results file"
    )
    parser.add_argument("--format", choices=("markdown", "latex", "csv", "json", "html"), default="markdown")
    parser.add_argument("--output", "-o", type=Path, metavar="FILE", help="default: standard output")
    parser.add_argument("--summary", action="store_true", help="one table, with each task's headline")
    parser.add_argument(
        "--against",
        metavar="METHOD",
        help="in the summary, give each score's difference from this method, and star the significant ones",
    )
    parser.add_argument("--cost", action="store_true", help="in the summary, add calls and tokens a question")
    parser.add_argument(
        "--curve",
        type=Path,
        metavar="FILE",
        help="also draw the summary's scores over checkpoints: PNG, SVG or PDF",
    )
    parser.add_argument(
        "--review",
        type=Path,
        metavar="FILE",
        help="also write a CSV sheet of replies, in which to check and correct how they were read",
    )
    parser.add_argument(
        "--labels",
        choices=(RELEASED, SOUND),
        default=RELEASED,
        help="score every question (default), or leave out those whose labels are known to be faulty",
    )
    for flag in ("tasks", "metrics"):
        parser.add_argument(
            f"--{flag}",
            type=name_list,
            action="extend",
            default=[],
            metavar="A,B",
            help="only these, in this order",
        )
    add_layout_arguments(parser)
    add_scoring_arguments(parser)


def run(args: argparse.Namespace) -> None:
    check_width(args.width)
    if not args.summary and (args.against is not None or args.cost):
        raise TomTasksError("--against and --cost add to the summary table, so pass --summary too.")
    if args.curve and args.curve.suffix.lower() not in CURVE_SUFFIXES:
        raise TomTasksError(
            f"--curve takes a file that ends in {' or '.join(CURVE_SUFFIXES)}; it is {args.curve}."
        )
    files = [path.resolve() for path in (args.curve, args.output, args.review, args.corrections) if path]
    if len(set(files)) < len(files):
        raise TomTasksError(
            "Two of --output, --curve, --review and --corrections name the same file. Give each its own."
        )
    if args.review and args.reading != ROBUST:
        raise TomTasksError("--review checks our reading, so it cannot go with --reading authors.")
    if args.format == "html":
        check_report_extra()  # Loading the runs takes time, so a missing package is reported first.
    runs, probed = _chosen_runs(args)
    _check_metrics(args.metrics, [run for run in runs if run.task in args.tasks or not args.tasks])
    checks = checks_of(args, runs)
    if args.review:
        _write_sheet(review_sheet(runs), args.review)
    runs = corrected(runs, checks)
    if args.labels == SOUND:
        runs = list(map(with_sound_labels, runs))
    groups = groups_among(runs, args.tasks) if TOM_SCORE in args.metrics or not args.metrics else []
    has_summary = args.summary or args.format == "html"
    entries = entries_of(runs, args.metrics, groups, args.tasks) if has_summary or args.curve else []

    tables = [summary_table(entries, not args.metrics, args.against, args.cost)] if has_summary else []
    if not args.summary:
        named = [run for run in runs if run.task in args.tasks or not args.tasks]
        tables += [*group_tables(groups), *build_tables(named, args.metrics)]
    if agreement := note_on_agreement(checks):
        tables[0] = replace(tables[0], notes=[*tables[0].notes, agreement])
    write_report(_text(tables, [*runs, *probed], entries, args), args.output)
    if args.curve:
        _write_curve(entries, args.curve)


def _write_sheet(sheet: bytes, path: Path) -> None:
    if path.is_file() and path.read_bytes() not in (sheet, b""):
        raise TomTasksError(
            f"--review would overwrite {path}, which may hold your corrections. To apply those, pass it as "
            "--corrections. For a new sheet, name another file."
        )
    write_whole(path, sheet)
    print(
        f"Wrote {path}. Under `correction`, type `{OK}` or what the reply really answers. Then pass it as "
        "--corrections.",
        file=sys.stderr,
    )


def _write_curve(entries: Sequence[Entry], path: Path) -> None:
    from tom_tasks.report.tables.curves import curve_file, panels_of  # matplotlib takes a second to import

    panels = panels_of(entries)
    if not panels:
        raise TomTasksError(
            "--curve has no score to draw. Choose another with --metrics, or ask more questions."
        )
    write_whole(path, curve_file(panels, path.suffix.lower().removeprefix(".")))


def write_report(text: str, output: Path | None) -> None:
    content = text.encode(errors="replace")
    if output:
        write_whole(output, content)
    else:
        sys.stdout.buffer.write(content)  # The report is UTF-8, whatever encoding the terminal claims.


def _text(
    tables: Sequence[Table], runs: Sequence[Run], entries: Sequence[Entry], args: argparse.Namespace
) -> str:
    if args.format == "html":
        from tom_tasks.report.page import report_page  # matplotlib takes a second to import

        return as_html("Theory of mind: report", report_page(tables, runs, entries))
    if args.format == "latex":
        return as_latex(tables, args.width)
    if args.format == "json":
        return as_json(tables=[table_record(table) for table in tables])
    return as_csv(tables) if args.format == "csv" else as_markdown(tables)


def _chosen_runs(args: argparse.Namespace) -> tuple[list[Run], list[Run]]:
    """Loads the plain runs and the probed ones, in the order and under the names that the user asked for."""
    runs = load_runs(args.runs, args.embedder, args.tasks, args.reading)
    if args.tasks:
        places = {name: place for place, name in enumerate(dict.fromkeys(args.tasks))}
        runs.sort(key=lambda run: places.get(run.task, len(places)))
    else:
        runs.sort(key=lambda run: run.base_task)
    runs = renamed(runs, args.rename)
    plain, probed = [run for run in runs if not run.setup.probe], [run for run in runs if run.setup.probe]
    if not plain:
        raise TomTasksError(
            "These runs are all probed, so their scores are not a benchmark's. Give them to `tom-tasks audit`, "
            "together with a plain run."
        )
    if probed and args.format != "html":
        logger.warning(
            "Probed runs are left out, since their scores are not a benchmark's. See `tom-tasks audit`."
        )
    return labelled(plain), probed


def _check_metrics(metrics: Sequence[str], runs: Sequence[Run]) -> None:
    known = {name for run in runs for name in run.rules.metrics()}
    for name in metrics:
        if name not in known:
            raise unknown_name("--metrics, in these runs", "metric", name, known)
