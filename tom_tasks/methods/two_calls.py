"""The two-call methods: what each asks first, and how that reply enters the question.

The prompt strings are those of FANToM (Kim et al. 2023) and SimToM (Wilf et al. 2023).
"""

from collections.abc import Callable
from typing import NamedTuple

from tom_tasks.harness.asker import Asker
from tom_tasks.harness.internals import questions_within
from tom_tasks.harness.task import TomTask
from tom_tasks.metrics.question import Question, story_of
from tom_tasks.metrics.replies import answer_text
from tom_tasks.registry import benchmarks
from tom_tasks.yaml.opentom.utils import CLOSINGS

# The benchmarks that the methods fit, each with the words that end its prompts and would forbid reasoning.
CLOSING_WORDS = {
    "fantom": ["Answer:"],
    "mmtom_qa": ["Answer:"],
    "opentom": [f" {closing}" for closing in CLOSINGS.values()],
}
FITTING_TASKS = [task for name in CLOSING_WORDS for task in benchmarks()[name].exported]


class Method(NamedTuple):
    name: str
    first_prompt: Callable[[Question], str | None]  # None if the question needs no first call
    second_question: Callable[
        [Question, str, str], Question
    ]  # gets the question, the first prompt and its reply
    first_budget: int


def make_first_calls(method: Method, task: TomTask, asker: Asker, budget: int, limit: float | None) -> None:
    """Asks them, and sets the task to ask the second calls."""
    questions = task.questions
    prompts = {}
    for at, question in enumerate(questions[: questions_within(limit, task)]):
        if prompt := method.first_prompt(question):
            prompts[at] = prompt
    replies = map(answer_text, asker.ask(task, list(prompts.values()), budget))
    second = [question | {"first_call": None} for question in questions]
    for (at, prompt), reply in zip(prompts.items(), replies, strict=True):
        second[at] = method.second_question(questions[at], prompt, reply)
        second[at]["first_call"] = {"prompt": prompt, "reply": reply}
    told = {"first-budget": "" if budget == method.first_budget else str(budget)}
    task.use_method(method.name, second, asker.sender, told)


def _think(question: Question) -> str:
    prompt = question["prompt"]
    closings = CLOSING_WORDS[question["question_id"].partition("/")[0]]
    closing = next((closing for closing in closings if prompt.endswith(closing)), "")
    return f"{prompt.removesuffix(closing)} Let's think step by step."


def _conclude(question: Question, first_prompt: str, reasoning: str) -> Question:
    return question | {"prompt": f"{first_prompt} {reasoning}\n\nTherefore, the answer is:"}


def _take_perspective(question: Question) -> str | None:
    name = question["person"]
    if not name:
        return None
    return f"The following is a sequence of events:\n\n{story_of(question)}\n\nWhich events does {name} know about?"


def _ask_from_perspective(question: Question, first_prompt: str, known: str) -> Question:
    start, end = question["story_span"]
    prompt = question["prompt"]
    return question | {
        "prompt": prompt[:start] + known + prompt[end:],
        "story_span": [start, start + len(known)],
    }


METHODS = {
    "cot": Method("cot", _think, _conclude, first_budget=256),
    "simtom": Method("simtom", _take_perspective, _ask_from_perspective, first_budget=512),
}
