"""Sends the writer's and the judge's requests, and saves each reply so that a killed run resumes."""

from collections.abc import Mapping, Sequence
from functools import cached_property

from tom_tasks.explore.infill.writing import JUDGE, WRITER, Request
from tom_tasks.explore.search.examiner import WAY_OUT
from tom_tasks.explore.search.folder import Folder
from tom_tasks.harness.asker import Asker
from tom_tasks.harness.catalog import load_task
from tom_tasks.harness.models import ModelSpec
from tom_tasks.harness.task import TomTask
from tom_tasks.metrics.replies import answer_text
from tom_tasks.metrics.settings import is_sampled
from tom_tasks.utils.hashes import digest

BUDGETS = {WRITER: 200, JUDGE: 8}  # in tokens, for a model that does not reason
RETRYING = {"do_sample": True, "temperature": 0.7}  # a greedy writer tends to repeat its fault
REQUESTS_AT_ONCE = 64  # and so the most that a kill can lose


class Model:
    """It is loaded at its first request, since a finished run needs none."""

    def __init__(self, spec: ModelSpec) -> None:
        self._spec = spec

    def replies(self, requests: Sequence[Request]) -> list[str]:
        asker, task = self._loaded
        calls = []
        for role, prompt, is_retry in requests:
            generation = task.config.generation_kwargs | {"max_gen_toks": task.budget_for(BUDGETS[role])}
            if is_retry and not is_sampled(generation):
                generation |= RETRYING
            calls.append(({"prompt": prompt}, generation))
        return [answer_text(called.reply) for called in asker.call(task, calls)]

    @cached_property
    def _loaded(self) -> tuple[Asker, TomTask]:
        """The task only lends its request format."""
        asker = Asker(self._spec, way_out=WAY_OUT, quiet=True)
        task = load_task("exploretom_fresh", {**self._spec.arguments, "tom_stories": 1})
        asker.prepare(task)
        return asker, task


class Desk:
    def __init__(self, models: Mapping[str, Model], folder: Folder) -> None:
        """`models` has one for each role."""
        self._models = models
        self._folder = folder
        self._replies = folder.saved_responses()

    def answer(self, requests: list[Request]) -> list[str]:
        for role, model in self._models.items():
            new = [r for r in dict.fromkeys(requests) if r.role == role and _key(r) not in self._replies]
            for start in range(0, len(new), REQUESTS_AT_ONCE):
                batch = new[start : start + REQUESTS_AT_ONCE]
                replies = dict(zip(map(_key, batch), model.replies(batch), strict=True))
                self._folder.save_responses(replies)
                self._replies.update(replies)
        return [self._replies[_key(request)] for request in requests]


def _key(request: Request) -> str:
    return digest([request.role, request.prompt])[:32]
