"""`tom_tasks.load`: a task's questions and its judge, with no model."""

from collections.abc import Callable, Mapping, Sequence
from copy import deepcopy
from functools import cached_property, partial
from itertools import groupby
from pathlib import Path
from typing import Any

import datasets
from lm_eval.evaluator_utils import get_sample_size

from tom_tasks.api.completions import reply_in
from tom_tasks.errors import TomTasksError
from tom_tasks.harness.catalog import load_task
from tom_tasks.metrics.benchmark import Scored
from tom_tasks.metrics.options import as_metadata
from tom_tasks.metrics.reasoning import inside_block
from tom_tasks.metrics.statistics import Estimate
from tom_tasks.replay.matching import match
from tom_tasks.replay.reply_files import as_reply
from tom_tasks.replay.requests import (
    FEWSHOT_SEED,
    Request,
    checked_limit,
    configure,
    numbered,
    requests_of,
    require_replies,
    unasked_ids,
)


def load(
    name: str,
    *,
    limit: float | None = None,
    num_fewshot: int | None = None,
    system_instruction: str | None = None,
    gen_kwargs: Mapping[str, Any] | None = None,
    opened: bool = False,
    **options: Any,
) -> "Task":
    """`opened` says that the chat template opens a reasoning block, so that each reply starts inside it.

    `options` are the `tom_` options, with or without that prefix.
    """
    metadata = as_metadata(options)
    task = load_task(name, metadata)
    configure(task, num_fewshot, gen_kwargs or {}, FEWSHOT_SEED)
    # Another process may have another environment, and another working folder.
    if data := task.options.data:
        metadata["tom_data"] = data if data == "sample" else Path(data).resolve()
    if demos := task.options.demos:
        metadata["tom_demos"] = Path(demos).resolve()
    load_again = partial(
        load,
        name,
        limit=limit,
        num_fewshot=num_fewshot,
        system_instruction=system_instruction,
        gen_kwargs=dict(gen_kwargs or {}),
        opened=opened,
        **metadata,
    )
    return Task(task, checked_limit(limit), system_instruction, opened, load_again)


class Task:
    """Made by `tom_tasks.load`."""

    def __init__(
        self,
        task: Any,
        limit: float | None,
        system_instruction: str | None,
        opened: bool,
        load_again: Callable[[], "Task"],
    ) -> None:
        self._task, self._limit, self._system_instruction = task, limit, system_instruction
        self._opened, self._load_again = opened, load_again
        self._questions = {question["question_id"]: question for question in task.questions}

    def __reduce__(self) -> tuple[Callable[[], "Task"], tuple[()]]:
        """lm-eval's task cannot be pickled, so a copy loads its own."""
        return self._load_again, ()

    @cached_property
    def questions(self) -> list[dict[str, Any]]:
        """The documents that lm-eval logs, answers included."""
        return self._task.questions[: get_sample_size(self._task, self._limit)]

    @property
    def prompts(self) -> list[dict[str, Any]]:
        """The rows that `tom-tasks prompts` writes."""
        return deepcopy([request.as_row() for request in self._requests])

    def as_dataset(self, *, apply_chat_template: bool = False) -> datasets.Dataset:
        """`question_id` and `prompt`, in TRL's form. For a chat model, the prompt is a list of messages."""
        rows = [
            {"question_id": request.id, "prompt": request.messages if apply_chat_template else request.prompt}
            for request in self._requests
        ]
        return datasets.Dataset.from_list(rows)

    def judge(
        self, question_id: str, reply: str | list[dict[str, Any]] | None, *, opened: bool | None = None
    ) -> dict[str, Any]:
        """The judgement that a live run logs. None is an empty reply. `opened` overrules that of `load`."""
        text = as_reply(question_id, reply).text or ""
        is_inside = self._opened if opened is None else opened
        question, response = self._answered(question_id, inside_block(text) if is_inside else text)
        return self._judged([question], [response])[0]

    def reward(
        self, prompts: Sequence[Any], completions: Sequence[Any], question_id: Sequence[str], **kwargs: Any
    ) -> list[float]:
        """A reward function for TRL: 1 for each completion that `judge` finds right, and 0 for the others."""
        if isinstance(question_id, str) or not len(prompts) == len(completions) == len(question_id):
            raise TomTasksError(
                "reward takes three lists of one length: prompts, completions and question_id. "
                "For a single reply, use judge."
            )
        answered = [
            self._answered(name, reply_in(name, prompt, completion, self._opened))
            for name, prompt, completion in zip(question_id, prompts, completions, strict=True)
        ]
        judgements = self._judged([pair[0] for pair in answered], [pair[1] for pair in answered])
        return [self._reward_of(judgement) for judgement in judgements]

    def score(self, replies: Mapping[str, Any], *, partial: bool = False) -> dict[str, Estimate]:
        """Each metric's `.value` and `.stderr`, which are None where there is nothing to compute them from."""
        task, given = self._task, (as_reply(name, reply) for name, reply in replies.items())
        unasked, way_out = unasked_ids(task, self._requests), "" if partial else "partial=True"
        found = match(task.config.task, self._requests, given, unasked, way_out)
        answered = [request for request in self._requests if request.id in found]
        task.encounter.forget()
        whole = task.encounter.whole_replies([None] * len(found), [found[r.id].text for r in answered])
        texts = iter(map(inside_block, whole) if self._opened else whole)
        grouped = {
            name: [next(texts) for _ in own] for name, own in groupby(answered, lambda r: r.question_id)
        }
        judgements = self._judged(
            [self._questions[n] for n in grouped], list(map(task.response, grouped.values()))
        )
        task.encounter.review(judgements)
        scored = Scored(
            task=task.config.task, scorer=task.scorer, reading=task.options.reading, judgements=judgements
        )
        return scored.scores(None, *(entry["metric"] for entry in task.config.metric_list))

    @cached_property
    def _requests(self) -> list[Request]:
        return requests_of(self._task, self._limit, self._system_instruction)

    def _judged(self, questions: list[Any], responses: list[Any]) -> list[dict[str, Any]]:
        measured = self._task.measurer.measure(questions, responses, [])
        return list(map(self._task.scorer.judge, questions, responses, measured))

    def _answered(self, request_id: str, text: str) -> tuple[dict[str, Any], Any]:
        """A request's question, and the response that holds only this reply."""
        require_replies(self._task)
        name = request_id
        response: Any = text
        if self._task.asks_several_times:
            name = request_id.rpartition("@")[0]
            count = self._task.times_asked(self._questions[name]) if name in self._questions else 0
            ids = [numbered(name, number) for number in range(1, count + 1)]
            response = tuple(text if other == request_id else None for other in ids)
            name = name if request_id in ids else ""
        if name not in self._questions:
            raise TomTasksError(
                f"{self._task.config.task} has no request {request_id!r:.100}. Take the ids from `prompts`, "
                f"such as {self._requests[0].id!r}."
            )
        return self._questions[name], response

    def _reward_of(self, judgement: dict[str, Any]) -> float:
        verdict = self._task.scorer.under(self._task.options.reading, judgement)
        if "right" not in verdict:  # a fact in free text, which is scored by its overlap
            return float(verdict["token_f1"])
        if verdict["right"] is None:
            raise TomTasksError(
                f"{judgement['question_id']} is judged by an embedder, and none could be loaded. "
                "Name one with embedder=, or leave out the questions of this kind."
            )
        return float(verdict["right"])
