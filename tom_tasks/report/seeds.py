"""Which runs are seeds of one set-up, and so may be averaged."""

import logging
from collections.abc import Sequence

from tom_tasks.metrics.settings import SETTINGS, fingerprint
from tom_tasks.report.runs import Run

logger = logging.getLogger(__name__)


def set_up_of(run: Run) -> dict[str, str]:
    """Returns what may move the scores of a model and method on a task, apart from the seed.

    A setting at its standard value is left out, since that value may differ from task to task.
    """
    provenance = run.provenance
    question_ids = sorted(question["question_id"] for question in run.questions)
    set_up = {
        # --rename may give two models one name, which does not make them seeds of each other.
        "model": f"{run.model}@{run.revision}" if run.revision else run.model,
        "dtype": run.settings["dtype"],
        **{SETTINGS[key].name: value for key, value in provenance.settings.items() if key != "seed"},
        "backend": run.settings["backend"],
        "version": provenance.version,
        "own hooks": " and ".join(provenance.changed),
        "embedder": provenance.embedder,
        "tokenizer": provenance.tokenizer,
        "data": provenance.data_sha256[:12],
        "questions": fingerprint(question_ids),
    }
    return {name: value for name, value in set_up.items() if value}


def all_but_seed(run: Run) -> tuple[object, ...]:
    return (run.task, run.name, run.provenance.method, run.filter, *set_up_of(run).items())


def group_seeds(runs: Sequence[Run]) -> list[list[Run]]:
    """Groups the runs that differ only in their seed. A group has one run of each seed, in the seeds' order."""
    groups: dict[tuple[object, ...], list[Run]] = {}
    for run in runs:
        groups.setdefault(all_but_seed(run), []).append(run)
    return [_one_for_each_seed(group) for group in groups.values()]


def _one_for_each_seed(runs: list[Run]) -> list[Run]:
    has_seeds = any(run.seed for run in runs)
    kept: dict[str | None, Run] = {}
    for run in sorted(runs, key=lambda run: run.date, reverse=True):
        # Runs with a random seed are separate draws, unless a cache or a copy gave them the same replies.
        draw = f"random {fingerprint(run.responses)}" if run.seed == "random" else run.seed
        if has_seeds and run.seed is None:
            logger.warning(
                f"Left out: {run.task} in {run.path} has no seed, unlike other runs of its set-up."
            )
        elif draw in kept:
            logger.warning(f"Left out: {run.task} in {run.path} was run again, in {kept[draw].path}.")
        else:
            kept[draw] = run
    # Sorting by length first puts seed 9 before seed 10.
    return sorted(kept.values(), key=lambda run: (len(run.seed or ""), run.seed or "", run.date))
