"""What rows are called, and the names that a user gives on the command line."""

import re
from collections.abc import Collection, Sequence

from tom_tasks.errors import TomTasksError, unknown_name
from tom_tasks.metrics.settings import REWORDED, SETTINGS
from tom_tasks.report.runs import Run


def natural_order(name: str) -> list[str | int]:
    """A sort key that puts checkpoint-500 before checkpoint-1000."""
    parts = re.split(r"([0-9]{1,18})", name)  # Text and numbers take turns, and text comes first.
    return [int(part) if index % 2 == 1 else part for index, part in enumerate(parts)]


def plain_label(run: Run) -> str:
    """The model's name, with its method and filter if it has any."""
    method = run.provenance.method
    if run.scorer.method == "cot":
        method += " in one call"
    label = run.name
    if method != "direct":
        label += f" + {method}"
    if run.filter != "none":
        label += f" (filter: {run.filter})"
    return label


def label_runs(runs: Sequence[Run]) -> None:
    """Labels each run with its model, and as many settings as it takes to tell the runs of one task apart."""
    for namesakes in _group_namesakes(runs):
        keys = _distinguishing_settings(namesakes)
        details = [[f"{key}: {run.settings[key]}" for key in keys] for run in namesakes]
        _set_labels(namesakes, details)


def label_across_tasks(runs: Sequence[Run]) -> None:
    """Labels runs for a table of several tasks, where a model's runs under the same settings share a row."""
    groups = _group_namesakes(runs)
    keys_by_label: dict[str, list[str]] = {}
    for namesakes in groups:
        keys = keys_by_label.setdefault(plain_label(namesakes[0]), [])
        for key in _distinguishing_settings(namesakes):
            if key not in keys:
                keys.append(key)
    for namesakes in groups:
        keys = keys_by_label[plain_label(namesakes[0])]
        _set_labels(namesakes, [_unusual_settings(run, keys) for run in namesakes])


def rename(runs: Sequence[Run], renamings: Sequence[str]) -> None:
    """Applies each OLD=NEW, where OLD is a model, or a model at one revision."""
    known = {run.model for run in runs} | {run.name for run in runs}
    new_names = dict(_old_and_new(renaming, known) for renaming in renamings)
    for run in runs:
        if run.name in new_names:
            run.name = new_names[run.name]
        elif run.model in new_names:
            run.name = new_names[run.model] + run.name.removeprefix(run.model)


def _old_and_new(renaming: str, known: Collection[str]) -> tuple[str, str]:
    """Either name may hold `=` itself, as a sweep's folders do, so OLD is the longest start that is known."""
    longest_old, separator, shortest_new = renaming.rpartition("=")
    if not separator or not shortest_new.strip():
        raise TomTasksError(f"--rename takes OLD=NEW, and got {renaming!r}.")
    fitting = [name for name in known if renaming.startswith(f"{name}=")]
    if not fitting:
        raise unknown_name("--rename", "model", longest_old, known)
    old = max(fitting, key=len)
    return old, renaming.removeprefix(f"{old}=").strip()


def _group_namesakes(runs: Sequence[Run]) -> list[list[Run]]:
    """Groups the runs that would stand in one table under one plain label."""
    groups: dict[tuple[str, str], list[Run]] = {}
    for run in runs:
        groups.setdefault((run.base_task, plain_label(run)), []).append(run)
    return list(groups.values())


def _distinguishing_settings(runs: list[Run]) -> list[str]:
    """Returns the settings that tell these runs apart, without any that adds nothing to those before it."""

    def count_distinct(keys: list[str]) -> int:
        return len({tuple(run.settings[key] for key in keys) for run in runs})

    chosen: list[str] = []
    # The hash of the prompts says least to a reader, so it is tried last.
    for key in sorted(runs[0].settings, key=lambda key: key == "prompts"):
        if count_distinct([*chosen, key]) > count_distinct(chosen):
            chosen.append(key)
    return chosen


def _unusual_settings(run: Run, keys: Collection[str]) -> list[str]:
    """Standard values and the hash of the prompts differ from task to task, so they are left unsaid."""
    standard = {setting.name for key, setting in SETTINGS.items() if key not in run.provenance.settings}
    details = []
    for key in keys:
        has_standard_prompts = key == "prompts" and not run.settings[key].endswith(REWORDED)
        if key not in standard and not has_standard_prompts:
            details.append(f"{key}: {run.settings[key]}")
    return details


def _set_labels(runs: list[Run], details_of_runs: list[list[str]]) -> None:
    for run, details in zip(runs, details_of_runs, strict=True):
        if details_of_runs.count(details) > 1:  # Only the date tells repeats of a run apart.
            details = [*details, run.date]
        run.label = plain_label(run)
        if details:
            run.label += f" ({', '.join(details)})"
