"""Scores a run without the questions whose labels are known to be faulty."""

from dataclasses import replace
from itertools import compress

from tom_tasks.errors import TomTasksError
from tom_tasks.runs.run import Run

RELEASED, SOUND = "released", "sound"


def with_sound_labels(run: Run) -> Run:
    if run.benchmark.faulty_labels and run.setup.data_origin == "local" and not run.has_released_ids:
        raise TomTasksError(
            f"--labels sound knows the faulty labels by their places in the release, and {run.task} in {run.path} "
            "was run on another file. Repeat it on the release, or leave it out with --tasks."
        )
    kept = [question["question_id"] not in run.faulty_labels for question in run.questions]
    if not any(kept):
        raise TomTasksError(
            f"Every question of {run.task} in {run.path} has a faulty label. Raise --limit, or drop --labels."
        )
    return replace(
        run,
        questions=list(compress(run.questions, kept)),
        responses=list(compress(run.responses, kept)),
        judgements=list(compress(run.judgements, kept)),
        setup=replace(run.setup, labels=SOUND, faulty_left_out=kept.count(False)),
    )
