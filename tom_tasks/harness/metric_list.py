"""Fills in a task's `metric_list` from its scorer."""

from collections.abc import Mapping
from typing import Any

from tom_tasks.harness.internals import BYPASS
from tom_tasks.metrics.metric import MEAN, Metric
from tom_tasks.metrics.scorer import Scorer
from tom_tasks.metrics.tom_score import TOM_SCORE

Entry = dict[str, Any]

ALWAYS = (TOM_SCORE, "unanswered")


def completed(
    given: list[Entry] | None, declared: Mapping[str, Metric]
) -> tuple[list[Entry], dict[str, Metric]]:
    """The entries for lm-eval, and the metrics that we aggregate ourselves, with errors clustered by story.

    By default every declared metric is listed. An entry with an aggregation of the user's is left to lm-eval.
    """
    entries, ours = [], {}
    for entry in given or [{"metric": name} for name in declared]:
        name, aggregation = entry["metric"], entry.get("aggregation")
        if name in declared and (aggregation is None or (aggregation, name) == ("mean", TOM_SCORE)):
            ours[name] = declared[name]
            entry = {"higher_is_better": declared[name].higher_is_better, **entry, "aggregation": BYPASS}
        elif aggregation == "mean":
            ours[name] = MEAN
        entries.append(entry)
    return entries, ours


def only_headline(entries: list[Entry], headline: str) -> list[Entry]:
    """For the option tom_metrics. A list that holds none of these stays whole."""
    return [entry for entry in entries if entry["metric"] in (headline, *ALWAYS)] or entries


def table_rows(entries: list[Entry], scorer: Scorer, is_users_list: bool) -> list[str] | None:
    """The metrics that lm-eval's table shows, or None to leave it as it is."""
    if scorer.main_metrics is None:
        return None
    if is_users_list:
        return [entry["metric"] for entry in entries]
    return [scorer.headline, *scorer.main_metrics, *ALWAYS]
