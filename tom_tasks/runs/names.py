"""What rows are called, and the names that a user gives on the command line."""

import re
from collections import Counter
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import replace

from tom_tasks.errors import TomTasksError, unknown_name
from tom_tasks.runs.run import Run

HASHES = ("prompts", "data", "questions")  # These settings say least to a reader, so they are tried last.
METHODS_IN_PRINT = {"cot": "chain of thought", "simtom": "SimToM", "bipalm": "BIP-ALM"}


def natural_order(name: str) -> list[str | int]:
    """A sort key that puts checkpoint-500 before checkpoint-1000."""
    parts = re.split(r"([0-9]{1,18})", name)  # Text and numbers take turns, and text comes first.
    return [int(part) if index % 2 == 1 else part for index, part in enumerate(parts)]


def method_name(run: Run) -> str:
    """The method with its vote, as a row's name has it and as --against takes it."""
    method = run.setup.method
    if run.scorer.method == "cot":
        method += " in one call"
    if vote := run.setup.vote:
        method += f", vote of {vote}"
    return method


def plain_label(run: Run) -> str:
    """The model's name, with its method, vote and filter if it has any."""
    if run.setup.method == "direct" and not run.method_title:
        return run.name + method_name(run).removeprefix("direct") + _probe_and_filter(run)
    return f"{run.name} + {run.method_title or method_name(run)}{_probe_and_filter(run)}"


def names_in_print(runs: Mapping[str, Run]) -> dict[str, str]:
    """Turns the summary's `org/m + cot` into `m, chain of thought`. Each name comes with one of its runs."""
    models = _models_in_print(runs.values())
    are_all_direct = all(method_name(run) == "direct" and not run.method_title for run in runs.values())
    printed = {}
    for name, run in runs.items():
        method = "" if are_all_direct else f", {method_in_print(run)}"
        printed[name] = (
            models[run.name] + method + _probe_and_filter(run) + name.removeprefix(plain_label(run))
        )
    return printed


def method_in_print(run: Run) -> str:
    method = run.setup.method
    return run.method_title or METHODS_IN_PRINT.get(method, method) + method_name(run).removeprefix(method)


def _models_in_print(runs: Iterable[Run]) -> dict[str, str]:
    """By each model's name, that name without its owner, unless another model would then have it too."""
    short_names = {run.name: _without_owner(run) for run in runs}
    uses = Counter(short_names.values())
    return {name: short if uses[short] == 1 else name for name, short in short_names.items()}


def _without_owner(run: Run) -> str:
    """Only a hub's `owner/model` is shortened. A name that the user chose, or a longer path, stays whole."""
    is_of_a_hub = run.name == run.setup.checkpoint and re.fullmatch(r"\w[\w.-]*/[^/]+", run.setup.model)
    return run.name.partition("/")[2] if is_of_a_hub else run.name


def _probe_and_filter(run: Run) -> str:
    probe = f" (probe: {run.setup.probe})" if run.setup.probe else ""
    return probe + (f" (filter: {run.filter})" if run.filter != "none" else "")


def labelled(runs: Sequence[Run]) -> list[Run]:
    """Labels each run with its model, and as many settings as it takes to tell the runs of one task apart."""
    labels = {}
    for namesakes in _group_namesakes(runs):
        settings = [run.named_settings for run in namesakes]
        keys = _distinguishing_settings(settings)
        details_of_runs = [[f"{key}: {own.get(key, 'none')}" for key in keys] for own in settings]
        for run, details in zip(namesakes, details_of_runs, strict=True):
            is_repeated = details_of_runs.count(details) > 1  # Then only the date tells it apart.
            labels[id(run)] = _label_with(run, [*details, run.date] if is_repeated else details)
    return [replace(run, label=labels[id(run)]) for run in runs]


def names_across_tasks(runs: Sequence[Run]) -> list[str]:
    """Names the summary's rows, given one run of each set-up on each task. Equal names share a row.

    A name has a setting only if some task needs it to tell two set-ups apart. So settings that merely differ
    from task to task, such as a limit or a budget, do not split a row.
    """
    needed = set()
    for namesakes in _group_namesakes(runs):
        set_ups = [run.all_but_seed for run in namesakes]
        for key in _distinguishing_settings(set_ups):
            needed |= {(plain_label(namesakes[0]), key, set_up.get(key)) for set_up in set_ups}
    names = []
    for run in runs:
        settings = run.all_but_seed.items()
        details = [f"{key}: {value}" for key, value in settings if (plain_label(run), key, value) in needed]
        names.append(_label_with(run, details))
    return names


def renamed(runs: Sequence[Run], renamings: Sequence[str]) -> list[Run]:
    """Applies each OLD=NEW, where OLD is a model, a model at one revision, a method or a task."""
    known = {name for run in runs for name in (run.setup.model, run.name, method_name(run), run.base_task)}
    printed = {short: name for name, short in _models_in_print(runs).items()}
    given = (_old_and_new(renaming, known | printed.keys()) for renaming in renamings)
    new_names = {old if old in known else printed[old]: new for old, new in given}
    methods = {method_name(run) for run in runs}
    for new, count in Counter(new_names.get(method, method) for method in methods).items():
        if count > 1:
            raise TomTasksError(f"--rename gives {count} methods the name {new!r}. Give each its own.")

    def name_of(run: Run) -> str:
        if run.name in new_names:
            return new_names[run.name]
        return new_names.get(run.setup.model, run.setup.model) + run.name.removeprefix(run.setup.model)

    return [
        replace(
            run,
            name=name_of(run),
            method_title=new_names.get(method_name(run), ""),
            task_title=new_names.get(run.base_task, ""),
        )
        for run in runs
    ]


def _old_and_new(renaming: str, known: Collection[str]) -> tuple[str, str]:
    """Either name may hold `=` itself, as a sweep's folders do, so OLD is the longest start that is known."""
    longest_old, separator, shortest_new = renaming.rpartition("=")
    if not separator or not shortest_new.strip():
        raise TomTasksError(f"--rename takes OLD=NEW, and got {renaming!r}.")
    fitting = [name for name in known if renaming.startswith(f"{name}=")]
    if not fitting:
        raise unknown_name("--rename", "model, method or task", longest_old, known)
    old = max(fitting, key=len)
    return old, renaming.removeprefix(f"{old}=").strip()


def _group_namesakes(runs: Sequence[Run]) -> list[list[Run]]:
    """Groups the runs that would stand in one table under one plain label."""
    groups: dict[tuple[str, str], list[Run]] = {}
    for run in runs:
        groups.setdefault((run.base_task, plain_label(run)), []).append(run)
    return list(groups.values())


def _distinguishing_settings(settings_of_runs: Sequence[Mapping[str, str]]) -> list[str]:
    """Returns the settings that tell these runs apart, without any that adds nothing to those before it."""

    def count_distinct(keys: list[str]) -> int:
        return len({tuple(settings.get(key) for key in keys) for settings in settings_of_runs})

    all_keys = dict.fromkeys(key for settings in settings_of_runs for key in settings)
    chosen: list[str] = []
    for key in sorted(all_keys, key=lambda key: key in HASHES):
        if count_distinct([*chosen, key]) > count_distinct(chosen):
            chosen.append(key)
    return chosen


def _label_with(run: Run, details: Sequence[str]) -> str:
    return f"{plain_label(run)} ({', '.join(details)})" if details else plain_label(run)
