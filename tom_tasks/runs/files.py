"""Finds lm-eval's result files, however they were linked, copied or packed."""

import gzip
import os
import re
from collections.abc import Iterator, Sequence
from io import BufferedIOBase
from pathlib import Path

from tom_tasks.errors import TomTasksError

# This matches results_DATE.json, but not the `._` twin that macOS leaves beside each file on a foreign disk.
DATED = re.compile(r"^(?!\._).*_(\d{4}-\d\d-\d\dT[\d.-]+)\.json(?:\.gz)?$")
BOTH_FLAGS = "Run lm_eval with --output_path DIR and --log_samples."


def results_files(paths: Sequence[Path]) -> list[Path]:
    """Returns each results file once, under a name that shows its date.

    That name may be a link's, since a link's target may have no date, as in the Hub's cache.
    """
    by_target: dict[Path, Path] = {}
    for path in paths:
        files = _results_at(path)
        for file in files:
            has_unpacked_twin = file.suffix == ".gz" and file.with_suffix("") in files
            if not has_unpacked_twin:
                by_target.setdefault(file.resolve(), file.absolute())
    return list(by_target.values())


def date_of(results: Path) -> str:
    return DATED.findall(results.name)[0]


def samples_name(results: Path, task: str) -> str:
    return f"samples_{task}_{date_of(results)}.jsonl"


def samples_file(results: Path, task: str) -> Path | None:
    """Looks for the task's samples beside the results file and, if that is a link, beside its target."""
    name = samples_name(results, task)
    for folder in (results.parent, results.resolve().parent):
        for path in (folder / name, folder / f"{name}.gz"):
            if path.is_file():
                return path
    return None


def opened(path: Path) -> BufferedIOBase:
    """Opens a file for reading bytes, whether or not it is gzipped."""
    return gzip.open(path) if path.suffix == ".gz" else path.open("rb")


def _results_at(path: Path) -> list[Path]:
    if not path.exists():
        raise TomTasksError(f"{path} does not exist. {BOTH_FLAGS}")
    if path.is_dir():
        return sorted(_results_under(path))
    for file in (path, path.resolve()):
        if DATED.match(file.name):
            return [file]
    raise TomTasksError(f"{path} is not an lm-eval results file. Name results_DATE.json, or its folder.")


def _results_under(folder: Path) -> Iterator[Path]:
    visited = set()
    for root, subfolders, names in os.walk(folder, followlinks=True):
        real_root = Path(root).resolve()
        if real_root in visited:  # A link has led back to it, so go no deeper.
            subfolders.clear()
            continue
        visited.add(real_root)
        subfolders.sort()  # Of two links to one folder, the same one then wins on every machine.
        for name in names:
            if DATED.match(name):
                yield Path(root, name)
