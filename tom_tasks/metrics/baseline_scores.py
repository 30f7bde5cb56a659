"""What an answerer with no model scores, on a run's own questions and by the same rules."""

import random
from collections.abc import Mapping, Sequence
from dataclasses import replace
from statistics import fmean

from tom_tasks.metrics.baselines import MAJORITY, RANDOM, Baseline, judgement_of, majority_options
from tom_tasks.metrics.benchmark import Benchmark
from tom_tasks.metrics.metric import Metric
from tom_tasks.metrics.question import Question
from tom_tasks.metrics.scorer import Scorer
from tom_tasks.metrics.scoring import Rules
from tom_tasks.metrics.statistics import Items, Judgement, estimate
from tom_tasks.metrics.tom_score import TOM_SCORE

# A round gives every one of up to four options equally often, so that accuracies come out exact.
ROUND = 12
QUESTIONS_A_ROUND_SUFFICES_FOR, MAX_ROUNDS = 2000, 10

Scores = dict[str, float]


def scorer_of_baselines(benchmark: Benchmark, scorer: Scorer) -> Scorer:
    """A prompting method changes how a question is asked, not what guessing gets."""
    return scorer if scorer.method == "direct" else benchmark.scorers[0]


def baselines(
    benchmark: Benchmark, rules: Rules, questions: Sequence[Question], only: str = ""
) -> dict[str, Scores]:
    """Each one's scores, on every metric or `only` on one."""
    rules = replace(rules, scorer=scorer_of_baselines(benchmark, rules.scorer), is_measured=True)
    questions = sorted(questions, key=lambda question: question["question_id"])
    generator = random.Random(0)
    likenesses = [benchmark.guesser.likeness(question) for question in questions]
    guesses = {
        likeness: _judged_guesses(benchmark, rules, question, generator)
        for likeness, question in dict(zip(likenesses, questions, strict=True)).items()
    }
    items = {likeness: list(map(rules.items, judged)) for likeness, judged in guesses.items()}
    items_by_option = [items[likeness] for likeness in likenesses]

    metrics = {name: metric for name, metric in _guessable(rules).items() if only in ("", name)}
    by_chance = {name: metric for name, metric in metrics.items() if name != TOM_SCORE}
    if all(metric.is_linear for metric in by_chance.values()):
        expected = [rules.items(_expected(guesses[likeness])) for likeness in likenesses]
        found = {RANDOM: _scores(by_chance, expected)}
    else:
        found = {RANDOM: _drawn(by_chance, items_by_option, generator)}
    if TOM_SCORE in metrics:
        found[RANDOM][TOM_SCORE] = 0.0  # by its definition

    own = {baseline.name: baseline for baseline in benchmark.baselines if baseline.method is None}
    for baseline in ({MAJORITY: Baseline(MAJORITY, lambda _: None)} | own).values():
        if scores := _scores_of(baseline, rules, metrics, questions, items_by_option):
            found[baseline.name] = scores
    return found


def method_baselines(benchmark: Benchmark, rules: Rules, questions: Sequence[Question]) -> dict[str, Scores]:
    """What a method gets by itself, with a script in the model's place."""
    return {
        baseline.name: _scores_of(baseline, rules, _guessable(rules), questions, [[] for _ in questions])
        for baseline in benchmark.baselines
        if baseline.method == rules.scorer.method
    }


def best_trivial(benchmark: Benchmark, by_baseline: Mapping[str, Scores]) -> Scores:
    """Each metric's floor."""
    not_trivial = {baseline.name for baseline in benchmark.baselines if not baseline.is_trivial}
    best: Scores = {}
    for baseline, scores in by_baseline.items():
        if baseline not in not_trivial:
            best |= {name: max(value, best.get(name, 0.0)) for name, value in scores.items()}
    return best


def best_on(metric: str, by_baseline: Mapping[str, Scores]) -> str | None:
    """The name of the best baseline, trivial or not. None if none has that metric."""
    scoring = (name for name, scores in by_baseline.items() if metric in scores)
    return max(scoring, key=lambda name: by_baseline[name][metric], default=None)


def headline_floor(benchmark: Benchmark, rules: Rules, questions: Sequence[Question]) -> float | None:
    headline = rules.scorer.headline
    found = baselines(benchmark, rules, questions, headline) | method_baselines(benchmark, rules, questions)
    return best_trivial(benchmark, found).get(headline)


def _guessable(rules: Rules) -> dict[str, Metric]:
    return {name: metric for name, metric in rules.metrics().items() if metric.has_baseline}


def _judged_guesses(
    benchmark: Benchmark, rules: Rules, question: Question, generator: random.Random
) -> list[Judgement]:
    """One for each option, or for each of the guesser's replies."""
    if rules.scorer.is_generative:
        return [
            rules.scorer.judge(question, *guess) for guess in benchmark.guesser.replies(question, generator)
        ]
    options = range(len(question["choices"]))
    tokens = [1] * len(options)  # no count could move a score of zero
    preferences = ([0.0 if option == chosen else -1.0 for option in options] for chosen in options)
    return [rules.scorer.judge(question, log_likelihoods, tokens) for log_likelihoods in preferences]


def _scores_of(
    baseline: Baseline,
    rules: Rules,
    metrics: Mapping[str, Metric],
    questions: Sequence[Question],
    items_by_option: list[list[Items]],
) -> Scores:
    """It gets only the metrics that none of the questions it skips counts towards."""
    answered, skipped = [], []
    for question, options, commonest in zip(
        questions, items_by_option, majority_options(questions), strict=True
    ):
        answer = baseline.answer(question)
        if answer is None and baseline.name == MAJORITY:
            answer = commonest
        if isinstance(answer, int):
            answered.append(options[min(answer, len(options) - 1)])
        elif judgement := judgement_of(rules.scorer, question, answer):
            answered.append(rules.items(judgement))
        else:
            skipped += options[:1]
    covered = {name: metrics[name] for name in metrics if all(items.get(name) is None for items in skipped)}
    return _scores(covered, answered)


def _expected(judged: list[Judgement]) -> Judgement:
    """A judgement whose `right…` fields are the chances that a guess is right."""
    rights = (key for key, value in judged[0].items() if key.startswith("right") and value is not None)
    return judged[0] | {key: fmean(judgement[key] for judgement in judged) for key in rights}


def _drawn(
    metrics: Mapping[str, Metric], items_by_option: list[list[Items]], generator: random.Random
) -> Scores:
    draws = []
    for _ in range(min(MAX_ROUNDS, 1 + QUESTIONS_A_ROUND_SUFFICES_FOR // len(items_by_option))):
        orders = [generator.sample(options, len(options)) for options in items_by_option]
        draws += [_scores(metrics, [order[turn % len(order)] for order in orders]) for turn in range(ROUND)]
    return {name: fmean(draw[name] for draw in draws) for name in draws[0]}


def _scores(metrics: Mapping[str, Metric], items: list[Items]) -> Scores:
    values = {name: estimate(metric, name, [items]).value for name, metric in metrics.items()}
    return {name: value for name, value in values.items() if value is not None}
