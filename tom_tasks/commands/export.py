"""`tom-tasks export`: copies the authors' files of each benchmark, whole."""

import argparse
import re
from collections.abc import Iterable, Iterator
from pathlib import Path

from tom_tasks.errors import TomTasksError
from tom_tasks.metrics import readers
from tom_tasks.metrics.benchmark import Benchmark
from tom_tasks.registry import named_benchmarks
from tom_tasks.utils.writing import write_whole

READERS = Path(readers.__file__).parent
UPSTREAM_FILES = ("README.md", "utils.py", "task.py", "_default_template_yaml")  # as far as a folder has them


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("folder", type=Path, metavar="DIR", help="gets one folder a benchmark")
    parser.add_argument("benchmarks", nargs="*", metavar="BENCHMARK", help="default: all")
    parser.add_argument("--force", action="store_true", help="overwrite files that differ")


def run(args: argparse.Namespace) -> None:
    chosen = [benchmark for benchmark in named_benchmarks(args.benchmarks) if benchmark.exported]
    if lacking := set(args.benchmarks) - {benchmark.name for benchmark in chosen}:
        raise TomTasksError(f"{min(lacking)} has nothing to export: its folder has no _authors_TASK_yaml.")
    contents = {
        args.folder / benchmark.name / name: source.read_bytes()
        for benchmark in chosen
        for name, source in files_of(benchmark).items()
    }
    changed = [path for path, content in contents.items() if path.exists() and path.read_bytes() != content]
    if changed and not args.force:
        raise TomTasksError(
            f"{changed[0]} exists and differs. Nothing was written; pass --force, or another DIR."
        )
    for path, content in contents.items():
        write_whole(path, content)
    for benchmark in chosen:
        print(args.folder / benchmark.name)


def files_of(benchmark: Benchmark) -> dict[str, Path]:
    """Each file of its export, by its name there."""
    files = {name: benchmark.folder / name for name in UPSTREAM_FILES if (benchmark.folder / name).exists()}
    files |= {f"{task}.yaml": path for task, path in benchmark.exported.items()}
    return files | {f"readers/{path.name}": path for path in _reader_files(benchmark.readers)}


def _reader_files(modules: Iterable[str]) -> Iterator[Path]:
    """Those of these modules, and of all the readers that they import."""
    for module in modules:
        path = READERS / f"{module}.py"
        yield path
        yield from _reader_files(re.findall(r"^from \.(\w+) import", path.read_text("utf-8"), re.MULTILINE))
