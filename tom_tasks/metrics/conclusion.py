"""What a task's run found, and what it may be compared with."""

from dataclasses import dataclass
from functools import cached_property

from tom_tasks.metrics.baseline_scores import headline_floor
from tom_tasks.metrics.benchmark import Benchmark
from tom_tasks.metrics.metric import TOM_SCORE
from tom_tasks.metrics.options import PUBLISHED_EMBEDDER
from tom_tasks.metrics.scoring import Scored
from tom_tasks.metrics.settings import REWORDED
from tom_tasks.metrics.signature import Provenance
from tom_tasks.metrics.statistics import Estimate, Items, by_story, estimate, fitted, tallies


def under_filter(name: str, filter_name: str) -> str:
    return name if filter_name == "none" else f"{name}, filter {filter_name}"


@dataclass(frozen=True)
class Conclusion:
    """One task under one filter. Nothing is computed until it is asked for, since the floor can take seconds."""

    alias: str  # the task's name in lm-eval's table
    filter: str
    benchmark: Benchmark
    provenance: Provenance
    run: Scored
    total: int  # questions that the task has, asked or not

    @property
    def name(self) -> str:
        return under_filter(self.alias, self.filter)

    @cached_property
    def rows(self) -> list[Items]:
        return [self.run.rules.items(judgement) for judgement in self.run.judgements]

    @cached_property
    def headline(self) -> Estimate | None:
        """None if the run lacks its helper model, or has too few questions for it."""
        name, stories = self.run.scorer.headline, by_story(self.rows)
        metric = self.run.rules.metrics().get(name)
        if metric is None:
            return None
        metric = fitted(metric, name, stories)
        found = estimate(metric, name, stories)
        lacks_a_part = metric.lacks_a_part(tallies(metric, name, stories).sum(axis=0))
        return None if found.value is None or lacks_a_part else found

    @cached_property
    def tom_score(self) -> Estimate:
        return estimate(self.run.rules.metrics()[TOM_SCORE], TOM_SCORE, by_story(self.rows))

    @cached_property
    def floor(self) -> float | None:
        return headline_floor(self.benchmark, self.run.rules, self.run.questions) if self.headline else None

    @cached_property
    def published(self) -> dict[str, float]:
        """The headline by model, where the figures were made on the same data with the same prompts."""
        scorer, provenance = self.run.scorer, self.provenance
        settings = provenance.settings
        compares = (
            self.headline is not None
            and provenance.data_origin == "release"
            and not (provenance.changed or settings.get("probe") or settings["prompts"].endswith(REWORDED))
            and not (scorer.uses_embedder and provenance.embedder != PUBLISHED_EMBEDDER)
            and not (self.benchmark.is_bare_text and settings.get("chat") == "yes")
            and scorer.headline not in self.benchmark.published_by_other_rules()
        )
        if not compares:
            return {}
        by_model = self.benchmark.published_scores(provenance.task.removesuffix(f"_{scorer.method}"))
        return {model: row[scorer.headline] for model, row in by_model.items() if scorer.headline in row}
