"""lm-eval's groups of our tasks. It can average their members only once we have filled in the scores."""

from collections.abc import Callable, Mapping
from typing import Any

from tom_tasks.harness.internals import Group
from tom_tasks.harness.task import TomTask
from tom_tasks.metrics.tom_score import TOM_SCORE


def members_of_ours(group: Group) -> list[TomTask]:
    return [task for task in group.get_all_tasks() if isinstance(task, TomTask)]


def rebuilt(item: Any, change_task: Callable[[TomTask], TomTask], keeps_scores: bool) -> Any:
    """A task or a group with each of our tasks changed. One that holds none of ours stays as it is."""
    if isinstance(item, TomTask):
        return change_task(item)
    if not (isinstance(item, Group) and members_of_ours(item)):
        return item
    group = Group(item.name, item.alias, item.aggregate_metric_list if keeps_scores else None, item.metadata)
    for member in item:
        group.add(rebuilt(member, change_task, keeps_scores))
    return group


def averaging(task: str, groups: Mapping[str, Group], results: Mapping[str, Any]) -> dict[str, list[str]]:
    """The task's groups that have a tom_score, with the members of which it is the plain mean, or else none."""
    found = {}
    for name, group in groups.items():
        members = [
            own.config.task
            for own in members_of_ours(group)
            if TOM_SCORE in {*own.clustered, *own.metric_names}
        ]
        for entry in group.aggregate_metric_list or ():
            if entry.metric == TOM_SCORE and task in members:
                sizes = {results["n-samples"][member]["effective"] for member in members} - {0}
                found[name] = [] if entry.weight_by_size and len(sizes) > 1 else members
    return found


def with_group_scores(results: dict[str, Any], groups: Mapping[str, Group]) -> dict[str, Any]:
    cells = results["results"]
    for name, group in groups.items():
        if ours := members_of_ours(group):
            has_every_member = all(cells[task.config.task]["sample_len"] for task in ours)
            cells[name] = group.aggregate(cells) if has_every_member else cells[name]
            for probe in {task.options.probe for task in ours} - {""}:
                cells[name]["alias"] += f" (probe: {probe})"
    scored = {name: dict(cells[name]) for name in cells if name in groups and groups[name].has_aggregation}
    if not scored:
        return results
    return {"results": cells, "groups": scored} | results | {"groups": scored}
