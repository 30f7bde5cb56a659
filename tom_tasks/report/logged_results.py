"""Reads what lm-eval's results file says of each of our tasks."""

import json
import logging
import zlib
from gzip import BadGzipFile
from pathlib import Path
from typing import Any

from tom_tasks.errors import TomTasksError
from tom_tasks.metrics.benchmark import Benchmark
from tom_tasks.metrics.definitions import Definition
from tom_tasks.metrics.groups import averaged_members
from tom_tasks.metrics.options import read_options
from tom_tasks.metrics.scorer import Scorer
from tom_tasks.metrics.scoring import Rules
from tom_tasks.metrics.settings import SETTINGS, in_order
from tom_tasks.metrics.signature import RUN_FORMAT, Provenance
from tom_tasks.registry import benchmarks
from tom_tasks.report import files, older_runs
from tom_tasks.report.runs import Run
from tom_tasks.report.unrecorded_settings import told_by_results

logger = logging.getLogger(__name__)
DAMAGED = (ValueError, LookupError, TypeError, AttributeError, EOFError, BadGzipFile, zlib.error)
# --model_args may hold secrets, so only these are read. Only a user's own flag may let a tokenizer run its code.
STORED_OPTIONS = (
    "tom_seed", "tom_stories", "tom_tokenizer", "tokenizer", "pretrained", "model", "tokenizer_revision", "revision",
    "subfolder", "enable_thinking",
)  # fmt: skip
NAMING_KEYS = (
    "peft",
    "delta",
    "pretrained",
    "model",
    "path",
    "engine",
)  # from which lm-eval takes a model's name

Results = dict[str, Any]


def runs_in(path: Path) -> list[Run]:
    """They have no questions or judgements yet."""
    try:
        with files.opened(path) as file:
            results = json.load(file)
        records = (_provenance(path, results, task) for task in results["configs"])
        groups = _groups(path, results)
        return [_run(path, results, record, groups) for record in records if record]
    except TomTasksError:
        raise
    except DAMAGED as error:
        raise TomTasksError(
            f"{path} is cut off or is not an lm-eval results file ({type(error).__name__}: {error}). "
            "Restore it, or move it out of the folder."
        ) from error


def _provenance(path: Path, results: Results, task: str) -> Provenance | None:
    """None if the task is neither ours nor an export of ours."""
    config = results["configs"][task]
    record = config.get("metadata", {}).get("provenance")
    if isinstance(record, dict) and "pack_version" in record:
        if record["format"] > RUN_FORMAT or record["scorer"] not in ("", *_scorers()):
            raise TomTasksError(
                f"{path} was written by tom-tasks {record['pack_version']}, with the scorer {record['scorer']}. "
                "Upgrade, or install the package that declares it."
            )
        return Provenance(**{**older_runs.without_floor(record), "task": task})
    for benchmark in benchmarks().values():
        if task in benchmark.exported and config.get("doc_to_text") == "prompt":
            scorer = benchmark.scorer_of(task)
            # It recorded no settings, as in our first format.
            return Provenance(
                task, str(results["versions"][task]), scorer.name, "", "exported", scorer.method, format=1
            )
    return None


def _scorers() -> dict[str, tuple[Benchmark, Scorer]]:
    return {
        scorer.name: (benchmark, scorer)
        for benchmark in benchmarks().values()
        for scorer in benchmark.scorers
    }


def _groups(path: Path, results: Results) -> dict[str, list[str]]:
    """The groups that average tom_score, with their members."""
    groups = {}
    for name in results.get("groups", {}):
        for members in averaged_members(results, name).values():
            if members:
                groups[name] = members
            else:
                logger.warning(f"Left out: the group {name} in {path} needs `weight_by_size: false`.")
    return groups


def _run(path: Path, results: Results, provenance: Provenance, groups: dict[str, list[str]]) -> Run:
    task = provenance.task
    # A run with no scorer is only named in a warning, so any will do.
    benchmark, scorer = _scorers()[older_runs.scorer_name(provenance) or min(_scorers())]
    protocol = benchmark.protocol(task, scorer)
    arguments = results["configs"][task]["metadata"]
    options = read_options({key: value for key, value in arguments.items() if key in STORED_OPTIONS})

    if provenance.format == 1:
        provenance.settings = told_by_results(results, provenance, protocol, options)
    if older_runs.is_older(provenance) and provenance.scorer:
        provenance.settings["budget"] = older_runs.budget_setting(
            provenance, results["configs"][task], protocol
        )
    provenance.settings.pop("reading", None)  # the replies are read again
    if scorer.helper_model and not getattr(provenance, scorer.helper_model.role):  # older runs do not say so
        provenance.settings["scoring"] = scorer.helper_model.fallback
    provenance.settings = in_order(provenance.settings)

    backend = str(results["config"]["model"])
    is_named = results.get("model_name") and any(key in arguments for key in NAMING_KEYS)
    model = str(results["model_name"]) if is_named else backend
    revision = str(arguments.get("revision") or "")
    return Run(
        task=task,
        rules=Rules(scorer),
        path=path,
        date=files.date_of(path),
        model=model,
        revision=revision,
        name=f"{model}@{revision}" if revision else model,
        settings={
            "dtype": str(arguments.get("dtype", "auto")),
            **_all_settings(provenance, protocol),
            "backend": backend,
        },
        options=options,
        provenance=provenance,
        benchmark=benchmark,
        asked=results["n-samples"][task]["effective"],
        total=results["n-samples"][task]["original"],
        groups={name: members for name, members in groups.items() if task in members},
    )


def _all_settings(provenance: Provenance, protocol: Definition) -> dict[str, str]:
    """By their names in reports, the standard ones included."""
    standard = {key: setting.standard for key, setting in SETTINGS.items()}
    standard["budget"] = str(protocol.get("generation_kwargs", {}).get("max_gen_toks", "none"))
    return {SETTINGS[key].name: value for key, value in (standard | provenance.settings).items()}
