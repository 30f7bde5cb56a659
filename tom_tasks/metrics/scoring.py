"""The one scoring function. Live runs, `score`, `run`, `report` and `load` all call `score`."""

from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any

from tom_tasks.metrics.metric import Metric
from tom_tasks.metrics.options import ROBUST
from tom_tasks.metrics.question import Question
from tom_tasks.metrics.reasoning import shows_opened_block, with_block_shown
from tom_tasks.metrics.replies import Response, replies_in
from tom_tasks.metrics.scorer import Scorer
from tom_tasks.metrics.statistics import Estimate, Items, Judgement, estimates

# Gives the measurement that a scorer's helper model makes of each question's response.
Measure = Callable[[list[Question], list[Response]], Sequence[Any]]


@dataclass(frozen=True)
class Rules:
    """All that decides a task's scores, besides its questions and the responses."""

    scorer: Scorer
    reading: str = ROBUST
    is_measured: bool = True  # false if the scorer has a helper model, and the run went without it

    def metrics(self) -> dict[str, Metric]:
        metrics = self.scorer.metrics_under(self.reading)
        if self.scorer.helper_model and not self.is_measured:
            return {
                name: how for name, how in metrics.items() if name not in self.scorer.helper_model.metrics
            }
        return metrics

    def items(self, judgement: Judgement) -> Items:
        return self.scorer.items_under(self.reading, judgement)


@dataclass(frozen=True, kw_only=True)
class Scored:
    """One task's judged responses. The three lists are in the same order."""

    rules: Rules
    task: str = ""  # its name, where the caller knows it
    questions: list[Question] = field(default_factory=list)
    responses: list[Response] = field(default_factory=list)
    judgements: list[Judgement] = field(default_factory=list)

    @property
    def scorer(self) -> Scorer:
        return self.rules.scorer

    def scores(
        self, judgements: Iterable[Judgement] | None = None, names: Collection[str] = ()
    ) -> dict[str, Estimate]:
        """By default, every metric on every judgement."""
        metrics = {name: how for name, how in self.rules.metrics().items() if name in names or not names}
        return estimates(
            metrics, map(self.rules.items, self.judgements if judgements is None else judgements)
        )

    def score_where(self, name: str, **labels: object) -> Estimate:
        """One metric, on the questions that have these labels."""
        fitting = [judgement for judgement in self.judgements if labels.items() <= judgement.items()]
        return self.scores(fitting, [name])[name]

    def score_by(self, label: str, name: str) -> dict[str, Estimate]:
        """One metric, for each value of a label."""
        values = sorted({judgement[label] for judgement in self.judgements} - {""})
        return {value: self.score_where(name, **{label: value}) for value in values}


def score(
    rules: Rules,
    questions: Sequence[Question],
    responses: Sequence[Response],
    measure: Measure | None = None,
    opened: bool | None = None,
) -> Scored:
    """Judges one response to each question.

    `opened` says whether the prompts opened a reasoning block, so that every reply starts inside one. By default
    we assume so if enough of the replies close a block that they never opened.
    """
    if opened is None:
        opened = shows_opened_block([reply for response in responses for reply in replies_in(response)])
    questions = list(questions)
    responses = [_with_blocks_shown(response, opened) for response in responses]
    measurements = measure(questions, responses) if measure else [None] * len(questions)
    judgements = [rules.scorer.judge(*each) for each in zip(questions, responses, measurements, strict=True)]
    return Scored(rules=rules, questions=questions, responses=responses, judgements=judgements)


def _with_blocks_shown(response: Response, opened: bool) -> Response:
    if isinstance(response, str):
        return with_block_shown(response, opened)
    if isinstance(response, tuple):
        return tuple(None if reply is None else with_block_shown(reply, opened) for reply in response)
    return response
