"""What the audit counts: each question's being right, whatever the task's headline."""

from collections import defaultdict
from collections.abc import Sequence
from statistics import fmean

from tom_tasks.metrics.statistics import Judgement
from tom_tasks.runs.run import Run


def verdicts_of(run: Run) -> dict[str, Judgement]:
    """By question. Those of `tom_score` count, and free text where an embedder has judged it.

    A faulty label does not: a shortcut misses many of those, and so does whoever reasons without a fault.
    """
    faulty = run.faulty_labels
    verdicts = (run.scorer.under(run.rules.reading, judgement) for judgement in run.judgements)
    return {
        verdict["question_id"]: verdict
        for verdict in verdicts
        if verdict.get("right") is not None
        and verdict["question_id"] not in faulty
        and (run.scorer.in_tom_score(verdict) or verdict.get("measured") is not None)
    }


def rights_of(seeds: Sequence[Run]) -> dict[str, float]:
    """By question, the share of the seeds that got it right."""
    rights = defaultdict(list)
    for run in seeds:
        for question_id, verdict in verdicts_of(run).items():
            rights[question_id].append(verdict["right"])
    return {question_id: fmean(own) for question_id, own in rights.items()}
