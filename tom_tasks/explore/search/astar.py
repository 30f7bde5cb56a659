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
    """A partial story in the frontier. Nodes are ordered by their first three fields."""

    cost: float  # the paper's f
    minus_length: int  # among equals, the story nearest its end goes first
    arrival: int
    draft: Draft
    completion: Draft | None  # a random ending that has the setting's shape, if one was found


def a_star(trial: Trial, effort: Effort) -> Method:
    """Extends the partial story with the lowest f = g + h until the allowance is spent.

    g is the model's accuracy so far; h is the weighted share of random completions that miss the shape.
    """
    draws = Draws(trial.seed, "search")
    arrivals = count()
    frontier: list[_Node] = []
    seen: set[tuple[str, bool]] = set()
    idle_rounds = 0
    can_pay = True
    while can_pay and idle_rounds < PATIENCE:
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
            # Until there is a complete story, enough is kept back to fall back on the trial's opening story.
            has_result = effort.stories or child.complete or any(other.draft.complete for other in children)
            can_pay = effort.buy(quiz, keeping=0 if has_result else len(trial.opening.questions))
            if not can_pay:
                break
            children.append(quiz)
        idle_rounds = 0 if effort.spent > spent_before else idle_rounds + 1
        marked_children = yield children
        for marked in marked_children:
            if marked.quiz.draft.complete:
                effort.stories.append(marked)
            else:
                heapq.heappush(frontier, _node(marked, next(arrivals), draws))
    if not effort.stories:
        # Out of budget half-way: finish the best partial story that is affordable. The opening always is.
        endings = [Quiz.on(node.completion) for node in sorted(frontier) if node.completion]
        for quiz in [*endings, trial.opening]:
            if effort.buy(quiz):
                effort.stories += yield [quiz]
                break


def _step(parent: Draft, draws: Draws) -> Quiz:
    """Extends the story until there is something to ask, since without a question it has no accuracy."""
    quiz = Quiz.on(parent.extended(draws, ACTIONS_PER_STEP))
    while not quiz.questions and not quiz.draft.ended:
        quiz = Quiz.on(quiz.draft.extended(draws, ACTIONS_PER_STEP))
    return quiz


def _node(marked: Marked, arrival: int, draws: Draws) -> _Node:
    draft = marked.quiz.draft
    endings = [draft.extended(draws) for _ in range(COMPLETIONS)]
    fitting = [ending for ending in endings if ending.complete]
    shape_penalty = SHAPE_WEIGHT * (1 - len(fitting) / COMPLETIONS)
    return _Node(
        cost=marked.accuracy + shape_penalty,
        minus_length=-len(draft.kinds),
        arrival=arrival,
        draft=draft,
        completion=fitting[0] if fitting else None,
    )
