"""The verdict on each check, in one line: a problem, none larger than so many points, or unclear."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from tom_tasks.metrics.options import NO_STORY, RENAMED, REORDERED
from tom_tasks.metrics.statistics import Difference, holm
from tom_tasks.report.audit.effects import Effect
from tom_tasks.report.audit.errors import Errors
from tom_tasks.report.audit.precision import (
    Size,
    excludes_zero,
    is_testable,
    largest_loss,
    questions_needed,
    reach_of,
)
from tom_tasks.report.audit.shortcut import Split
from tom_tasks.report.tables.significance import FEWEST_STORIES, LEVEL

SHORTCUT = "shortcut"
TITLES = {SHORTCUT: "Shortcut", NO_STORY: "No story", RENAMED: "New names", REORDERED: "Order of options"}
PROBLEM, NO_PROBLEM, UNCLEAR = "problem", "none", "unclear"
NEGLIGIBLE = 0.05  # A model that surely loses less than this without the story does not need it.
TOLERABLE = 0.10  # A check that cannot rule out a larger loss is unclear.


class Finding(NamedTuple):
    text: str
    verdict: str
    at_most: float | None = None  # the largest problem that is not ruled out, where the verdict is none
    questions_needed: int | None = None  # to settle it, where it is unclear

    @property
    def is_flagged(self) -> bool:
        return self.verdict == PROBLEM


class Tests:
    """All those of one audit. They are corrected together, so that more models bring no more false flags."""

    def __init__(self, differences: Sequence[Difference | None]) -> None:
        made = [difference for difference in differences if difference and is_testable(difference)]
        corrected = holm([test.p_value or 0.0 for test in made])
        self.count = len(made)
        self._passed = [test for test, p_value in zip(made, corrected, strict=True) if p_value < LEVEL]

    def shows_change(self, difference: Difference) -> bool:
        return difference in self._passed and excludes_zero(difference)

    def shows_loss(self, difference: Difference) -> bool:
        return self.shows_change(difference) and difference.gain < 0


@dataclass(frozen=True)
class Check:
    """Words the verdicts of one check on one model and task."""

    name: str
    tests: Tests
    size: Size

    def problem(self, evidence: str) -> Finding:
        return Finding(f"{TITLES[self.name]}: a problem. {evidence}", PROBLEM)

    def no_problem(self, evidence: str) -> Finding:
        return Finding(f"{TITLES[self.name]}: no problem. {evidence}", NO_PROBLEM)

    def none_larger(self, loss: float) -> Finding:
        points = max(1, math.ceil(100 * loss))
        text = f"{TITLES[self.name]}: no problem larger than {_points(points / 100)}."
        return Finding(text, NO_PROBLEM, at_most=points / 100)

    def untested(self, why: str) -> Finding:
        return Finding(f"{TITLES[self.name]}: unclear. {why}", UNCLEAR)

    def too_few(self, difference: Difference) -> Finding:
        text = f"A test takes {FEWEST_STORIES} stories, and this comparison rests on {difference.stories}."
        needed = math.ceil(self.size.asked * FEWEST_STORIES / max(difference.stories, 1))
        return self.untested(f"{text} About {needed:,} questions would allow one{self._if_too_many(needed)}.")

    def unclear(self, difference: Difference, when: str, reach: float, margin: float = TOLERABLE) -> Finding:
        text = f"{_change(difference, when)}, which could be chance"
        if _is_nil(difference):
            text = f"{_change(difference, when)}, but a change of {_points(reach)} could have gone unseen"
        elif excludes_zero(difference) and self.tests.count > 1:
            text += f", given the {self.tests.count} tests made"
        needed = questions_needed(reach, margin, self.tests.count, self.size)
        text += f". About {needed:,} questions would settle it{self._if_too_many(needed)}."
        return self.untested(text)._replace(questions_needed=needed)

    def without_a_flag(self, difference: Difference, when: str) -> Finding:
        if largest_loss(difference) <= TOLERABLE:
            return self.none_larger(largest_loss(difference))
        return self.unclear(difference, when, reach_of(difference))

    def _if_too_many(self, needed: int) -> str:
        available = self.size.available
        return f", but the task has only {available:,}" if available and needed > available else ""


def on_shortcut(check: Check, split: Split) -> Finding:
    when = f"where the rule '{split.shortcut}' is wrong"
    if split.change is None:
        return check.untested(f"No kind of question here has cases both {when} and where it is right.")
    if not is_testable(split.change):
        return check.too_few(split.change)
    if check.tests.shows_loss(split.change):
        return check.problem(f"{_change(split.change, when)}. {_on_errors(split.errors)}")
    return check.without_a_flag(split.change, when)


def _on_errors(errors: Errors) -> str:
    if not errors.answers:
        return "None of its errors there names an option, so they cannot be held against the rule's answers."
    if math.isclose(errors.by_chance, errors.answers):
        return "Each of the model's wrong choices there is the rule's answer, as it must be with only two options."
    return (
        f"Of the model's {errors.answers} wrong choices there, {errors.shortcuts_own} are the rule's answer. "
        f"Chance would give {errors.by_chance:.0f}, or {errors.by_habit:.0f} allowing for the model's habits."
    )


def _on_no_story(check: Check, effect: Effect) -> Finding:
    change, when = effect.change, "without the story"
    if not is_testable(change):
        return check.too_few(change)
    if largest_loss(change) < NEGLIGIBLE:
        return check.problem(f"The story adds less than {_points(NEGLIGIBLE)} to its accuracy.")
    if check.tests.shows_loss(change):
        return check.no_problem(f"{_change(change, when)}, so it uses the story.")
    return check.unclear(change, when, reach_of(change), NEGLIGIBLE)


def _on_renamed(check: Check, effect: Effect) -> Finding:
    change, when = effect.change, "with new names"
    if not is_testable(change):
        return check.too_few(change)
    if check.tests.shows_loss(change):
        return check.problem(f"{_change(change, when)}, as it may if the model has seen these stories.")
    return check.without_a_flag(change, when)


def _on_reordered(check: Check, effect: Effect) -> Finding:
    position, when_later = effect.later_option, "when the right option stands later"
    change, when_moved = effect.change, "when the options leave their published order"
    if not (position and is_testable(position)):
        return check.too_few(position or change)
    if check.tests.shows_change(position):
        favoured = "earlier" if position.gain < 0 else "later"
        return check.problem(f"{_change(position, when_later)}, so it favours the {favoured} options.")
    if check.tests.shows_loss(change):
        return check.problem(f"{_change(change, when_moved)}.")

    leaning = abs(position.gain) + reach_of(position)  # to either end
    if max(leaning, largest_loss(change)) <= TOLERABLE:
        return check.none_larger(max(leaning, largest_loss(change)))
    reach = max(reach_of(position), reach_of(change))
    if leaning > TOLERABLE:
        return check.unclear(position, when_later, reach)
    return check.unclear(change, when_moved, reach)


ON_PROBE = {NO_STORY: _on_no_story, RENAMED: _on_renamed, REORDERED: _on_reordered}


def _is_nil(difference: Difference) -> bool:
    return round(100 * difference.gain) == 0


def _change(difference: Difference, when: str) -> str:
    if _is_nil(difference):
        return f"Accuracy is the same {when}"
    return f"Accuracy {'falls' if difference.gain < 0 else 'rises'} {_points(abs(difference.gain))} {when}"


def _points(share: float) -> str:
    points = round(100 * share)
    return "1 point" if points == 1 else f"{points} points"
