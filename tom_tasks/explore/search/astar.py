"""A* search for a story that a model finds hard, and random over-generation to compare it with.

Each method is a generator that yields the quizzes it needs marked, so that many can share a model's batches.
"""

import heapq
from collections.abc import Callable, Generator, Sequence
from dataclasses import dataclass, field
from itertools import count, islice
from typing import NamedTuple

from tom_tasks.explore.stories import sampler
from tom_tasks.explore.stories.draws import Draws
from tom_tasks.explore.stories.sampler import Draft
from tom_tasks.explore.stories.trials import Quiz, Trial
from tom_tasks.utils.errors import TomTasksError

ACTIONS_PER_STEP = 3
CHILDREN = 4
COMPLETIONS = 8
SHAPE_WEIGHT = 0.1
_PATIENCE = 200  # rounds in a row with nothing new to ask, as when a tiny setting has run out of stories


class Verdict(NamedTuple):
    right: bool
    answered: bool


class Marked(NamedTuple):
    quiz: Quiz
    verdicts: Sequence[Verdict]

    @property
    def accuracy(self) -> float:
        return sum(verdict.right for verdict in self.verdicts) / len(self.verdicts)


@dataclass
class Effort:
    """What one method spent on one trial, and the complete stories that it had marked."""

    allowance: int
    spent: int = 0
    stories: list[Marked] = field(default_factory=list)
    _paid_for: set[str] = field(default_factory=set)

    @property
    def hardest(self) -> Marked:
        return min(self.stories, key=lambda story: (story.accuracy, -len(story.verdicts)))

    def buy(self, quiz: Quiz, keeping: int = 0) -> bool:
        """Charges for the quiz's questions, unless that would leave fewer than `keeping`."""
        cost = 0 if quiz.text in self._paid_for else len(quiz.questions)
        if self.spent + cost + keeping > self.allowance:
            return False
        self.spent += cost
        self._paid_for.add(quiz.text)
        return True


class Outcome(NamedTuple):
    search: Effort
    random: Effort


class _Node(NamedTuple):
    f: float
    minus_length: int  # among equals, the story nearest its end goes first
    arrival: int
    draft: Draft
    completion: Draft | None


Method = Generator[list[Quiz], list[Marked], None]
Marker = Callable[[Sequence[Quiz]], list[Marked]]


def allowance(trials: Sequence[Trial], budget: int) -> int:
    """Each method's equal share of the budget on each trial, which must cover a first story."""
    shares = 2 * len(trials)
    largest = max(len(trial.opening.questions) for trial in trials)
    if budget < shares * largest:
        raise TomTasksError(
            f"--budget {budget} cannot cover {len(trials)} stories: each is found twice, by search and at"
            f" random, and one has {largest} questions. Give at least {shares * largest} (several times that"
            " for a real search), or lower --stories."
        )
    return budget // shares


def run_trials(trials: Sequence[Trial], budget: int, mark: Marker) -> list[Outcome]:
    """Runs both methods on every trial in lockstep, with one call of `mark` a round."""
    share = allowance(trials, budget)
    outcomes = [Outcome(Effort(share), Effort(share)) for _ in trials]
    methods = []
    for trial, outcome in zip(trials, outcomes, strict=True):
        methods += [a_star(trial, outcome.search), over_generate(trial, outcome.random)]
    waiting = {method: next(method) for method in methods}
    while waiting:
        marked = iter(mark([quiz for quizzes in waiting.values() for quiz in quizzes]))
        for method, quizzes in list(waiting.items()):
            try:
                waiting[method] = method.send(list(islice(marked, len(quizzes))))
            except StopIteration:
                del waiting[method]
    return outcomes


def over_generate(trial: Trial, effort: Effort) -> Method:
    """Marks random complete stories until the next one is too dear."""
    draws = Draws(trial.seed, "random")
    quizzes: dict[str, Quiz] = {}
    quiz, idle = trial.opening, 0
    while idle < _PATIENCE and effort.buy(quiz):
        idle = idle + 1 if quiz.text in quizzes else 0
        quizzes[quiz.text] = quiz
        quiz = Quiz.on(sampler.sample(trial.start, draws))
    effort.stories += yield list(quizzes.values())


def a_star(trial: Trial, effort: Effort) -> Method:
    """Extends the partial story with the lowest f = g + h until the allowance is spent.

    g is the model's accuracy so far; h is the weighted share of random completions that miss the shape.
    """
    draws, arrivals = Draws(trial.seed, "search"), count()
    frontier: list[_Node] = []
    seen: set[tuple[str, bool]] = set()
    idle, solvent = 0, True
    while solvent and idle < _PATIENCE:
        parent = heapq.heappop(frontier).draft if frontier else trial.start
        children: list[Quiz] = []
        spent_before = effort.spent
        for _ in range(CHILDREN):
            quiz = _step(parent, draws)
            child = quiz.draft
            identity = (child.story.text, child.ended)
            if identity in seen or (child.ended and not child.complete):
                continue
            seen.add(identity)
            has_result = effort.stories or any(q.draft.complete for q in (*children, quiz))
            solvent = effort.buy(quiz, keeping=0 if has_result else len(trial.opening.questions))
            if not solvent:
                break
            children.append(quiz)
        idle = 0 if effort.spent > spent_before else idle + 1
        for marked in (yield children):
            if marked.quiz.draft.complete:
                effort.stories.append(marked)
            else:
                heapq.heappush(frontier, _node(marked, next(arrivals), draws))
    if not effort.stories:
        # Out of budget half-way: finish the best partial story that is affordable. The opening always is.
        endings = [Quiz.on(node.completion) for node in sorted(frontier) if node.completion]
        effort.stories += yield [next(quiz for quiz in (*endings, trial.opening) if effort.buy(quiz))]


def _step(parent: Draft, draws: Draws) -> Quiz:
    """Runs on until there is something to ask, since g means nothing before."""
    quiz = Quiz.on(parent.extended(draws, ACTIONS_PER_STEP))
    while not quiz.questions and not quiz.draft.ended:
        quiz = Quiz.on(quiz.draft.extended(draws, ACTIONS_PER_STEP))
    return quiz


def _node(marked: Marked, arrival: int, draws: Draws) -> _Node:
    draft = marked.quiz.draft
    fitting = [ending for _ in range(COMPLETIONS) if (ending := draft.extended(draws)).complete]
    h = SHAPE_WEIGHT * (1 - len(fitting) / COMPLETIONS)
    return _Node(marked.accuracy + h, -len(draft.kinds), arrival, draft, fitting[0] if fitting else None)
