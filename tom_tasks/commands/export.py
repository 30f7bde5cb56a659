"""`tom-tasks export`: copies a benchmark's files, without the lines that are marked as the pack's."""

import argparse
import re
from pathlib import Path

from tom_tasks.errors import TomTasksError
from tom_tasks.metrics import readers
from tom_tasks.metrics.benchmark import Benchmark, named_benchmarks
from tom_tasks.utils.writing import write_whole

READERS = Path(readers.__file__).parent
PACK_ONLY = re.compile(r"<!-- pack -->(?s:.*?)<!-- /pack -->\n|^.*# pack only\n", re.M)
UPSTREAM_ONLY = re.compile(r"<!-- upstream\n(.*?)-->\n", re.S)
ZERO_SHOT = "# There is only a test split, so an example could give an answer away.\nnum_fewshot: 0\n"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("folder", type=Path, metavar="DIR", help="gets one folder a benchmark")
    parser.add_argument("benchmarks", nargs="*", metavar="BENCHMARK", help="default: all")
    parser.add_argument("--force", action="store_true", help="overwrite files that differ")


def run(args: argparse.Namespace) -> None:
    chosen = named_benchmarks(args.benchmarks)
    files = {
        args.folder / b.name / name: text.encode() for b in chosen for name, text in folder_files(b).items()
    }
    changed = [path for path, content in files.items() if path.exists() and path.read_bytes() != content]
    if changed and not args.force:
        raise TomTasksError(
            f"{changed[0]} exists and differs. Nothing was written; pass --force, or another DIR."
        )
    for path, content in files.items():
        write_whole(path, content)
    print("\n".join(str(args.folder / benchmark.name) for benchmark in chosen))


def folder_files(benchmark: Benchmark) -> dict[str, str]:
    files = {}
    tasks = (f"{task}.yaml" for task in benchmark.exported)
    for name in ("README.md", "utils.py", "task.py", "_template_yaml", *tasks):
        if (path := benchmark.folder / name).exists():
            text = UPSTREAM_ONLY.sub(r"\1", PACK_ONLY.sub("", path.read_text("utf-8")))
            files[name] = text + ZERO_SHOT * ("test_split:" in text)
    for name in benchmark.readers:  # left at our width, so that a later copy differs only where it changed
        files[f"readers/{name}.py"] = "# fmt: off\n" + (READERS / f"{name}.py").read_text("utf-8")
    return files
