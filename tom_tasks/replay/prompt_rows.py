"""The requests that a live run would send, each under an id of its own."""

import json
import math
import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from tom_tasks.errors import TomTasksError
from tom_tasks.harness.internals import questions_within
from tom_tasks.harness.prompts import Prompter, times_asked
from tom_tasks.harness.task import TomTask
from tom_tasks.metrics.generation import DEFAULT_BUDGET, NO_STOP
from tom_tasks.metrics.options import PROBES
from tom_tasks.metrics.question import Question
from tom_tasks.models.backend import Backend
from tom_tasks.utils.hashes import fingerprint
from tom_tasks.utils.secrets import without_secrets

PROMPTS_FORMAT = 1
PROBED = "~"  # in a request's id, before the probe that changed its question
PROBE_ENDING = re.compile(rf"{PROBED}(?:{'|'.join(PROBES)})(?:--?\d+)?$")


@dataclass(frozen=True)
class PromptRow:
    id: str
    question_id: str
    question: int  # its place in the task
    prompt: str
    messages: list[dict[str, str]]
    stops: list[str]  # for `prompt`
    chat: dict[str, Any]  # the generation arguments for `messages`

    @cached_property
    def fingerprint(self) -> str:
        return fingerprint([self.messages, self.chat])

    def as_row(self) -> dict[str, Any]:
        generation = {key: value for key, value in without_secrets(self.chat).items() if key != "until"}
        texts = {"question_id": self.id, "prompt": self.prompt, "messages": self.messages}
        return {
            **generation,
            **texts,
            "until": self.stops,
            "fingerprint": self.fingerprint,
            "format": PROMPTS_FORMAT,
        }


def as_messages(messages: list[dict[str, str]], add_generation_prompt: bool = True) -> str:
    """Stands for a chat template, as lm-eval's chat APIs have it."""
    return json.dumps(messages, ensure_ascii=False)


def numbered(question_id: str, number: int) -> str:
    return f"{question_id}@{number}"


def require_replies(task: TomTask) -> None:
    if task.is_generative:
        return
    name = task.config.task
    without_suffix = name.rpartition("_")[0]
    if without_suffix in task.benchmark.definitions:
        way_out = f"Use its generative form, {without_suffix}"
    elif task.benchmark.scorers[0].is_generative:
        way_out = f"Use its generative form, {task.benchmark.main_task}"
    else:
        way_out = "It has no generative form: run it with lm_eval"
    raise TomTasksError(f"{name} compares likelihoods, so it has no replies to score. {way_out}.")


def checked_limit(limit: float | None) -> float | None:
    if limit is not None and (isinstance(limit, bool | str) or not 0 < limit < math.inf):
        raise TomTasksError(f"limit must be a number of questions, or a fraction below 1; it is {limit!r}.")
    return limit


def outside_prompter(task: TomTask, system_instruction: str | None, is_chat: bool) -> Prompter:
    """For a model that we know nothing of."""
    return Prompter(task, Backend(None, task.options, as_messages if is_chat else None), system_instruction)


def prompt_rows(task: TomTask, limit: float | None, system_instruction: str | None) -> list[PromptRow]:
    """In the order in which lm-eval sends them."""
    require_replies(task)
    task = task.configured(seed=task.fewshot_seed)  # a sampler of the user's may keep a state
    questions = task.questions[: questions_within(checked_limit(limit), task)]
    plain, chat = (outside_prompter(task, system_instruction, is_chat) for is_chat in (False, True))
    as_text, as_chat = (
        [prompter.instances(question, at) for at, question in enumerate(questions)]
        for prompter in (plain, chat)
    )
    generation = {"max_gen_toks": DEFAULT_BUDGET} | chat.generation
    rows = []
    for at, question in enumerate(questions):
        pairs = [
            pair for pair in zip(as_text[at], as_chat[at], strict=True) for _ in range(task.config.repeats)
        ]
        for request_id, (text, messages) in zip(request_ids(task, question), pairs, strict=True):
            row = PromptRow(
                id=request_id,
                question_id=question["question_id"],
                question=at,
                prompt=text.args[0],
                messages=json.loads(messages.args[0]),
                stops=plain.generation.get("until", []),
                chat={key: value for key, value in generation.items() if value != [NO_STOP]},
            )
            rows.append(row)
    return rows


def request_ids(task: TomTask, question: Question) -> list[str]:
    """They are numbered if any question of the task is asked several times, and end with any probe."""
    names = [question["question_id"]]
    if task.config.repeats > 1 or task.asks_several_times:
        times = times_asked(task, question) * task.config.repeats
        names = [numbered(question["question_id"], number) for number in range(1, times + 1)]
    probe = "-".join(filter(None, (task.setup.probe, task.setup.probe_seed)))
    return [f"{name}{PROBED}{probe}" for name in names] if probe else names


def without_probe(request_id: str) -> str:
    """Up to version 0.5.0, a probed request had this id."""
    return PROBE_ENDING.sub("", request_id)


def unasked_ids(task: TomTask, rows: Sequence[PromptRow]) -> list[str]:
    """Those of the requests that a limit or tom_questions left out."""
    asked = {row.question_id for row in rows}
    questions = [question for question in task.whole_task if question["question_id"] not in asked]
    return [request_id for question in questions for request_id in request_ids(task, question)]
