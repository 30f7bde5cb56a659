"""Refuses the YAML keys that a run could not honour, before inference and by name."""

import inspect
from dataclasses import fields
from typing import Any

from lm_eval.config.task import TaskConfig

from tom_tasks.errors import TomTasksError
from tom_tasks.harness.loading import is_ours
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


def refusal(config: Any, key: str, why: str) -> TomTasksError:
    return TomTasksError(f"{config['task']}: {key} cannot be honoured: {why}.")


def check_before_loading(config: dict[str, Any]) -> None:
    for key in config.keys() - {field.name for field in fields(TaskConfig)}:
        raise refusal(config, key, "lm-eval has no such key. Check its spelling")
    for key in filter(config.get, UNUSED):
        raise refusal(config, key, UNUSED[key])
    if not callable(loader := config.get("custom_dataset")):
        raise refusal(config, "custom_dataset", "it must be a !function that returns the questions")
    taken = inspect.signature(loader).parameters.keys() - {"read", "metadata"}
    if is_ours(loader) and (unknown := (config.get("dataset_kwargs") or {}).keys() - taken):
        raise refusal(config, "dataset_kwargs", f"{min(unknown)} is not among {sorted(taken)}")


def check_splits(config: dict[str, Any], splits: dict[str, Any]) -> None:
    for key in ("training_split", "validation_split", "test_split", "fewshot_split"):
        if config.get(key) and config[key] not in splits:
            raise refusal(config, key, f"the data has only the split {', '.join(splits)}")


def check_scoring(config: dict[str, Any], scorer: Scorer) -> None:
    if config.get("output_type", "generate_until") != (needed := scorer.output_type):
        raise refusal(config, "output_type", f"this process_results scores {needed}. {OWN_HOOK}")
    for entry in config["metric_list"]:
        name, how, ours = entry.get("metric"), entry.get("aggregation"), ", ".join(scorer.listed)
        if str(name).endswith("_robust"):
            plain = name.removesuffix("_robust")
            why = f"our reading now has the plain name. Replace {name} with {plain}, or remove its line"
            raise refusal(config, "metric_list", why)
        if name not in scorer.listed:
            raise refusal(config, "metric_list", f"{name} is not among {ours}. {OWN_HOOK}")
        if isinstance(how, str) and not scorer.listed[name].endswith("mean"):
            raise refusal(config, "aggregation", f"{name} has no numbers for {how}. Give a !function")
    for pipeline in config.get("filter_list") or () if config.get("repeats", 1) > 1 else ():
        if not {"take_first", "majority_vote", "custom"} & {step["function"] for step in pipeline["filter"]}:
            raise refusal(config, "filter_list", "it leaves several replies. End each with take_first")


def check_answers(task: Any, scorer: Scorer) -> None:
    """Scores follow a question's own `choices` and `gold`. These keys may reword those, and no more."""
    config, is_choice = task.config, task.OUTPUT_TYPE == "multiple_choice"
    unchanged = ("choices", "gold") if is_choice else (None, "target")
    for doc in task.eval_docs if (config.doc_to_choice, config.doc_to_target) != unchanged else ():
        target, choices = task.doc_to_target(doc), task.doc_to_choice(doc) if config.doc_to_choice else []
        if is_choice:
            own, gold = doc["choices"], doc["gold"]
            moved = any(new != old and new in own for new, old in zip(choices, own, strict=False))
            agrees = len(choices) == len(own) and not moved and target in (gold, choices[gold])
        else:
            shown = choices[target] if choices and isinstance(target, int) else str(target)
            judged = (scorer.judge(doc, reply) for reply in (shown, doc["target"]))
            agrees = len({found.get("right") for found in judged}) == 1
        if not agrees:
            why = f"{doc['question_id']} is scored by other options, or another answer. {OWN_HOOK}"
            raise refusal(config, "doc_to_choice or doc_to_target", why)
