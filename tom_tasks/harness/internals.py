"""The calls that we make of what lm-eval does not document. If a new release breaks the pack, look here first."""

import random
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import lm_eval.evaluator
import lm_eval.evaluator_utils
import numpy
from lm_eval.api.group import Group as Group
from lm_eval.loggers import utils as logging_utils
from lm_eval.utils import set_torch_seed, simple_parse_args_string

# With any value under `process_results`, lm-eval does not look a task's metrics up in its own registry.
OWN_PROCESS_RESULTS = "process_results"
# The name of the aggregation that does nothing, and of the one metric of a --predict_only run.
BYPASS = "bypass"


def seed_generators(python_seed: int | None, numpy_seed: int | None, torch_seed: int | None) -> None:
    """As `simple_evaluate` does."""
    seeding = ((random.seed, python_seed), (numpy.random.seed, numpy_seed), (set_torch_seed, torch_seed))
    for seed_with, seed in seeding:
        if seed is not None:
            seed_with(seed)


def groups_and_tasks(task_dict: Mapping[Any, Any]) -> tuple[dict[str, Group], dict[str, Any]]:
    """`evaluate` also takes the nested form of earlier releases."""
    if "tasks" in task_dict:
        return task_dict.get("groups", {}), task_dict["tasks"]
    return lm_eval.evaluator_utils._handle_back_comp(task_dict)


def aggregated(
    task: Any, metric: str, filter_name: str, items: list[Any], resamples: int | None
) -> dict[str, Any]:
    """The score and its error, by the aggregation that the task's config names."""
    by_metric = {(metric, filter_name): items}
    return lm_eval.evaluator_utils._compute_task_aggregations(task, by_metric, resamples)[0]


def questions_within(limit: float | None, task: Any) -> int | None:
    """How many questions a --limit means, which may be a fraction."""
    return lm_eval.evaluator_utils.get_sample_size(task, limit)


def parse_key_values(text: str) -> dict[str, Any]:
    """As --model_args is parsed."""
    return simple_parse_args_string(text)


def add_environment(results: dict[str, Any], model: Any) -> None:
    """What `simple_evaluate` says of the machine and the tokenizer. Outside a repository, git would complain."""
    is_repository = any((folder / ".git").exists() for folder in (Path.cwd(), *Path.cwd().parents))
    results["git_hash"] = logging_utils.get_git_commit_hash() if is_repository else None
    if model is None:
        # The replies were made elsewhere, and it takes seconds to describe this machine's torch.
        results["lm_eval_version"] = lm_eval.__version__
        return
    logging_utils.add_env_info(results)
    logging_utils.add_tokenizer_info(results, model)


def results_folder_name(tracker: Any, model_args: Mapping[str, Any]) -> str:
    """lm-eval writes into a folder that is named after the model, or at random if that has no name."""
    config = tracker.general_config_tracker
    config.log_experiment_args("", dict(model_args), None, None, False)
    return str(config.model_name_sanitized)


def samples_file_name(tracker: Any, task: str) -> str:
    return f"samples_{task}_{tracker.date_id}.jsonl"
