"""Reads what lm-eval's results file says of each of our tasks."""

import json
import zlib
from dataclasses import replace
from gzip import BadGzipFile
from pathlib import Path
from typing import NamedTuple

from tom_tasks.errors import TomTasksError
from tom_tasks.metrics.benchmark import Benchmark
from tom_tasks.metrics.options import Options, read_options
from tom_tasks.metrics.scorer import Scorer
from tom_tasks.registry import benchmarks
from tom_tasks.runs import files, upgrade
from tom_tasks.runs.setup import RUN_FORMAT, Setup
from tom_tasks.runs.upgrade import Record, Results

DAMAGED = (ValueError, LookupError, TypeError, AttributeError, EOFError, BadGzipFile, zlib.error)
# Only these options are read, since only a user's own flag may let a tokenizer run its code.
STORED_OPTIONS = (
    "tom_seed", "tom_stories", "tom_tokenizer", "tokenizer", "pretrained", "model", "tokenizer_revision", "revision",
    "subfolder", "enable_thinking",
)  # fmt: skip
NAMING_KEYS = ("peft", "delta", "pretrained", "model", "path", "engine")  # lm-eval takes a name from these


class LoggedTask(NamedTuple):
    """One task of a results file, before its samples are read."""

    path: Path
    setup: Setup
    benchmark: Benchmark
    scorer: Scorer
    options: Options
    asked: int
    total: int

    @property
    def names(self) -> set[str]:
        """Its own, and those of its groups."""
        return {self.setup.task, *(group for group, members in self.setup.groups.items() if members)}


def tasks_in(path: Path) -> list[LoggedTask]:
    try:
        with files.opened(path) as file:
            results = json.load(file)
        records = {task: _record(path, results, task) for task in results["configs"]}
        return [_logged_task(path, results, task, record) for task, record in records.items() if record]
    except TomTasksError:
        raise
    except DAMAGED as error:
        raise TomTasksError(
            f"{path} is cut off or is not an lm-eval results file ({type(error).__name__}: {error}). "
            "Restore it, or move it out of the folder."
        ) from error


def _record(path: Path, results: Results, task: str) -> Record | None:
    """None if the task is neither ours nor an export of ours."""
    record = results["configs"][task].get("metadata", {}).get("provenance")
    if not (isinstance(record, dict) and "pack_version" in record):
        return upgrade.record_of_export(results, task)
    if record["format"] > RUN_FORMAT or record["scorer"] not in ("", *_scorers()):
        raise TomTasksError(
            f"{path} was written by tom-tasks {record['pack_version']}, with the scorer {record['scorer']}. "
            "Upgrade, or install the package that declares it."
        )
    return record


def _scorers() -> dict[str, tuple[Benchmark, Scorer]]:
    return {
        scorer.name: (benchmark, scorer)
        for benchmark in benchmarks().values()
        for scorer in benchmark.scorers
    }


def _logged_task(path: Path, results: Results, task: str, record: Record) -> LoggedTask:
    record = upgrade.todays_record(record, results, task)
    backend = str(results["config"]["model"])
    is_named = results.get("model_name") and any(key in record["model_arguments"] for key in NAMING_KEYS)
    model = str(results["model_name"]) if is_named else backend
    setup = Setup.from_record(record, task=task, model=model, backend=backend)

    # A run with no scorer is only named in a warning, so any will do.
    benchmark, scorer = _scorers()[setup.scorer or min(_scorers())]
    metadata = results["configs"][task]["metadata"]
    options = read_options({key: value for key, value in metadata.items() if key in STORED_OPTIONS})
    setup = upgrade.with_todays_settings(setup, results, benchmark.protocol(task, scorer), options)
    if scorer.helper_model and not getattr(setup, scorer.helper_model.role):  # older runs do not say so
        setup = replace(setup, scoring=scorer.helper_model.fallback)
    counts = results["n-samples"][task]
    return LoggedTask(path, setup, benchmark, scorer, options, counts["effective"], counts["original"])
