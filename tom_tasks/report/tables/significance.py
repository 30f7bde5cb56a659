"""Tests each entry of the summary against the same model under a baseline method."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from tom_tasks.errors import TomTasksError, unknown_name
from tom_tasks.metrics.statistics import RESAMPLES, Difference, holm
from tom_tasks.report.compare.comparison import compare, compare_groups
from tom_tasks.report.marks import counted
from tom_tasks.report.tables.entries import Entry
from tom_tasks.report.tables.task_tables import listing
from tom_tasks.report.writers.table import SIGNIFICANT
from tom_tasks.runs.names import method_in_print, method_name

LEVEL = 0.05
FEWEST_STORIES = 10
# With fewer resamples, even the smallest possible p-value might not survive the correction.
RESAMPLES_A_COMPARISON = 100


class Contrast(NamedTuple):
    entry: Entry
    metric: str
    baseline: Entry
    difference: Difference


class NoBaselineError(Exception):
    """An entry cannot be tested. The message goes into a note under the table."""


def mark_differences(entries: Sequence[Entry], method: str) -> list[str]:
    """Changes the entries' cells, and returns the notes that explain the marks and the gaps."""
    runs = [entry.seeds[0] for entry in entries]
    known = {name: run for run in runs for name in (run.method_title, method_name(run)) if name}
    if method not in known:
        raise unknown_name("--against, in these runs", "method", method, known)
    printed, method = method_in_print(known[method]), method_name(known[method])
    baselines = [entry for entry in entries if method_name(entry.seeds[0]) == method]
    others = [entry for entry in entries if method_name(entry.seeds[0]) != method and entry.cells]
    resamples = max(RESAMPLES, RESAMPLES_A_COMPARISON * sum(len(entry.cells) for entry in others))

    contrasts: list[Contrast] = []
    untested: dict[str, list[str]] = {}  # by reason
    for entry in others:
        try:
            contrasts += _contrasts(entry, _baseline_of(entry, baselines), resamples)
        except NoBaselineError as error:
            untested.setdefault(str(error), []).append(entry.place)

    p_values = corrected_p_values([contrast.difference for contrast in contrasts])
    for (entry, metric, baseline, difference), p_value in zip(contrasts, p_values, strict=True):
        cell = entry.cells[metric]
        star = SIGNIFICANT if p_value is not None and p_value < LEVEL else ""
        entry.cells[metric] = replace(
            cell, mark=star + cell.mark, against=baseline.name, difference=difference.gain, p_holm=p_value
        )
        if reason := _why_untestable(difference):
            untested.setdefault(reason, []).append(
                entry.place + (f" {metric}" if len(entry.cells) > 1 else "")
            )

    notes = [_legend(printed, len(contrasts))]
    return notes + [f"Not tested, because {reason}: {listing(where)}." for reason, where in untested.items()]


def corrected_p_values(differences: Sequence[Difference]) -> list[float | None]:
    """Takes all the differences of a table. One that cannot be tested gets None, but counts in the correction."""
    raw = [None if _why_untestable(difference) else difference.p_value for difference in differences]
    corrected = holm([1.0 if p_value is None else p_value for p_value in raw])
    return [None if before is None else after for before, after in zip(raw, corrected, strict=True)]


def _why_untestable(difference: Difference) -> str | None:
    if difference.stories < FEWEST_STORIES:
        return f"there are fewer than {FEWEST_STORIES} stories"
    if difference.stderr is None or difference.stderr < 1e-9:
        return "every story shows the same difference"
    return None


def _baseline_of(entry: Entry, baselines: Sequence[Entry]) -> Entry:
    """If the model has several, it is the one that agrees with the entry wherever they differ from each other."""
    model = entry.seeds[0].name
    fitting = [other for other in baselines if other.task == entry.task and other.seeds[0].name == model]
    if not fitting:
        raise NoBaselineError("the model has no run of that method on the task")
    own, theirs = _settings(entry), [_settings(other) for other in fitting]
    keys = {key for settings in theirs for key in settings}
    differing = [key for key in keys if len({settings.get(key) for settings in theirs}) > 1]
    for baseline, settings in zip(fitting, theirs, strict=True):
        if all(settings.get(key) == own.get(key) for key in differing):
            return baseline
    raise NoBaselineError(
        "several rows have that model and method, and none has the same settings (report only one of them)"
    )


def _settings(entry: Entry) -> dict[str, str]:
    return entry.seeds[0].all_but_seed | {"filter": entry.seeds[0].filter}


def _questions(entry: Entry) -> list[str]:
    return [seeds[0].all_but_seed["questions"] for seeds in entry.seeds_by_task]


def _contrasts(entry: Entry, baseline: Entry, resamples: int) -> list[Contrast]:
    # A test on only the questions that both hold would not be about the two scores that the table shows.
    if _questions(entry) != _questions(baseline):
        raise NoBaselineError("the two rows were asked different questions")
    try:
        if entry.group:
            differences = compare_groups(baseline.group, entry.group, resamples).differences
        else:
            differences = compare(baseline.seeds, entry.seeds, entry.cells.keys(), resamples).differences
    except TomTasksError as error:
        raise NoBaselineError(
            "the two rows differ in their data, version or embedder (see tom-tasks compare)"
        ) from error
    contrasts = [Contrast(entry, metric, baseline, found) for metric, found in differences.items() if found]
    if not contrasts:
        raise NoBaselineError("one of the two rows has no score")
    return contrasts


def _legend(method: str, comparisons: int) -> str:
    if not comparisons:
        return f"No score could be compared with that of the same model with {method}."
    return (
        f"In parentheses: the difference from the same model with the method {method}. A {SIGNIFICANT} marks "
        f"p < {LEVEL} in a paired test over stories, after Holm's correction for "
        f"{counted(comparisons, 'comparison', 'comparisons')}."
    )
