"""Calls a task's `custom_dataset` with verified files, and records which data its questions came from."""

import inspect
import logging
from typing import Any

from tom_tasks.errors import DataError, TomTasksError
from tom_tasks.metrics.benchmark import Benchmark, benchmarks
from tom_tasks.metrics.question import FIELDS, story_of
from tom_tasks.metrics.signature import digest
from tom_tasks.utils.files import FoundFile, find_file, local_path, way_out
from tom_tasks.utils.formats import parse
from tom_tasks.utils.releases import DataFile

logger = logging.getLogger(__name__)


def is_ours(hook: Any) -> bool:
    in_package = str(getattr(hook, "__module__", "")).startswith("tom_tasks.")
    return in_package or any(benchmark.owns(hook) for benchmark in benchmarks().values())


def benchmark_of(docs: Any, key: str) -> Benchmark:
    """`key` is the YAML key that made these documents."""
    if missing := [field for field in FIELDS if field not in getattr(docs, "column_names", ())]:
        raise TomTasksError(
            f"{key} must give a Dataset of our questions, and this lacks {', '.join(missing)}."
        )
    name = docs[0]["question_id"].partition("/")[0] if len(docs) else None
    if name not in benchmarks():
        cause = f"questions of {name!r}, which is no installed benchmark" if name else "no questions"
        raise TomTasksError(f"{key} gives {cause}. The benchmarks are: {', '.join(benchmarks())}.")
    return benchmarks()[name]


def load(config: dict[str, Any], data: str | None) -> tuple[Benchmark, dict[str, Any], str, str]:
    """The questions' benchmark, their splits, and the data's checksum and origin."""
    loader = config["custom_dataset"]
    # A stray key in the metadata must not choose another variant of ours.
    variants = inspect.signature(loader).parameters if is_ours(loader) else ()
    arguments = {key: value for key, value in (config.get("metadata") or {}).items() if key not in variants}
    declared = {file.path: file for benchmark in benchmarks().values() for file in benchmark.files}
    used: list[tuple[DataFile, FoundFile]] = []

    def read(path: str, _folder: str | None) -> Any:
        if path not in declared:
            raise TomTasksError(f"custom_dataset reads {path}, which no installed benchmark declares.")
        used.append((declared[path], find_file(declared[path], data)))
        try:
            return parse(used[-1][1].content, declared[path], str(used[-1][1].path))
        except DataError as error:
            raise DataError(f"{error}. {way_out(declared[path])}") from error

    try:
        splits = dict(loader(**arguments | (config.get("dataset_kwargs") or {}), read=read))
        docs = next(iter(splits.values()))
        benchmark = benchmark_of(docs, "custom_dataset")
        for question in docs.select_columns(["question_id", "story_span"]).to_list():
            if len(set(question["story_span"])) < 2:
                raise ValueError(f"the story of {question['question_id']} is empty")
    except (ValueError, KeyError, AttributeError, TypeError) as error:
        if isinstance(error, TomTasksError) or not (used and is_ours(loader)):
            raise
        file, found = next((pair for pair in used if str(error).startswith(pair[0].name)), used[0])
        missing = f"field {error} is missing, or dataset_kwargs is wrong"
        cause = missing if isinstance(error, KeyError) else str(error).removeprefix(f"{file.name}, ")
        raise DataError(f"{found.path}: {cause}. {way_out(file)}") from error

    if not used:  # the checksum covers what variants of one generated set share, so that they can be compared
        facts = (f"{q['question_id']}|{story_of(q)}|{q['target']}" for q in docs.to_list())
        return benchmark, splits, digest(sorted(facts)), "generated" if is_ours(loader) else "local"
    if data and (lacking := [file.path for file, _ in used if not local_path(file, data)]):
        logger.warning(
            f"The data folder {data} lacks {', '.join(lacking)}, so the release is used in its place. "
            "If you meant your own copy, check its name and folder."
        )
    foreign = [found for _, found in used if found.origin != "release"]
    if foreign:
        what = "the bundled sample" if data == "sample" else ", ".join(str(found.path) for found in foreign)
        logger.warning(
            f"{benchmark.name}: {what} is not the release. Its scores are not the benchmark's, "
            "and the signature in the results says so."
        )
    sha256 = used[0][1].sha256 if len(used) == 1 else digest(found.sha256 for _, found in used)
    return benchmark, splits, sha256, foreign[0].origin if foreign else "release"
