"""Turns the items that lm-eval gathered for one task into its runs, its scores and its signature."""

import json
import logging
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from tom_tasks.harness import internals
from tom_tasks.harness.sitting import JUDGEMENT, Outcome, Sitting
from tom_tasks.harness.task import TomTask
from tom_tasks.metrics.diagnosis import MOST_LEFT_OUT, bad_replies, cut_off_count, warn_of_faults
from tom_tasks.metrics.roles import roles_in
from tom_tasks.metrics.statistics import Judgement, estimates
from tom_tasks.metrics.tom_score import SHARE_KNOWN, TOM_SCORE
from tom_tasks.models.soundness import commonest_failure, fault_in_models
from tom_tasks.runs.departures import as_sent
from tom_tasks.runs.run import Run
from tom_tasks.runs.setup import Setup

logger = logging.getLogger(__name__)

NOT_AVAILABLE = "N/A"
NO_BASIS = (
    "Its tom_score of 0 rests on too little: it needs questions of one kind that have different answers, from "
    "several stories. Ask more questions."
)

Results = dict[str, Any]
Columns = dict[str, list[Any]]  # each metric's items, and the judgements in the same order


def fault_of(outcomes: Sequence[Outcome], sitting: Sitting) -> str:
    """Why the task has no score, given the outcome of each rank."""
    if faults := [outcome.fault for outcome in outcomes if outcome.fault]:
        return faults[0]
    blocked = [reply for outcome in outcomes for reply in outcome.blocked]
    if len(blocked) > MOST_LEFT_OUT * sitting.asked:
        return (
            f"the provider will never answer {len(blocked)} of {sitting.asked} questions: "
            f"{commonest_failure(blocked)}. At most {MOST_LEFT_OUT:.0%} may be left out. Use another provider, or "
            "score the rest with `tom-tasks prompts` and `tom-tasks score --partial`."
        )
    return fault_in_models({name for outcome in outcomes for name in outcome.served_by}) or ""


def leave_blank(results: Results, sitting: Sitting, fault: str, groups: Mapping[str, list[str]]) -> None:
    """The results say why the task has no score, and hold nothing that could be taken for one."""
    name = sitting.prompter.name
    results["results"][name] = {"name": name, "alias": _label(sitting), "sample_len": 0}
    results["n-samples"][name]["effective"] = 0
    if "samples" in results:
        results["samples"][name] = []
    config = results["configs"][name]
    record = replace(sitting.task.setup, fault=fault, groups=groups).as_metadata()["provenance"]
    config["metadata"] = config["metadata"] | {"no_score": fault, "provenance": record}


def fill_in(
    results: Results,
    sitting: Sitting,
    outcomes: Sequence[Outcome],
    groups: Mapping[str, list[str]],
    resamples: int | None,
) -> list[Run]:
    """Gives a run for each of the task's filters. `groups` are those of its `Setup`."""
    task, name = sitting.task, sitting.prompter.name
    gathered = results["results"][name]
    by_filter = _columns_by_filter(gathered)
    for filter_name, columns in by_filter.items():
        if sitting.helper:
            sitting.helper.review(columns[JUDGEMENT])
        where = name if filter_name == "none" else f"{name}, filter {filter_name}"
        warn_of_faults(where, columns[JUDGEMENT], sitting.prompter.backend.chat_template is not None)
    left_out = sitting.helper.left_out if sitting.helper else ()

    label = _label(sitting)
    cells = {"name": name, "alias": label, "sample_len": gathered["sample_len"]}
    for filter_name, columns in by_filter.items():
        scored = {metric: items for metric, items in columns.items() if metric not in (JUDGEMENT, *left_out)}
        cells |= _scores(task, filter_name, columns[JUDGEMENT], scored, resamples)
    results["results"][name] = cells

    judged = {filter_name: columns[JUDGEMENT] for filter_name, columns in by_filter.items()}
    setup = _setup(sitting, [*judged.values()][-1], outcomes, groups)
    _describe(results["configs"][name], sitting, setup, left_out)
    for sample in results.get("samples", {}).get(name, ()) if task.scorer else ():
        _make_loggable(sample, left_out)

    by_id = {question["question_id"]: question | sitting.fields_for(question) for question in task.questions}
    return [
        Run(
            task=name,
            rules=replace(task.rules, is_measured=not left_out),
            questions=[by_id[judgement["question_id"]] for judgement in judgements],
            judgements=judgements,
            setup=setup,
            benchmark=task.benchmark,
            total=len(task.whole_task),
            filter=filter_name,
            label=label,
        )
        for filter_name, judgements in judged.items()
    ]


def _columns_by_filter(gathered: Mapping[str, Any]) -> dict[str, Columns]:
    by_filter: dict[str, Columns] = defaultdict(dict)
    for key, items in gathered.items():
        if isinstance(items, list):
            metric, _, filter_name = key.partition(",")
            by_filter[filter_name][metric] = items
    return by_filter


def _scores(
    task: TomTask, filter_name: str, judgements: list[Judgement], columns: Columns, resamples: int | None
) -> Results:
    """Our metrics get errors that are clustered by story. To any other, lm-eval applies the user's aggregation."""
    if task.clustered.get(TOM_SCORE) is SHARE_KNOWN and TOM_SCORE in columns:
        columns = columns | {TOM_SCORE: list(map(roles_in, judgements))}
    # A user's own process_results may give a metric for only some questions, and then their stories are unknown.
    clustered = {
        name: how for name, how in task.clustered.items() if len(columns.get(name, ())) == len(judgements)
    }
    rows = [
        {"story_id": judgement["story_id"], "question_id": judgement["question_id"]}
        | {name: columns[name][at] for name in clustered}
        for at, judgement in enumerate(judgements)
    ]
    found = estimates(clustered, rows)
    if TOM_SCORE in found and (found[TOM_SCORE].value, found[TOM_SCORE].stderr) == (0, None):
        logger.warning(f"{task.config.task}: {NO_BASIS}")

    cells: Results = {}
    for name, items in columns.items():
        if task.scorer and not task.is_predict_only:  # only the questions that count
            items = [item for item in items if item is not None]
        if name not in found and items:
            cells |= internals.aggregated(task, name, filter_name, items, resamples)
            continue
        value, stderr = (found[name].value, found[name].stderr) if name in found else (None, None)
        cells[f"{name},{filter_name}"] = NOT_AVAILABLE if value is None else value
        cells[f"{name}_stderr,{filter_name}"] = NOT_AVAILABLE if stderr is None else stderr
    return cells


def _label(sitting: Sitting) -> str:
    """The task's name in lm-eval's table."""
    task = sitting.task
    remarks = [f"probe: {task.options.probe}"] if task.options.probe else []
    remarks += sitting.answered.remarks if sitting.answered else ()
    alias = task.config.task_alias or task.config.task
    return f"{alias} ({', '.join(remarks)})" if remarks else alias


def _setup(
    sitting: Sitting,
    judgements: list[Judgement],
    outcomes: Sequence[Outcome],
    groups: Mapping[str, list[str]],
) -> Setup:
    cut_prompts = sum("prompt_cut" in judgement for judgement in judgements) / len(judgements)
    window = max(outcome.window or 0 for outcome in outcomes)
    if cut_prompts and not window:
        window = sitting.prompter.backend.window(sitting.task.is_generative) or 0
    if left_out := sum(len(outcome.blocked) for outcome in outcomes):
        logger.warning(
            f"{sitting.prompter.name}: leaving out {left_out} questions that the provider will never answer."
        )
    cut_off, replies = cut_off_count(judgements)
    sent = sitting.prompter.backend.signed(sitting.prompter.generation, sitting.instances[0].args[0])
    found = {
        **as_sent(sitting.prompter.settings(), sent, sitting.task.protocol),
        **(sitting.helper.signed if sitting.helper else {}),
        "limit": sitting.limit,
        "window": str(window or ""),
        "cut_prompts": cut_prompts,
        "cut_replies": cut_off / replies,
        "left_out": str(left_out),
        "groups": groups,
        **sitting.signed,
    }
    setup = replace(sitting.task.setup, **found)
    # A provider may answer for a name with whichever model that now stands for.
    served = {name for outcome in outcomes for name in outcome.served_by} - set(
        setup.model_arguments.values()
    )
    arguments = {**setup.model_arguments, **({"served as": ", ".join(sorted(served))} if served else {})}
    return replace(setup, model_arguments=arguments, bad_replies=bad_replies(judgements))


def _describe(config: dict[str, Any], sitting: Sitting, setup: Setup, left_out: tuple[str, ...]) -> None:
    """Makes the task's config in the results say how this run went."""
    config["metadata"] = config["metadata"] | setup.as_metadata()
    if _label(sitting) != setup.task:
        config["task_alias"] = _label(sitting)
    if left_out:  # lm-eval's loggers look each listed metric up in the results
        config["metric_list"] = [entry for entry in config["metric_list"] if entry["metric"] not in left_out]


def _make_loggable(sample: dict[str, Any], left_out: tuple[str, ...]) -> None:
    """A logger's table, such as W&B's, refuses a list of mixed types. So an item that is no number becomes JSON."""
    sample["metrics"] = [name for name in sample["metrics"] if name not in left_out]
    for name in left_out:
        sample.pop(name, None)
    for name in sample["metrics"]:
        if name != JUDGEMENT and isinstance(sample[name], list | tuple):
            sample[name] = json.dumps(sample[name], separators=(",", ":"), ensure_ascii=False)
