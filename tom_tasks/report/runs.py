"""Reads lm-eval's output folders, and judges the logged replies again."""

import json
import logging
import zlib
from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass, replace
from gzip import BadGzipFile
from operator import itemgetter
from pathlib import Path
from typing import Any

from tom_tasks.errors import DataError, TomTasksError, unknown_name
from tom_tasks.metrics.benchmark import Benchmark, Scored, benchmarks
from tom_tasks.metrics.instruments import load_instrument
from tom_tasks.metrics.options import ROBUST, Options, read_options
from tom_tasks.metrics.question import FIELDS
from tom_tasks.metrics.reasoning import inside_block, shows_opened_block
from tom_tasks.metrics.replies import response_of, with_cut_off
from tom_tasks.metrics.settings import SETTINGS, in_order
from tom_tasks.metrics.signature import RUN_FORMAT, Provenance
from tom_tasks.report import files, older_runs
from tom_tasks.report.files import BOTH_FLAGS
from tom_tasks.report.names import label_runs
from tom_tasks.report.unrecorded_settings import told_by_results

logger = logging.getLogger(__name__)
DAMAGED = (ValueError, LookupError, TypeError, AttributeError, EOFError, BadGzipFile, zlib.error)
STORED_OPTIONS = (
    "tom_seed", "tom_stories", "tom_tokenizer", "tokenizer", "pretrained", "model", "tokenizer_revision", "revision",
    "subfolder", "enable_thinking",
)  # fmt: skip


@dataclass(kw_only=True)
class Run(Scored):
    """One task of one evaluation, under one of its filters."""

    path: Path
    date: str
    model: str
    revision: str
    name: str  # the model at its revision, or what the user renamed it to
    settings: dict[str, str]  # all that may tell two runs of a model apart, by the names that reports use
    options: Options
    provenance: Provenance
    benchmark: Benchmark
    asked: int
    total: int  # questions that the task has, asked or not
    filter: str = "none"
    label: str = ""

    @property
    def base_task(self) -> str:
        """The task without its prompting method: runs that share it ask the same questions."""
        return self.task.removesuffix(f"_{self.scorer.method}")

    @property
    def lacks_counts(self) -> bool:
        """Whether its scores need token counts that it did not store, though it names a tokenizer."""
        instrument = self.scorer.instrument
        needs = instrument is not None and instrument.role == "tokenizer" and not instrument.fallback
        return needs and self.provenance.tokenizer is None and self.options.tokenizer is not None


def load_runs(
    paths: Sequence[Path], embedder: str | None = None, tasks: Sequence[str] = (), reading: str = ROBUST
) -> list[Run]:
    """Without `tasks`, all. A run that cannot be used is left out with a warning, unless there is no other."""
    found: list[Run] = []
    left_out = []
    for file in files.results_files(paths):
        try:
            found += list(_runs_in(file))
        except (TomTasksError, OSError) as error:
            left_out.append(str(error))
    known = {run.task for run in found}
    if known and (unknown := [task for task in tasks if task not in known]):
        error_text = unknown_name(f"--tasks, in {', '.join(map(str, paths))}", "run of", unknown[0], known)
        raise TomTasksError(" ".join([str(error_text), *left_out]))
    runs: list[Run] = []
    for run in (run for run in found if run.task in tasks or not tasks):
        samples = files.samples_file(run.path, run.task)
        if not run.provenance.scorer:
            left_out.append(
                f"{run.task} in {run.path} has its own process_results, which cannot be run again."
            )
        elif samples is None:
            name = files.samples_name(run.path, run.task)
            left_out.append(
                f"{run.path} has no {name} beside it: it was run without --log_samples. {BOTH_FLAGS}"
            )
        else:
            if run.scorer.authors_names:  # the signature is that of the scores shown, not of those stored
                run.provenance.settings = in_order(run.provenance.settings | {"reading": reading})
            try:
                runs += list(_judged(replace(run, reading=reading), samples, embedder))
            except (DataError, OSError) as error:
                left_out.append(str(error))
    if not runs:
        nothing = f"No results of a tom-tasks task are in {', '.join(map(str, paths))}. {BOTH_FLAGS}"
        raise TomTasksError(left_out[0] if left_out else nothing)
    for message in left_out:
        logger.warning(f"Left out: {message}")
    label_runs(runs)
    return runs


def _runs_in(path: Path) -> Iterator[Run]:
    exported = {task: b for b in benchmarks().values() for task in b.exported}
    try:
        with files.opened(path) as file:
            results = json.load(file)
        for name, config in results["configs"].items():
            record = config.get("metadata", {}).get("provenance")
            if isinstance(record, dict) and "pack_version" in record:
                yield _run(path, results, name, record)
            elif name in exported and config.get("doc_to_text") == "prompt":
                scorer, version = exported[name].scorer_of(name), str(results["versions"][name])
                record = Provenance(name, version, scorer.name, "", "exported", scorer.method)
                yield _run(path, results, name, asdict(record) | {"format": 1})
    except TomTasksError:
        raise
    except DAMAGED as error:
        raise TomTasksError(
            f"{path} is cut off or is not an lm-eval results file ({type(error).__name__}: {error}). "
            "Restore it, or move it out of the folder."
        ) from error


def _run(path: Path, results: dict[str, Any], name: str, record: dict[str, Any]) -> Run:
    known = {scorer.name: (b, scorer) for b in benchmarks().values() for scorer in b.scorers}
    if record["format"] > RUN_FORMAT or record["scorer"] not in ("", *known):
        raise TomTasksError(
            f"{path} was written by tom-tasks {record['pack_version']}, with the scorer {record['scorer']}. "
            "Upgrade, or install the package that declares it."
        )
    benchmark, scorer = known[record["scorer"] or min(known)]  # a run with no scorer is only named
    # --model_args may hold secrets, so only named keys are read.
    config, arguments = results["config"], results["configs"][name]["metadata"]
    # Only a user's own flag may let a tokenizer run its code, never a file.
    options = read_options({k: v for k, v in arguments.items() if k in STORED_OPTIONS})
    provenance, protocol = Provenance(**{**record, "task": name}), benchmark.protocol(name, scorer)
    if provenance.format == 1:
        provenance.settings = told_by_results(results, provenance, protocol, options)
    if older_runs.is_older(provenance) and provenance.scorer:
        budget = older_runs.budget_setting(provenance, results["configs"][name], protocol)
        provenance.settings["budget"] = budget
    provenance.settings.pop("reading", None)  # the replies are read again
    if scorer.instrument and not getattr(provenance, scorer.instrument.role):  # older runs do not say so
        provenance.settings["scoring"] = scorer.instrument.fallback
    provenance.settings = in_order(provenance.settings)
    standard = {key: setting.standard for key, setting in SETTINGS.items()}
    standard["budget"] = str(protocol.get("generation_kwargs", {}).get("max_gen_toks", "none"))
    settings = {SETTINGS[key].name: value for key, value in (standard | provenance.settings).items()}
    named = any(key in arguments for key in ("peft", "delta", "pretrained", "model", "path", "engine"))
    model = str(results.get("model_name") if named and results.get("model_name") else config["model"])
    revision = str(arguments.get("revision") or "")
    return Run(
        task=name,
        path=path,
        date=files.date_of(path),
        model=model,
        revision=revision,
        name=model + f"@{revision}" * bool(revision),
        settings={"dtype": str(arguments.get("dtype", "auto")), **settings, "backend": str(config["model"])},
        options=options,
        provenance=provenance,
        benchmark=benchmark,
        scorer=scorer.for_data(provenance.data_origin),
        asked=results["n-samples"][name]["effective"],
        total=results["n-samples"][name]["original"],
    )


def _judged(run: Run, path: Path, embedder: str | None) -> Iterator[Run]:
    """The run under each of its filters."""
    way_out = "Restore the file, or repeat the run; with --use_cache that costs no inference."
    instrument, number = run.scorer.instrument, 0
    by_filter: dict[str, list[Any]] = {}
    with files.opened(path) as lines:
        try:
            for line in lines:
                if line.strip():
                    sample = json.loads(line)
                    by_filter.setdefault(sample["filter"], []).append(_logged(run, sample))
                number += 1
        except DAMAGED as error:
            raise DataError(f"{path}, line {number + 1} is cut off or damaged. {way_out}") from error
    model = _instrument_to_add(run, embedder)
    for name, rows in (by_filter or {"none": []}).items():
        distinct = len({row[0]["question_id"] for row in rows})
        if not distinct == len(rows) == run.asked:
            raise DataError(
                f"{path} holds {len(rows)} samples of {distinct} questions, but the run asked {run.asked}. {way_out}"
            )
        questions, responses, measurements, requests = map(list, zip(*rows, strict=True))
        if run.scorer.output_type == "generate_until":
            responses = _whole(responses)
        floor = run.provenance.floor
        if older_runs.is_older(run.provenance):
            questions = older_runs.with_real_stories(run.benchmark, questions)
            is_whole = run.asked == run.total
            floor = older_runs.floor_of_run(run.provenance, run.benchmark, run.scorer, questions, is_whole)
        if instrument and model is not None:
            measurements = instrument.measure(model, questions, responses, requests)
        yield replace(
            run,
            filter=name,
            scorer=replace(run.scorer, floor=floor),
            is_measured=not instrument or getattr(run.provenance, instrument.role) is not None,
            questions=questions,
            responses=responses,
            judgements=list(map(run.scorer.judge, questions, responses, measurements)),
        )


def _whole(responses: list[Any]) -> list[Any]:
    """The replies, marked as unfinished where the others show that the chat template opened a block."""
    if not shows_opened_block(
        [r for found in responses for r in ([found] if isinstance(found, str) else found)]
    ):
        return responses
    return [inside_block(r) if isinstance(r, str) else tuple(map(inside_block, r)) for r in responses]


def _logged(run: Run, sample: dict[str, Any]) -> tuple[Any, Any, Any, Any]:
    """Its question, response, measurement and, where they must be measured again, requests."""
    instrument, measured = run.scorer.instrument, sample.get("judgement", {}).get("measured")
    if instrument and run.provenance.data_origin == "exported":
        name, measured = instrument.recover(sample)
        setattr(run.provenance, instrument.role, name or None)
    response = response_of(run.scorer.output_type, sample["filtered_resps"], run.scorer.several)
    if isinstance(first := sample["filtered_resps"][0], list) and str(response).startswith("{'"):
        raise TypeError(f"{len(first)} parts of a reply, of which lm-eval kept only the repr")
    response = with_cut_off(response, sample.get("judgement", {}).get("cut_off", []))
    itemgetter(*FIELDS)(sample["doc"])  # raises if one is missing
    requests = (
        [list(request.values()) for request in sample["arguments"].values()] if run.lacks_counts else []
    )
    return sample["doc"], response, measured, requests


def _instrument_to_add(run: Run, embedder: str | None) -> Any:
    """The embedder that the user names, or the run's own tokenizer if it counted no tokens."""
    model = None
    if embedder and run.scorer.uses_embedder:
        run.provenance.embedder, model = load_instrument("embedder", Options(embedder=embedder))
    elif run.lacks_counts:
        try:
            run.provenance.tokenizer, model = load_instrument("tokenizer", run.options)
        except TomTasksError as error:
            logger.warning(f"{run.task} in {run.path} has no {run.scorer.headline}, because {error}.")
    return model
