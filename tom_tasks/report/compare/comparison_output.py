"""Paired differences as a document, and as records for JSON."""

from collections.abc import Iterator, Sequence

from tom_tasks.metrics.statistics import Difference
from tom_tasks.report.compare.comparison import Comparison, GroupComparison, differing_settings
from tom_tasks.report.groups import flags_of_group, note_on
from tom_tasks.report.marks import flags_of_seeds
from tom_tasks.report.writers.document import Bullets, Grid, Heading, Paragraph, TextBlock
from tom_tasks.runs.names import plain_label
from tom_tasks.runs.run import Run

FEWEST_FOR_SIGNIFICANCE = 6  # stories; swapping five cannot give a p-value under 1/16


def comparison_document(
    comparisons: Sequence[Comparison], groups: Sequence[GroupComparison]
) -> list[TextBlock]:
    sections = [*map(_group_blocks, groups), *map(_task_blocks, comparisons)]
    return [block for blocks in sections for block in blocks]


def _group_blocks(comparison: GroupComparison) -> Iterator[TextBlock]:
    group = comparison.firsts[0]
    yield Heading(group.name)
    yield Paragraph(f"{note_on(group)} Their settings follow.")
    for letter, seeds in (("A", comparison.firsts), ("B", comparison.seconds)):
        yield _side(letter, [seed.members[0] for seed in seeds], group.name, flags_of_group(seeds))
    yield from _differences(comparison)


def _task_blocks(comparison: Comparison) -> Iterator[TextBlock]:
    yield Heading(comparison.firsts[0].task)
    if differing := differing_settings(comparison.firsts, comparison.seconds):
        yield Paragraph("Settings that differ, in A and B:")
        yield Bullets([f"{name}: {in_a}, {in_b}" for name, (in_a, in_b) in differing.items()])
    else:
        yield Paragraph("The settings are the same.")
    for letter, seeds in (("A", comparison.firsts), ("B", comparison.seconds)):
        yield _side(letter, seeds, seeds[0].task, flags_of_seeds(seeds))
    yield from _differences(comparison)
    stories = max((found.stories for found in comparison.differences.values() if found), default=0)
    if stories < FEWEST_FOR_SIGNIFICANCE:
        yield Paragraph(
            f"With fewer than {FEWEST_FOR_SIGNIFICANCE} stories, no difference can be significant. "
            "Raise --limit or tom_questions."
        )


def _side(letter: str, seeds: Sequence[Run], task: str, flags: list[str]) -> Paragraph:
    mean = [f"mean of {len(seeds)} seeds"] if len(seeds) > 1 else []
    return Paragraph("; ".join([f"{letter}: {_name(seeds)}", task, *mean, *flags]))


def _differences(comparison: Comparison | GroupComparison) -> Iterator[TextBlock]:
    yield Paragraph(
        f"Percentages on the {comparison.questions} questions that both runs hold; whole stories are resampled."
    )
    yield Grid(_grid(comparison.differences))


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


def group_record(comparison: GroupComparison) -> dict[str, object]:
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
        "differences": {name: difference_record(found) for name, found in comparison.differences.items()},
    }


def comparison_record(comparison: Comparison) -> dict[str, object]:
    return {
        "settings": differing_settings(comparison.firsts, comparison.seconds),
        "first": _side_record(comparison.firsts),
        "second": _side_record(comparison.seconds),
        "questions": comparison.questions,
        "differences": {name: difference_record(found) for name, found in comparison.differences.items()},
    }


def _side_record(seeds: Sequence[Run]) -> dict[str, object]:
    return {
        "model": _name(seeds),
        "signature": seeds[0].setup.signature,
        "flags": flags_of_seeds(seeds),
        "seeds": [{"seed": run.setup.seed or None, "signature": run.setup.signature} for run in seeds],
    }


def _name(seeds: Sequence[Run]) -> str:
    """A run's own label would name its seed."""
    return seeds[0].label if len(seeds) == 1 else plain_label(seeds[0])


def difference_record(difference: Difference | None) -> dict[str, object] | None:
    if difference is None:
        return None
    return {**difference._asdict(), "gain": difference.gain}
