"""The arguments that say how a reply is generated."""

from collections.abc import Mapping
from typing import Any

from tom_tasks.errors import TomTasksError

Generation = Mapping[str, Any]

BUDGET_NAMES = ("max_gen_toks", "max_new_tokens", "max_tokens", "max_completion_tokens")
DEFAULT_BUDGET = 256  # lm-eval's
REASONING_BUDGET = 4096
NO_STOP = "<|no-stop|>"  # never occurs; an empty list would reach some APIs as [null]


def is_sampled(generation: Generation) -> bool:
    return bool(generation.get("do_sample") or generation.get("temperature"))


def budget_in(generation: Generation) -> int:
    return int(generation.get("max_gen_toks") or DEFAULT_BUDGET)


def under_one_name(generation: Generation) -> dict[str, Any]:
    """With any budget as `max_gen_toks`, the one name that every backend reads."""
    budgets = [generation[name] for name in BUDGET_NAMES if name in generation]
    if any(type(budget) is not int or budget < 1 or budget != budgets[0] for budget in budgets):
        raise TomTasksError(
            "gen_kwargs must give one reply budget, a whole number above 0, as in max_gen_toks=4096."
        )
    others = {key: value for key, value in generation.items() if key not in BUDGET_NAMES}
    return others | ({"max_gen_toks": budgets[0]} if budgets else {})
