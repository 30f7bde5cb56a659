"""Which runs are seeds of one set-up, and so may be averaged."""

import logging
from collections.abc import Sequence

from tom_tasks.runs.run import Run
from tom_tasks.utils.hashes import fingerprint

logger = logging.getLogger(__name__)


def set_up_key(run: Run) -> tuple[object, ...]:
    return (run.task, run.name, run.setup.method, run.filter, *run.all_but_seed.items())


def group_seeds(runs: Sequence[Run]) -> list[list[Run]]:
    """Groups the runs that differ only in their seed. A group has one run of each seed, in the seeds' order."""
    groups: dict[tuple[object, ...], list[Run]] = {}
    for run in runs:
        groups.setdefault(set_up_key(run), []).append(run)
    return [_one_for_each_seed(group) for group in groups.values()]


def _one_for_each_seed(runs: list[Run]) -> list[Run]:
    has_seeds = any(run.setup.seed for run in runs)
    kept: dict[str, Run] = {}
    for run in sorted(runs, key=lambda run: run.date, reverse=True):
        # Runs with a random seed are separate draws, unless a cache or a copy gave them the same replies.
        draw = f"random {fingerprint(run.responses)}" if run.setup.seed == "random" else run.setup.seed
        if has_seeds and not run.setup.seed:
            logger.warning(
                f"Left out: {run.task} in {run.path} has no seed, unlike other runs of its set-up."
            )
        elif draw in kept:
            logger.warning(f"Left out: {run.task} in {run.path} was run again, in {kept[draw].path}.")
        else:
            kept[draw] = run
    # Sorting by length first puts seed 9 before seed 10.
    return sorted(kept.values(), key=lambda run: (len(run.setup.seed), run.setup.seed, run.date))
