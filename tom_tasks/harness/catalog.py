"""Our own tasks, loaded without the seconds that indexing lm-eval's built-in ones takes."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from lm_eval.tasks import TaskManager

from tom_tasks import include_path
from tom_tasks.errors import TomTasksError, unknown_name
from tom_tasks.harness.task import TomTask
from tom_tasks.registry import benchmarks


def task_manager(metadata: dict[str, Any] | None = None, folder: str | None = None) -> TaskManager:
    """It knows our tasks, those of other installed benchmarks, and those in the user's folder."""
    paths: list[str | Path] = [include_path()]
    paths += [b.folder for b in benchmarks().values() if not b.folder.is_relative_to(include_path())]
    if folder:
        if not Path(folder).is_dir():
            raise TomTasksError(f"--include_path names {folder}, which is not a folder.")
        paths.append(folder)
    return TaskManager(include_path=paths, include_defaults=False, metadata=metadata)


def load_tasks(names: Sequence[str], metadata: dict[str, Any], folder: str | None = None) -> dict[str, Any]:
    """What lm-eval's `evaluate` takes as its `task_dict`. The names may be those of tags and groups too."""
    manager = task_manager(metadata, folder)
    for name in names or [""]:
        if name not in manager.all_tasks:
            raise unknown_name("Among our tasks", "task", str(name), manager.all_tasks)
    loaded = manager.load(list(names))
    for name, task in loaded["tasks"].items():
        if not isinstance(task, TomTask):
            raise TomTasksError(f"{name} is not a tom-tasks task. Run it with lm_eval.")
    return loaded


def load_task(name: str, metadata: dict[str, Any], folder: str | None = None) -> TomTask:
    tasks = load_tasks([name], metadata, folder)["tasks"]
    if name not in tasks:
        raise TomTasksError(f"{name} stands for several tasks. Name one at a time: {', '.join(tasks)}.")
    return tasks[name]
