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
from tom_tasks.metrics.generation import budget_in, under_one_name
from tom_tasks.metrics.open_blocks import with_block_closed
from tom_tasks.metrics.question import Question
from tom_tasks.metrics.replies import response_of
from tom_tasks.metrics.request import Request, Terms
from tom_tasks.metrics.scoring import Rules, score
from tom_tasks.metrics.statistics import Judgement
from tom_tasks.models.client import Client
from tom_tasks.models.spec import ModelSpec
from tom_tasks.yaml.exploretom import pack as exploretom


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
    def _client(self) -> Client:
        """A finished run is summed up without it."""
        start = time.perf_counter()
        client = self._spec.connect({}, has_folder=True)
        self.seconds_loading = time.perf_counter() - start
        return client

    def _requests(self, number: int, question: Question) -> list[Request]:
        """The very ones that the scorer's task would send."""
        backend, scorer = self._client.backend, self._rules.scorer
        name, own = scorer.task.stem, scorer.definition.get("generation_kwargs", {})
        context = backend.context(name, [{"role": "user", "content": question["prompt"]}])
        if not self._likelihood:
            given = under_one_name(self._spec.gen_kwargs)
            terms = Terms(name, budget_in(own), backend.options.reply_budget, own["until"]).under(given)
            generation = backend.fitted(terms, under_one_name(own) | given)
            return [Request(terms, context, generation, None, question, number)]
        backend.require_fit(name, None)
        terms, gap = Terms(name, has_options=True), "" if backend.chat_template else " "
        return [
            Request(terms, with_block_closed(context), {}, gap + choice, question, number, place)
            for place, choice in enumerate(question["choices"])
        ]

    def _ask(self, questions: dict[str, Question]) -> None:
        by_question = [self._requests(number, question) for number, question in enumerate(questions.values())]
        start = time.perf_counter()
        replies = iter(self._client.answer([request for own in by_question for request in own]))
        self.seconds_in_model += time.perf_counter() - start
        responses = {
            key: response_of(question, self._rules.scorer.output_type, [next(replies).result for _ in own])
            for (key, question), own in zip(questions.items(), by_question, strict=True)
        }
        self._folder.save_responses(responses)
        self._responses.update(responses)
        self.asked_now += len(responses)
        self._on_progress(len(responses))
