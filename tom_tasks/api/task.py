"""`tom_tasks.load`: a task's questions and its judge, with no model."""

from collections.abc import Mapping
from copy import deepcopy
from functools import cached_property
from itertools import groupby
from typing import Any

from lm_eval.evaluator_utils import get_sample_size

from tom_tasks.harness.catalog import load_task
from tom_tasks.metrics.benchmark import Scored
from tom_tasks.metrics.statistics import Estimate
from tom_tasks.outside.matching import match
from tom_tasks.outside.reply_files import as_reply
from tom_tasks.outside.requests import (
    FEWSHOT_SEED,
    Request,
    checked_limit,
    configure,
    numbered,
    requests_of,
    require_replies,
    unasked_ids,
)
from tom_tasks.utils.errors import TomTasksError
from tom_tasks.utils.options import as_metadata


def load(
    name: str,
    *,
    limit: float | None = None,
    num_fewshot: int | None = None,
    system_instruction: str | None = None,
    gen_kwargs: Mapping[str, Any] | None = None,
    **options: Any,
) -> "Task":
    """`options` are the `tom_` options, with or without that prefix."""
    task = load_task(name, as_metadata(options))
    configure(task, num_fewshot, gen_kwargs or {}, FEWSHOT_SEED)
    return Task(task, checked_limit(limit), system_instruction)


class Task:
    """Made by `tom_tasks.load`."""

    def __init__(self, task: Any, limit: float | None, system_instruction: str | None) -> None:
        self._task, self._limit, self._system_instruction = task, limit, system_instruction
        self._questions = {question["question_id"]: question for question in task.questions}

    @cached_property
    def questions(self) -> list[dict[str, Any]]:
        """The documents that lm-eval logs, answers included."""
        return self._task.questions[: get_sample_size(self._task, self._limit)]

    @property
    def prompts(self) -> list[dict[str, Any]]:
        """The rows that `tom-tasks prompts` writes."""
        return deepcopy([request.as_row() for request in self._requests])

    def judge(self, question_id: str, reply: str | list[dict[str, Any]] | None) -> dict[str, Any]:
        """The judgement that a live run logs. None is an empty reply."""
        require_replies(self._task)
        name, text = question_id, as_reply(question_id, reply).text or ""
        response: Any = text
        if self._task.asks_several_times:
            name = question_id.rpartition("@")[0]
            count = self._task.times_asked(self._questions[name]) if name in self._questions else 0
            ids = [numbered(name, number) for number in range(1, count + 1)]
            response = tuple(text if other == question_id else None for other in ids)
            name = name if question_id in ids else ""
        if name not in self._questions:
            raise TomTasksError(
                f"{self._task.config.task} has no request {question_id!r:.100}. Take the ids from `prompts`, "
                f"such as {self._requests[0].id!r}."
            )
        return self._judged([self._questions[name]], [response])[0]

    def score(self, replies: Mapping[str, Any], *, partial: bool = False) -> dict[str, Estimate]:
        """Each metric's `.value` and `.stderr`, which are None where there is nothing to compute them from."""
        task, given = self._task, (as_reply(name, reply) for name, reply in replies.items())
        unasked, way_out = unasked_ids(task, self._requests), "" if partial else "partial=True"
        found = match(task.config.task, self._requests, given, unasked, way_out)
        answered = [request for request in self._requests if request.id in found]
        task.encounter.forget()
        texts = iter(task.encounter.whole_replies([None] * len(found), [found[r.id].text for r in answered]))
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
