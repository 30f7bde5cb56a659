"""The one way to a model. It stops as soon as the replies cannot give a true score."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import replace
from weakref import WeakKeyDictionary

from lm_eval.api.model import LM

from tom_tasks.metrics import reasoning
from tom_tasks.metrics.generation import budget_in, is_sampled
from tom_tasks.metrics.replies import Reply
from tom_tasks.metrics.request import Request
from tom_tasks.models import preflight, soundness
from tom_tasks.models.backend import Backend
from tom_tasks.models.sampling import Draws
from tom_tasks.models.sender import Sender

TRIAL = 16  # requests of a task that go first, by themselves
TRIED_TASKS, TRIED_REQUESTS = 3, 18  # at most, of those that generate
STRIPPED = (
    "This model class removes reasoning itself, so we cannot see whether it finished. Leave think_end_token "
    "unset, or make --gen_kwargs max_gen_toks large enough for every reply."
)


class Client:
    def __init__(
        self,
        lm: LM,
        backend: Backend,
        seed: int | None,
        *,
        cache_suffix: str = "",
        is_quiet: bool = False,
        explained: Callable[[], AbstractContextManager[None]] = nullcontext,
    ) -> None:
        """`lm` is the model, or the cache in front of it. `explained` may put the model's errors in our words."""
        self.lm = lm
        self.backend = backend
        self.sender = Sender(lm, backend, cache_suffix, is_quiet)
        self._explained = explained
        self._is_cut: WeakKeyDictionary[Request, bool] = WeakKeyDictionary()  # for each prepared request
        self.has_sampled = False
        self.start_run(seed)

    def start_run(self, seed: int | None) -> None:
        self.draws = Draws(self.backend, seed)
        self._tried: dict[Request, Reply] = {}  # the trials' replies, until they are asked for
        # These hold the names of tasks.
        self._prepared: set[str] = set()
        self._answered: set[str] = set()
        self._opened_by_server: set[str] = set()  # its replies begin inside a reasoning block

    def answer(self, requests: Sequence[Request], unchecked: Sequence[Request] = ()) -> list[Reply]:
        """A reply for each request, and then for each of `unchecked`. All are of one type."""
        self.prepare([request for request in requests if request not in self._is_cut])
        everything = [*requests, *unchecked]
        replies = {
            at: self._tried.pop(request) for at, request in enumerate(requests) if request in self._tried
        }
        unsent = [at for at in range(len(everything)) if at not in replies]
        replies |= zip(unsent, self._send([everything[at] for at in unsent]), strict=True)

        for task, places in _places_by(requests, lambda request: request.terms.name).items():
            own = [requests[at] for at in places]
            shown = self._with_blocks_shown(own, [replies[at] for at in places])
            # In a small later batch, the replies may all be unfinished by chance.
            if task not in self._answered or len(own) >= TRIAL:
                self._require_sound(own, shown)
            self._answered.add(own[0].terms.name)
            for at, reply in zip(places, shown, strict=True):
                replies[at] = replace(reply, is_prompt_cut=True) if self._is_cut[requests[at]] else reply
        return [replies[at] for at in range(len(everything))]

    def prepare(self, requests: Sequence[Request]) -> None:
        """Checks requests of any types, and tries a few of each new task. So a sweep stops before it costs much."""
        alike = _places_by(requests, lambda request: (request.terms.name, repr(request.generation)))
        for places in alike.values():
            own = [requests[at] for at in places]
            self.backend.require_fit(own[0].terms.name, own[0].generation if own[0].is_generative else None)
            self.backend.require_sound(own[0].terms.name, own)
            cut = preflight.checked_cuts(self.backend, own)
            self._is_cut.update((request, bool(cut) and request.prompt in cut) for request in own)

        new = [request for request in requests if request.terms.name not in self._prepared]
        tasks = [[new[at] for at in places] for places in _places_by(new, lambda r: r.terms.name).values()]
        for own in tasks:
            self._prepared.add(own[0].terms.name)
            with self._explained():
                self.sender.claim_cache(own[0].terms.name, own)
        if (
            self.lm.world_size == 1
        ):  # sharded ranks must make the same calls, so they are only checked afterwards
            # A model may reason at length on one task and hardly at all on another. The smallest budget fails first.
            generative = [own for own in tasks if own[0].is_generative]
            self._try(sorted(generative, key=lambda own: budget_in(own[0].generation))[:TRIED_TASKS])
            self._try([own for own in tasks if not own[0].is_generative][:1])

    def _try(self, tasks: Sequence[Sequence[Request]]) -> None:
        trials = [_first_questions(own, min(TRIAL, TRIED_REQUESTS // len(tasks))) for own in tasks]
        requests = [request for trial in trials for request in trial]
        self._tried |= zip(requests, self._send(requests), strict=True)
        for trial in trials:
            replies = [self._tried[request] for request in trial]
            self._require_sound(trial, self._with_blocks_shown(trial, replies, is_trial=True))

    def _send(self, requests: Sequence[Request]) -> list[Reply]:
        self.has_sampled |= any(is_sampled(request.generation) for request in requests)
        with self._explained():
            return (
                self.sender.send([self.draws.numbered(request) for request in requests]) if requests else []
            )

    def _with_blocks_shown(
        self, requests: Sequence[Request], replies: list[Reply], is_trial: bool = False
    ) -> list[Reply]:
        """Marks one task's replies, so that each shows by itself whether its reasoning is unfinished.

        They are logged in this form, since a later scoring no longer knows the backend.
        """
        if not requests[0].is_generative:
            return replies
        task, texts = requests[0].terms.name, [reply.text for reply in replies]
        if self.backend.strips_reasoning:
            self.backend.warn_once(task, "stripped", STRIPPED)
            return [reply.with_block_shown(opened=False) for reply in replies]
        if is_trial:  # among so few, one closing marker may be a slip, and it says nothing of later replies
            server_opens = reasoning.bare_closers(texts) > 1
        else:
            if reasoning.shows_opened_block(texts):
                self._opened_by_server.add(task)
            server_opens = task in self._opened_by_server
        prompts_open = (isinstance(r.prompt, str) and reasoning.opens_block(r.prompt) for r in requests)
        return [
            reply.with_block_shown(server_opens or prompt_opens)
            for reply, prompt_opens in zip(replies, prompts_open, strict=True)
        ]

    def _require_sound(self, requests: Sequence[Request], replies: Sequence[Reply]) -> None:
        if requests[0].is_generative:
            fault = soundness.fault_in_replies(self.backend, requests, replies)
        elif fault := soundness.fault_in_likelihoods(requests, replies):
            self.sender.discard(soundness.spoiled(requests, replies))
        if fault:
            raise self.sender.stop(requests[0].terms.name, fault)


def _places_by(requests: Iterable[Request], key: Callable[[Request], Hashable]) -> dict[Hashable, list[int]]:
    places = defaultdict(list)
    for at, request in enumerate(requests):
        places[key(request)].append(at)
    return places


def _first_questions(requests: Sequence[Request], most: int) -> Sequence[Request]:
    """The requests of as many whole questions as fit, and of one at least."""
    if len(requests) <= most:
        return requests
    next_question = requests[most].number
    whole = [request for request in requests[:most] if request.number != next_question]
    return whole or [request for request in requests if request.number == next_question]
