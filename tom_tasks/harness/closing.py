"""What is printed when a run ends: lm-eval's table with a few rows for each of our tasks, and then the summary."""

import logging
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

import lm_eval

from tom_tasks.metrics.tom_score import TOM_SCORE
from tom_tasks.runs.closing_summary import Group, closing_summary
from tom_tasks.runs.conclusion import under_filter
from tom_tasks.runs.run import Run

Results = Mapping[str, Any]

# As a child of lm-eval's logger, it shows whatever lm-eval's own verbosity does.
logger = logging.getLogger("lm_eval.tom_tasks")


class Ending(NamedTuple):
    config: Mapping[str, Any]  # the very object that the run's results hold, by which we know them again
    rows: Collection[str] | None  # the metrics for the table, if not all
    runs: Sequence[Run]  # one for each filter
    fault: str = ""  # why it has none


# lm-eval prints from its results alone, which hold no questions. So each task's latest run is kept here.
_latest: dict[str, Ending] = {}


def remember(endings: Mapping[str, Ending]) -> None:
    _latest.update(endings)
    # Without the start-up hook, lm-eval's command has its own `make_table` already.
    if endings and not hasattr(lm_eval.utils.make_table, "__wrapped__") and logger.isEnabledFor(logging.INFO):
        logger.info("\n" + _summary({}, endings))


def table_and_summary(
    make_table: Callable[..., str], results: Results, column: str, *rest: Any, **options: Any
) -> str:
    """Stands in for `make_table`. lm-eval prints the groups' table last, if there is one."""
    table = make_table(with_few_rows(results), column, *rest, **options)
    is_last = column == "groups" or "groups" not in results
    summary = summary_of(results) if is_last else ""
    return f"{table}\n{summary}" if summary else table


def short_table(results: Results) -> str:
    """For our own commands, which save the results between the table and the summary."""
    stock = getattr(lm_eval.utils.make_table, "__wrapped__", lm_eval.utils.make_table)
    return stock(with_few_rows(results))


def with_few_rows(results: Results) -> Results:
    shortened = {
        task: _only(ending.rows, results["results"][task])
        for task, ending in _endings_of(results).items()
        if ending.rows is not None
    }
    return {**results, "results": results["results"] | shortened} if shortened else results


def summary_of(results: Results) -> str:
    """Empty if none of our tasks was run."""
    return _summary(results, _endings_of(results))


def _summary(results: Results, endings: Mapping[str, Ending]) -> str:
    runs = [run for ending in endings.values() for run in ending.runs]
    parts = [closing_summary(runs, list(_groups_of(results, runs)))] if runs else []
    parts += [
        f"{task} has no score, nor has any group of it: {end.fault}"
        for task, end in endings.items()
        if end.fault
    ]
    return "\n".join(parts)


def _endings_of(results: Results) -> dict[str, Ending]:
    configs = results.get("configs", {})
    return {
        task: _latest[task]
        for task in results.get("results", ())
        if task in _latest and _latest[task].config is configs.get(task)
    }


def _only(rows: Collection[str], cells: Mapping[str, Any]) -> dict[str, Any]:
    """A key is `metric,filter`, `metric_stderr,filter`, or a name such as `alias`."""

    def is_shown(key: str, value: Any) -> bool:
        metric, comma, _ = key.partition(",")
        return not comma or metric.endswith("_stderr") or (metric in rows and not isinstance(value, str))

    return {key: value for key, value in cells.items() if is_shown(key, value)}


def _groups_of(results: Results, runs: Sequence[Run]) -> Iterator[Group]:
    """Those whose tom_score is the plain mean of some of these runs'."""
    by_place = {(run.task, run.filter): run for run in runs}
    declared = {(group, run.filter): members for run in runs for group, members in run.setup.groups.items()}
    for group, scores in results.get("groups", {}).items():
        for filter_name in dict.fromkeys(run.filter for run in runs):
            key = f"{TOM_SCORE},{filter_name}"
            members = [
                task for task in declared.get((group, filter_name), ()) if key in results["results"][task]
            ]
            if key in scores and members and all((task, filter_name) in by_place for task in members):
                yield (
                    under_filter(scores["alias"], filter_name),
                    [by_place[task, filter_name] for task in members],
                )
