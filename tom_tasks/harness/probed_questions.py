"""Puts a task's questions through `tom_probe`, and records that."""

import logging

from tom_tasks.errors import TomTasksError
from tom_tasks.metrics.benchmark import Benchmark
from tom_tasks.metrics.options import NO_STORY, Options
from tom_tasks.metrics.question import Question
from tom_tasks.metrics.scorer import Scorer
from tom_tasks.metrics.signature import Provenance
from tom_tasks.probes.probing import probed, why_unfit

logger = logging.getLogger(__name__)


def probed_questions(
    questions: list[Question], options: Options, benchmark: Benchmark, scorer: Scorer, record: Provenance
) -> list[Question]:
    probe = options.probe
    why = why_unfit(probe, benchmark, scorer, questions)
    if options.demos:
        why = "tom_demos puts other stories into its prompts"
    changed = [] if why else probed(probe, benchmark, questions, options.seed)
    if not changed:
        raise TomTasksError(
            f"The probe {probe} does not fit {record.task}: {why or 'none of its questions can be changed safely'}. "
            "Leave this task out, or choose another probe."
        )

    left_out = len(questions) - len(changed)
    record.settings |= {
        "probe": probe,
        "probe-seed": "" if probe == NO_STORY else str(options.seed),
        "probe-left-out": str(left_out),
    }
    message = (
        f"{record.task}: the probe {probe} changes its questions, so its scores are not the benchmark's."
    )
    if left_out:
        message += f" It cannot change {left_out} of the {len(questions)} safely, and leaves those out."
    logger.warning(f"{message} `tom-tasks audit` sets them beside those of a plain run.")
    return changed
