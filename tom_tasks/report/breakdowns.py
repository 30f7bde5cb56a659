"""The slices that are too long for lm-eval's table."""

from collections.abc import Iterator, Mapping

from tom_tasks.metrics.statistics import Estimate, by_story, estimate, estimates
from tom_tasks.report import fantom_analyses as fantom
from tom_tasks.report.runs import Run

CONSTRUCTS = "by construct"


def breakdowns(run: Run, reading: str) -> Iterator[tuple[str, Mapping[str, Estimate | int]]]:
    """Each table's title, with this run's scores in it."""
    benchmark = run.scorer.benchmark
    if benchmark == "fantom":
        if run.scorer.robust:
            yield "further analyses", fantom.belief_types(run) | fantom.character_tracking(run, reading)
            yield "wrong answers by cause (counts)", fantom.error_counts(run, reading)
        yield "part level", fantom.shares_over("part", run, reading)
        if "full" in run.task:
            yield "conversation level", fantom.shares_over("conversation", run, reading)
    elif benchmark == "tinytom" and run.is_measured:
        for label in run.questions[0]["labels"]:
            yield f"by {label.removeprefix('metadata.').replace('_', ' ')}", _headline_by(label, run, reading)
    elif benchmark == "opentom":
        yield "by mover and observer", _by_role(run, reading)
    elif benchmark == "exploretom":
        yield "by story type", _headline_by("story_type", run, reading)


def _headline_by(label: str, run: Run, reading: str) -> dict[str, Estimate]:
    headline = run.metrics(reading)[run.scorer.headline]
    values = sorted({judgement[label] for judgement in run.judgements} - {""})
    return {v: estimate(headline, by_story(j for j in run.judgements if j[label] == v)) for v in values}


def _by_role(run: Run, reading: str) -> dict[str, Estimate]:
    families = {judgement["family"] for judgement in run.judgements}
    metrics = {name: metric for name, metric in run.metrics(reading).items() if name in families}
    by_role = {
        role: estimates(metrics, (judgement for judgement in run.judgements if judgement["role"] == role))
        for role in ("mover", "observer")
    }
    return {
        f"{name}, {role}": by_role[role][name]
        for name in metrics
        for role in by_role
        if by_role[role][name].stories
    }
