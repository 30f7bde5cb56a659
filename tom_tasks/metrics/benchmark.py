"""The declaration of a benchmark: all that the pack and its tools know of it."""

import csv
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path

import yaml

from tom_tasks.metrics.baselines import Baseline, Guesser
from tom_tasks.metrics.definitions import Definition, read_definition
from tom_tasks.metrics.metric import MEAN, SET_SHARE, Metric
from tom_tasks.metrics.question import Document, Question
from tom_tasks.metrics.scorer import Scorer
from tom_tasks.metrics.scoring import Scored
from tom_tasks.metrics.statistics import Estimate
from tom_tasks.utils.releases import DataFile

NOT_COMPARABLE = "*"  # ends the heading of a column of published.csv that was made by other rules

Breakdown = tuple[str, Mapping[str, Estimate | int]]  # a table's title, and its scores or counts


@dataclass(frozen=True)
class Benchmark:
    name: str
    """Every question_id starts with it and a slash."""
    folder: Path
    """It holds the YAML files of the tasks."""
    files: Sequence[DataFile]
    """Those that `tom-tasks data` lists and fetches."""
    scorers: Sequence[Scorer]
    """All of them. The first is that of the main task."""
    columns: Mapping[str, str]
    """The metrics of the paper's table, each with its heading."""
    published: str = ""
    """The source of the folder's published.csv, if it has one."""
    licence: str = ""
    """That of its data, for `tom-tasks list`."""
    strata: Sequence[str] = ()
    """The labels or fields that `tom_questions` keeps in proportion within each kind of question, the main one first."""
    baselines: Sequence[Baseline] = ()
    """Those besides Random and Majority."""
    guesser: Guesser = field(default_factory=Guesser)
    """How the Random baseline answers."""
    breakdowns: Callable[[Scored], Iterable[Breakdown]] = lambda _: ()
    """Further tables for the report."""
    questions_of: Callable[[list[Document]], list[Question]] = lambda documents: documents
    """Completes the documents of an exported task, so that the report can read its runs."""
    reordered: Callable[[Question, int], Question | None] = lambda _question, _places: None
    """For the probe of that name: the question with its options rotated by so many places, if it lists them."""
    exported: Sequence[str] = ()
    """The tasks that `tom-tasks export` writes."""
    title: str = ""
    """Its name in print, such as Hi-ToM. Without one, tables use `name`."""
    caveat: str = ""
    """For one that falls to trivial rules: what its scores cannot show. Runs and reports print it,
    and a summary's mean leaves the benchmark out."""
    why_no_reward: str = ""
    """If it is set, `reward` refuses the benchmark's tasks, and gives this reason."""

    @property
    def main_task(self) -> str:
        return self.scorers[0].task.stem

    @property
    def is_bare_text(self) -> bool:
        """Whether its authors scored by likelihood, and so with no chat template."""
        return not self.scorers[0].is_generative

    @cached_property
    def definitions(self) -> dict[str, Definition]:
        """Those of all our tasks on this benchmark, by name."""
        folders = sorted({scorer.task.parent for scorer in self.scorers})
        return {path.stem: read_definition(path) for folder in folders for path in folder.glob("*.yaml")}

    @cached_property
    def sizes(self) -> dict[str, dict[str, str]]:
        """For `tom-tasks list`: each task's row of the folder's sizes.csv, if it has one."""
        if not (self.folder / "sizes.csv").is_file():
            return {}
        with (self.folder / "sizes.csv").open(encoding="utf-8") as file:
            return {row["task"]: row for row in csv.DictReader(file)}

    @cached_property
    def faulty_labels(self) -> dict[str, str]:
        """By question_id, why its released label is wrong or doubtful. The folder's faulty_labels.yml lists them."""
        path = self.folder / "faulty_labels.yml"
        kinds = yaml.safe_load(path.read_bytes()) if path.is_file() else []
        return {question_id: kind["reason"] for kind in kinds for question_id in kind["questions"]}

    def protocol(self, task: str, scorer: Scorer) -> Definition:
        """The definition that a run is held against: that of our task of this name, or else its scorer's."""
        return self.definitions.get(task, scorer.definition)

    def scorer_of(self, task: str) -> Scorer:
        """The one that this task's YAML names."""
        named = self.definitions[task]["process_results"]
        return next(scorer for scorer in self.scorers if scorer.definition["process_results"] == named)

    def select(self, kept: list[Question], everything: list[Question]) -> list[Question]:
        """The questions to ask, once a user's `process_docs` has kept only some."""
        return kept

    def published_scores(self, task: str) -> dict[str, dict[str, float]]:
        """Each published model's scores, as fractions. A file with no `task` column reports the main task."""
        scores = {}
        for row in self._published_rows():
            if row.pop("task", self.main_task) == task:
                model = row.pop("model")
                scores[model] = {
                    heading.removesuffix(NOT_COMPARABLE): round(float(percentage) / 100, 4)
                    for heading, percentage in row.items()
                    if percentage
                }
        return scores

    def published_by_other_rules(self) -> set[str]:
        """The metrics whose published scores cannot be compared with ours."""
        headings = {heading for row in self._published_rows() for heading in row}
        return {name.removesuffix(NOT_COMPARABLE) for name in headings if name.endswith(NOT_COMPARABLE)}

    def _published_rows(self) -> list[dict[str, str]]:
        if not self.published:
            return []
        with (self.folder / "published.csv").open(encoding="utf-8") as file:
            return list(csv.DictReader(file))


def exported_metrics(path: Path, **aggregations: Metric) -> dict[str, Metric]:
    """The `metric_list` of a template, so that a scorer need not list it again.

    `aggregations` gives our counterpart of each function of utils.py that it names, besides the two usual ones.
    """
    counterparts = {"mean": MEAN, "set_share": SET_SHARE, **aggregations}
    metrics = {}
    for entry in read_definition(path)["metric_list"]:
        metric = counterparts[entry["aggregation"].removeprefix("utils.")]
        metrics[entry["metric"]] = replace(metric, higher_is_better=entry["higher_is_better"])
    return metrics
