"""The stories of `exploretom_fresh` and `exploretom_fresh_mc`."""

from typing import Any

from tom_tasks.explore.stories import sampler, settings
from tom_tasks.explore.stories.balance import balanced
from tom_tasks.explore.stories.draws import Draws
from tom_tasks.explore.stories.rows import Row, story_rows
from tom_tasks.explore.stories.trials import Quiz
from tom_tasks.metrics.options import read_options
from tom_tasks.metrics.question import Splits, as_splits
from tom_tasks.yaml.exploretom.pack import generated_questions
from tom_tasks.yaml.exploretom.world.questions import ask


def build(likelihood: bool = False, **metadata: Any) -> Splits:
    """The tasks' `custom_dataset`."""
    options = read_options(metadata)
    return as_splits(generated_questions(fresh_rows(options.seed, options.stories), likelihood))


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
