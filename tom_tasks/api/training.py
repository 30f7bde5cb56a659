"""`tom_tasks.evaluate`: scores for a model that is being trained."""

import json
import os
from collections.abc import Mapping, Sequence
from functools import lru_cache
from typing import Any

from tom_tasks.backends.hf_prefix.in_memory import in_memory
from tom_tasks.harness.catalog import load_tasks
from tom_tasks.harness.evaluation import evaluate_live
from tom_tasks.metrics.options import DATA_VARIABLE, as_metadata
from tom_tasks.replay.prompt_rows import checked_limit
from tom_tasks.runs.setup import Setup


def evaluate(
    model: Any,
    tokenizer: Any,
    tasks: str | Sequence[str],
    *,
    limit: float | None = None,
    apply_chat_template: bool = False,
    num_fewshot: int | None = None,
    system_instruction: str | None = None,
    gen_kwargs: Mapping[str, Any] | None = None,
    batch_size: int = 8,
    model_args: Mapping[str, Any] | None = None,
    **options: Any,
) -> dict[str, float]:
    """Scores by `task/metric`, or by `task/probe/metric`. One with nothing to score is left out.

    Any damage to a task's replies or prompts follows, as a share under `task/damage/kind`.

    `model_args` go to `hf-prefix`. `options` are the `tom_` options, with or without that prefix.
    """
    with in_memory(model, tokenizer, **{"batch_size": batch_size, **(model_args or {})}) as lm:
        results = evaluate_live(
            {},
            lm=lm,
            is_training=True,
            task_dict=prepared(tasks, num_fewshot, gen_kwargs, options),
            limit=checked_limit(limit),
            log_samples=False,
            system_instruction=system_instruction,
            apply_chat_template=apply_chat_template,
            fewshot_as_multiturn=True,
        )
    probe = as_metadata(options).get("tom_probe")
    mark = f"{probe}/" if probe else ""
    found = {
        f"{task}/{mark}{key.removesuffix(',none')}": float(value)
        for task, scores in results["results"].items()
        for key, value in scores.items()
        if "," in key and "_stderr," not in key and isinstance(value, int | float)
    }
    for task, config in results["configs"].items():
        damage = Setup.from_record(config["metadata"]["provenance"]).damage
        found |= {f"{task}/{mark}damage/{name}": share for name, share in damage.items()}
    return found


def prepared(
    tasks: str | Sequence[str],
    num_fewshot: int | None,
    gen_kwargs: Mapping[str, Any] | None,
    options: Mapping[str, Any],
) -> Any:
    """Loaded once for the same arguments, since that takes far longer than a short evaluation."""
    metadata = {"tom_data": os.environ.get(DATA_VARIABLE) or None} | as_metadata(options)
    names = [name.strip() for name in tasks.split(",")] if isinstance(tasks, str) else list(tasks)
    return _load(json.dumps([names, metadata, num_fewshot, dict(gen_kwargs or {})], default=os.fspath))


@lru_cache(maxsize=8)
def _load(arguments: str) -> Any:
    names, metadata, num_fewshot, gen_kwargs = json.loads(arguments)
    loaded = load_tasks(names, metadata)
    configured = {name: task.configured(num_fewshot, gen_kwargs) for name, task in loaded["tasks"].items()}
    return loaded | {"tasks": configured}
