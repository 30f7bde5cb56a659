"""The stories of `exploretom_fresh` and `exploretom_fresh_mc`."""

from __future__ import annotations

from tom_tasks.explore import sampler, settings
from tom_tasks.explore.balance import balanced
from tom_tasks.explore.draws import Draws
from tom_tasks.explore.questions import ask
from tom_tasks.explore.rows import Row, story_rows
from tom_tasks.explore.trials import Quiz
from tom_tasks.questions import exploretom
from tom_tasks.questions.question import Question
from tom_tasks.utils.options import Options
from tom_tasks.utils.records import as_rows

DEFAULT_SEED = 0
DEFAULT_STORIES = 360  # twenty of each type


def build(options: Options, likelihood: bool = False) -> list[Question]:
    """The tasks' `questions` hook."""
    seed = DEFAULT_SEED if options.seed is None else options.seed
    stories = DEFAULT_STORIES if options.stories is None else options.stories
    return exploretom.build(as_rows(fresh_rows(seed, stories), "generated stories"), likelihood=likelihood)


def fresh_quiz(seed: int, index: int) -> Quiz:
    """The story types take turns. Most random stories have no balanced question, and are passed over."""
    draws = Draws("fresh", seed, index)
    # Five is coprime with the number of types, and spreads a short run over the different actions.
    story_type = settings.STORY_TYPES[5 * index % len(settings.STORY_TYPES)]
    shapes = settings.grid([story_type])
    while True:
        draft = sampler.sample(sampler.blank(draws.one(shapes), draws), draws)
        if questions := balanced(ask(draft.story), draws):
            return Quiz(draft, questions)


def fresh_rows(seed: int, stories: int) -> list[Row]:
    """The seed is part of each story's id, so that no tool pairs one seed's questions with another's."""
    return [
        row
        for index in range(stories)
        for row in story_rows(fresh_quiz(seed, index), f"fresh-{seed}-{index}", stories)
    ]
