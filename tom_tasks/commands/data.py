"""Shows, fetches and verifies what the tasks would download."""

import argparse
from pathlib import Path

from tom_tasks.errors import TomTasksError
from tom_tasks.metrics.helper_models import load_helper_model
from tom_tasks.metrics.options import PUBLISHED_EMBEDDER, Options, read_options
from tom_tasks.registry import named_benchmarks
from tom_tasks.utils.download import cached_path
from tom_tasks.utils.files import find_file, local_path
from tom_tasks.utils.formats import parse
from tom_tasks.utils.releases import DataFile


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("benchmarks", nargs="*", metavar="BENCHMARK", help="default: all")
    parser.add_argument("--fetch", action="store_true", help="download what is missing or damaged")
    parser.add_argument(
        "--verify", action="store_true", help="fail unless everything is here and the release"
    )
    parser.add_argument("--data", metavar="DIR", help="a folder to look in first; default: $TOM_TASKS_DATA")
    parser.add_argument("--embedder", default=PUBLISHED_EMBEDDER, help="default: %(default)s")


def run(args: argparse.Namespace) -> None:
    chosen, data = named_benchmarks(args.benchmarks), read_options({"tom_data": args.data}).data
    files = [file for benchmark in chosen for file in benchmark.files]
    states = [_show(file.path, *_file_state(file, data, args.fetch)) for file in files]
    if any(scorer.uses_embedder for benchmark in chosen for scorer in benchmark.scorers):
        states.append(_show("embedder", *_embedder_state(args.embedder, args.fetch, args.verify)))
    good = {"release", "ready"} if args.verify else {"release", "ready", "not the release"}
    if (args.fetch or args.verify) and (bad := sum(state not in good for state in states)):
        raise TomTasksError(
            f"{bad} of {len(states)} items are not ready; see above. `tom-tasks data --fetch` downloads "
            "missing ones, and never replaces a file in your own folder."
        )


def _show(name: str, state: str, detail: str) -> str:
    print(f"{name:<44} {state:<16} {detail}", flush=True)
    return state


def _file_state(file: DataFile, data: str | None, fetch: bool) -> tuple[str, str]:
    if not (local_path(file, data) or fetch or cached_path(file)):
        return "missing", file.source
    try:
        found = find_file(file, data)
        parse(found.content, file, str(found.path))
    except TomTasksError as error:
        return "failed", str(error)
    return "release" if found.origin == "release" else "not the release", f"{found.sha256[:12]} {found.path}"


def _embedder_state(name: str, fetch: bool, verify: bool) -> tuple[str, str]:
    from huggingface_hub import try_to_load_from_cache

    try:
        present = Path(name).is_dir() or isinstance(try_to_load_from_cache(name, "modules.json"), str)
        if fetch or (verify and present):
            load_helper_model("embedder", Options(embedder=name))[1].encode(["A check that it runs."])
    except Exception as error:  # a bad name, a missing package, a model that does not run
        return "failed", str(error)
    return "ready" if present or fetch else "missing", name
