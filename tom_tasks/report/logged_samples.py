"""Reads a run's logged samples, and scores them again."""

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
from tom_tasks.metrics.replies import Response, response_of, with_cut_off
from tom_tasks.metrics.scoring import score
from tom_tasks.metrics.usage import Usage
from tom_tasks.report import files, older_runs
from tom_tasks.report.logged_results import DAMAGED
from tom_tasks.report.logged_usage import UsageReader, mean_usage
from tom_tasks.report.runs import Run

logger = logging.getLogger(__name__)
WAY_OUT = "Restore the file, or repeat the run; with --use_cache that costs no inference."


class Sample(NamedTuple):
    document: Document
    response: Response
    measured: Any
    requests: Requests  # only where their tokens must be counted again
    usage: Usage


def scored_again(run: Run, path: Path, embedder: str | None) -> list[Run]:
    """The run under each of its filters."""
    by_filter = _read(run, path) or {"none": []}
    added_model = _helper_model_to_add(run, embedder)
    return [
        _scored(replace(run, filter=name), path, samples, added_model) for name, samples in by_filter.items()
    ]


def _read(run: Run, path: Path) -> dict[str, list[Sample]]:
    by_filter = defaultdict(list)
    usage_readers: dict[str, UsageReader] = defaultdict(UsageReader)  # Each filter logs every call again.
    lines_read = 0
    with files.opened(path) as lines:
        try:
            for line in lines:
                if line.strip():
                    logged = json.loads(line)
                    usage = usage_readers[logged["filter"]].read(logged, run.scorer.is_generative)
                    by_filter[logged["filter"]].append(_sample(run, logged, usage))
                lines_read += 1
        except DAMAGED as error:
            raise DataError(f"{path}, line {lines_read + 1} is cut off or damaged. {WAY_OUT}") from error
    return by_filter


def _sample(run: Run, logged: dict[str, Any], usage: Usage) -> Sample:
    """Raises one of `DAMAGED` if the line is not as lm-eval and our task wrote it."""
    document, results, judgement = logged["doc"], logged["filtered_resps"], logged.get("judgement", {})
    is_exported = run.provenance.data_origin == "exported"
    if missing := [field for field in (("question_id",) if is_exported else FIELDS) if field not in document]:
        raise KeyError(missing[0])
    response = response_of(document, run.scorer.output_type, results)
    if isinstance(results[0], list) and str(response).startswith("{'"):
        raise TypeError(f"{len(results[0])} parts of a reply, of which lm-eval kept only the repr")
    measured = older_runs.todays_measurement(run.provenance, judgement.get("measured"))
    if is_exported and run.scorer.helper_model:
        name, measured = run.scorer.helper_model.recover(logged)
        setattr(run.provenance, run.scorer.helper_model.role, name or None)
    requests = (
        [list(request.values()) for request in logged["arguments"].values()] if run.lacks_counts else []
    )
    return Sample(document, with_cut_off(response, judgement.get("cut_off", [])), measured, requests, usage)


def _helper_model_to_add(run: Run, embedder: str | None) -> Any:
    """The embedder that the user names, or the run's own tokenizer if it counted no tokens."""
    model = None
    if embedder and run.scorer.uses_embedder:
        run.provenance.embedder, model = load_helper_model("embedder", Options(embedder=embedder))
    elif run.lacks_counts:
        try:
            run.provenance.tokenizer, model = load_helper_model("tokenizer", run.options)
        except TomTasksError as error:
            logger.warning(f"{run.task} in {run.path} has no {run.scorer.headline}, because {error}.")
    return model


def _scored(run: Run, path: Path, samples: list[Sample], added_model: Any) -> Run:
    distinct = len({sample.document["question_id"] for sample in samples})
    if not distinct == len(samples) == run.asked:
        raise DataError(
            f"{path} holds {len(samples)} samples of {distinct} questions, but the run asked {run.asked}. {WAY_OUT}"
        )
    helper = run.scorer.helper_model
    questions = _questions(run, path, [sample.document for sample in samples])
    rules = replace(run.rules, is_measured=not helper or getattr(run.provenance, helper.role) is not None)
    if older_runs.is_older(run.provenance):
        questions = older_runs.with_real_stories(run.benchmark, questions)
    if helper and added_model is not None:
        fields = helper.baseline_fields(added_model, questions)
        questions = [question | fields.get(question["question_id"], {}) for question in questions]

    def measure(questions: list[Question], responses: list[Response]) -> list[Any]:
        if helper and added_model is not None:
            return helper.measure(added_model, questions, responses, [sample.requests for sample in samples])
        return [sample.measured for sample in samples]

    scored = score(rules, questions, [sample.response for sample in samples], measure)
    return replace(
        run,
        rules=rules,
        questions=questions,
        responses=scored.responses,
        judgements=scored.judgements,
        usage=mean_usage([sample.usage for sample in samples]),
    )


def _questions(run: Run, path: Path, documents: list[Document]) -> list[Question]:
    """An exported task's documents lack the fields that only the pack uses, unless it is an early export."""
    if all(field in documents[0] for field in FIELDS):
        return documents
    try:
        return run.benchmark.questions_of(documents)
    except DAMAGED as error:
        raise DataError(f"{path} holds other documents than those of our export of {run.task}.") from error
