"""Marks stories with the tasks' own questions module and scorer, asking the model nothing twice."""

import hashlib
import time
from collections.abc import Callable, Sequence
from functools import cached_property
from itertools import islice

from tom_tasks.explore.search.effort import Marked, Verdict
from tom_tasks.explore.search.folder import Folder
from tom_tasks.explore.stories.rows import Row, story_rows
from tom_tasks.explore.stories.trials import Quiz
from tom_tasks.harness.asker import Asker
from tom_tasks.harness.catalog import load_task
from tom_tasks.harness.models import ModelSpec
from tom_tasks.harness.task import TomTask
from tom_tasks.metrics.question import Question
from tom_tasks.metrics.scoring import Rules, score
from tom_tasks.metrics.statistics import Judgement
from tom_tasks.yaml.exploretom import pack as exploretom

WAY_OUT = "The answers so far are kept: mend the cause, and repeat the command to resume."


class Examiner:
    def __init__(
        self, spec: ModelSpec, folder: Folder, batch: int, on_progress: Callable[[int], object]
    ) -> None:
        self._spec = spec
        self._folder = folder
        self._batch = batch
        self._on_progress = on_progress
        self._likelihood = folder.plan["scoring"] == "likelihood"
        self._rules = Rules(exploretom.LIKELIHOOD if self._likelihood else exploretom.FRESH)
        self._responses = folder.saved_responses()
        self.judgements: dict[str, Judgement] = {}
        self.asked_now = 0
        self.seconds_loading = self.seconds_in_model = 0.0

    def mark(self, quizzes: Sequence[Quiz]) -> list[Marked]:
        rows = [row for index, quiz in enumerate(quizzes) for row in story_rows(quiz, index, len(quizzes))]
        verdicts = iter(self.verdicts(rows))
        return [Marked(quiz, list(islice(verdicts, len(quiz.questions)))) for quiz in quizzes]

    def verdicts(self, rows: list[Row]) -> list[Verdict]:
        questions = exploretom.generated_questions(rows, self._likelihood)
        keys = [hashlib.sha256(question["prompt"].encode()).hexdigest()[:32] for question in questions]
        new = {key: q for key, q in zip(keys, questions, strict=True) if key not in self.judgements}
        unasked = [key for key in new if key not in self._responses]
        self._on_progress(len(new) - len(unasked))
        for start in range(0, len(unasked), self._batch):
            self._ask({key: new[key] for key in unasked[start : start + self._batch]})
        # The replies were marked as they came, so a resumed search judges them as the first one did.
        scored = score(self._rules, list(new.values()), [self._responses[key] for key in new], opened=False)
        self.judgements.update(zip(new, scored.judgements, strict=True))
        return [self._verdict(self.judgements[key]) for key in keys]

    def _verdict(self, judgement: Judgement) -> Verdict:
        answered = judgement["read"] is not None if self._likelihood else not judgement["unanswered"]
        return Verdict(right=bool(judgement["right"]), answered=answered)

    @cached_property
    def _model(self) -> tuple[Asker, TomTask]:
        """Its asker, and the task that lends its request format. A finished run is summed up without them."""
        start = time.perf_counter()
        asker = Asker(self._spec, way_out=WAY_OUT, quiet=True)
        task = load_task(self._rules.scorer.task.stem, {**self._spec.arguments, "tom_stories": 1})
        self.seconds_loading = time.perf_counter() - start
        return asker, task

    def _ask(self, questions: dict[str, Question]) -> None:
        asker, task = self._model
        responses = dict(zip(questions, asker.respond(task, list(questions.values())), strict=True))
        self.seconds_in_model = asker.seconds_answering
        self._folder.save_responses(responses)
        self._responses.update(responses)
        self.asked_now += len(responses)
        self._on_progress(len(responses))
