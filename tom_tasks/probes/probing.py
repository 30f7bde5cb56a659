"""Applies a probe to a task's questions, or says why it does not fit them."""

import random
from collections.abc import Sequence

from tom_tasks.metrics.benchmark import Benchmark
from tom_tasks.metrics.options import NO_STORY, RENAMED, REORDERED
from tom_tasks.metrics.question import Question, story_of
from tom_tasks.metrics.scorer import Scorer
from tom_tasks.probes.no_story import without_stories
from tom_tasks.probes.renaming import renamed


def why_unfit(probe: str, benchmark: Benchmark, scorer: Scorer, questions: Sequence[Question]) -> str:
    """It is empty if the probe fits. The questions are plain ones."""
    if scorer.output_type == "loglikelihood":
        return "its method fixes its prompts"
    if probe == RENAMED and not _is_in_latin_letters(story_of(questions[0])):
        return "its names cannot be found in a story that is not in English"
    if probe == REORDERED and not any(_reordered(benchmark, question, seed=0) for question in questions):
        return "its prompts list no options that could change places"
    return ""


def probed(probe: str, benchmark: Benchmark, questions: Sequence[Question], seed: int) -> list[Question]:
    """They keep their ids and their order. Those that cannot be changed safely are left out."""
    if probe == NO_STORY:
        return without_stories(questions)
    if probe == RENAMED:
        return renamed(questions, seed)
    moved = (_reordered(benchmark, question, seed) for question in questions)
    return [question for question in moved if question]


def _reordered(benchmark: Benchmark, question: Question, seed: int) -> Question | None:
    """Every option moves by the same number of places. With two equal options, the right one has no one place."""
    options = question["choices"]
    if len(options) < 2 or len(set(options)) < len(options):
        return None
    places = random.Random(f"{seed}|{question['question_id']}").randrange(1, len(options))
    return benchmark.reordered(question, places)


def _is_in_latin_letters(text: str) -> bool:
    return sum(map(str.isascii, text)) > len(text) / 2
