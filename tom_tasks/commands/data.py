"""Shows, fetches and verifies what the tasks would download."""

import argparse
from pathlib import Path
from typing import Literal, NamedTuple

from tom_tasks.errors import TomTasksError
from tom_tasks.metrics.helper_models import load_helper_model
from tom_tasks.metrics.options import PUBLISHED_EMBEDDER, Options, read_options
from tom_tasks.registry import named_benchmarks
from tom_tasks.utils.download import cached_path
from tom_tasks.utils.files import find_file, local_path
from tom_tasks.utils.formats import parse
from tom_tasks.utils.releases import DataFile


class Status(NamedTuple):
    """The state of a data file or of the embedder, with its place or with what went wrong."""

    state: Literal["release", "not the release", "ready", "missing", "failed"]
    detail: str


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("benchmarks", nargs="*", metavar="BENCHMARK", help="default: all")
    parser.add_argument("--fetch", action="store_true", help="download what is missing or damaged")
    parser.add_argument(
        "--verify", action="store_true", help="fail unless everything is here and the release"
    )
    parser.add_argument("--data", metavar="DIR", help="a folder to look in first; default: $TOM_TASKS_DATA")
    parser.add_argument("--embedder", default=PUBLISHED_EMBEDDER, help="default: %(default)s")


def run(args: argparse.Namespace) -> None:
    benchmarks = named_benchmarks(args.benchmarks)
    data = read_options({"tom_data": args.data}).data
    states = []
    for benchmark in benchmarks:
        for file in benchmark.files:
            status = _file_status(file, data, args.fetch)
            _show(file.path, status)
            states.append(status.state)
    if any(scorer.uses_embedder for benchmark in benchmarks for scorer in benchmark.scorers):
        status = _embedder_status(args.embedder, args.fetch, args.verify)
        _show("embedder", status)
        states.append(status.state)

    not_ready = states.count("missing") + states.count("failed")
    if args.verify:
        not_ready += states.count("not the release")
    if not_ready and (args.fetch or args.verify):
        raise TomTasksError(
            f"{not_ready} of {len(states)} items are not ready; see above. `tom-tasks data --fetch` downloads "
            "missing ones, and never replaces a file in your own folder."
        )


def _show(name: str, status: Status) -> None:
    print(f"{name:<44} {status.state:<16} {status.detail}", flush=True)


def _file_status(file: DataFile, data: str | None, fetch: bool) -> Status:
    if not (local_path(file, data) or fetch or cached_path(file)):
        return Status("missing", file.source)
    try:
        found = find_file(file, data)
        parse(found.content, file, str(found.path))
    except TomTasksError as error:
        return Status("failed", str(error))
    detail = f"{found.sha256[:12]} {found.path}"
    return Status("release" if found.origin == "release" else "not the release", detail)


def _embedder_status(name: str, fetch: bool, verify: bool) -> Status:
    from huggingface_hub import try_to_load_from_cache

    try:
        is_present = Path(name).is_dir() or isinstance(try_to_load_from_cache(name, "modules.json"), str)
        if not is_present and not fetch:
            return Status("missing", name)
        if fetch or verify:
            _, embedder = load_helper_model("embedder", Options(embedder=name))
            embedder.encode(["A check that it runs."])
    except Exception as error:  # A bad name, a missing package and a broken model each have their own class.
        return Status("failed", str(error))
    return Status("ready", name)
