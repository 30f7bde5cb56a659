"""The installed benchmarks: each folder of yaml/ with a pack.py, and those that other packages name in an entry point."""

import logging
from collections.abc import Sequence
from functools import cache
from importlib import import_module
from importlib.metadata import entry_points
from pathlib import Path

from tom_tasks.errors import TomTasksError
from tom_tasks.metrics.benchmark import Benchmark

logger = logging.getLogger(__name__)
OURS: tuple[Benchmark, ...] = tuple(
    import_module(f"tom_tasks.yaml.{path.parent.name}.pack").BENCHMARK
    for path in sorted(Path(__file__).parent.glob("yaml/*/pack.py"))
)
ENTRY_POINTS = "tom_tasks.benchmarks"


@cache
def benchmarks() -> dict[str, Benchmark]:
    found = {benchmark.name: benchmark for benchmark in OURS}
    for point in entry_points(group=ENTRY_POINTS):
        try:
            benchmark = point.load()
            found[benchmark.name] = benchmark
        except Exception as error:  # another package's fault must not stop our tasks
            logger.warning(
                f"The benchmark {point.value} is left out, since it cannot be loaded ({error!r}). "
                "If it was written for an earlier tom-tasks, CHANGELOG.md has the steps to upgrade it."
            )
    return found


def named_benchmarks(names: Sequence[str]) -> list[Benchmark]:
    """With no names, all."""
    for name in names:
        if name not in benchmarks():
            raise TomTasksError(f"Unknown benchmark {name!r}. Choose from: {', '.join(benchmarks())}.")
    return [benchmarks()[name] for name in names or benchmarks()]
