"""What a task's run found, and what it may be compared with."""

from dataclasses import dataclass
from functools import cached_property

from tom_tasks.metrics.baseline_scores import headline_floor
from tom_tasks.metrics.options import PUBLISHED_EMBEDDER
from tom_tasks.metrics.statistics import Estimate, by_story, estimate, fitted, tallies
from tom_tasks.metrics.tom_score import TOM_SCORE
from tom_tasks.runs.run import Run
from tom_tasks.runs.settings import REWORDED


def under_filter(name: str, filter_name: str) -> str:
    return name if filter_name == "none" else f"{name}, filter {filter_name}"


@dataclass(frozen=True)
class Conclusion:
    """Nothing is computed until it is asked for, since the floor can take seconds."""

    run: Run

    @property
    def name(self) -> str:
        return under_filter(self.run.label, self.run.filter)

    @cached_property
    def headline(self) -> Estimate | None:
        """None if the run lacks its helper model, or has too few questions for it."""
        name, stories = self.run.scorer.headline, by_story(self.run.rows)
        metric = self.run.rules.metrics().get(name)
        if metric is None:
            return None
        metric = fitted(metric, name, stories)
        found = estimate(metric, name, stories)
        lacks_a_part = metric.lacks_a_part(tallies(metric, name, stories).sum(axis=0))
        return None if found.value is None or lacks_a_part else found

    @cached_property
    def tom_score(self) -> Estimate:
        return estimate(self.run.rules.metrics()[TOM_SCORE], TOM_SCORE, by_story(self.run.rows))

    @cached_property
    def floor(self) -> float | None:
        return (
            headline_floor(self.run.benchmark, self.run.rules, self.run.questions) if self.headline else None
        )

    @cached_property
    def published(self) -> dict[str, float]:
        """The headline by model, where the figures were made on the same data with the same prompts."""
        scorer, setup = self.run.scorer, self.run.setup
        compares = (
            self.headline is not None
            and setup.data_origin == "release"
            and not (setup.changed or setup.probe or setup.prompts.endswith(REWORDED))
            and not (scorer.uses_embedder and setup.embedder != PUBLISHED_EMBEDDER)
            and not (self.run.benchmark.is_bare_text and setup.chat == "yes")
            and scorer.headline not in self.run.benchmark.published_by_other_rules()
        )
        if not compares:
            return {}
        by_model = self.run.benchmark.published_scores(setup.task.removesuffix(f"_{scorer.method}"))
        return {model: row[scorer.headline] for model, row in by_model.items() if scorer.headline in row}
