"""Finds lm-eval's result files, however they were linked, copied or packed."""

import gzip
import os
import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from tom_tasks.errors import TomTasksError

# macOS leaves a `._` twin beside each file on a foreign disk.
DATED = re.compile(r"^(?!\._).*_(\d{4}-\d\d-\d\dT[\d.-]+)\.json(?:\.gz)?$")
BOTH_FLAGS = "Run lm_eval with --output_path DIR and --log_samples."


def results_files(paths: Sequence[Path]) -> list[Path]:
    """Each once, under a name that shows its date. A link's target may have none, as in the Hub's cache."""
    found: dict[Path, Path] = {}
    for path in paths:
        if not path.exists():
            raise TomTasksError(f"{path} does not exist. {BOTH_FLAGS}")
        if path.is_dir():
            files = sorted(_walk(path))
        elif not (files := [name for name in (path, path.resolve()) if DATED.match(name.name)]):
            raise TomTasksError(
                f"{path} is not an lm-eval results file. Name results_DATE.json, or its folder."
            )
        for file in files:
            if not (file.suffix == ".gz" and file.with_suffix("") in files):
                found.setdefault(file.resolve(), file.absolute())
    return list(found.values())


def _walk(folder: Path) -> Iterator[Path]:
    seen = set()
    for root, folders, names in os.walk(folder, followlinks=True):
        if (real := Path(root).resolve()) in seen:  # a link may lead back
            folders.clear()
            continue
        seen.add(real)
        folders.sort()
        yield from (Path(root, name) for name in names if DATED.match(name))


def date_of(results: Path) -> str:
    return DATED.findall(results.name)[0]


def samples_name(results: Path, task: str) -> str:
    return f"samples_{task}_{date_of(results)}.jsonl"


def samples_file(results: Path, task: str) -> Path | None:
    name = samples_name(results, task)
    places = (
        home.with_name(name + ending) for home in (results, results.resolve()) for ending in ("", ".gz")
    )
    return next((path for path in places if path.is_file()), None)


def opened(path: Path) -> Any:
    return gzip.open(path) if path.suffix == ".gz" else path.open("rb")
