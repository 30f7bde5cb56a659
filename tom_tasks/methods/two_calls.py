"""The two-call methods: what each asks first, and how that reply enters the question.

The prompt strings are those of FANToM (Kim et al. 2023) and SimToM (Wilf et al. 2023).
"""

from collections.abc import Callable
from typing import NamedTuple

from tom_tasks.questions.opentom import CLOSINGS, NO_EXPLANATION
from tom_tasks.questions.question import Question, story_of


class Method(NamedTuple):
    first_prompt: Callable[[Question], str | None]  # None: the question needs no first call
    second_question: Callable[[Question, str, str], Question]  # (question, first prompt, its reply)
    first_budget: int


def _think(question: Question) -> str:
    prompt = question["prompt"].removesuffix("Answer:")
    for closing in (NO_EXPLANATION, *CLOSINGS.values()):  # OpenToM's would forbid the reasoning
        prompt = prompt.removesuffix(f" {closing}")
    return f"{prompt} Let's think step by step."


def _conclude(question: Question, first_prompt: str, reasoning: str) -> Question:
    return {**question, "prompt": f"{first_prompt} {reasoning}\n\nTherefore, the answer is:"}


def _take_perspective(question: Question) -> str | None:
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
