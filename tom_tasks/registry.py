"""The installed benchmarks: ours, and those that other packages name in an entry point."""

import logging
from collections.abc import Sequence
from functools import cache
from importlib.metadata import entry_points

from tom_tasks.errors import TomTasksError
from tom_tasks.metrics.benchmark import Benchmark
from tom_tasks.yaml.bigtom.pack import BENCHMARK as BIGTOM
from tom_tasks.yaml.exploretom.pack import BENCHMARK as EXPLORETOM
from tom_tasks.yaml.fantom.pack import BENCHMARK as FANTOM
from tom_tasks.yaml.hitom.pack import BENCHMARK as HITOM
from tom_tasks.yaml.mmtom_qa.pack import BENCHMARK as MMTOM_QA
from tom_tasks.yaml.opentom.pack import BENCHMARK as OPENTOM
from tom_tasks.yaml.tinytom.pack import BENCHMARK as TINYTOM
from tom_tasks.yaml.tombench.pack import BENCHMARK as TOMBENCH
from tom_tasks.yaml.tomi.pack import BENCHMARK as TOMI

logger = logging.getLogger(__name__)
OURS = (BIGTOM, EXPLORETOM, FANTOM, HITOM, MMTOM_QA, OPENTOM, TINYTOM, TOMBENCH, TOMI)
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
