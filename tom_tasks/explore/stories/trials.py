"""One trial for each story wanted: a setting, a cast, and a first random story, all fixed by the seed."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from tom_tasks.explore.stories import sampler
from tom_tasks.explore.stories.draws import Draws
from tom_tasks.explore.stories.sampler import Draft
from tom_tasks.explore.stories.settings import Setting
from tom_tasks.yaml.exploretom.world.questions import Question, ask


class Quiz(NamedTuple):
    """A story, whole or partial, and the questions on it."""

    draft: Draft
    questions: Sequence[Question]

    @classmethod
    def on(cls, draft: Draft) -> Quiz:
        return cls(draft, ask(draft.story))

    @property
    def text(self) -> str:
        return self.draft.story.text


class Trial(NamedTuple):
    seed: str
    start: Draft
    opening: Quiz  # what sampling alone gives


def draw_trials(settings: Sequence[Setting], seed: int, count: int) -> list[Trial]:
    """The settings take turns, in a seeded order. Each must pass `check_feasible`."""
    order = Draws(seed, "settings").shuffled(settings)
    trials = []
    for index in range(count):
        draws = Draws(seed, index)
        start = sampler.blank(order[index % len(order)], draws)
        trials.append(Trial(f"{seed}/{index}", start, Quiz.on(sampler.sample(start, draws))))
    return trials
