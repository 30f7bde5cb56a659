"""Refuses the YAML keys that a run could not honour, before inference and by name."""

import inspect
from collections.abc import Mapping
from dataclasses import fields
from typing import Any

from lm_eval.api.task import ConfigurableTask
from lm_eval.config.task import TaskConfig

from tom_tasks.errors import TomTasksError
from tom_tasks.harness.loading import is_ours
from tom_tasks.metrics.metric import Mean, Metric
from tom_tasks.metrics.question import Question, Splits
from tom_tasks.metrics.scorer import Scorer

OWN_HOOK = "Give a process_results of your own, or `process_results: null` for lm-eval's"
FROM_CUSTOM_DATASET = "the questions come from custom_dataset. For other files, set TOM_TASKS_DATA"
NO_DECONTAMINATION = "lm-eval's evaluator decontaminates nothing. Remove it, and filter with process_docs"
UNUSED = {
    "dataset_path": FROM_CUSTOM_DATASET,
    "dataset_name": FROM_CUSTOM_DATASET,
    "use_prompt": "PromptSource has no prompts for these questions. Use doc_to_text",
    "should_decontaminate": NO_DECONTAMINATION,
    "doc_to_decontamination_query": NO_DECONTAMINATION,
}
LEAVE_ONE_REPLY = {"take_first", "majority_vote", "custom"}  # lm-eval's filters


def refusal(task: str, key: str, why: str) -> TomTasksError:
    return TomTasksError(f"{task}: {key} cannot be honoured: {why}.")


def check_before_loading(config: dict[str, Any]) -> None:
    task = config["task"]
    if unknown := config.keys() - {field.name for field in fields(TaskConfig)}:
        raise refusal(task, min(unknown), "lm-eval has no such key. Check its spelling")
    for key, why in UNUSED.items():
        if config.get(key):
            raise refusal(task, key, why)
    loader = config.get("custom_dataset")
    if not callable(loader):
        raise refusal(task, "custom_dataset", "it must be a !function that returns the questions")
    taken = inspect.signature(loader).parameters.keys() - {"read", "metadata"}
    if is_ours(loader) and (unknown := (config.get("dataset_kwargs") or {}).keys() - taken):
        raise refusal(task, "dataset_kwargs", f"{min(unknown)} is not among {sorted(taken)}")


def check_splits(config: dict[str, Any], splits: Splits) -> None:
    for key in ("training_split", "validation_split", "test_split", "fewshot_split"):
        if config.get(key) and config[key] not in splits:
            raise refusal(config["task"], key, f"the data has only the split {', '.join(splits)}")


def check_scoring(config: dict[str, Any], scorer: Scorer, declared: Mapping[str, Metric]) -> None:
    task = config["task"]
    if config.get("output_type", "generate_until") != scorer.output_type:
        raise refusal(task, "output_type", f"this process_results scores {scorer.output_type}. {OWN_HOOK}")
    for entry in config.get("metric_list") or ():
        name, aggregation = entry.get("metric"), entry.get("aggregation")
        if name not in declared:
            raise refusal(task, "metric_list", f"{name} is not among {', '.join(declared)}. {OWN_HOOK}")
        if isinstance(aggregation, str) and not isinstance(declared[name], Mean):
            why = f"{name} has no numbers for {aggregation}. Leave the key out, or give a !function"
            raise refusal(task, "aggregation", why)
    if config.get("repeats", 1) > 1:
        for pipeline in config.get("filter_list") or ():
            if not LEAVE_ONE_REPLY & {step["function"] for step in pipeline["filter"]}:
                raise refusal(task, "filter_list", "it leaves several replies. End each with take_first")


def check_answers(task: ConfigurableTask, scorer: Scorer) -> None:
    """Scores follow a question's own `choices` and `gold`. These keys may reword those, and no more."""
    is_choice = task.OUTPUT_TYPE == "multiple_choice"
    unchanged = ("choices", "gold") if is_choice else (None, "target")
    if (task.config.doc_to_choice, task.config.doc_to_target) == unchanged:
        return
    for doc in task.eval_docs:
        target = task.doc_to_target(doc)
        choices = task.doc_to_choice(doc) if task.config.doc_to_choice else []
        agrees = (
            _keeps_options(doc, choices, target) if is_choice else _keeps_answer(doc, choices, target, scorer)
        )
        if not agrees:
            why = f"{doc['question_id']} is scored by other options, or another answer. {OWN_HOOK}"
            raise refusal(task.config.task, "doc_to_choice or doc_to_target", why)


def _keeps_options(doc: Question, choices: list[str], target: int | str) -> bool:
    own, gold = doc["choices"], doc["gold"]
    has_moved = any(new != old and new in own for new, old in zip(choices, own, strict=False))
    return len(choices) == len(own) and not has_moved and target in (gold, choices[gold])


def _keeps_answer(doc: Question, choices: list[str], target: int | str, scorer: Scorer) -> bool:
    shown = choices[target] if choices and isinstance(target, int) else str(target)
    return scorer.judge(doc, shown).get("right") == scorer.judge(doc, doc["target"]).get("right")
