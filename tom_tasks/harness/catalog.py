"""Our own tasks, loaded without the seconds that indexing lm-eval's built-in ones takes."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import yaml
from lm_eval.tasks import TaskManager

from tom_tasks import include_path
from tom_tasks.errors import TomTasksError, unknown_name
from tom_tasks.harness.task import TomTask
from tom_tasks.metrics.definitions import read_definition
from tom_tasks.registry import benchmarks

Folder = str | Path | None  # that of the user's own YAML


def task_manager(metadata: dict[str, Any] | None = None, folder: Folder = None) -> TaskManager:
    """It knows our tasks, those of other installed benchmarks, and those in the user's folder."""
    paths: list[str | Path] = [include_path()]
    paths += [b.folder for b in benchmarks().values() if not b.folder.is_relative_to(include_path())]
    if folder:
        if not Path(folder).is_dir():
            raise TomTasksError(
                f"include_path names {folder}, which is not a folder. Name the one with your YAML."
            )
        paths.append(Path(folder).resolve())  # the results name each task's file, for the audit's commands
    return TaskManager(include_path=paths, include_defaults=False, metadata=metadata)


def load_tasks(names: Sequence[str], metadata: dict[str, Any], folder: Folder = None) -> dict[str, Any]:
    """What lm-eval's `evaluate` takes as its `task_dict`. The names may be those of tags and groups too."""
    manager = task_manager(metadata, folder)
    for name in names or [""]:
        if name not in manager.all_tasks:
            raise _unknown_task(str(name), manager.all_tasks, folder)
    try:
        loaded = manager.load(list(names))
    except Exception as error:
        if isinstance(error, TomTasksError) or not folder:
            raise
        raise TomTasksError(
            f"{', '.join(names)} cannot be loaded ({type(error).__name__}: {error}). "
            f"Check the templates and functions in {folder}."
        ) from error
    for name, task in loaded["tasks"].items():
        if not isinstance(task, TomTask):
            raise TomTasksError(f"{name} is not a tom-tasks task. Run it with lm_eval.")
    return loaded


def load_task(name: str, metadata: dict[str, Any], folder: Folder = None) -> TomTask:
    tasks = load_tasks([name], metadata, folder)["tasks"]
    if name not in tasks:
        raise TomTasksError(f"{name} stands for several tasks. Name one at a time: {', '.join(tasks)}.")
    return tasks[name]


def _unknown_task(name: str, known: Sequence[str], folder: Folder) -> TomTasksError:
    if not folder:
        error = unknown_name("Among our tasks", "task", name, known)
        return TomTasksError(f"{error} A task of your own needs its folder as include_path.")
    error = unknown_name(f"Among our tasks and those in {folder}", "task", name, known)
    # lm-eval passes over a file that it cannot read, and says nothing.
    for path in sorted(Path(folder).rglob("*.yaml")):
        try:
            read_definition(path)
        except (OSError, yaml.YAMLError, AttributeError, TypeError, RecursionError) as fault:
            return TomTasksError(f"{error} It may be in {path}, which cannot be read: {fault}")
    return TomTasksError(f"{error} A task's name is the `task` of a file that ends in .yaml.")
