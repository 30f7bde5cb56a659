"""What rows are called, and the names that a user gives on the command line."""

import re
from collections.abc import Collection, Sequence
from typing import TYPE_CHECKING

from tom_tasks.errors import TomTasksError, unknown_name
from tom_tasks.metrics.settings import REWORDED, SETTINGS

if TYPE_CHECKING:
    from tom_tasks.report.runs import Run


def natural_order(name: str) -> list[str | int]:
    """checkpoint-500 before checkpoint-1000."""
    return [int(part) if at % 2 else part for at, part in enumerate(re.split(r"([0-9]{1,18})", name))]


def plain_label(run: "Run") -> str:
    method = run.provenance.method + (" in one call" if run.scorer.method == "cot" else "")
    return (
        run.name + f" + {method}" * (method != "direct") + f" (filter: {run.filter})" * (run.filter != "none")
    )


def label_runs(runs: Sequence["Run"]) -> None:
    """The model's name, and as much more as it takes to tell the runs of one table apart."""
    for alike in _twins(runs):
        keys = _telling(alike)
        _set_labels(alike, [[f"{key}: {run.settings[key]}" for key in keys] for run in alike])


def label_across_tasks(runs: Sequence["Run"]) -> None:
    """For a table of several tasks, where a model's runs under the same settings share a row."""
    keys: dict[str, dict[str, None]] = {}
    for alike in _twins(runs):
        keys.setdefault(plain_label(alike[0]), {}).update(dict.fromkeys(_telling(alike)))
    for alike in _twins(runs):
        _set_labels(alike, [_unusual(run, keys[plain_label(run)]) for run in alike])


def _unusual(run: "Run", keys: Collection[str]) -> list[str]:
    """Standard values differ from task to task, so they are left unsaid."""
    usual = {s.name for key, s in SETTINGS.items() if key not in run.provenance.settings}
    told = [f"{key}: {run.settings[key]}" for key in keys if key not in usual]
    return [text for text in told if not text.startswith("prompts") or text.endswith(REWORDED)]


def _twins(runs: Sequence["Run"]) -> list[list["Run"]]:
    groups: dict[tuple[str, str], list[Run]] = {}
    for run in runs:
        groups.setdefault((run.base_task, plain_label(run)), []).append(run)
    return list(groups.values())


def _telling(alike: list["Run"]) -> list[str]:
    """The settings that tell these runs apart. One that adds nothing to those before it is left out."""
    keys: list[str] = []

    def distinct(*more: str) -> int:
        return len({tuple(run.settings[key] for key in (*keys, *more)) for run in alike})

    for key in sorted(alike[0].settings, key=lambda key: key == "prompts"):
        keys += [key] * (distinct(key) > distinct())
    return keys


def _set_labels(alike: list["Run"], details: list[list[str]]) -> None:
    for run, told_by in zip(alike, details, strict=True):
        extra = [*told_by, run.date] if details.count(told_by) > 1 else told_by
        run.label = plain_label(run) + (f" ({', '.join(extra)})" if extra else "")


def rename(runs: Sequence["Run"], renamings: Sequence[str]) -> None:
    """OLD is a model, or a model at one revision. It may hold `=` itself, as a sweep's folders do."""
    known, new_names = {name for run in runs for name in (run.model, run.name)}, {}
    for text in renamings:
        splits = [(text[: at.start()], text[at.end() :].strip()) for at in re.finditer("=", text)]
        if not splits or not splits[-1][1]:
            raise TomTasksError(f"--rename takes OLD=NEW, and got {text!r}.")
        if not (fitting := [split for split in splits if split[0] in known]):
            raise unknown_name("--rename", "model", splits[-1][0], known)
        new_names[fitting[-1][0]] = fitting[-1][1]
    for run in runs:
        run.name = new_names.get(run.name) or new_names.get(run.model, run.model) + run.name[len(run.model) :]
