"""The one way to a model. It gives up on a task as soon as its replies cannot give a true score."""

import logging
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import replace
from types import TracebackType
from typing import TypeVar
from weakref import WeakKeyDictionary

from lm_eval.api.model import LM

from tom_tasks.errors import SpoiledRunError
from tom_tasks.metrics import reasoning
from tom_tasks.metrics.generation import budget_in, is_sampled
from tom_tasks.metrics.replies import Reply, with_blocks_shown
from tom_tasks.metrics.request import Request
from tom_tasks.models import preflight, soundness
from tom_tasks.models.backend import Backend
from tom_tasks.models.sampling import Draws
from tom_tasks.models.sender import Sender
from tom_tasks.models.store import ReplyStore

logger = logging.getLogger(__name__)

TRIAL = 16  # requests of a task that go first, by themselves
TRIED_TASKS, TRIED_REQUESTS = 3, 18  # at once, of those that generate
STRIPPED = (
    "This model class removes reasoning itself, so we cannot see whether it finished. Leave think_end_token "
    "unset, or make --gen_kwargs max_gen_toks large enough for every reply."
)
UNSENT = Reply(end="failed", failure="its task was given up")

Item = TypeVar("Item")


class Client:
    """Use it in a `with` block that ends once the run has its results, so that its store is kept or removed."""

    def __init__(
        self,
        lm: LM,
        backend: Backend,
        seed: int | None,
        store: ReplyStore | None,
        *,
        is_quiet: bool = False,
        is_training: bool = False,
        explained: Callable[[], AbstractContextManager[None]] = nullcontext,
    ) -> None:
        """`lm` is the model, or the cache in front of it. `explained` may put the model's errors in our words."""
        self.lm = lm
        self.backend = backend
        self.sender = Sender(lm, backend, store, is_quiet)
        self.has_sampled = False
        self.will_be_resumed = False  # since a task has no score
        self._store = store
        self._is_claimed = False
        self._explained = explained
        self._is_training = is_training  # an early checkpoint may never get past its reasoning, and scores 0
        self._is_cut: WeakKeyDictionary[Request, bool] = WeakKeyDictionary()  # for each prepared request
        self.start_run(seed)

    def __enter__(self) -> "Client":
        return self

    def __exit__(self, kind: object, error: BaseException | None, traceback: TracebackType | None) -> None:
        if error and not isinstance(error, SpoiledRunError) and (way := self.way_to_resume()):
            logger.warning(way.strip())
        if self._store:
            self._store.close(is_needed=error is not None or self.will_be_resumed)

    def release_model(self) -> None:
        """Lets its memory go, while its store stays until the block ends."""
        del self.lm, self.backend, self.sender, self.draws

    def way_to_resume(self) -> str:
        """A sentence with a space before it, or nothing if no reply is kept."""
        return (
            f" {self._store.way_to_resume}"
            if self._is_claimed and self._store and self._store.has_replies
            else ""
        )

    def start_run(self, seed: int | None) -> None:
        self.draws = Draws(self.backend, seed)
        self._tried: dict[Request, Reply] = {}  # the trials' replies, until they are asked for
        # These hold the names of tasks.
        self.faults: dict[str, str] = {}  # why it was given up
        self.windows: dict[str, int] = {}  # a server's, if that cut its prompts or replies
        self._served_by: dict[str, set[str]] = defaultdict(set)
        self._prepared: set[str] = set()
        self._answered: set[str] = set()
        self._opened_by_server: set[str] = set()  # its replies begin inside a reasoning block

    def give_up(self, task: str, fault: str) -> None:
        self.faults.setdefault(task, fault)
        self.will_be_resumed = True

    def stop(self, task: str, fault: str) -> SpoiledRunError:
        self.give_up(task, fault)
        return SpoiledRunError(f"{task}: {fault}{self.way_to_resume()}")

    def answer(self, requests: Sequence[Request], may_be_blocked: bool = False) -> list[Reply]:
        """A reply for each request, or else a stop. With `may_be_blocked`, the caller leaves such a request out."""
        replies = self.answer_what_can_be(requests)
        for request, reply in zip(requests, replies, strict=True):
            if fault := self.faults.get(request.terms.name):
                raise self.stop(request.terms.name, fault)
            if reply.end == "blocked" and not may_be_blocked:
                raise self.stop(
                    request.terms.name, f"the provider will not answer a request: {reply.failure}."
                )
        return replies

    def answer_what_can_be(
        self, requests: Sequence[Request], unchecked: Sequence[Request] = ()
    ) -> list[Reply]:
        """A reply for each request, and then for each of `unchecked`. All are of one type.

        A task whose replies cannot be scored is entered in `faults`, and the others go on.
        """
        self.prepare([request for request in requests if request not in self._is_cut])
        everything = [*requests, *unchecked]
        replies = {
            at: self._tried.pop(request) for at, request in enumerate(requests) if request in self._tried
        }
        replies |= {at: UNSENT for at, request in enumerate(requests) if request.terms.name in self.faults}
        unsent = [at for at in range(len(everything)) if at not in replies]
        replies |= zip(unsent, self._send([everything[at] for at in unsent]), strict=True)

        for places in _grouped(range(len(requests)), lambda at: requests[at].terms.name):
            own = [requests[at] for at in places]
            reviewed, fault = self._reviewed(own, [replies[at] for at in places])
            replies |= zip(places, reviewed, strict=True)
            if fault:
                self.give_up(own[0].terms.name, fault)
            self._answered.add(own[0].terms.name)
        return [replies[at] for at in range(len(everything))]

    def prepare(self, requests: Sequence[Request], backends: dict[str, Backend] | None = None) -> None:
        """Checks requests of any types, and tries a few of each new task. So a sweep stops before it costs much.

        `backends` has that of each task whose own metadata may say more of the model.
        """
        for own in _grouped(requests, lambda request: (request.terms.name, repr(request.generation))):
            task = own[0].terms.name
            backend = (backends or {}).get(task, self.backend)
            backend.require_fit(task, own[0].generation if own[0].is_generative else None)
            backend.require_sound(task, own)
            cut = preflight.checked_cuts(backend, own)
            self._is_cut.update((request, bool(cut) and request.prompt in cut) for request in own)
        if requests and self._store and not self._is_claimed:
            self._store.claim(self.backend.identity, self.backend.options.same_model)
            self._is_claimed = True

        new = _grouped((r for r in requests if r.terms.name not in self._prepared), lambda r: r.terms.name)
        self._prepared |= {own[0].terms.name for own in new}
        if self.backend.takes_trials:
            # A model may reason at length on one task and hardly at all on another. The smallest budget fails first.
            generative = [own for own in new if own[0].is_generative]
            self._try(sorted(generative, key=lambda own: budget_in(own[0].generation)), TRIED_TASKS)
            self._try([own for own in new if not own[0].is_generative], 1)

    def _try(self, tasks: list[list[Request]], at_once: int) -> None:
        """It goes on to the next tasks for as long as one is given up."""
        for start in range(0, len(tasks), at_once):
            chosen = tasks[start : start + at_once]
            trials = [_first_questions(own, min(TRIAL, TRIED_REQUESTS // len(chosen))) for own in chosen]
            requests = [request for trial in trials for request in trial]
            self._tried |= zip(requests, self._send(requests), strict=True)
            for own, trial in zip(chosen, trials, strict=True):
                if fault := self._fault_in_trial(trial, own[len(trial) :]):
                    self.give_up(own[0].terms.name, fault)
            if not any(trial[0].terms.name in self.faults for trial in trials):
                return

    def _fault_in_trial(self, trial: Sequence[Request], rest: Sequence[Request]) -> str | None:
        """One story may be to blame. So where no flag is left to mend the fault, the task's end is tried too."""
        replies, fault = self._reviewed(trial, [self._tried[request] for request in trial], is_trial=True)
        has_budget = trial[0].terms.given_budget is not None
        is_final = any(
            reply.end == "blocked" or (has_budget and reply.state == "unfinished") for reply in replies
        )
        if not (fault and rest and is_final):
            return fault
        last = _first_questions(rest[::-1], len(trial))[::-1]
        self._tried |= zip(last, self._send(last), strict=True)
        return self._fault_in_trial([*trial, *last], ())

    def _send(self, requests: Sequence[Request]) -> list[Reply]:
        self.has_sampled |= any(is_sampled(request.generation) for request in requests)
        with self._explained():
            return self.sender.send(requests, self.draws)

    def _reviewed(
        self, requests: Sequence[Request], replies: list[Reply], is_trial: bool = False
    ) -> tuple[list[Reply], str | None]:
        """One task's replies, with what they show together, and any reason why they cannot be scored."""
        task = requests[0].terms.name
        if task in self.faults:
            return replies, None
        self._served_by[task] |= {reply.served_by for reply in replies}
        if fault := soundness.fault_in_transfer(replies) or soundness.fault_in_models(self._served_by[task]):
            return replies, fault

        server_window = soundness.window_that_cut_prompts(requests, replies)
        if window := server_window or soundness.window_that_cut_replies(requests, replies):
            self.windows[task] = window
        replies = [
            replace(reply, is_prompt_cut=True)
            if self._is_cut[request] or reply.prompt_tokens == server_window
            else reply
            for request, reply in zip(requests, replies, strict=True)
        ]
        if requests[0].is_generative:
            replies = self._with_blocks_shown(requests, replies, is_trial)

        asked = [request for request, reply in zip(requests, replies, strict=True) if reply.is_answer]
        answers = [reply for reply in replies if reply.is_answer]
        is_telling = task not in self._answered or len(requests) >= TRIAL  # a few more may all fail by chance
        if not requests[0].is_generative:
            if fault := soundness.fault_in_likelihoods(answers):
                self.sender.discard(soundness.spoiled(asked, answers))
        elif not self._is_training and is_telling:
            fault = soundness.fault_in_replies(asked, answers)
        return replies, fault

    def _with_blocks_shown(
        self, requests: Sequence[Request], replies: list[Reply], is_trial: bool
    ) -> list[Reply]:
        """They are logged in this form, since a later scoring no longer knows the backend."""
        task, texts = requests[0].terms.name, [reply.text for reply in replies]
        if self.backend.strips_reasoning:
            self.backend.warn_once(task, "stripped", STRIPPED)
            return with_blocks_shown([""] * len(replies), replies, server_opens=False)
        if is_trial:  # among so few, one closing marker may be a slip, and it says nothing of later replies
            server_opens = reasoning.bare_closers(texts) > 1
        else:
            if reasoning.shows_opened_block(texts):
                self._opened_by_server.add(task)
            server_opens = task in self._opened_by_server
        return with_blocks_shown([request.prompt for request in requests], replies, server_opens)


def _grouped(items: Iterable[Item], key: Callable[[Item], Hashable]) -> list[list[Item]]:
    groups = defaultdict(list)
    for item in items:
        groups[key(item)].append(item)
    return list(groups.values())


def _first_questions(requests: Sequence[Request], most: int) -> Sequence[Request]:
    """The requests of as many whole questions as fit, and of one at least."""
    if len(requests) <= most:
        return requests
    next_question = requests[most].number
    whole = [request for request in requests[:most] if request.number != next_question]
    return whole or [request for request in requests if request.number == next_question]
