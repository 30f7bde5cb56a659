"""Which questions a task asks, under `process_docs`, `tom_probe` and `tom_questions`."""

import logging
from typing import Any, NamedTuple

import datasets

from tom_tasks.errors import TomTasksError
from tom_tasks.metrics.benchmark import Benchmark
from tom_tasks.metrics.options import NO_STORY, Options
from tom_tasks.metrics.question import Question, story_of
from tom_tasks.metrics.scorer import Scorer
from tom_tasks.metrics.selection import chosen_ids
from tom_tasks.probes.probing import probed, why_unfit

logger = logging.getLogger(__name__)


class Selection(NamedTuple):
    plain: list[Question]  # before a probe
    whole: list[Question]  # before tom_questions
    asked: list[Question]
    dataset: datasets.Dataset  # of those that are asked
    settings: dict[str, Any]  # by the fields of `Settings`


def select(
    task: str,
    docs: datasets.Dataset,
    everything: datasets.Dataset,
    options: Options,
    benchmark: Benchmark,
    scorer: Scorer,
) -> Selection:
    """`docs` are those of `everything` that `process_docs` has kept."""
    settings = {}
    plain = whole = docs.to_list()
    if options.probe:
        docs = datasets.Dataset.from_list(_probed(task, plain, options, benchmark, scorer))
        whole = docs.to_list()
        settings["probe"] = options.probe
        settings["probe_seed"] = "" if options.probe == NO_STORY else str(options.seed)
        settings["probe_left_out"] = str(len(plain) - len(whole))
    if len(docs) != len(everything):
        docs = datasets.Dataset.from_list(benchmark.select(whole, everything.to_list()))
        whole = docs.to_list()
    if options.questions is None:
        return Selection(plain, whole, whole, docs, settings)

    # A probed run chooses among the plain questions, so that the audit can pair it with a plain run.
    candidates = plain if options.probe else whole
    chosen = chosen_ids(benchmark, scorer, candidates, options.questions)
    if len(chosen) < len(candidates):
        settings["questions"] = str(options.questions)
    asked = [question for question in whole if question["question_id"] in chosen]
    if not asked:
        raise TomTasksError(
            f"The probe {options.probe} can change none of the {len(chosen)} questions chosen from {task}. "
            "Raise tom_questions."
        )
    docs = datasets.Dataset.from_list(asked)
    return Selection(plain, whole, docs.to_list(), docs, settings)


def with_stories_found(docs: datasets.Dataset, everything: datasets.Dataset) -> datasets.Dataset:
    """A `process_docs` that puts words before the story leaves `story_span` behind, and methods cut by that."""
    stories = {question["question_id"]: story_of(question) for question in everything.to_list()}
    questions = docs.to_list()
    for question in questions:
        story = stories.get(question["question_id"], "")
        is_left_behind = story_of(question) != story and len(story_of(question)) == len(story)
        if is_left_behind and (start := question["prompt"].find(story)) >= 0:
            question["story_span"] = [start, start + len(story)]
    return datasets.Dataset.from_list(questions)


def _probed(
    task: str, questions: list[Question], options: Options, benchmark: Benchmark, scorer: Scorer
) -> list[Question]:
    probe = options.probe
    why = why_unfit(probe, benchmark, scorer, questions)
    if options.demos:
        why = "tom_demos puts other stories into its prompts"
    changed = [] if why else probed(probe, benchmark, questions, options.seed)
    if not changed:
        raise TomTasksError(
            f"The probe {probe} does not fit {task}: {why or 'none of its questions can be changed safely'}. "
            "Leave this task out, or choose another probe."
        )

    message = f"{task}: the probe {probe} changes its questions, so its scores are not the benchmark's."
    if left_out := len(questions) - len(changed):
        message += f" It cannot change {left_out} of the {len(questions)} safely, and leaves those out."
    logger.warning(f"{message} `tom-tasks audit` sets them beside those of a plain run.")
    return changed
