"""The requests that a live run would send, each under an id of its own."""

import json
import math
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from lm_eval.evaluator_utils import get_sample_size

from tom_tasks.errors import TomTasksError
from tom_tasks.harness.budget import DEFAULT_BUDGET, under_one_name
from tom_tasks.harness.catalog import task_manager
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


def require_replies(task: Any) -> None:
    if task.OUTPUT_TYPE != "generate_until":
        name = task.config.task
        generative = task.scorer and task.benchmark.scorers[0].output_type == "generate_until"
        form = name.rpartition("_")[0] if name.rpartition("_")[0] in task_manager().all_subtasks else ""
        form = form or (task.benchmark.exported[0] if generative else "")
        way_out = (
            f"Use its generative form, {form}" if form else "It has no generative form: run it with lm_eval"
        )
        raise TomTasksError(f"{name} compares likelihoods, so it has no replies to score. {way_out}.")


def configure(task: Any, num_fewshot: int | None, gen_kwargs: Mapping[str, Any], seed: int | None) -> None:
    """As lm-eval's `simple_evaluate` does. A budget under any of its names replaces the task's."""
    if num_fewshot is not None and (type(num_fewshot) is not int or num_fewshot < 0):
        raise TomTasksError(f"num_fewshot must be a whole number, 0 or more; it is {num_fewshot!r}.")
    if num_fewshot is not None and task.config.num_fewshot != 0:
        task.set_config("num_fewshot", num_fewshot)
    task.set_fewshot_seed(seed)
    if task.OUTPUT_TYPE == "generate_until":
        task.set_config("generation_kwargs", under_one_name(gen_kwargs), update=True)


def checked_limit(limit: float | None) -> float | None:
    if limit is not None and (isinstance(limit, bool | str) or not 0 < limit < math.inf):
        raise TomTasksError(f"limit must be a number of questions, or a fraction below 1; it is {limit!r}.")
    return limit


def requests_of(task: Any, limit: float | None, system_instruction: str | None) -> list[Request]:
    """In the order in which lm-eval sends them."""
    require_replies(task)
    built = []
    for template in (None, as_messages):
        task.build_all_requests(
            limit=get_sample_size(task, checked_limit(limit)),
            system_instruction=system_instruction,
            apply_chat_template=bool(template),
            fewshot_as_multiturn=bool(template),
            chat_template=template,
        )
        built.append([request for request in task.instances for _ in range(request.repeats)])
    is_numbered, counts, found = _is_numbered(task), Counter[int](), []
    for plain, chat in zip(*built, strict=True):
        counts[plain.doc_id] += 1
        name, generation = plain.doc["question_id"], {"max_gen_toks": DEFAULT_BUDGET} | chat.args[1]
        generation = {key: value for key, value in generation.items() if value != [NO_STOP]}
        name = numbered(name, counts[plain.doc_id]) if is_numbered else name
        stops = plain.args[1].get("until", [])
        found.append(
            Request(
                name,
                plain.doc["question_id"],
                plain.doc_id,
                plain.args[0],
                json.loads(chat.args[0]),
                stops,
                generation,
            )
        )
    return found


def unasked_ids(task: Any, requests: Sequence[Request]) -> list[str]:
    """Those of the requests that a limit left out."""
    questions = task.questions[requests[-1].question + 1 :]
    if not _is_numbered(task):
        return [question["question_id"] for question in questions]
    times = (task.times_asked(question) * task.config.repeats for question in questions)
    return [
        numbered(q["question_id"], n + 1)
        for q, count in zip(questions, times, strict=True)
        for n in range(count)
    ]


def _is_numbered(task: Any) -> bool:
    return task.config.repeats > 1 or task.asks_several_times
