"""Writes lm-eval's result files for our own commands: whole, with no secret, and never failing in silence."""

import json
import shutil
import tempfile
import time
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from lm_eval.loggers import EvaluationTracker

from tom_tasks.errors import TomTasksError
from tom_tasks.harness import closing, internals
from tom_tasks.harness.evaluation import RESAMPLES
from tom_tasks.metrics.model_arguments import public_arguments
from tom_tasks.utils.secrets import without_secrets
from tom_tasks.utils.writing import require_writable, write_whole

TASKS_OWN_METADATA = ("signature", "provenance", "no_score", "config_source")
# `simple_evaluate` writes these under `config`, so a reader of the results may expect them.
UNSET_FLAGS: dict[str, Any] = {
    **dict.fromkeys(
        ["batch_size", "device", "use_cache", "gen_kwargs", "random_seed", "numpy_seed", "torch_seed"]
    ),
    "batch_sizes": [],
    "bootstrap_iters": RESAMPLES,
}


def require_place_for_results(output_path: str, model_args: Mapping[str, Any]) -> None:
    """lm-eval writes into a folder that is named after the model."""
    folder = Path(output_path)
    if folder.suffix == ".json":
        folder = folder.parent
    else:
        first, second = (internals.results_folder_name(EvaluationTracker(), model_args) for _ in range(2))
        if first == second:  # a nameless model's folder is random, and so new
            folder /= first
    require_writable("--output_path", folder)


def conclude(
    results: dict[str, Any],
    tracker: EvaluationTracker,
    model: Any,
    flags: Mapping[str, Any],
    template: str | None,
) -> None:
    """Prints the table, saves the results if the tracker has a path, and prints the summary.

    `flags` go under `config`, as in the results of `simple_evaluate`. `template` is the text of the chat template.
    """
    print(closing.short_table(results))
    if tracker.output_path:
        model_info = model.get_model_info() if hasattr(model, "get_model_info") else {}
        results["config"] = (
            UNSET_FLAGS
            | {key: value for key, value in flags.items() if key != "system_instruction"}
            | model_info
        )
        results["date"] = time.time()
        internals.add_environment(results, model)
        tracker.general_config_tracker.log_experiment_args(
            flags["model"],
            flags["model_args"],
            flags["system_instruction"],
            template,
            fewshot_as_multiturn=True,
        )
        _save(tracker, results)
    print(closing.summary_of(results))  # after saving, since the floors take seconds


def _save(tracker: EvaluationTracker, results: dict[str, Any]) -> None:
    """lm-eval writes them into a temporary folder, from which they are copied once they are known to be whole."""
    samples = results.pop("samples", None) or {}
    _remove_secrets(results, samples)
    path = Path(tracker.output_path)
    staging = Path(tempfile.mkdtemp(prefix="tom-tasks-"))
    is_file = path.suffix == ".json"
    tracker.output_path = str(staging / path.name if is_file else staging)
    try:
        files = _staged(tracker, results, samples, staging)
    except (OSError, ValueError) as error:
        shutil.rmtree(staging)
        raise TomTasksError(
            f"The results could not be saved by way of {staging.parent} ({error}). Check that disk's space, or "
            "set TMPDIR. With --use_cache, repeating the command costs no inference."
        ) from error
    for file in files:
        try:
            write_whole((path.parent if is_file else path) / file.relative_to(staging), file.read_bytes())
        except TomTasksError as error:
            raise TomTasksError(
                f"The results could not be saved: {error} They are kept in {staging}."
            ) from error
    shutil.rmtree(staging)


def _staged(
    tracker: EvaluationTracker, results: dict[str, Any], samples: dict[str, Any], staging: Path
) -> list[Path]:
    """The results file comes last, since a run exists for `report` once that does."""
    tracker.save_results_aggregated(results=results, samples=samples)
    if not (written := list(staging.rglob("*.json"))):
        raise ValueError("lm-eval wrote no results file")
    json.loads(written[0].read_bytes())
    files = []
    for task, logged in samples.items():
        tracker.save_results_samples(task_name=task, samples=logged)
        files.append(written[0].with_name(internals.samples_file_name(tracker, task)))
        if files[-1].read_bytes().count(b"\n") != len(logged):
            raise ValueError(f"the samples of {task} are cut short")
    return [*files, *written]


def _remove_secrets(results: dict[str, Any], samples: dict[str, Any]) -> None:
    run = results["config"]
    run["model_args"] = public_arguments(run["model_args"])
    run["gen_kwargs"] = run["gen_kwargs"] and without_secrets(run["gen_kwargs"])
    for config in results["configs"].values():
        metadata = config["metadata"]  # lm-eval merges the model's arguments into it
        ours = {k: v for k, v in metadata.items() if k in TASKS_OWN_METADATA or str(k).startswith("tom_")}
        config["metadata"] = public_arguments(metadata) | ours
        if "generation_kwargs" in config:
            config["generation_kwargs"] = without_secrets(config["generation_kwargs"])
    for logged in samples.values():
        for sample in logged:
            sample["arguments"] = [
                [without_secrets(part) if isinstance(part, dict) else part for part in request]
                for request in sample["arguments"]
            ]
