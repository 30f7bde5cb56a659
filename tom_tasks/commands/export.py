"""`tom-tasks export`: writes the folders and the description of a pull request to lm-eval."""

import argparse
from pathlib import Path

from tom_tasks.errors import TomTasksError
from tom_tasks.export.folders import SHARED, files_of
from tom_tasks.export.pull_request import draft
from tom_tasks.registry import named_benchmarks
from tom_tasks.utils.writing import write_whole


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("folder", type=Path, metavar="DIR", help="gets one folder a benchmark")
    parser.add_argument("benchmarks", nargs="*", metavar="BENCHMARK", help="default: all")
    parser.add_argument("--force", action="store_true", help="overwrite files that differ")


def run(args: argparse.Namespace) -> None:
    chosen = [benchmark for benchmark in named_benchmarks(args.benchmarks) if benchmark.exported]
    if lacking := set(args.benchmarks) - {benchmark.name for benchmark in chosen}:
        raise TomTasksError(
            f"{min(lacking)} has nothing to export: its Benchmark lists no task as `exported`."
        )
    is_in_lm_eval = args.folder.resolve().parts[-2:] == ("lm_eval", "tasks")
    description = "_".join(["pull_request", *args.benchmarks]) + ".md"
    files = {Path(description): draft(chosen)}
    for benchmark in chosen:
        files |= files_of(benchmark, is_in_lm_eval)
    contents = {args.folder / path: text.encode() for path, text in files.items()}
    changed = [path for path, content in contents.items() if path.exists() and path.read_bytes() != content]
    if changed and not args.force:
        raise TomTasksError(
            f"{changed[0]} exists and differs. Nothing was written; pass --force, or another DIR."
        )
    for path, content in contents.items():
        write_whole(path, content)
    for name in (*(benchmark.name for benchmark in chosen), SHARED, description):
        print(args.folder / name)
