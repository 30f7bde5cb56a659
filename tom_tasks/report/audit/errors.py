"""Whether a model's wrong answers are the shortcut's own, more often than chance would have it."""

from collections import Counter
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from tom_tasks.metrics.question import Question
from tom_tasks.metrics.roles import Roles, chosen_in, roles_in
from tom_tasks.metrics.statistics import Judgement
from tom_tasks.report.audit.rights import verdicts_of
from tom_tasks.runs.run import Run

Habits = Counter[tuple[str, str]]  # a model's answers, by their question's kind and their option's role


class Errors(NamedTuple):
    answers: int  # that name a wrong option, where the shortcut names one too
    shortcuts_own: int
    by_chance: float  # in an even draw among the wrong options
    by_habit: float  # in a draw that keeps the model's liking for each role, such as the object's first place


def errors_of(seeds: Sequence[Run], shortcuts_errors: Mapping[str, int]) -> Errors:
    """`shortcuts_errors` gives the wrong option that it takes, by question.

    Chance alone may be too low a bar: any reader errs among the few places where the object has been, and so does
    the shortcut. Habit alone may be too high, since some shortcuts are nothing but a habit.
    """
    answers, same, by_chance, by_habit = 0, 0, 0.0, 0.0
    for run in seeds:
        verdicts = verdicts_of(run)
        taken = Counter((roles.kind, roles.read) for roles in map(roles_in, verdicts.values()) if roles)
        for question in run.questions:
            verdict = verdicts.get(question["question_id"], {})
            option = shortcuts_errors.get(question["question_id"])
            if option is None or "roles" not in verdict or verdict["right"]:
                continue
            roles = _roles_of_options(run, question, verdict)
            own = Roles(*verdict["roles"])
            # A verdict may name its option only by its role.
            chosen = roles.index(own.read) if roles.count(own.read) == 1 else chosen_in(question, verdict)
            if chosen in (None, question["gold"]):
                continue
            weights = _weights(roles, own, taken)
            answers += 1
            same += chosen == option
            by_chance += 1 / (len(roles) - 1)
            by_habit += weights[option] / (sum(weights) - weights[question["gold"]])
    return Errors(answers, same, by_chance, by_habit)


def _roles_of_options(run: Run, question: Question, verdict: Judgement) -> list[str]:
    options = range(len(question["choices"]))
    return [run.scorer.roles(question, verdict | {"chosen": option}).read for option in options]


def _weights(roles: list[str], own: Roles, taken: Habits) -> list[float]:
    """How often the model takes each option, going by its other answers. One more is shared, so that none has 0."""
    others = taken - Counter([(own.kind, own.read)])
    return [others[own.kind, role] / roles.count(role) + 1 / len(roles) for role in roles]
