"""What a policy with no model scores, on a run's own questions and by the same scorer."""

import random
from collections.abc import Mapping, Sequence
from statistics import fmean

from tom_tasks.metrics.benchmark import Benchmark
from tom_tasks.metrics.overall import majority_options
from tom_tasks.metrics.question import Question
from tom_tasks.metrics.scorer import Scorer
from tom_tasks.metrics.statistics import Aggregate, Items, Judgement, estimate

# A round gives every one of up to four options equally often, so that accuracies come out exact.
ROUND = 12
QUESTIONS_A_ROUND_SUFFICES_FOR, MAX_ROUNDS = 2000, 10
NO_BASELINE = ("unanswered", "tom_score", "gold_prob")

Scores = dict[str, float]


def baselines(
    benchmark: Benchmark, scorer: Scorer, questions: Sequence[Question], reading: str
) -> dict[str, Scores]:
    # A prompting method changes how a question is asked, not what guessing gets.
    scorer = scorer if scorer.method == "direct" else benchmark.scorers[0]
    by_likelihood = scorer.output_type != "generate_until"
    metrics = _metrics(benchmark, scorer, reading)
    generator, questions = random.Random(0), sorted(questions, key=lambda question: question["question_id"])

    def guessed(question: Question) -> list[Judgement]:
        options = range(len(question["choices"]))
        # Token counts cannot move a score of zero.
        preferences = [([-float(at != chosen) for at in options], [1] * len(options)) for chosen in options]
        answers = preferences if by_likelihood else benchmark.guesses(question, generator)
        return [scorer.judge(question, *answer) for answer in answers]

    judgements = list(map(guessed, questions))
    options = [[scorer.items(judgement, reading) for judgement in judged] for judged in judgements]
    if benchmark.is_linear:
        found = {"Random": _scores(metrics, [scorer.items(_expected(j), reading) for j in judgements])}
    else:
        found = {"Random": _drawn(metrics, options, generator)}

    majority = majority_options(questions)
    for name, policy in {"Majority": lambda _: None, **benchmark.policy_functions()}.items():
        answered, skipped = [], []
        for question, judged, commonest in zip(questions, options, majority, strict=True):
            answer = commonest if (given := policy(question)) is None and name == "Majority" else given
            if isinstance(answer, int):
                answered.append(judged[min(answer, len(judged) - 1)])
            elif answer is None or by_likelihood:
                skipped.append(judged[0])
            else:
                answered.append(scorer.items(scorer.judge(question, answer), reading))
        covered = {n: how for n, how in metrics.items() if all(items.get(n) is None for items in skipped)}
        if scores := _scores(covered, answered):
            found[name] = scores
    return found


def method_baselines(
    benchmark: Benchmark, scorer: Scorer, questions: Sequence[Question], reading: str
) -> dict[str, Scores]:
    """What a method gets by itself, with a script in the model's place."""
    return {
        name: _scores(
            _metrics(benchmark, scorer, reading),
            [scorer.items(scorer.judge(question, script(question)), reading) for question in questions],
        )
        for name, script in scorer.stand_ins.items()
    }


def _metrics(benchmark: Benchmark, scorer: Scorer, reading: str) -> dict[str, Aggregate]:
    left_out = (*NO_BASELINE, *benchmark.no_baseline)
    return {name: how for name, how in scorer.aggregates(reading).items() if not name.endswith(left_out)}


def _expected(judged: list[Judgement]) -> Judgement:
    rights = (key for key, value in judged[0].items() if key.startswith("right") and value is not None)
    return judged[0] | {key: fmean(judgement[key] for judgement in judged) for key in rights}


def _drawn(metrics: Mapping[str, Aggregate], options: list[list[Items]], generator: random.Random) -> Scores:
    draws = []
    for _ in range(min(MAX_ROUNDS, 1 + QUESTIONS_A_ROUND_SUFFICES_FOR // len(options))):
        orders = [generator.sample(judged, len(judged)) for judged in options]
        draws += [_scores(metrics, [order[turn % len(order)] for order in orders]) for turn in range(ROUND)]
    return {name: fmean(draw[name] for draw in draws) for name in draws[0]}


def _scores(metrics: Mapping[str, Aggregate], items: list[Items]) -> Scores:
    values = {name: estimate(how, name, [items]).value for name, how in metrics.items()}
    return {name: value for name, value in values.items() if value is not None}
