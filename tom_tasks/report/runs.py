"""A logged run, as the report's tables see it."""

from dataclasses import dataclass, field
from pathlib import Path

from tom_tasks.metrics.benchmark import Benchmark
from tom_tasks.metrics.options import Options
from tom_tasks.metrics.scoring import Scored
from tom_tasks.metrics.signature import Provenance
from tom_tasks.metrics.usage import Usage


@dataclass(kw_only=True)
class Run(Scored):
    """One task of one evaluation, under one of its filters."""

    path: Path
    date: str
    model: str
    revision: str
    name: str  # the model at its revision, or what the user renamed it to
    settings: dict[str, str]  # all that may tell two runs of a model apart, by the names that reports use
    options: Options
    provenance: Provenance
    benchmark: Benchmark
    asked: int
    total: int  # questions that the task has, asked or not
    groups: dict[str, list[str]] = field(default_factory=dict)  # those that it was run in, with their members
    filter: str = "none"
    label: str = ""
    usage: Usage | None = None  # of its average question, once its samples are read

    @property
    def seed(self) -> str | None:
        return self.provenance.settings.get("seed")

    @property
    def probe(self) -> str:
        return self.provenance.settings.get("probe", "")

    @property
    def base_task(self) -> str:
        """The task without its prompting method: runs that share it ask the same questions."""
        return self.task.removesuffix(f"_{self.scorer.method}")

    @property
    def lacks_counts(self) -> bool:
        """Whether its scores need token counts that it did not store, though it names a tokenizer."""
        helper = self.scorer.helper_model
        needs_counts = helper is not None and helper.role == "tokenizer" and not helper.fallback
        return needs_counts and self.provenance.tokenizer is None and self.options.tokenizer is not None
