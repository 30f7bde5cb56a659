"""Turns the items that lm-eval gathered into its results, with errors clustered by story."""

from collections.abc import Mapping
from typing import Any

from tom_tasks.harness.internals import Aggregate
from tom_tasks.metrics.metric import TOM_SCORE, Metric
from tom_tasks.metrics.statistics import Judgement, estimates

NOT_AVAILABLE = "N/A"
JUDGEMENT = "judgement"  # logged with each sample, and no metric


def filter_results(
    filter_name: str,
    judgements: list[Judgement],
    columns: Mapping[str, list[Any]],
    metrics: Mapping[str, Metric],
    aggregate_as_usual: Aggregate,
) -> dict[str, Any]:
    """The results under one filter. `columns` has each metric's items, in the order of the judgements.

    A metric that is not among `metrics` has the user's own aggregation, which lm-eval applies.
    """
    # A user's own process_results may give a metric for only some questions, and then their stories are unknown.
    clustered = {name: how for name, how in metrics.items() if len(columns.get(name, ())) == len(judgements)}
    rows = [
        {"story_id": judgement["story_id"], "question_id": judgement["question_id"]}
        | {name: columns[name][at] for name in clustered}
        for at, judgement in enumerate(judgements)
    ]
    found = estimates(clustered, rows)
    results: dict[str, Any] = {}
    for name, items in columns.items():
        if name not in found and items:
            results |= aggregate_as_usual({(name, filter_name): items})
            continue
        value, stderr = (found[name].value, found[name].stderr) if name in found else (None, None)
        results[f"{name},{filter_name}"] = NOT_AVAILABLE if value is None else value
        results[f"{name}_stderr,{filter_name}"] = NOT_AVAILABLE if stderr is None else stderr
    return results


def is_without_basis(results: Mapping[str, Any], filter_name: str) -> bool:
    """Whether `tom_score` is 0 with no error bar, as it is where there was nothing to score."""
    value, stderr = (results.get(f"{TOM_SCORE}{part},{filter_name}") for part in ("", "_stderr"))
    return value == 0 and stderr == NOT_AVAILABLE
