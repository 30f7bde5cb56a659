"""Reads lm-eval's output folders, and judges the logged replies again."""

import json
import logging
import re
from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass, replace
from operator import itemgetter
from pathlib import Path
from typing import Any

from tom_tasks.metrics.benchmark import Benchmark, Scored, benchmarks
from tom_tasks.metrics.instruments import load_instrument
from tom_tasks.metrics.reasoning import inside_block, shows_opened_block
from tom_tasks.metrics.replies import response_of
from tom_tasks.utils.errors import TomTasksError
from tom_tasks.utils.options import Options
from tom_tasks.utils.question import FIELDS
from tom_tasks.utils.signature import RUN_FORMAT, Provenance

logger = logging.getLogger(__name__)
DATED = re.compile(r"_(\d{4}-\d\d-\d\dT[\d.-]+)\.json$")
BOTH_FLAGS = "Run lm_eval with --output_path DIR and --log_samples."


@dataclass(kw_only=True)
class Run(Scored):
    """One task of one evaluation, under one of its filters."""

    path: Path
    date: str
    model: str
    revision: str
    settings: dict[str, str]  # what else may tell two runs of a model apart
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


def load_runs(
    paths: Sequence[Path], embedder: str | None = None, task: str | None = None, reading: str = "own"
) -> list[Run]:
    files = dict.fromkeys(file.resolve() for path in paths for file in _results_files(path))
    runs: list[Run] = []
    left_out = []
    for run in (found for file in files for found in _runs_in(file) if task in (None, found.task)):
        samples = run.path.with_name(f"samples_{run.task}_{run.date}.jsonl")
        if not run.provenance.scorer:
            left_out.append(
                f"{run.task} in {run.path} has its own process_results, which cannot be run again."
            )
        elif not samples.is_file():
            left_out.append(
                f"{run.path} has no {samples.name} beside it: it was run without --log_samples. {BOTH_FLAGS}"
            )
        else:
            runs += _judged(replace(run, reading=reading), samples, embedder)
    if not runs:
        nothing = (
            f"No results of {task or 'a tom-tasks task'} are in {', '.join(map(str, paths))}. {BOTH_FLAGS}"
        )
        raise TomTasksError(left_out[0] if left_out else nothing)
    for message in left_out:
        logger.warning(f"Left out: {message}")
    _label(runs)
    return runs


def _results_files(path: Path) -> list[Path]:
    if not path.exists():
        raise TomTasksError(f"{path} does not exist. {BOTH_FLAGS}")
    if path.is_dir():
        return sorted(file for file in path.rglob("*.json") if DATED.search(file.name))
    if not DATED.search(path.name):
        raise TomTasksError(f"{path} is not an lm-eval results file. Name results_DATE.json, or its folder.")
    return [path]


def _runs_in(path: Path) -> Iterator[Run]:
    exported = {task: b.scorers[0].name for b in benchmarks().values() for task in b.exported}
    try:
        results = json.loads(path.read_bytes())
        for name, config in results["configs"].items():
            record = config.get("metadata", {}).get("provenance")
            if isinstance(record, dict) and "pack_version" in record:
                yield _run(path, results, name, record)
            elif name in exported and config.get("doc_to_text") == "prompt":
                record = Provenance(name, str(results["versions"][name]), exported[name], "", "exported")
                yield _run(path, results, name, asdict(record))
    except TomTasksError:
        raise
    except (ValueError, KeyError, TypeError, AttributeError) as error:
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
    config, task_config = results["config"], results["configs"][name]
    arguments = task_config["metadata"]
    settings = {
        "dtype": arguments.get("dtype", "auto"),
        "shots": task_config.get("num_fewshot", 0),
        "chat template": bool(results.get("chat_template_sha")),
        "system instruction": (results.get("system_instruction_sha") or "none")[:6],
        "max_gen_toks": task_config.get("generation_kwargs", {}).get("max_gen_toks"),
        "limit": config.get("limit") or "none",
        "backend": config["model"],
    }
    named = any(key in arguments for key in ("peft", "delta", "pretrained", "model", "path", "engine"))
    return Run(
        task=name,
        path=path,
        date=DATED.findall(path.name)[0],
        model=str(results.get("model_name") if named and results.get("model_name") else config["model"]),
        revision=str(arguments.get("revision") or ""),
        settings={key: str(value) for key, value in settings.items()},
        provenance=Provenance(**{**record, "task": name}),
        benchmark=benchmark,
        scorer=scorer,
        asked=results["n-samples"][name]["effective"],
        total=results["n-samples"][name]["original"],
    )


def _judged(run: Run, path: Path, embedder: str | None) -> Iterator[Run]:
    """The run under each of its filters."""
    way_out = "Restore the file, or repeat the run; with --use_cache that costs no inference."
    instrument, output_type = run.scorer.instrument, run.scorer.output_type
    by_filter: dict[str, list[tuple[Any, Any, Any]]] = {}
    with path.open("rb") as lines:
        for number, line in filter(lambda entry: entry[1].strip(), enumerate(lines, 1)):
            try:
                sample = json.loads(line)
                measured = sample.get("judgement", {}).get("measured")
                if instrument and run.provenance.data_origin == "exported":
                    name, measured = instrument.recover(sample)
                    setattr(run.provenance, instrument.role, name or None)
                response = response_of(output_type, sample["filtered_resps"])
                if isinstance(first := sample["filtered_resps"][0], list) and str(response).startswith("{'"):
                    raise TypeError(f"{len(first)} parts of a reply, of which lm-eval kept only the repr")
                itemgetter(*FIELDS)(sample["doc"])  # raises if one is missing
                by_filter.setdefault(sample["filter"], []).append((sample["doc"], response, measured))
            except (ValueError, LookupError, TypeError, AttributeError) as error:
                raise TomTasksError(f"{path}, line {number} is cut off or damaged. {way_out}") from error
    for name, rows in (by_filter or {"none": []}).items():
        distinct = len({question["question_id"] for question, _, _ in rows})
        if not distinct == len(rows) == run.asked:
            raise TomTasksError(
                f"{path} holds {len(rows)} samples of {distinct} questions, but the run asked {run.asked}. {way_out}"
            )
        questions, responses, measurements = map(list, zip(*rows, strict=True))
        if output_type == "generate_until" and shows_opened_block(responses):
            responses = list(map(inside_block, responses))
        if embedder and instrument and run.scorer.uses_embedder:
            run.provenance.embedder, model = load_instrument("embedder", Options(embedder=embedder))
            measurements = instrument.measure(model, questions, responses, [])
        yield replace(
            run,
            filter=name,
            is_measured=not instrument or getattr(run.provenance, instrument.role) is not None,
            questions=questions,
            responses=responses,
            judgements=list(map(run.scorer.judge, questions, responses, measurements)),
        )


def _label(runs: list[Run]) -> None:
    """The model's name, and as much more as it takes to tell the runs of one table apart."""
    twins: dict[tuple[str, str], list[Run]] = {}
    for run in runs:
        method = run.provenance.method + (" in one call" if run.scorer.method == "cot" else "")
        run.label = run.model + (f"@{run.revision}" if run.revision else "")
        run.label += f" + {method}" * (method != "direct") + f" (filter: {run.filter})" * (
            run.filter != "none"
        )
        twins.setdefault((run.base_task, run.label), []).append(run)
    for alike in twins.values():
        differing = [key for key in alike[0].settings if len({run.settings[key] for run in alike}) > 1]
        details = [[f"{key}: {run.settings[key]}" for key in differing] for run in alike]
        for run, told_by in zip(alike, details, strict=True):
            extra = [*told_by, run.date] if details.count(told_by) > 1 else told_by
            run.label += f" ({', '.join(extra)})" if extra else ""
