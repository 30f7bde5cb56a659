"""Finds the runs in lm-eval's output folders, and scores their logged replies again."""

import logging
from collections.abc import Sequence
from pathlib import Path

from tom_tasks.errors import DataError, TomTasksError, unknown_name
from tom_tasks.metrics.options import ROBUST
from tom_tasks.runs import files
from tom_tasks.runs.files import BOTH_FLAGS
from tom_tasks.runs.logged_results import LoggedTask, tasks_in
from tom_tasks.runs.logged_samples import Documents, scored_again
from tom_tasks.runs.names import labelled
from tom_tasks.runs.run import Run

logger = logging.getLogger(__name__)


def load_runs(
    paths: Sequence[Path], embedder: str | None = None, tasks: Sequence[str] = (), reading: str = ROBUST
) -> list[Run]:
    """`tasks` may name groups; without any, all.

    A run that cannot be used is left out with a warning, unless there is no other.
    """
    places = ", ".join(map(str, paths))
    found: list[LoggedTask] = []
    left_out = []
    for file in files.results_files(paths):
        try:
            found += tasks_in(file)
        except (TomTasksError, OSError) as error:
            left_out.append(str(error))
    _warn_of_weighted_groups(found)
    known = {name for task in found for name in task.names}
    if known and (unknown := [task for task in tasks if task not in known]):
        no_such_task = unknown_name(f"--tasks, in {places}", "run of", unknown[0], known)
        raise TomTasksError(" ".join([str(no_such_task), *left_out]))

    runs: list[Run] = []
    seen: Documents = {}
    for task in found:
        if tasks and task.names.isdisjoint(tasks):
            continue
        try:
            runs += scored_again(task, embedder, reading, seen)
        except (DataError, OSError) as error:
            left_out.append(str(error))
    if not runs:
        raise TomTasksError(
            left_out[0] if left_out else f"No results of a tom-tasks task are in {places}. {BOTH_FLAGS}"
        )
    for message in left_out:
        logger.warning(f"Left out: {message}")
    return labelled(runs)


def _warn_of_weighted_groups(tasks: Sequence[LoggedTask]) -> None:
    weighted = (
        (name, task.path) for task in tasks for name, members in task.setup.groups.items() if not members
    )
    for name, path in dict.fromkeys(weighted):
        logger.warning(f"Left out: the group {name} in {path} needs `weight_by_size: false`.")
