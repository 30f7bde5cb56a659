"""Few-shot examples that cannot give an answer away."""

import random
from collections import defaultdict
from collections.abc import Sequence
from functools import cached_property
from typing import Any

from lm_eval.api.samplers import ContextSampler

from tom_tasks.errors import TomTasksError
from tom_tasks.metrics.question import Question, story_of


class OtherStorySampler(ContextSampler):
    """Draws questions of the same kind from other stories.

    The draw depends on the seed, the story and the kind alone. So a limit or a split over ranks
    changes no prompt, and a story's questions share their examples as a prefix.
    """

    seed: int | None = None
    story_field = "story_id"  # of a question; prompt rows of version 0.1.0 may have been drawn by `group`

    def set_rnd(self, rnd: int | None) -> "OtherStorySampler":
        self.seed = rnd
        return self

    @cached_property
    def by_kind(self) -> dict[str, list[Question]]:
        kinds = defaultdict(list)
        for question in self.df:
            kinds[question["kind"]].append(question)
        return kinds

    def sample(self, n: int, eval_doc: Any = None, *_: Any, **__: Any) -> Sequence[Question]:
        story_id = eval_doc[self.story_field]
        generator = random.Random(f"{self.seed}|{story_id}|{eval_doc['kind']}")
        story = story_of(eval_doc)
        for pool in (self.by_kind[eval_doc["kind"]], self.df):
            # A short draw nearly always suffices, and spares shuffling the pool for every question.
            for size in (min(4 * n + 8, len(pool)), len(pool)):
                drawn = generator.sample(pool, size)
                others = [q for q in drawn if q[self.story_field] != story_id and story_of(q) != story]
                if len(others) >= n:
                    return others[:n]
        raise TomTasksError(
            f"--num_fewshot {n} needs {n} questions from other stories, and this data has {len(others)}. "
            "Ask for fewer examples."
        )
