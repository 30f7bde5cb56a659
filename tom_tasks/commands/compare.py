"""`tom-tasks compare`."""

import argparse
import json
from pathlib import Path
from typing import Any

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
    tasks = args.tasks
    if len(tasks) > 2:
        raise TomTasksError("--tasks takes one task for both runs, or two: A's and B's.")
    firsts, seconds = (
        load_runs([args.first], args.embedder, tasks[:1], args.reading),
        load_runs([args.second], args.embedder, tasks[-1:], args.reading),
    )
    comparisons = [compare(first, second) for first, second in pair_up(firsts, seconds)]
    if args.format == "json":
        print(json.dumps({"format": REPORT_FORMAT, "comparisons": list(map(_record, comparisons))}, indent=1))
    else:
        print("\n\n".join(map(_markdown, comparisons)))


def _record(comparison: Comparison) -> dict[str, Any]:
    first, second, questions, differences = comparison
    return {
        "settings": differing_settings(first, second),
        **{
            side: {"model": run.label, "signature": run.provenance.signature, "flags": flags_of(run)}
            for side, run in (("first", first), ("second", second))
        },
        "questions": questions,
        "differences": {
            name: found and {**found._asdict(), "gain": found.gain} for name, found in differences.items()
        },
    }


def _change(difference: Difference | None) -> str:
    if difference is None:
        return "N/A"
    ends = difference.interval
    return f"{100 * difference.gain:+.1f}" + (
        f" [{100 * ends[0]:+.1f}, {100 * ends[1]:+.1f}]" if ends else ""
    )


def _settings(first: Run, second: Run) -> str:
    lines = [markdown_text(f"{name}: {a}, {b}") for name, (a, b) in differing_settings(first, second).items()]
    return (
        "\n- ".join(["Settings that differ, in A and B:\n", *lines])
        if lines
        else "The settings are the same."
    )


def _markdown(comparison: Comparison) -> str:
    first, second, questions, differences = comparison
    has_control = any(name.startswith("control_") for name in differences)
    grid = [["Metric", "A", "B", "B - A [95%]", "p", "Stories", *["Control: B - A [95%]"] * has_control]]
    for name, found in differences.items():
        if name.startswith("control_"):
            continue
        line = [name, "N/A", "N/A", "N/A", "N/A", "–"]
        if found:
            p_value = "N/A" if found.p_value is None else f"{found.p_value:.4f}"
            line[1:] = (
                f"{100 * found.first:.1f}",
                f"{100 * found.second:.1f}",
                _change(found),
                p_value,
                str(found.stories),
            )
        control = _change(differences[f"control_{name}"]) if f"control_{name}" in differences else "–"
        grid.append(line + [control] * has_control)
    sides = [
        f"{side}: {'; '.join([run.label, run.task, *flags_of(run)])}"
        for side, run in (("A", first), ("B", second))
    ]
    about = f"Percentages on the {questions} questions that both runs hold; whole stories are resampled."
    return "\n\n".join(
        [
            f"### {markdown_text(first.task)}",
            _settings(first, second),
            *map(markdown_text, [*sides, about]),
            markdown_grid(grid),
        ]
    )
