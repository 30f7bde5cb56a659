"""The floor of `tom_score`: the accuracy that needs no model."""

from collections import defaultdict
from collections.abc import Sequence

from tom_tasks.metrics.baselines import MAJORITY, RANDOM, Baseline, majority_options
from tom_tasks.metrics.benchmark import Benchmark
from tom_tasks.metrics.question import Question
from tom_tasks.metrics.scorer import Scorer


def floor_of(benchmark: Benchmark, scorer: Scorer, questions: Sequence[Question]) -> float:
    """The accuracy of answering each kind of question with the trivial baseline that is best at it."""
    counted = [q for q in questions if scorer.in_tom_score({"kind": q["kind"], **q["labels"]})]
    if not counted:
        return 1.0
    trivial = [b for b in benchmark.baselines if b.is_trivial and b.method in (None, scorer.method)]
    expected_right: dict[str, dict[str, float]] = defaultdict(
        lambda: defaultdict(float)
    )  # by kind and baseline
    for question, commonest in zip(counted, majority_options(counted), strict=True):
        majority_is_right = bool(question["choices"]) and is_gold(question, commonest)
        chances = {RANDOM: benchmark.guesser.chance(question) or 0.0, MAJORITY: majority_is_right}
        for baseline in trivial:
            right = is_right_by(baseline, question, scorer)
            # Where a baseline has nothing to say, it does as Majority does.
            chances[baseline.name] = majority_is_right if right is None else right
        for name, chance in chances.items():
            expected_right[question["kind"]][name] += chance
    return sum(max(by_baseline.values()) for by_baseline in expected_right.values()) / len(counted)


def is_gold(question: Question, option: int) -> bool:
    """An index past the question's last option stands for that one."""
    return min(option, len(question["choices"]) - 1) == question["gold"]


def is_right_by(baseline: Baseline, question: Question, scorer: Scorer) -> bool | None:
    """None if it gives no answer that this task can take."""
    answer = baseline.answer(question)
    if isinstance(answer, int):
        return is_gold(question, answer)
    if answer is None or (isinstance(answer, str) and not scorer.is_generative):
        return None
    return scorer.judge(question, answer)["right"]
