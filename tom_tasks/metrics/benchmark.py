"""All that the pack adds to a benchmark's folder, in one declaration. The tools know only this type."""

import csv
import importlib
import pkgutil
import sys
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache, cached_property
from importlib.metadata import entry_points
from pathlib import Path
from random import Random
from typing import Any

from tom_tasks.errors import TomTasksError
from tom_tasks.metrics import readers
from tom_tasks.metrics.definitions import read_definition
from tom_tasks.metrics.options import ROBUST
from tom_tasks.metrics.overall import TOM_SCORE, floor_of, majority_options
from tom_tasks.metrics.question import Question
from tom_tasks.metrics.scorer import Scorer
from tom_tasks.metrics.statistics import Aggregate, Estimate, Judgement, estimates
from tom_tasks.utils.releases import DataFile

ENTRY_POINTS = "tom_tasks.benchmarks"
# A baseline: a question -> an option's index, a reply, or None where it does not apply.
Policy = Callable[[Question], int | str | None]


@dataclass(kw_only=True)
class Scored:
    """One task's judged replies, under one reading."""

    task: str
    scorer: Scorer
    reading: str = ROBUST
    is_measured: bool = True  # by the scorer's instrument, if it has one
    questions: list[Question] = field(default_factory=list)
    responses: list[Any] = field(default_factory=list)
    judgements: list[Judgement] = field(default_factory=list)

    def aggregates(self) -> dict[str, Aggregate]:
        lacking = () if self.is_measured or not self.scorer.instrument else self.scorer.instrument.metrics
        lacking += (TOM_SCORE,) * (self.scorer.floor is None)
        return {
            name: how for name, how in self.scorer.aggregates(self.reading).items() if name not in lacking
        }

    def scores(self, judgements: Iterable[Judgement] | None = None, *names: str) -> dict[str, Estimate]:
        """By default, every metric on every judgement."""
        items = (
            self.scorer.items(j, self.reading)
            for j in (self.judgements if judgements is None else judgements)
        )
        return estimates({n: how for n, how in self.aggregates().items() if n in names or not names}, items)

    def score_where(self, name: str, **labels: Any) -> Estimate:
        """One metric, on the questions that have these labels."""
        return self.scores((j for j in self.judgements if labels.items() <= j.items()), name)[name]

    def score_by(self, label: str, name: str) -> dict[str, Estimate]:
        values = sorted({j[label] for j in self.judgements} - {""})
        return {value: self.score_where(name, **{label: value}) for value in values}


def each_choice(question: Question, _generator: Random) -> list[tuple[str, Any]]:
    return [(choice, None) for choice in question["choices"] or [""]]


@dataclass(frozen=True)
class Benchmark:
    name: str  # every question_id starts with it and a slash
    folder: Path
    files: Sequence[DataFile]
    scorers: Sequence[Scorer]  # the first stands behind utils.process_results
    exported: Sequence[
        str
    ]  # the authors' own tasks; published.csv reports the first, unless it has a `task` column
    columns: Mapping[str, str]  # the paper's table: metric -> heading
    published: str = ""  # the source of published.csv
    other_rules: tuple[str, ...] = ()  # published metrics that were not made as ours are
    readers: tuple[str, ...] = ()  # the modules of readers/ that utils.py needs
    # Each reply that a guesser may give, with its measurement.
    guesses: Callable[[Question, Random], list[tuple[str, Any]]] = each_choice
    # More baselines. One that lives in a later room is given by its dotted name, as a hook is in YAML.
    # A new trivial one may raise tom_score's floor, and so the versions of the tasks.
    policies: Mapping[str, Policy | str] = field(default_factory=dict)
    not_trivial: tuple[str, ...] = ()  # the policies that a model is not marked for failing to beat
    # For tom_score's floor: more chances on a question, such as Random's where the question lists no choices.
    chances: Callable[[Question], Mapping[str, float]] = lambda _: {}
    # Its metrics are sums and products of the `right…` fields, so their means give Random's exact scores.
    is_linear: bool = False
    no_baseline: tuple[str, ...] = ()  # endings of the metrics on which guessing means nothing
    breakdowns: Callable[[Scored], Iterable[tuple[str, Mapping[str, Estimate | int]]]] = lambda _: ()
    # (what the user's process_docs kept, all questions) -> those kept, told of what is gone
    after_selection: Callable[[list[Question], list[Question]], list[Question]] | None = None
    # A prompt without its closing words, for the methods of `tom-tasks run`. None if they do not fit.
    open_prompt: Callable[[str], str] | None = None
    tuned: Scorer | None = None  # of the task that `tom-tasks tune` finds examples for

    def __post_init__(self) -> None:
        object.__setattr__(
            self, "files", [f._replace(sample=f.sample or self.folder / "sample") for f in self.files]
        )
        if self.readers:  # where its utils.py looks before it loads an exported copy
            sys.modules[f"{self.name}_readers"] = readers

    def owns(self, hook: Any) -> bool:
        """Whether a hook is from its utils.py or an unchanged copy; lm-eval loads that anew, by path."""
        code = getattr(getattr(hook, "func", hook), "__code__", None)
        source = Path(code.co_filename if code else "")
        return source.is_file() and source.read_bytes() == (self.folder / "utils.py").read_bytes()

    def floor(self, scorer: Scorer, questions: Sequence[Question]) -> float:
        counted = [q for q in questions if scorer.in_tom_score({"kind": q["kind"], **q["labels"]})]
        return floor_of(counted, self._chances_on(counted, scorer))

    def policy_functions(self) -> dict[str, Policy]:
        return {
            name: pkgutil.resolve_name(policy) if isinstance(policy, str) else policy
            for name, policy in self.policies.items()
        }

    def _chances_on(self, questions: Sequence[Question], scorer: Scorer) -> Iterator[dict[str, float]]:
        """For each question, the chance that each trivial baseline gets it right."""
        policies = {
            name: how for name, how in self.policy_functions().items() if name not in self.not_trivial
        }
        for question, commonest in zip(questions, majority_options(questions), strict=True):
            chances: dict[str, float] = {}
            if options := len(question["choices"]):
                chances = {"Random": 1 / options, "Majority": min(commonest, options - 1) == question["gold"]}
            # Where a policy has nothing to say, it does as Majority does.
            fallback = chances.get("Majority", 0.0)
            for name, policy in policies.items():
                right = self._is_right(question, policy(question), scorer)
                chances[name] = fallback if right is None else right
            for name, script in scorer.stand_ins.items():
                chances[name] = scorer.judge(question, script(question))["right"]
            yield chances | dict(self.chances(question))

    def _is_right(self, question: Question, answer: int | str | None, scorer: Scorer) -> bool | None:
        """Of a policy's answer. None if it gave none that this task can take."""
        if isinstance(answer, int):
            return min(answer, len(question["choices"]) - 1) == question["gold"]
        if answer is None or scorer.output_type != "generate_until":
            return None
        return scorer.judge(question, answer)["right"]

    def protocol(self, task: str, scorer: Scorer) -> dict[str, Any]:
        """The definition that a run is held against: that of our task of this name, or else its scorer's."""
        paths = (known.task.parent / f"{task}.yaml" for known in self.scorers)
        return next((read_definition(path) for path in paths if path.is_file()), scorer.definition)

    @cached_property
    def definitions(self) -> list[dict[str, Any]]:
        """Those of all our tasks on this benchmark."""
        folders = {scorer.task.parent for scorer in self.scorers}
        return [read_definition(path) for folder in folders for path in folder.glob("*.yaml")]

    def scorer_of(self, task: str) -> Scorer:
        """That of one of the tasks in its folder."""
        module, _, name = read_definition(self.folder / f"{task}.yaml")["process_results"].rpartition(".")
        return self.scorers[0] if module == "utils" else getattr(importlib.import_module(module), name)

    def published_scores(self, task: str) -> dict[str, dict[str, float]]:
        """Model -> metric -> fraction. The file holds percentages, as printed."""
        if not self.published:
            return {}
        with (self.folder / "published.csv").open(encoding="utf-8") as file:
            return {
                row.pop("model"): {name: round(float(cell) / 100, 4) for name, cell in row.items() if cell}
                for row in csv.DictReader(file)
                if row.pop("task", self.exported[0]) == task
            }


@cache
def benchmarks() -> dict[str, Benchmark]:
    """Each BENCHMARK in this room, and those that other packages name in an entry point."""
    names = [
        f"tom_tasks.yaml.{p.parent.name}.pack"
        for p in sorted(Path(__file__).parents[1].glob("yaml/*/pack.py"))
    ]
    found = [getattr(importlib.import_module(name), "BENCHMARK", None) for name in names]
    found += [point.load() for point in entry_points(group=ENTRY_POINTS)]
    return {benchmark.name: benchmark for benchmark in found if benchmark}


def named_benchmarks(names: Sequence[str]) -> list[Benchmark]:
    """With no names, all."""
    if unknown := [name for name in names if name not in benchmarks()]:
        raise TomTasksError(f"Unknown benchmark {unknown[0]!r}. Choose from: {', '.join(benchmarks())}.")
    return [benchmarks()[name] for name in names or benchmarks()]
