"""Marks stories with the tasks' own questions module and scorer, asking the model nothing twice."""

from __future__ import annotations

import hashlib
import time
from collections.abc import Callable, Sequence
from itertools import islice
from typing import TYPE_CHECKING

from tom_tasks.explore.folder import Folder
from tom_tasks.explore.plan import ModelPlan
from tom_tasks.explore.rows import story_rows
from tom_tasks.explore.search import Marked, Verdict
from tom_tasks.explore.trials import Quiz
from tom_tasks.metrics import exploretom as scorers
from tom_tasks.metrics.metric import Judgement
from tom_tasks.questions import exploretom
from tom_tasks.questions.question import Question
from tom_tasks.utils.records import Record, as_rows

if TYPE_CHECKING:
    from tom_tasks.explore.model import Model


class Examiner:
    def __init__(
        self, plan: ModelPlan, folder: Folder, batch: int, on_progress: Callable[[int], object]
    ) -> None:
        self._plan, self._folder, self._batch, self._on_progress = plan, folder, batch, on_progress
        self._scorer = scorers.LIKELIHOOD if plan.likelihood else scorers.GENERATED
        self._responses = folder.saved_responses()
        self._model: Model | None = None  # a finished run is summed up again without it
        self.judgements: dict[str, Judgement] = {}
        self.asked_now = 0
        self.seconds_loading = 0.0

    @property
    def seconds_in_model(self) -> float:
        return self._model.seconds_answering if self._model else 0.0

    def mark(self, quizzes: Sequence[Quiz]) -> list[Marked]:
        rows = [row for index, quiz in enumerate(quizzes) for row in story_rows(quiz, index, len(quizzes))]
        verdicts = iter(self.verdicts(as_rows(rows, "generated stories")))
        return [Marked(quiz, list(islice(verdicts, len(quiz.questions)))) for quiz in quizzes]

    def verdicts(self, rows: list[Record]) -> list[Verdict]:
        questions = exploretom.build(rows, likelihood=self._plan.likelihood)
        keys = [hashlib.sha256(question["prompt"].encode()).hexdigest()[:32] for question in questions]
        new = {key: q for key, q in zip(keys, questions, strict=True) if key not in self.judgements}
        unasked = [key for key in new if key not in self._responses]
        self._on_progress(len(new) - len(unasked))
        for start in range(0, len(unasked), self._batch):
            self._ask({key: new[key] for key in unasked[start : start + self._batch]})
        for key, question in new.items():
            self.judgements[key] = self._scorer.judge(question, self._responses[key])
        return [self._verdict(self.judgements[key]) for key in keys]

    def _verdict(self, judgement: Judgement) -> Verdict:
        answered = judgement["read"] is not None if self._plan.likelihood else not judgement["unanswered"]
        return Verdict(right=bool(self._scorer.metrics["acc"].pick(judgement)), answered=answered)

    def _ask(self, questions: dict[str, Question]) -> None:
        if self._model is None:
            start = time.perf_counter()
            from tom_tasks.explore.model import Model

            self._model = Model(self._plan)
            self.seconds_loading = time.perf_counter() - start
        responses = dict(zip(questions, self._model.respond(list(questions.values())), strict=True))
        self._folder.save_responses(responses)
        self._responses.update(responses)
        self.asked_now += len(responses)
        self._on_progress(len(responses))
