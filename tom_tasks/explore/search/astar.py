"""The paper's search for a story that a model finds hard: A* over partial stories."""

import heapq
from itertools import count
from typing import NamedTuple

from tom_tasks.explore.search.effort import PATIENCE, Effort, Marked, Method
from tom_tasks.explore.stories.draws import Draws
from tom_tasks.explore.stories.sampler import Draft
from tom_tasks.explore.stories.trials import Quiz, Trial

ACTIONS_PER_STEP = 3
CHILDREN = 4
COMPLETIONS = 8
SHAPE_WEIGHT = 0.1


class _Node(NamedTuple):
    f: float
    minus_length: int  # among equals, the story nearest its end goes first
    arrival: int
    draft: Draft
    completion: Draft | None


def a_star(trial: Trial, effort: Effort) -> Method:
    """Extends the partial story with the lowest f = g + h until the allowance is spent.

    g is the model's accuracy so far; h is the weighted share of random completions that miss the shape.
    """
    draws, arrivals = Draws(trial.seed, "search"), count()
    frontier: list[_Node] = []
    seen: set[tuple[str, bool]] = set()
    idle, solvent = 0, True
    while solvent and idle < PATIENCE:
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
