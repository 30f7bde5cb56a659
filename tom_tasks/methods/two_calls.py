"""The two-call methods: what each asks first, and how that reply enters the question.

The prompt strings are those of FANToM (Kim et al. 2023) and SimToM (Wilf et al. 2023).
"""

from collections.abc import Callable
from typing import Any, NamedTuple

from tom_tasks.metrics.question import Question, story_of


class Method(NamedTuple):
    first_prompt: Callable[[Question, Any], str | None]  # given its Benchmark; None: it needs no first call
    second_question: Callable[[Question, str, str], Question]  # (question, first prompt, its reply)
    first_budget: int


def _think(question: Question, benchmark: Any) -> str:
    return f"{benchmark.open_prompt(question['prompt'])} Let's think step by step."


def _conclude(question: Question, first_prompt: str, reasoning: str) -> Question:
    return {**question, "prompt": f"{first_prompt} {reasoning}\n\nTherefore, the answer is:"}


def _take_perspective(question: Question, _benchmark: Any) -> str | None:
    story, name = story_of(question), question["person"]
    return (
        f"The following is a sequence of events:\n\n{story}\n\nWhich events does {name} know about?"
        if name
        else None
    )


def _ask_from_perspective(question: Question, _first_prompt: str, known: str) -> Question:
    (start, end), prompt = question["story_span"], question["prompt"]
    return {
        **question,
        "prompt": prompt[:start] + known + prompt[end:],
        "story_span": [start, start + len(known)],
    }


METHODS = {
    "cot": Method(_think, _conclude, first_budget=256),
    "simtom": Method(_take_perspective, _ask_from_perspective, first_budget=512),
}
