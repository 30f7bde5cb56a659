"""`tom_tasks.load`: a task's questions and its judge, with no model."""

from collections.abc import Callable, Mapping, Sequence
from copy import deepcopy
from functools import cached_property, partial
from itertools import groupby
from pathlib import Path
from typing import Any

import datasets

from tom_tasks.api.completions import CompletionReader
from tom_tasks.errors import TomTasksError
from tom_tasks.harness.catalog import load_task
from tom_tasks.harness.helper_runner import HelperRunner
from tom_tasks.harness.internals import questions_within
from tom_tasks.harness.prompts import require_worked_examples, times_asked
from tom_tasks.harness.task import TomTask
from tom_tasks.metrics.diagnosis import warn_of_faults
from tom_tasks.metrics.options import as_metadata
from tom_tasks.metrics.question import Question
from tom_tasks.metrics.replies import Response, response_of
from tom_tasks.metrics.scoring import Scored, score
from tom_tasks.metrics.statistics import Estimate, Judgement
from tom_tasks.models.backend import Backend
from tom_tasks.replay.matching import match
from tom_tasks.replay.prompt_rows import (
    PromptRow,
    checked_limit,
    numbered,
    prompt_rows,
    require_replies,
    unasked_ids,
    without_probe,
)
from tom_tasks.replay.reply_files import ReplyRow, as_reply


def load(
    name: str,
    *,
    limit: float | None = None,
    num_fewshot: int | None = None,
    system_instruction: str | None = None,
    gen_kwargs: Mapping[str, Any] | None = None,
    opened: bool = False,
    include_path: str | Path | None = None,
    **options: Any,
) -> "Task":
    """`opened` says that the chat template opens a reasoning block, so that each reply starts inside it.

    `include_path` is a folder with task YAML of your own. `options` are the `tom_` options, with or without that prefix.
    """
    metadata = as_metadata(options)
    task = load_task(name, metadata, include_path).configured(num_fewshot, gen_kwargs)
    require_worked_examples(task)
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
        include_path=Path(include_path).resolve() if include_path else None,
        **metadata,
    )
    return Task(task, checked_limit(limit), system_instruction, opened, load_again)


class Task:
    """Made by `tom_tasks.load`."""

    def __init__(
        self,
        task: TomTask,
        limit: float | None,
        system_instruction: str | None,
        opened: bool,
        load_again: Callable[[], "Task"],
    ) -> None:
        self._task = task
        self._limit = limit
        self._system_instruction = system_instruction
        self._opened = opened
        self._completions = CompletionReader(task.options, opened)
        self._load_again = load_again
        self._questions = {question["question_id"]: question for question in task.questions}
        self._helper = HelperRunner.of(task, Backend(None, task.options))

    def __reduce__(self) -> tuple[Callable[[], "Task"], tuple[()]]:
        """lm-eval's task cannot be pickled, so a copy loads its own."""
        return self._load_again, ()

    @cached_property
    def questions(self) -> list[Question]:
        """The documents that lm-eval logs, answers included."""
        return self._task.eval_docs.to_list()[
            : questions_within(self._limit, self._task)
        ]  # a copy of its own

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
    ) -> Judgement:
        """The judgement that a live run logs. None is an empty reply. `opened` overrules that of `load`."""
        answered = self._answered(question_id, as_reply(reply, question_id).text)
        return self._score([answered], self._opened if opened is None else opened).judgements[0]

    def reward(
        self, prompts: Sequence[Any], completions: Sequence[Any], question_id: Sequence[str], **kwargs: Any
    ) -> list[float]:
        """A reward function for TRL: 1 for each completion that `judge` finds right, and 0 for the others."""
        if why := self._task.benchmark.why_no_reward:
            raise TomTasksError(f"{self._task.config.task} offers no reward: {why}. Train on another task.")
        if isinstance(question_id, str) or not len(prompts) == len(completions) == len(question_id):
            raise TomTasksError(
                "reward takes three lists of one length: prompts, completions and question_id. "
                "For a single reply, use judge."
            )
        replies = self._completions.replies(question_id, prompts, completions, kwargs)
        answered = [self._answered(name, reply) for name, reply in zip(question_id, replies, strict=True)]
        # Each reply is marked already, and its reward must not depend on the others.
        return [self._reward_of(judgement) for judgement in self._score(answered, opened=False).judgements]

    def score(self, replies: Mapping[str, Any], *, partial: bool = False) -> dict[str, Estimate]:
        """Each metric's `.value` and `.stderr`, which are None where there is nothing to compute them from."""
        task = self._task
        given = (ReplyRow(name, as_reply(reply, name)) for name, reply in replies.items())
        unasked = unasked_ids(task, self._requests)
        found = match(task.config.task, self._requests, given, unasked, "" if partial else "partial=True")
        answered = []
        for name, requests in groupby((r for r in self._requests if r.id in found), lambda r: r.question_id):
            texts = [found[request.id].reply.result for request in requests]
            answered.append(
                (self._questions[name], response_of(self._questions[name], task.OUTPUT_TYPE, texts))
            )
        scored = self._score(answered, opened=True if self._opened else None)
        warn_of_faults(task.config.task, scored.judgements, chat_template=False)
        left_out = self._helper.left_out if self._helper else ()
        return scored.scores(names=[name for name in task.metric_names if name not in left_out])

    @cached_property
    def _requests(self) -> list[PromptRow]:
        return prompt_rows(self._task, self._limit, self._system_instruction)

    def _score(self, answered: list[tuple[Question, Response]], opened: bool | None) -> Scored:
        questions = [question for question, _ in answered]
        responses = [response for _, response in answered]
        measure = self._helper.measure if self._helper else None
        return score(self._task.rules, questions, responses, measure, opened)

    def _answered(self, request_id: str, text: str) -> tuple[Question, Response]:
        """A request's question, and the response that holds only this reply."""
        require_replies(self._task)
        request_id = without_probe(request_id)
        if not self._task.asks_several_times:
            if request_id in self._questions:
                return self._questions[request_id], text
        elif question := self._questions.get(request_id.rpartition("@")[0]):
            numbers = range(1, times_asked(self._task, question) + 1)
            ids = [numbered(question["question_id"], number) for number in numbers]
            if request_id in ids:
                return question, tuple(text if other == request_id else None for other in ids)
        raise TomTasksError(
            f"{self._task.config.task} has no request {request_id!r:.100}. Take the ids from `prompts`, "
            f"such as {self._requests[0].id!r}."
        )

    def _reward_of(self, judgement: Judgement) -> float:
        rules = self._task.rules
        verdict = rules.scorer.under(rules.reading, judgement)
        if "right" not in verdict:  # a fact in free text, which is scored by its overlap
            return float(verdict["token_f1"])
        if verdict["right"] is None:
            raise TomTasksError(
                f"{judgement['question_id']} is judged by an embedder, and none could be loaded. "
                "Name one with embedder=, or leave out the questions of this kind."
            )
        return float(verdict["right"])
