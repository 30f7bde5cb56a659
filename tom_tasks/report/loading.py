"""Finds the runs in lm-eval's output folders, and scores their logged replies again."""

import logging
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from tom_tasks.errors import DataError, TomTasksError, unknown_name
from tom_tasks.metrics.options import ROBUST
from tom_tasks.metrics.settings import in_order
from tom_tasks.report import files
from tom_tasks.report.files import BOTH_FLAGS
from tom_tasks.report.logged_results import runs_in
from tom_tasks.report.logged_samples import scored_again
from tom_tasks.report.names import label_runs
from tom_tasks.report.runs import Run

logger = logging.getLogger(__name__)


def load_runs(
    paths: Sequence[Path], embedder: str | None = None, tasks: Sequence[str] = (), reading: str = ROBUST
) -> list[Run]:
    """`tasks` may name groups; without any, all.

    A run that cannot be used is left out with a warning, unless there is no other.
    """
    places = ", ".join(map(str, paths))
    found: list[Run] = []
    left_out = []
    for file in files.results_files(paths):
        try:
            found += runs_in(file)
        except (TomTasksError, OSError) as error:
            left_out.append(str(error))
    known = {name for run in found for name in (run.task, *run.groups)}
    if known and (unknown := [task for task in tasks if task not in known]):
        no_such_task = unknown_name(f"--tasks, in {places}", "run of", unknown[0], known)
        raise TomTasksError(" ".join([str(no_such_task), *left_out]))

    runs: list[Run] = []
    for run in found:
        if tasks and not {run.task, *run.groups} & set(tasks):
            continue
        try:
            runs += _with_samples(run, embedder, reading)
        except (DataError, OSError) as error:
            left_out.append(str(error))
    if not runs:
        raise TomTasksError(
            left_out[0] if left_out else f"No results of a tom-tasks task are in {places}. {BOTH_FLAGS}"
        )
    for message in left_out:
        logger.warning(f"Left out: {message}")
    label_runs(runs)
    return runs


def _with_samples(run: Run, embedder: str | None, reading: str) -> list[Run]:
    if not run.provenance.scorer:
        raise DataError(f"{run.task} in {run.path} has its own process_results, which cannot be run again.")
    samples = files.samples_file(run.path, run.task)
    if samples is None:
        name = files.samples_name(run.path, run.task)
        raise DataError(f"{run.path} has no {name} beside it: it was run without --log_samples. {BOTH_FLAGS}")
    if run.scorer.authors_metrics:  # the signature is that of the scores shown, not of those stored
        run.provenance.settings = in_order(run.provenance.settings | {"reading": reading})
    return scored_again(replace(run, rules=replace(run.rules, reading=reading)), samples, embedder)
