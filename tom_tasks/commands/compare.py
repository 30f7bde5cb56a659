"""`tom-tasks compare`, which gives the paired differences between two set-ups."""

import argparse
import json
from collections.abc import Sequence
from pathlib import Path

from tom_tasks.commands.report import add_scoring_arguments, name_list
from tom_tasks.errors import TomTasksError
from tom_tasks.metrics.statistics import Difference
from tom_tasks.report.comparison import (
    Comparison,
    GroupComparison,
    check_alike,
    compare,
    compare_groups,
    differing_settings,
    pair_up,
)
from tom_tasks.report.flips import flips_of
from tom_tasks.report.flips_formats import render
from tom_tasks.report.groups import GroupRun, flags_of_group, groups_among, note_on, seeds_of_group
from tom_tasks.report.loading import load_runs
from tom_tasks.report.markdown import markdown_grid, markdown_text
from tom_tasks.report.marks import flags_of_seeds
from tom_tasks.report.names import plain_label
from tom_tasks.report.runs import Run
from tom_tasks.report.text_formats import REPORT_FORMAT
from tom_tasks.utils.writing import write_whole

FEWEST_FOR_SIGNIFICANCE = 6  # stories; swapping five cannot give a p-value under 1/16

Pairs = list[tuple[list[Run], list[Run]]]
GroupPairs = list[tuple[list[GroupRun], list[GroupRun]]]


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "first", type=Path, metavar="A", help="an lm-eval results file, or a folder with one seed or more"
    )
    parser.add_argument("second", type=Path, metavar="B", help="likewise; differences are B less A")
    parser.add_argument(
        "--tasks",
        type=name_list,
        default=[],
        metavar="TASK[,TASK]",
        help="the task or group to take from both, or from A and from B",
    )
    parser.add_argument("--format", choices=("markdown", "json", "html"), default="markdown")
    parser.add_argument("--flips", action="store_true", help="list the questions that B fixed and broke")
    parser.add_argument("--output", "-o", type=Path, metavar="FILE", help="default: standard output")
    add_scoring_arguments(parser)


def run(args: argparse.Namespace) -> None:
    if len(args.tasks) > 2:
        raise TomTasksError("--tasks takes one task for both runs, or two: A's and B's.")
    if args.format == "html" and not args.flips:
        raise TomTasksError("Only the flips have a page. Add --flips, or choose markdown or json.")
    firsts = load_runs([args.first], args.embedder, args.tasks[:1], args.reading)
    seconds = load_runs([args.second], args.embedder, args.tasks[-1:], args.reading)
    pairs = pair_up(_plain_first(firsts), _plain_first(seconds))  # For each task, A's seeds and B's seeds.
    text = _text(pairs, _group_pairs(pairs, firsts, seconds, args.tasks), args)
    if args.output:
        write_whole(args.output, f"{text}\n".encode(errors="replace"))
    else:
        print(text)


def _plain_first(runs: list[Run]) -> list[Run]:
    """A probed run counts only if its side has no plain run of its task."""
    plain_tasks = {run.task for run in runs if not run.probe}
    return [run for run in runs if not (run.probe and run.task in plain_tasks)]


def _group_pairs(pairs: Pairs, firsts: list[Run], seconds: list[Run], tasks: list[str]) -> GroupPairs:
    """For each group that both sides ran, A's seeds and B's seeds."""
    in_a, in_b = groups_among(firsts, tasks[:1]), groups_among(seconds, tasks[-1:])
    found = [
        (seeds_of_group(name, seeds_a, in_a), seeds_of_group(name, seeds_b, in_b))
        for name in sorted({group.name for group in in_a})
        for seeds_a, seeds_b in pairs
    ]
    return [(a, b) for a, b in found if a and b]


def _text(pairs: Pairs, group_pairs: GroupPairs, args: argparse.Namespace) -> str:
    if args.flips:
        for seeds_a, seeds_b in pairs:
            check_alike(seeds_a[0], seeds_b[0])
        return render([flips_of(*pair, args.reading) for pair in pairs], args.format)
    comparisons = [compare(seeds_a, seeds_b) for seeds_a, seeds_b in pairs]
    groups = [compare_groups(seeds_a, seeds_b) for seeds_a, seeds_b in group_pairs]
    if args.format == "json":
        records = {
            "comparisons": list(map(_as_record, comparisons)),
            "groups": list(map(_group_record, groups)),
        }
        return json.dumps({"format": REPORT_FORMAT, **records}, indent=1)
    return "\n\n".join([*map(_group_markdown, groups), *map(_as_markdown, comparisons)])


def _group_record(comparison: GroupComparison) -> dict[str, object]:
    first, second = (
        {"model": _name([seed.members[0] for seed in seeds]), "flags": flags_of_group(seeds)}
        for seeds in (comparison.firsts, comparison.seconds)
    )
    return {
        "group": comparison.firsts[0].name,
        "members": [run.task for run in comparison.firsts[0].members],
        "first": first,
        "second": second,
        "questions": comparison.questions,
        "differences": {name: _difference_record(found) for name, found in comparison.differences.items()},
    }


def _group_markdown(comparison: GroupComparison) -> str:
    group = comparison.firsts[0]
    paragraphs = [
        f"### {markdown_text(group.name)}",
        markdown_text(f"{note_on(group)} Their settings follow."),
    ]
    for letter, seeds in (("A", comparison.firsts), ("B", comparison.seconds)):
        side = _describe([seed.members[0] for seed in seeds], group.name, flags_of_group(seeds))
        paragraphs.append(f"{letter}: {side}")
    return "\n\n".join(
        [*paragraphs, _shared(comparison.questions), markdown_grid(_grid(comparison.differences))]
    )


def _shared(questions: int) -> str:
    return f"Percentages on the {questions} questions that both runs hold; whole stories are resampled."


def _as_record(comparison: Comparison) -> dict[str, object]:
    return {
        "settings": differing_settings(comparison.firsts, comparison.seconds),
        "first": _side_record(comparison.firsts),
        "second": _side_record(comparison.seconds),
        "questions": comparison.questions,
        "differences": {name: _difference_record(found) for name, found in comparison.differences.items()},
    }


def _side_record(seeds: Sequence[Run]) -> dict[str, object]:
    return {
        "model": _name(seeds),
        "signature": seeds[0].provenance.signature,
        "flags": flags_of_seeds(seeds),
        "seeds": [{"seed": run.seed, "signature": run.provenance.signature} for run in seeds],
    }


def _name(seeds: Sequence[Run]) -> str:
    """A run's own label would name its seed."""
    return seeds[0].label if len(seeds) == 1 else plain_label(seeds[0])


def _difference_record(difference: Difference | None) -> dict[str, object] | None:
    if difference is None:
        return None
    return {**difference._asdict(), "gain": difference.gain}


def _as_markdown(comparison: Comparison) -> str:
    paragraphs = [
        f"### {markdown_text(comparison.firsts[0].task)}",
        _describe_settings(comparison.firsts, comparison.seconds),
        f"A: {_describe_side(comparison.firsts)}",
        f"B: {_describe_side(comparison.seconds)}",
        _shared(comparison.questions),
        markdown_grid(_grid(comparison.differences)),
    ]
    stories = max((found.stories for found in comparison.differences.values() if found), default=0)
    if stories < FEWEST_FOR_SIGNIFICANCE:
        paragraphs.append(
            f"With fewer than {FEWEST_FOR_SIGNIFICANCE} stories, no difference can be significant. "
            "Raise --limit or tom_questions."
        )
    return "\n\n".join(paragraphs)


def _describe_side(seeds: Sequence[Run]) -> str:
    return _describe(seeds, seeds[0].task, flags_of_seeds(seeds))


def _describe(seeds: Sequence[Run], task: str, flags: list[str]) -> str:
    mean = [f"mean of {len(seeds)} seeds"] if len(seeds) > 1 else []
    return markdown_text("; ".join([_name(seeds), task, *mean, *flags]))


def _describe_settings(firsts: Sequence[Run], seconds: Sequence[Run]) -> str:
    differing = differing_settings(firsts, seconds)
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
