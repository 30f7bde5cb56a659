"""Puts errors clustered by story into lm-eval's results.

lm-eval hands an aggregation one metric's items, without their stories, and gives it no way to report an error.
So for our tasks alone, the function that aggregates a task is wrapped.
"""

from collections.abc import Mapping
from typing import Any

from lm_eval import evaluator_utils

from tom_tasks.metrics.statistics import Aggregate, estimates

NOT_AVAILABLE = "N/A"
JUDGEMENT = "judgement"  # logged with each sample, and no metric

Items = dict[tuple[str, str], list[Any]]  # by metric and filter

_stock = evaluator_utils._compute_task_aggregations


def _aggregate_task(task: Any, items: Items, *arguments: Any) -> tuple[dict[str, Any], int]:
    judged = {name: judgements for (metric, name), judgements in items.items() if metric == JUDGEMENT}
    if not (judged and hasattr(task, "halves")):
        return _stock(task, items, *arguments)
    results: dict[str, Any] = {}
    for filter_name, judgements in judged.items():
        task.review(judgements, filter_name)
        dropped = {JUDGEMENT, *task.measurer.left_out}  # other ranks may have given them
        columns = {
            m: values for (m, name), values in items.items() if name == filter_name and m not in dropped
        }
        halves: Mapping[str, Aggregate] = {
            name: how for name, how in task.halves.items() if len(columns.get(name, ())) == len(judgements)
        }
        rows = [
            judgement | {name: columns[name][at] for name in halves}
            for at, judgement in enumerate(judgements)
        ]
        found = {name: estimate[:2] for name, estimate in estimates(halves, rows).items()}
        for name, values in columns.items():
            # Our process_results gives None where a question does not count.
            if name not in found and (counted := [v for v in values if v is not None or not task.judges]):
                results |= _stock(task, {(name, filter_name): counted}, *arguments)[0]
                continue
            for key, value in zip((name, f"{name}_stderr"), found.get(name, (None, None)), strict=True):
                results[f"{key},{filter_name}"] = NOT_AVAILABLE if value is None else value
    return results, len(judgements)


evaluator_utils._compute_task_aggregations = _aggregate_task
