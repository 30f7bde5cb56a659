"""Sends the writer's and the judge's errands, and saves each reply so that a killed run resumes."""

from collections.abc import Mapping, Sequence
from functools import cached_property

from tom_tasks.explore.infill.writing import JUDGE, WRITER, Errand
from tom_tasks.explore.search.folder import Folder
from tom_tasks.metrics.generation import is_sampled, under_one_name
from tom_tasks.metrics.replies import answer_text
from tom_tasks.metrics.request import Request, Terms
from tom_tasks.models.client import Client
from tom_tasks.models.spec import ModelSpec
from tom_tasks.utils.hashes import digest

BUDGETS = {WRITER: 200, JUDGE: 8}  # in tokens, for a model that does not reason
STOPS = ["\n\nQuestion:"]  # for a base model
GREEDY = {"do_sample": False, "temperature": 0.0}
RETRYING = {"do_sample": True, "temperature": 0.7}  # a greedy writer tends to repeat its fault
REQUESTS_AT_ONCE = 64  # and so the most that a kill can lose


class Model:
    """It is loaded at its first request, since a finished run needs none."""

    def __init__(self, spec: ModelSpec) -> None:
        self._spec = spec

    def replies(self, errands: Sequence[Errand]) -> list[str]:
        backend, given = self._client.backend, under_one_name(self._spec.gen_kwargs)
        requests = []
        for number, (role, prompt, is_retry) in enumerate(errands):
            # A passage is meant to be short, so only a model that reasons gets more room.
            budget = backend.options.reply_budget or (None if backend.reasons else BUDGETS[role])
            terms = Terms(f"The {role}", BUDGETS[role], budget, STOPS).under(given)
            generation = backend.fitted(terms, GREEDY | given)
            if is_retry and not is_sampled(generation):
                generation |= RETRYING
            context = backend.context(terms.name, [{"role": "user", "content": prompt}])
            requests.append(Request(terms, context, generation, question={"prompt": prompt}, number=number))
        return [answer_text(reply.text) for reply in self._client.answer(requests)]

    @cached_property
    def _client(self) -> Client:
        return self._spec.connect({}, has_folder=True)


class Desk:
    def __init__(self, models: Mapping[str, Model], folder: Folder) -> None:
        """`models` has one for each role."""
        self._models = models
        self._folder = folder
        self._replies = folder.saved_responses()

    def answer(self, errands: list[Errand]) -> list[str]:
        for role, model in self._models.items():
            new = [
                one for one in dict.fromkeys(errands) if one.role == role and _key(one) not in self._replies
            ]
            for start in range(0, len(new), REQUESTS_AT_ONCE):
                batch = new[start : start + REQUESTS_AT_ONCE]
                replies = dict(zip(map(_key, batch), model.replies(batch), strict=True))
                self._folder.save_responses(replies)
                self._replies.update(replies)
        return [self._replies[_key(errand)] for errand in errands]


def _key(errand: Errand) -> str:
    return digest([errand.role, errand.prompt])[:32]
