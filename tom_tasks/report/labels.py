"""Scores a run without the questions whose labels are known to be faulty."""

from dataclasses import replace
from itertools import compress

from tom_tasks.errors import TomTasksError
from tom_tasks.runs.run import Run

RELEASED, SOUND = "released", "sound"


def with_sound_labels(run: Run) -> Run:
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
