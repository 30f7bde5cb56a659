"""`tom-tasks compare`, which gives the paired differences between two set-ups."""

import argparse
from pathlib import Path

from tom_tasks.commands.report import add_scoring_arguments, checks_of, name_list, write_report
from tom_tasks.errors import TomTasksError
from tom_tasks.report.compare.comparison import check_alike, compare, compare_groups, pair_up
from tom_tasks.report.compare.comparison_output import comparison_document, comparison_record, group_record
from tom_tasks.report.compare.flips import flips_of
from tom_tasks.report.compare.flips_output import flips_text
from tom_tasks.report.groups import GroupRun, groups_among, seeds_of_group
from tom_tasks.report.review.corrections import corrected
from tom_tasks.report.writers.data import as_json
from tom_tasks.report.writers.markdown import as_markdown
from tom_tasks.runs.loading import load_runs
from tom_tasks.runs.run import Run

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
    checks = checks_of(args, [*firsts, *seconds])
    firsts, seconds = corrected(firsts, checks), corrected(seconds, checks)
    pairs = pair_up(_plain_first(firsts), _plain_first(seconds))  # For each task, A's seeds and B's seeds.
    write_report(_text(pairs, _group_pairs(pairs, firsts, seconds, args.tasks), args), args.output)


def _plain_first(runs: list[Run]) -> list[Run]:
    """A probed run counts only if its side has no plain run of its task."""
    plain_tasks = {run.task for run in runs if not run.setup.probe}
    return [run for run in runs if not (run.setup.probe and run.task in plain_tasks)]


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
        return flips_text([flips_of(*pair, args.reading) for pair in pairs], args.format)
    comparisons = [compare(seeds_a, seeds_b) for seeds_a, seeds_b in pairs]
    groups = [compare_groups(seeds_a, seeds_b) for seeds_a, seeds_b in group_pairs]
    if args.format == "json":
        return as_json(
            comparisons=list(map(comparison_record, comparisons)), groups=list(map(group_record, groups))
        )
    return as_markdown(comparison_document(comparisons, groups))
