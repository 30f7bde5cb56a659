"""What a policy that reads no story scores, on a run's own questions and by the same scorer."""

import random
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from statistics import fmean
from typing import Any

from tom_tasks.metrics.metric import Judgement, Metric
from tom_tasks.metrics.scorer import Scorer
from tom_tasks.metrics.statistics import estimate
from tom_tasks.questions.question import Question

# A round gives every one of up to four options equally often, so that accuracies come out exact.
ROUND = 12
QUESTIONS_A_ROUND_SUFFICES_FOR, MAX_ROUNDS = 2000, 10
NO_BASELINE = ("token_f1", "chrf", "unanswered", "dropped")

Scores = dict[str, float]


def baselines(
    scorer: Scorer, metrics: Mapping[str, Metric], questions: Sequence[Question], by_likelihood: bool
) -> dict[str, Scores]:
    metrics = {name: metric for name, metric in metrics.items() if not name.endswith(NO_BASELINE)}
    generator = random.Random(0)
    questions = sorted(questions, key=lambda question: question["question_id"])
    options = [_options(scorer, question, by_likelihood, generator) for question in questions]

    draws = []
    for _ in range(min(MAX_ROUNDS, 1 + QUESTIONS_A_ROUND_SUFFICES_FOR // len(questions))):
        orders = [generator.sample(judged, len(judged)) for judged in options]
        draws += [_scores(metrics, [order[turn % len(order)] for order in orders]) for turn in range(ROUND)]
    found = {"Random": {name: fmean(draw[name] for draw in draws) for name in draws[0]}}

    commonest = [
        scorer.judge(question, ", ".join(_people(question)))  # most people in a list do know
        if question["kind"].endswith("_list")
        else judged[min(at, len(judged) - 1)]
        for question, judged, at in zip(questions, options, _majority_options(questions), strict=True)
    ]
    found["Majority"] = _scores(metrics, commonest)
    if scorer.benchmark == "mmtom_qa":
        pairs = zip(questions, options, strict=True)
        affirmed = [
            judged[" not " in q["extra"]["statements"][0]] for q, judged in pairs if q["kind"] == "belief"
        ]
        found["Affirmative"] = _scores({n: m for n, m in metrics.items() if n != "acc"}, affirmed)
    if scorer.benchmark == "exploretom" and not by_likelihood:
        found["Echo"] = _scores(metrics, [scorer.judge(question, question["ask"]) for question in questions])
    return found


def _scores(metrics: Mapping[str, Metric], judgements: list[Judgement]) -> Scores:
    values = {name: estimate(metric, [judgements]).value for name, metric in metrics.items()}
    return {name: value for name, value in values.items() if value is not None}


def _options(
    scorer: Scorer, question: Question, by_likelihood: bool, generator: random.Random
) -> list[Judgement]:
    """The judgement of each answer that could be guessed."""
    choices, kind = question["choices"], question["kind"]
    measured: list[Any] = [None] * ROUND
    if by_likelihood:
        responses: list[Any] = [
            [0.0 if at == chosen else -1.0 for at in range(len(choices))] for chosen in range(len(choices))
        ]
        measured = [[1] * len(choices)] * len(choices)  # token counts cannot move a score of zero
    elif kind.endswith("_list"):
        people = _people(question)
        responses = [", ".join(name for name in people if generator.random() < 0.5) for _ in range(ROUND)]
    elif kind == "belief_dist":
        responses = choices  # each sentence embeds closest to itself
        measured = [1.0 if at == question["gold"] and len(set(choices)) > 1 else -1.0 for at in (0, 1)]
    else:
        responses = ["(a)", "(b)"] if kind == "belief_choice" else choices or [""]
    return [
        scorer.judge(question, response, measured[at % len(measured)])
        for at, response in enumerate(responses)
    ]


def _people(question: Question) -> list[str]:
    return question["extra"]["aware"] + question["extra"]["unaware"]


def _majority_options(questions: Sequence[Question]) -> list[int]:
    """For each question, the commonest right option among those of its kind and order."""
    golds: dict[tuple[str, str], Counter[int]] = defaultdict(Counter)
    kinds = [(question["kind"], question["labels"].get("order", "")) for question in questions]
    for kind, question in zip(kinds, questions, strict=True):
        golds[kind][max(question["gold"], 0)] += 1
    return [max(sorted(golds[kind]), key=golds[kind].__getitem__) for kind in kinds]
