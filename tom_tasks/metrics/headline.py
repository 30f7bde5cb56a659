"""The one line that says what a task's run found."""

from tom_tasks.metrics.baseline_scores import headline_floor
from tom_tasks.metrics.benchmark import Benchmark
from tom_tasks.metrics.scoring import Scored
from tom_tasks.metrics.statistics import by_story, estimate, tallies

MORE = "Raise --limit or tom_questions."


def headline_sentence(benchmark: Benchmark, run: Scored) -> str:
    """The headline with its interval, and how it stands to the best trivial baseline on the same questions."""
    name = run.scorer.headline
    metric = run.rules.metrics().get(name)
    if metric is None:
        helper = run.scorer.helper_model
        return f"there is no {name}, since the run had no {helper.role if helper else 'such metric'}."
    stories = by_story(map(run.rules.items, run.judgements))
    found = estimate(metric, name, stories)
    interval = found.interval()
    asked = "1 question is" if len(run.judgements) == 1 else f"{len(run.judgements):,} questions are"
    if found.value is None or metric.lacks_a_part(tallies(metric, name, stories).sum(axis=0)):
        return f"{asked} too few for the headline, {name}. {MORE}"
    if interval is None:
        return f"{name} is {found.value:.3f}, but {asked} too few for an interval. {MORE}"

    low, high = interval
    score = f"{name} is {found.value:.3f} (95% interval {low:.3f} to {high:.3f}, {found.stories:,} stories)"
    floor = headline_floor(benchmark, run.rules, run.questions)
    if floor is None:
        return f"{score}."
    if low > floor + 1e-9:
        return f"{score}, which is above the floor of {floor:.3f}."
    if high < floor - 1e-9:
        return f"{score}, which is below the floor of {floor:.3f}."
    return f"{score}, which is within noise of the floor of {floor:.3f}."
