"""The stories of `exploretom_hard` and `exploretom_hard_mc`."""

from collections.abc import Iterator
from functools import lru_cache
from itertools import islice
from typing import Any

from tom_tasks.explore.stories import settings
from tom_tasks.explore.stories.draws import Draws
from tom_tasks.explore.stories.matched import Quota, matched_quizzes
from tom_tasks.explore.stories.rows import Row, story_rows
from tom_tasks.explore.stories.trials import Quiz
from tom_tasks.metrics.options import read_options
from tom_tasks.metrics.question import Splits, as_splits
from tom_tasks.yaml.exploretom.pack import generated_questions

QUOTA = Quota(partial_share=0.73, questions_a_story=4.5)
# Without a modifier a partial tracker is always right, and with two people so is name matching, nearly.
SETTINGS = [setting for setting in settings.grid(people=(3, 4)) if setting.asymmetric]


def build(likelihood: bool = False, **metadata: Any) -> Splits:
    """The tasks' `custom_dataset`."""
    options = read_options(metadata)
    return as_splits(generated_questions(hard_rows(options.seed, options.stories), likelihood))


def hard_quizzes(seed: int) -> Iterator[Quiz]:
    return matched_quizzes(SETTINGS, QUOTA, Draws("hard", seed))


@lru_cache(maxsize=1)  # a run of both tasks generates once
def hard_rows(seed: int, stories: int) -> list[Row]:
    quizzes = enumerate(islice(hard_quizzes(seed), stories))
    return [row for index, quiz in quizzes for row in story_rows(quiz, f"hard-{seed}-{index}", stories)]
