"""Reads lm-eval's output folders, and judges the logged replies again."""

import json
import logging
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from tom_tasks.harness.results import response_of
from tom_tasks.metrics.embedding import load_embedder
from tom_tasks.metrics.fantom import measure_beliefs
from tom_tasks.metrics.metric import Judgement, Metric
from tom_tasks.metrics.scorer import Scorer, scorers
from tom_tasks.questions.question import Question
from tom_tasks.utils.errors import TomTasksError
from tom_tasks.utils.signature import RUN_FORMAT, Provenance

logger = logging.getLogger(__name__)
DATED = re.compile(r"_(\d{4}-\d\d-\d\dT[\d.-]+)\.json$")
BOTH_FLAGS = "Run lm_eval with --output_path DIR and --log_samples."


@dataclass
class Run:
    """One task of one evaluation."""

    path: Path
    date: str
    model: str
    revision: str
    settings: dict[str, str]  # what else may tell two runs of a model apart
    provenance: Provenance
    scorer: Scorer
    output_type: str
    asked: int
    total: int  # questions that the task has, asked or not
    questions: list[Question] = field(default_factory=list)
    responses: list[Any] = field(default_factory=list)
    judgements: list[Judgement] = field(default_factory=list)
    label: str = ""

    @property
    def task(self) -> str:
        return self.provenance.task

    @property
    def base_task(self) -> str:
        """The task without its prompting method: runs that share it ask the same questions."""
        return self.task.removesuffix("_cot").removesuffix("_bipalm")

    @property
    def is_measured(self) -> bool:
        return self.scorer.instrument is None or getattr(self.provenance, self.scorer.instrument) is not None

    def metrics(self, reading: str) -> dict[str, Metric]:
        declared = self.scorer.declared(reading)
        return {
            n: m for n, m in declared.items() if self.is_measured or n not in self.scorer.needs_instrument
        }


def load_runs(paths: Sequence[Path], embedder: str | None = None, task: str | None = None) -> list[Run]:
    files = dict.fromkeys(file.resolve() for path in paths for file in _results_files(path))
    runs, unlogged = [], []
    for run in (found for file in files for found in _runs_in(file)):
        if task not in (None, run.task):
            continue
        samples = run.path.with_name(f"samples_{run.task}_{run.date}.jsonl")
        if samples.is_file():
            _read_samples(run, samples)
            runs.append(run)
        else:
            unlogged.append(f"{run.path} has no {samples.name} beside it: it was run without --log_samples.")
    if not runs:
        nothing = f"No results of {task or 'a tom-tasks task'} are in {', '.join(map(str, paths))}."
        raise TomTasksError(f"{unlogged[0] if unlogged else nothing} {BOTH_FLAGS}")
    for message in unlogged:
        logger.warning(f"Left out: {message}")
    for run in runs:
        if embedder and run.scorer.instrument == "embedder":
            _embed(run, embedder)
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
    try:
        results = json.loads(path.read_bytes())
        for name, config in results["configs"].items():
            record = config.get("metadata", {}).get("provenance")
            if isinstance(record, dict) and "pack_version" in record:
                yield _run(path, results, name, record)
    except TomTasksError:
        raise
    except (ValueError, KeyError, TypeError, AttributeError) as error:
        raise TomTasksError(
            f"{path} is cut off or is not an lm-eval results file ({type(error).__name__}: {error}). "
            "Restore it, or move it out of the folder."
        ) from error


def _run(path: Path, results: dict[str, Any], name: str, record: dict[str, Any]) -> Run:
    if record["format"] > RUN_FORMAT or record["scorer"] not in scorers():
        raise TomTasksError(f"{path} was written by tom-tasks {record['pack_version']}. Upgrade to read it.")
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
        path,
        date=DATED.findall(path.name)[0],
        model=str(results.get("model_name") if named and results.get("model_name") else config["model"]),
        revision=str(arguments.get("revision") or ""),
        settings={key: str(value) for key, value in settings.items()},
        provenance=Provenance(**{**record, "task": name}),
        scorer=scorers()[record["scorer"]],
        output_type=task_config["output_type"],
        asked=results["n-samples"][name]["effective"],
        total=results["n-samples"][name]["original"],
    )


def _read_samples(run: Run, path: Path) -> None:
    way_out = "Restore the file, or repeat the run; with --use_cache that costs no inference."
    with path.open("rb") as lines:
        for number, line in enumerate(lines, 1):
            if not line.strip():
                continue
            try:
                sample = json.loads(line)
                response = response_of(run.output_type, sample["filtered_resps"])
                measured = sample.get("judgement", {}).get("measured")
                run.judgements.append(run.scorer.judge(sample["doc"], response, measured))
            except (ValueError, LookupError, TypeError, AttributeError) as error:
                raise TomTasksError(f"{path}, line {number} is cut off or damaged. {way_out}") from error
            run.questions.append(sample["doc"])
            run.responses.append(response)
    distinct = len({question["question_id"] for question in run.questions})
    if not distinct == len(run.questions) == run.asked:
        raise TomTasksError(
            f"{path} holds {len(run.questions)} samples of {distinct} questions, but the run asked "
            f"{run.asked}. {way_out}"
        )


def _embed(run: Run, name: str) -> None:
    try:
        embedder = load_embedder(name)
    except Exception as error:  # a missing package, file or network: each has its own class
        raise TomTasksError(
            f"The embedder {name} cannot be loaded ({str(error).strip():.200}). Check its name, and that "
            "the `hf` extra is installed."
        ) from error
    margins = measure_beliefs(embedder, run.questions, run.responses)
    run.judgements = list(map(run.scorer.judge, run.questions, run.responses, margins))
    run.provenance.embedder = name


def _label(runs: list[Run]) -> None:
    """The model's name, and as much more as it takes to tell the runs of one table apart."""
    twins: dict[tuple[str, str], list[Run]] = {}
    for run in runs:
        method = run.provenance.method + (" in one call" if run.task.endswith("_cot") else "")
        run.label = run.model + (f"@{run.revision}" if run.revision else "")
        run.label += "" if method == "direct" else f" + {method}"
        twins.setdefault((run.base_task, run.label), []).append(run)
    for alike in twins.values():
        differing = [key for key in alike[0].settings if len({run.settings[key] for run in alike}) > 1]
        details = [[f"{key}: {run.settings[key]}" for key in differing] for run in alike]
        for run, told_by in zip(alike, details, strict=True):
            extra = [*told_by, run.date] if details.count(told_by) > 1 else told_by
            run.label += f" ({', '.join(extra)})" if extra else ""
