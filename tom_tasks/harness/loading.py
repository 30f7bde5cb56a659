"""Calls a task's `custom_dataset` with verified files, and records where its questions came from."""

import inspect
import logging
from pathlib import Path
from typing import Any, NamedTuple

import datasets

from tom_tasks import include_path
from tom_tasks.errors import DataError, TomTasksError
from tom_tasks.metrics.benchmark import Benchmark
from tom_tasks.metrics.options import Options
from tom_tasks.metrics.question import FIELDS, Splits, story_of
from tom_tasks.metrics.scorer import Scorer
from tom_tasks.registry import benchmarks
from tom_tasks.runs.setup import Setup
from tom_tasks.utils.files import FoundFile, find_file, local_path, way_out
from tom_tasks.utils.formats import parse
from tom_tasks.utils.hashes import digest
from tom_tasks.utils.releases import DataFile

logger = logging.getLogger(__name__)


class Data(NamedTuple):
    benchmark: Benchmark
    splits: Splits
    sha256: str
    origin: str


def is_ours(hook: object) -> bool:
    """Whether a hook of a task's YAML belongs to the pack, or to another installed benchmark."""
    if isinstance(hook, Scorer):
        return any(hook is scorer for benchmark in benchmarks().values() for scorer in benchmark.scorers)
    if not inspect.isfunction(hook):
        return False
    file = Path(inspect.getfile(hook))
    in_a_benchmark = any(file.is_relative_to(benchmark.folder) for benchmark in benchmarks().values())
    return in_a_benchmark or hook.__module__.startswith("tom_tasks.")


def benchmark_of(docs: datasets.Dataset, key: str) -> Benchmark:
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


def load(config: dict[str, Any], folder: str | None) -> Data:
    """`folder` is the user's data folder, if they named one."""
    loader = config["custom_dataset"]
    used: dict[str, tuple[DataFile, FoundFile]] = {}

    def read(file: DataFile) -> Any:
        found = find_file(file, folder)
        used[file.path] = file, found
        try:
            return parse(found.content, file, str(found.path))
        except DataError as error:
            raise DataError(f"{error}. {way_out(file)}") from error

    try:
        splits = dict(loader(**_loader_arguments(config), read=read))
        docs = next(iter(splits.values()))
        benchmark = benchmark_of(docs, "custom_dataset")
        _require_stories(docs)
    except (ValueError, KeyError, AttributeError, TypeError) as error:
        if isinstance(error, TomTasksError) or not (used and is_ours(loader)):
            raise
        raise _blame_a_file(error, list(used.values())) from error

    if not used:  # the checksum covers what variants of one generated set share, so that they can be compared
        facts = (f"{q['question_id']}|{story_of(q)}|{q['target']}" for q in docs.to_list())
        return Data(benchmark, splits, digest(sorted(facts)), "generated" if is_ours(loader) else "local")
    checksums = [found.sha256 for _, found in used.values()]
    sha256 = checksums[0] if len(checksums) == 1 else digest(checksums)
    return Data(benchmark, splits, sha256, _origin(benchmark, list(used.values()), folder))


def _loader_arguments(config: dict[str, Any]) -> dict[str, Any]:
    """As in lm-eval, except that a stray key in the metadata cannot choose another variant of ours."""
    loader = config["custom_dataset"]
    variants = inspect.signature(loader).parameters if is_ours(loader) else ()
    metadata = {key: value for key, value in (config.get("metadata") or {}).items() if key not in variants}
    return metadata | (config.get("dataset_kwargs") or {})


def _require_stories(docs: datasets.Dataset) -> None:
    for question in docs.select_columns(["question_id", "story_span"]).to_list():
        start, end = question["story_span"]
        if start == end:
            raise ValueError(f"the story of {question['question_id']} is empty")


def _blame_a_file(error: Exception, used: list[tuple[DataFile, FoundFile]]) -> DataError:
    """A loader of ours fails only on bad data. Its message starts with the file's name if it reads several."""
    file, found = next((pair for pair in used if str(error).startswith(pair[0].name)), used[0])
    if isinstance(error, KeyError):
        cause = f"field {error} is missing, or dataset_kwargs is wrong"
    else:
        cause = str(error).removeprefix(f"{file.name}, ")
    return DataError(f"{found.path}: {cause}. {way_out(file)}")


def _origin(benchmark: Benchmark, used: list[tuple[DataFile, FoundFile]], folder: str | None) -> str:
    """Warns of anything but the files that the user meant."""
    if folder and (lacking := [file.path for file, _ in used if not local_path(file, folder)]):
        logger.warning(
            f"The data folder {folder} lacks {', '.join(lacking)}, so the release is used in its place. "
            "If you meant your own copy, check its name and folder."
        )
    foreign = [found for _, found in used if found.origin != "release"]
    if not foreign:
        return "release"
    what = "the bundled sample" if folder == "sample" else ", ".join(str(found.path) for found in foreign)
    logger.warning(
        f"{benchmark.name}: {what} is not the release. Its scores are not the benchmark's, "
        "and the signature in the results says so."
    )
    return foreign[0].origin


def nearest_scorer(benchmark: Benchmark, config: dict[str, Any]) -> Scorer:
    """For a task with the user's own process_results: the scorer whose version and metrics fit it best."""
    output_type = config.get("output_type", "generate_until")
    return next((s for s in benchmark.scorers if s.output_type == output_type), benchmark.scorers[0])


def setup_of(config: dict[str, Any], data: Data, scorer: Scorer, options: Options) -> Setup:
    """It has no settings yet."""
    changed = [
        key for key in ("custom_dataset", "process_docs") if config.get(key) and not is_ours(config[key])
    ]
    is_our_scorer = config.get("process_results") is scorer and is_ours(scorer)
    if not is_our_scorer:
        changed.append("process_results")
    _warn_of_copied_code(config, data.benchmark)
    return Setup(
        task=config["task"],
        version=scorer.version,
        scorer=scorer.name if is_our_scorer else "",
        data_sha256=data.sha256,
        data_origin=data.origin,
        method=scorer.method,
        changed=changed,
        model_arguments=options.model_arguments,
    )


def _warn_of_copied_code(config: dict[str, Any], benchmark: Benchmark) -> None:
    """Somebody who copies a benchmark's folder may expect an edit of its Python files to count."""
    folder = Path((config.get("metadata") or {}).get("config_source") or benchmark.folder / "task").parent
    is_copy = (folder / "_pack_yaml").is_file() and (folder / "pack.py").is_file()
    if is_copy and folder.resolve() != benchmark.folder.resolve() and is_ours(config.get("process_results")):
        logger.warning(
            f"{config['task']}: {folder} is a copy, and its YAML names the installed code, so edits to its Python "
            "files have no effect. To change the rules, edit a folder from `tom-tasks export`."
        )


def with_our_version(metadata: dict[str, Any], scorer: Scorer) -> dict[str, Any]:
    """A user's YAML may show a version of its own in lm-eval's table. The signature keeps that of our rules."""
    ours = {"version": scorer.definition["metadata"]["version"]}
    is_our_file = str(metadata.get("config_source")).startswith(include_path())
    return metadata | ours if is_our_file else ours | metadata
