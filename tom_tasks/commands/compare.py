"""`tom-tasks compare`, which gives the paired differences between two runs."""

import argparse
import json
from pathlib import Path

from tom_tasks.commands.report import add_scoring_arguments, name_list
from tom_tasks.errors import TomTasksError
from tom_tasks.metrics.statistics import Difference
from tom_tasks.report.comparison import Comparison, compare, differing_settings, pair_up
from tom_tasks.report.loading import load_runs
from tom_tasks.report.markdown import markdown_grid, markdown_text
from tom_tasks.report.marks import flags_of
from tom_tasks.report.runs import Run
from tom_tasks.report.text_formats import REPORT_FORMAT


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("first", type=Path, metavar="A", help="an lm-eval output folder or results file")
    parser.add_argument("second", type=Path, metavar="B", help="likewise; differences are B less A")
    parser.add_argument(
        "--tasks",
        type=name_list,
        default=[],
        metavar="TASK[,TASK]",
        help="the task to take from both, or from A and from B",
    )
    parser.add_argument("--format", choices=("markdown", "json"), default="markdown")
    add_scoring_arguments(parser)


def run(args: argparse.Namespace) -> None:
    if len(args.tasks) > 2:
        raise TomTasksError("--tasks takes one task for both runs, or two: A's and B's.")
    firsts = load_runs([args.first], args.embedder, args.tasks[:1], args.reading)
    seconds = load_runs([args.second], args.embedder, args.tasks[-1:], args.reading)
    comparisons = [compare(first, second) for first, second in pair_up(firsts, seconds)]
    if args.format == "json":
        records = [_as_record(comparison) for comparison in comparisons]
        print(json.dumps({"format": REPORT_FORMAT, "comparisons": records}, indent=1))
    else:
        print("\n\n".join(_as_markdown(comparison) for comparison in comparisons))


def _as_record(comparison: Comparison) -> dict[str, object]:
    return {
        "settings": differing_settings(comparison.first, comparison.second),
        "first": _run_record(comparison.first),
        "second": _run_record(comparison.second),
        "questions": comparison.questions,
        "differences": {name: _difference_record(found) for name, found in comparison.differences.items()},
    }


def _run_record(run: Run) -> dict[str, object]:
    return {"model": run.label, "signature": run.provenance.signature, "flags": flags_of(run)}


def _difference_record(difference: Difference | None) -> dict[str, object] | None:
    if difference is None:
        return None
    return {**difference._asdict(), "gain": difference.gain}


def _as_markdown(comparison: Comparison) -> str:
    paragraphs = [
        f"### {markdown_text(comparison.first.task)}",
        _describe_settings(comparison.first, comparison.second),
        f"A: {_describe_run(comparison.first)}",
        f"B: {_describe_run(comparison.second)}",
        f"Percentages on the {comparison.questions} questions that both runs hold; whole stories are resampled.",
        markdown_grid(_grid(comparison.differences)),
    ]
    return "\n\n".join(paragraphs)


def _describe_run(run: Run) -> str:
    return markdown_text("; ".join([run.label, run.task, *flags_of(run)]))


def _describe_settings(first: Run, second: Run) -> str:
    differing = differing_settings(first, second)
    if not differing:
        return "The settings are the same."
    lines = ["Settings that differ, in A and B:", ""]
    for name, (in_first, in_second) in differing.items():
        lines.append("- " + markdown_text(f"{name}: {in_first}, {in_second}"))
    return "\n".join(lines)


def _grid(differences: dict[str, Difference | None]) -> list[list[str]]:
    """Gives each metric a line. A control task's metric stands beside the main task's, on the same line."""
    has_control = any(name.startswith("control_") for name in differences)
    header = ["Metric", "A", "B", "B - A [95%]", "p", "Stories"]
    if has_control:
        header.append("Control: B - A [95%]")
    grid = [header]
    for name, difference in differences.items():
        if name.startswith("control_"):
            continue
        line = [name, *_cells(difference)]
        if f"control_{name}" in differences:
            line.append(_change(differences[f"control_{name}"]))
        elif has_control:
            line.append("–")
        grid.append(line)
    return grid


def _cells(difference: Difference | None) -> list[str]:
    if difference is None:
        return ["N/A", "N/A", "N/A", "N/A", "–"]
    return [
        f"{100 * difference.first:.1f}",
        f"{100 * difference.second:.1f}",
        _change(difference),
        "N/A" if difference.p_value is None else f"{difference.p_value:.4f}",
        str(difference.stories),
    ]


def _change(difference: Difference | None) -> str:
    if difference is None:
        return "N/A"
    gain = f"{100 * difference.gain:+.1f}"
    if difference.interval is None:
        return gain
    low, high = difference.interval
    return f"{gain} [{100 * low:+.1f}, {100 * high:+.1f}]"
