"""The reply budget: under whichever name the user gives it, or else fitted to the model."""

from collections.abc import Mapping
from typing import Any

from tom_tasks.errors import TomTasksError
from tom_tasks.harness.backend import Backend

BUDGET_NAMES = ("max_gen_toks", "max_new_tokens", "max_tokens", "max_completion_tokens")
DEFAULT_BUDGET = 256  # lm-eval's
REASONING_BUDGET = 4096


def under_one_name(generation: Mapping[str, Any]) -> dict[str, Any]:
    """With any budget as `max_gen_toks`, the one name that every backend reads."""
    budgets = [generation[name] for name in BUDGET_NAMES if name in generation]
    if any(type(budget) is not int or budget < 1 or budget != budgets[0] for budget in budgets):
        raise TomTasksError(
            "gen_kwargs must give one reply budget, a whole number above 0, as in max_gen_toks=4096."
        )
    others = {key: value for key, value in generation.items() if key not in BUDGET_NAMES}
    return others | ({"max_gen_toks": budgets[0]} if budgets else {})


def budget_in(generation: Mapping[str, Any]) -> int:
    return int(generation.get("max_gen_toks") or DEFAULT_BUDGET)


def fitted(standard: int, backend: Backend) -> int:
    """The budget of a user who gave none. It leaves most of the model's window to the prompt."""
    window = backend.window(generating=True)
    if window is None or backend.is_seq2seq or backend.has_default_window:
        return max(standard, REASONING_BUDGET) if backend.reasons else standard
    if backend.reasons:
        return min(max(standard, REASONING_BUDGET), window // 2)
    return modest(standard, window)


def modest(standard: int, window: int) -> int:
    """A long budget gives way to the prompt in a small window."""
    return min(standard, max(DEFAULT_BUDGET, window // 4))
