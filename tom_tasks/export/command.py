"""`tom-tasks export`."""

import argparse
from pathlib import Path

from tom_tasks.export.folders import folder_files, published_tasks
from tom_tasks.utils.errors import TomTasksError


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("folder", type=Path, metavar="DIR", help="gets one folder a benchmark")
    parser.add_argument("benchmarks", nargs="*", metavar="BENCHMARK", help="such as fantom; default: all")
    parser.add_argument("--force", action="store_true", help="overwrite files that differ")


def run(args: argparse.Namespace) -> None:
    tasks = published_tasks()
    if unknown := [name for name in args.benchmarks if name not in tasks]:
        raise TomTasksError(f"Unknown benchmark {unknown[0]!r}. Choose from: {', '.join(tasks)}.")
    files = {
        args.folder / benchmark / name: text.encode()
        for benchmark in args.benchmarks or tasks
        for name, text in folder_files(benchmark, tasks[benchmark]).items()
    }
    changed = [path for path, content in files.items() if path.exists() and path.read_bytes() != content]
    if changed and not args.force:
        raise TomTasksError(
            f"{changed[0]} exists and differs. Nothing was written; pass --force, or another DIR."
        )
    for path, content in files.items():
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content)
    print("\n".join(sorted({str(path.parent) for path in files})))
