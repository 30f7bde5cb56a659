"""Writes lm-eval's result files for our own commands, without lm-eval's silence when that fails."""

import json
import tempfile
from pathlib import Path
from typing import Any

from tom_tasks.utils.errors import TomTasksError


def require_writable(flag: str, folder: Path) -> None:
    try:
        folder.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=folder).close()
    except OSError as error:
        raise TomTasksError(f"{flag}: nothing can be written in {folder} ({error}). Name another.") from error


def save_results(tracker: Any, results: dict[str, Any]) -> None:
    samples = results.pop("samples", None) or {}
    tracker.save_results_aggregated(results=results, samples=samples)
    for task, logged in samples.items():
        tracker.save_results_samples(task_name=task, samples=logged)

    path, date = Path(tracker.output_path), getattr(tracker, "date_id", "")
    is_file = path.suffix == ".json"
    folder = path.parent if is_file else path / str(tracker.general_config_tracker.model_name_sanitized)
    try:
        json.loads((folder / f"{path.stem if is_file else 'results'}_{date}.json").read_bytes())
        for task, logged in samples.items():
            if (folder / f"samples_{task}_{date}.jsonl").read_bytes().count(b"\n") != len(logged):
                raise ValueError(f"the samples of {task} are cut short")
    except (OSError, ValueError) as error:
        raise TomTasksError(
            f"The results could not be saved in {folder} ({error}). Check the disk's space and permissions, "
            "or name another --output_path. With --use_cache, repeating the command costs no inference."
        ) from error
