"""Our own tasks, loaded without the seconds that indexing lm-eval's built-in ones takes."""

import logging
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from lm_eval.tasks import TaskManager

from tom_tasks import include_path
from tom_tasks.errors import TomTasksError, unknown_name
from tom_tasks.metrics.options import read_options

logger = logging.getLogger(__name__)


def task_manager(metadata: dict[str, Any] | None = None) -> Any:
    return TaskManager(include_path=include_path(), include_defaults=False, metadata=metadata)


def load_tasks(names: Sequence[str], metadata: dict[str, Any], folder: str | None = None) -> Any:
    """Tasks, tags and groups: ours, those of other installed benchmarks, and those in the user's folder."""
    from tom_tasks.metrics.benchmark import benchmarks

    if folder and not Path(folder).is_dir():
        raise TomTasksError(f"--include_path names {folder}, which is not a folder.")
    others = [b.folder for b in benchmarks().values() if not b.folder.is_relative_to(include_path())]
    paths = [include_path(), *others, *filter(None, [folder])]
    manager = TaskManager(include_path=paths, include_defaults=False, metadata=metadata)
    for name in (name for name in names or [""] if name not in manager.all_tasks):
        raise unknown_name("Among our tasks", "task", str(name), manager.all_tasks)
    loaded = manager.load(list(names))
    for name in (name for name, task in loaded["tasks"].items() if not hasattr(task, "provenance")):
        raise TomTasksError(f"{name} is not a tom-tasks task. Run it with lm_eval.")
    return loaded


def load_task(name: str, metadata: dict[str, Any], folder: str | None = None) -> Any:
    tasks = load_tasks([name], metadata, folder)["tasks"]
    if name not in tasks:
        raise TomTasksError(f"{name} stands for several tasks. Name one at a time: {', '.join(tasks)}.")
    return tasks[name]


def restore_tags(manager: Any) -> None:
    """`include` hands our tags on to a user's task, and lm-eval then lets that task replace their members."""
    ours = task_manager()
    for tag in ours.all_tags:
        entry, members = manager.task_index[tag], ours.task_index[tag].tags
        if entry.yaml_path is None and entry.tags != members:  # not a task or group of that name
            if strangers := ", ".join(sorted(entry.tags - members)):
                logger.warning(
                    f"The tag {tag} keeps its members, without {strangers}. Give that a `tag` of its own."
                )
            entry.tags = members


def check_early(manager: Any, metadata: dict[str, Any]) -> None:
    """lm-eval's command line matches task names, then loads the model, and only then the tasks.

    Checking ours as they are matched lets a wrong option or `tom_demos` file fail before the model's turn.
    """
    match_tasks = manager.match_tasks

    def match_and_check(patterns: list[str]) -> list[str]:
        names = match_tasks(patterns)
        for name in set(task_manager().all_tasks).intersection(names):
            if read_options(metadata).demos:
                manager.load([name])
        return names

    manager.match_tasks = match_and_check
