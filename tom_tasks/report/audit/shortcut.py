"""Splits a run's questions by whether the strongest shortcut gets them right."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from scipy.special import stdtr, stdtrit

from tom_tasks.metrics.baseline_scores import scorer_of_baselines
from tom_tasks.metrics.baselines import MAJORITY, Baseline, judgement_of, majority_options
from tom_tasks.metrics.metric import MEAN, Metric, ratio
from tom_tasks.metrics.question import Question
from tom_tasks.metrics.roles import chosen_in
from tom_tasks.metrics.scorer import Scorer
from tom_tasks.metrics.statistics import Difference, Estimate, Items, by_story, estimate, tallies
from tom_tasks.report.audit.errors import Errors, errors_of
from tom_tasks.report.audit.rights import rights_of
from tom_tasks.runs.run import Run


class Subset(NamedTuple):
    questions: int
    accuracy: Estimate


class Split(NamedTuple):
    shortcut: str
    where_right: Subset
    where_wrong: Subset
    change: Difference | None  # from the first side to the second, among questions of one kind and order
    errors: Errors  # the model's, on the second side

    @property
    def accuracy(self) -> float:
        """The shortcut's own."""
        return self.where_right.questions / (self.where_right.questions + self.where_wrong.questions)


class Guess(NamedTuple):
    """A shortcut's answer."""

    is_right: bool
    option: int | None  # None if it is no option


def split_by_shortcut(seeds: Sequence[Run]) -> Split:
    rights = rights_of(seeds)
    questions = [question for question in seeds[0].questions if question["question_id"] in rights]
    by_shortcut = _guesses_of_shortcuts(seeds[0], questions)
    strongest = max(by_shortcut, key=lambda name: sum(guess.is_right for guess in by_shortcut[name]))

    strata = sorted({_stratum(question) for question in questions})
    rows: list[Items] = []
    missed = {}
    for question, (is_solved, option) in zip(questions, by_shortcut[strongest], strict=True):
        if not is_solved and option is not None:
            missed[question["question_id"]] = option
        right = rights[question["question_id"]]
        rows.append(
            {
                "question_id": question["question_id"],
                "story_id": question["story_id"],
                "where_right" if is_solved else "where_wrong": right,
                "change": (strata.index(_stratum(question)), is_solved, right),
            }
        )
    stories = by_story(rows)
    where_right, where_wrong = (
        Subset(sum(name in row for row in rows), estimate(MEAN, name, stories))
        for name in ("where_right", "where_wrong")
    )
    change = _change(ChangeInStrata(strata=len(strata)), stories)
    return Split(strongest, where_right, where_wrong, change, errors_of(seeds, missed))


def _guesses_of_shortcuts(run: Run, questions: list[Question]) -> dict[str, list[Guess]]:
    """Where a shortcut has nothing to say, it does as Majority does."""
    guesses = {MAJORITY: list(map(_guess_at, questions, majority_options(questions)))}
    baselines = [
        baseline for baseline in run.benchmark.baselines if baseline.method in (None, run.scorer.method)
    ]
    for baseline in baselines:
        scorer = run.scorer if baseline.method else scorer_of_baselines(run.benchmark, run.scorer)
        own = (_guess_by(baseline, question, scorer) for question in questions)
        guesses[baseline.name] = [guess or usual for guess, usual in zip(own, guesses[MAJORITY], strict=True)]
    return guesses


def _guess_at(question: Question, option: int) -> Guess:
    """An index past the question's last option stands for that one."""
    if not question["choices"]:
        return Guess(False, None)
    option = min(option, len(question["choices"]) - 1)
    return Guess(option == question["gold"], option)


def _guess_by(baseline: Baseline, question: Question, scorer: Scorer) -> Guess | None:
    """None if it gives no answer that this task can take."""
    answer = baseline.answer(question)
    if isinstance(answer, int):
        return _guess_at(question, answer)
    judgement = judgement_of(scorer, question, answer)
    if not judgement or judgement["right"] is None:
        return None
    names_an_option = question["choices"] and "roles" in judgement
    return Guess(judgement["right"], chosen_in(question, judgement) if names_an_option else None)


def _stratum(question: Question) -> tuple[str, str, int]:
    """With more options, a shortcut fails more often, and so does a model that guesses."""
    return question["kind"], question["labels"].get("order", ""), len(question["choices"])


@dataclass(frozen=True, kw_only=True)
class ChangeInStrata(Metric):
    """Mantel and Haenszel's difference in accuracy. An item is (its stratum, the shortcut is right, the model is).

    A shortcut fails more on the harder kinds of question, and so does an honest model. Comparing only within
    a kind takes that out.
    """

    strata: int

    def tally(self, items: list[Any]) -> list[float]:
        counts = np.zeros((self.strata, 2, 2))  # by stratum and side: the questions, and the right ones
        for stratum, is_solved, right in items:
            counts[stratum, int(is_solved)] += 1, right
        return counts.ravel().tolist()

    def score(self, totals: np.ndarray) -> np.ndarray:
        weights, accuracies = self.weights_and_accuracies(totals)
        changes = accuracies[..., 0] - accuracies[..., 1]
        return ratio((weights * changes).sum(axis=-1), weights.sum(axis=-1))

    def weights_and_accuracies(self, totals: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        counts = totals.reshape(*totals.shape[:-1], self.strata, 2, 2)
        sizes, rights = counts[..., 0], counts[..., 1]
        return sizes.prod(axis=-1) / np.maximum(sizes.sum(axis=-1), 1), rights / np.maximum(sizes, 1)


def _change(metric: ChangeInStrata, stories: list[list[Items]]) -> Difference | None:
    """None if no kind of question lies on both sides."""
    found = estimate(metric, "change", stories)
    if found.value is None:
        return None
    counts = tallies(metric, "change", stories)
    weights, accuracies = metric.weights_and_accuracies(counts.sum(axis=0))
    where_wrong, where_right = map(float, np.average(accuracies, axis=0, weights=weights))
    by_stratum = counts.reshape(len(stories), metric.strata, 2, 2)[:, weights > 0]
    fewest_stories = int(by_stratum[..., 0].any(axis=1).sum(axis=0).min())
    if found.stderr is None or fewest_stories < 2:
        return Difference(where_right, where_wrong, None, None, fewest_stories)

    # A small side may be all right or all wrong by chance, and the jackknife then sees no spread in it.
    size, right = by_stratum.sum(axis=(0, 2)).T
    pooled, used = (right + 1) / (size + 2), weights[weights > 0]
    stderr = max(found.stderr, float(np.sqrt(used @ (pooled * (1 - pooled))) / used.sum()))
    reach = float(stdtrit(fewest_stories - 1, 0.975)) * stderr
    interval = (max(-1.0, found.value - reach), min(1.0, found.value + reach))
    p_value = 2 * float(stdtr(fewest_stories - 1, -abs(found.value) / stderr))
    return Difference(where_right, where_wrong, interval, p_value, fewest_stories, stderr)
