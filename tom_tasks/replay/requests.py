"""The requests that a live run would send, each under an id of its own."""

import json
import math
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from lm_eval.api.instance import Instance

from tom_tasks.errors import TomTasksError
from tom_tasks.harness.budget import DEFAULT_BUDGET, under_one_name
from tom_tasks.harness.internals import questions_within
from tom_tasks.harness.task import TomTask
from tom_tasks.metrics.settings import NO_STOP, fingerprint
from tom_tasks.utils.secrets import without_secrets

PROMPTS_FORMAT = 1
FEWSHOT_SEED = 1234  # lm-eval's default


@dataclass(frozen=True)
class Request:
    id: str
    question_id: str
    question: int  # its place in the task
    prompt: str
    messages: list[dict[str, str]]
    stops: list[str]  # for `prompt`
    chat: dict[str, Any]  # the generation arguments for `messages`

    @property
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


def configure(
    task: TomTask, num_fewshot: int | None, gen_kwargs: Mapping[str, Any], seed: int | None
) -> None:
    """As lm-eval's `simple_evaluate` does. A budget under any of its names replaces the task's."""
    if num_fewshot is not None and (type(num_fewshot) is not int or num_fewshot < 0):
        raise TomTasksError(f"num_fewshot must be a whole number, 0 or more; it is {num_fewshot!r}.")
    if num_fewshot is not None and task.config.num_fewshot != 0:
        task.set_config("num_fewshot", num_fewshot)
    task.set_fewshot_seed(seed)
    if task.is_generative:
        task.set_config("generation_kwargs", under_one_name(gen_kwargs), update=True)


def checked_limit(limit: float | None) -> float | None:
    if limit is not None and (isinstance(limit, bool | str) or not 0 < limit < math.inf):
        raise TomTasksError(f"limit must be a number of questions, or a fraction below 1; it is {limit!r}.")
    return limit


def requests_of(task: TomTask, limit: float | None, system_instruction: str | None) -> list[Request]:
    """In the order in which lm-eval sends them."""
    require_replies(task)
    task.use_no_model()
    plain_requests = _built(task, limit, system_instruction, is_chat=False)
    chat_requests = _built(task, limit, system_instruction, is_chat=True)
    is_numbered = _is_numbered(task)
    times_asked: Counter[str] = Counter()
    requests = []
    for plain, chat in zip(plain_requests, chat_requests, strict=True):
        question_id = plain.doc["question_id"]
        times_asked[question_id] += 1
        generation = {"max_gen_toks": DEFAULT_BUDGET} | chat.args[1]
        request = Request(
            id=numbered(question_id, times_asked[question_id]) if is_numbered else question_id,
            question_id=question_id,
            question=plain.doc_id,
            prompt=plain.args[0],
            messages=json.loads(chat.args[0]),
            stops=plain.args[1].get("until", []),
            chat={key: value for key, value in generation.items() if value != [NO_STOP]},
        )
        requests.append(request)
    return requests


def _built(
    task: TomTask, limit: float | None, system_instruction: str | None, is_chat: bool
) -> list[Instance]:
    task.build_all_requests(
        limit=questions_within(checked_limit(limit), task),
        system_instruction=system_instruction,
        apply_chat_template=is_chat,
        fewshot_as_multiturn=is_chat,
        chat_template=as_messages if is_chat else None,
    )
    return [request for request in task.instances for _ in range(request.repeats)]


def unasked_ids(task: TomTask, requests: Sequence[Request]) -> list[str]:
    """Those of the requests that a limit or tom_questions left out."""
    asked = {request.question_id for request in requests}
    questions = [question for question in task.whole_task if question["question_id"] not in asked]
    if not _is_numbered(task):
        return [question["question_id"] for question in questions]
    return [
        numbered(question["question_id"], number + 1)
        for question in questions
        for number in range(task.times_asked(question) * task.config.repeats)
    ]


def _is_numbered(task: TomTask) -> bool:
    return task.config.repeats > 1 or task.asks_several_times
