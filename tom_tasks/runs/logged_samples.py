"""Reads a task's logged samples, and scores them again."""

import json
import logging
from collections import defaultdict
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

from tom_tasks.errors import DataError, TomTasksError
from tom_tasks.metrics.helper_models import Requests, load_helper_model
from tom_tasks.metrics.options import Options
from tom_tasks.metrics.question import FIELDS, Document, Question
from tom_tasks.metrics.replies import Response, response_of, with_ends
from tom_tasks.metrics.scoring import Rules, score
from tom_tasks.metrics.usage import Usage
from tom_tasks.runs import files, upgrade
from tom_tasks.runs.files import BOTH_FLAGS
from tom_tasks.runs.logged_results import DAMAGED, LoggedTask
from tom_tasks.runs.logged_usage import UsageReader, mean_usage
from tom_tasks.runs.run import Run

logger = logging.getLogger(__name__)
WAY_OUT = "Restore the file, or repeat the run; with --use_cache that costs no inference."

Documents = dict[tuple[str, str], Document]  # by task and question_id


class Sample(NamedTuple):
    document: Document
    response: Response
    measured: Any
    measured_by: str | None  # the name of the helper model
    requests: Requests  # only where their tokens must be counted again
    usage: Usage


def scored_again(task: LoggedTask, embedder: str | None, reading: str, seen: Documents) -> list[Run]:
    """A run for each of its filters. They share their documents with the runs that were `seen` before."""
    name = task.setup.task
    if task.setup.fault:
        raise DataError(f"{name} in {task.path} has no score: {task.setup.fault}")
    if not task.setup.scorer:
        raise DataError(f"{name} in {task.path} has its own process_results, which cannot be run again.")
    path = files.samples_file(task.path, name)
    if path is None:
        wanted = files.samples_name(task.path, name)
        raise DataError(
            f"{task.path} has no {wanted} beside it: it was run without --log_samples. {BOTH_FLAGS}"
        )

    by_filter = _read(task, path, seen) or {"none": []}
    for samples in by_filter.values():
        distinct = len({sample.document["question_id"] for sample in samples})
        if not distinct == len(samples) == task.asked:
            raise DataError(
                f"{path} holds {len(samples)} samples of {distinct} questions, but the run asked {task.asked}. {WAY_OUT}"
            )
    added = _helper_model_to_add(task, embedder, is_measured=samples[-1].measured_by is not None)
    return [
        _run(task, path, filter_name, samples, added, reading) for filter_name, samples in by_filter.items()
    ]


def _read(task: LoggedTask, path: Path, seen: Documents) -> dict[str, list[Sample]]:
    by_filter = defaultdict(list)
    usage_readers: dict[str, UsageReader] = defaultdict(UsageReader)  # Each filter logs every call again.
    lines_read = 0
    with files.opened(path) as lines:
        try:
            for line in lines:
                if line.strip():
                    logged = json.loads(line)
                    first = seen.setdefault((task.setup.task, logged["doc"]["question_id"]), logged["doc"])
                    logged["doc"] = _sharing(logged["doc"], first)
                    usage = usage_readers[logged["filter"]].read(logged, task.scorer.is_generative)
                    by_filter[logged["filter"]].append(_sample(task, logged, usage))
                lines_read += 1
        except DAMAGED as error:
            raise DataError(f"{path}, line {lines_read + 1} is cut off or damaged. {WAY_OUT}") from error
    return by_filter


def _sharing(document: Document, first: Document) -> Document:
    """The same document, in less memory. The runs of a sweep would otherwise each hold every story."""
    if document == first:
        return first
    return {key: first[key] if key in first and first[key] == own else own for key, own in document.items()}


def _sample(task: LoggedTask, logged: dict[str, Any], usage: Usage) -> Sample:
    """Raises one of `DAMAGED` if the line is not as lm-eval and our task wrote it."""
    document, results, judgement = logged["doc"], logged["filtered_resps"], logged.get("judgement", {})
    is_exported = task.setup.data_origin == "exported"
    if missing := [field for field in (("question_id",) if is_exported else FIELDS) if field not in document]:
        raise KeyError(missing[0])
    response = response_of(document, task.scorer.output_type, results)
    if isinstance(results[0], list) and str(response).startswith("{'"):
        raise TypeError(f"{len(results[0])} parts of a reply, of which lm-eval kept only the repr")

    measured_by, measured = None, upgrade.todays_measurement(task.setup, judgement.get("measured"))
    if helper := task.scorer.helper_model:
        measured_by = getattr(task.setup, helper.role)
        if is_exported:
            measured_by, measured = helper.recover(upgrade.todays_exported_sample(logged))
    requests = (
        [list(request.values()) for request in logged["arguments"].values()] if _lacks_counts(task) else []
    )
    response = with_ends(response, judgement)
    return Sample(document, response, measured, measured_by or None, requests, usage)


def _lacks_counts(task: LoggedTask) -> bool:
    """Whether its scores need token counts that it did not store, though it names a tokenizer."""
    helper = task.scorer.helper_model
    needs_counts = helper is not None and helper.role == "tokenizer" and not helper.fallback
    is_uncounted = task.setup.tokenizer is None and task.options.tokenizer is not None
    return needs_counts and is_uncounted


def _helper_model_to_add(task: LoggedTask, embedder: str | None, is_measured: bool) -> tuple[str, Any] | None:
    """The embedder that the user names, or the run's own tokenizer if it counted no tokens, with its name."""
    if embedder and task.scorer.uses_embedder:
        return load_helper_model("embedder", Options(embedder=embedder))
    try:
        return (
            load_helper_model("tokenizer", task.options) if _lacks_counts(task) and not is_measured else None
        )
    except TomTasksError as error:
        logger.warning(f"{task.setup.task} in {task.path} has no {task.scorer.headline}, because {error}.")
        return None


def _run(
    task: LoggedTask,
    path: Path,
    filter_name: str,
    samples: list[Sample],
    added: tuple[str, Any] | None,
    reading: str,
) -> Run:
    scorer, helper = task.scorer, task.scorer.helper_model
    questions = _questions(task, path, [sample.document for sample in samples])
    responses = [sample.response for sample in samples]
    measured_by, measured = samples[-1].measured_by, [sample.measured for sample in samples]
    if helper and added:
        measured_by, model = added
        fields = helper.baseline_fields(model, questions)
        questions = [question | fields.get(question["question_id"], {}) for question in questions]

    def measure(questions: list[Question], responses: list[Response]) -> list[Any]:
        if helper and added:
            return helper.measure(model, questions, responses, [sample.requests for sample in samples])
        return measured

    opened = False if upgrade.has_blocks_shown(task.setup) else None
    # The signature is that of the scores shown, not of those stored.
    changes: dict[str, Any] = {"reading": reading if scorer.authors_metrics else ""}
    if helper:
        changes[helper.role] = measured_by
    scored = score(
        Rules(scorer, reading, not helper or measured_by is not None), questions, responses, measure, opened
    )
    return Run(
        task=task.setup.task,
        rules=scored.rules,
        questions=scored.questions,
        responses=scored.responses,
        judgements=scored.judgements,
        setup=replace(task.setup, **changes),
        benchmark=task.benchmark,
        total=task.total,
        filter=filter_name,
        path=task.path,
        date=files.date_of(task.path),
        name=task.setup.checkpoint,
        usage=mean_usage([sample.usage for sample in samples]),
        has_todays_requests=upgrade.has_todays_requests(task.setup, scorer),
        has_todays_stories=upgrade.has_todays_stories(task.setup),
    )


def _questions(task: LoggedTask, path: Path, documents: list[Document]) -> list[Question]:
    """An exported task's documents lack the fields that only the pack uses, unless it is an early export."""
    if not all(field in documents[0] for field in FIELDS):
        try:
            documents = task.benchmark.questions_of(documents)
        except DAMAGED as error:
            raise DataError(
                f"{path} holds other documents than those of our export of {task.setup.task}."
            ) from error
    return upgrade.todays_questions(task.setup, task.benchmark, documents)
