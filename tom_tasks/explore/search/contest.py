"""Runs a search beside random over-generation, on the same trials and with equal shares of the budget."""

from collections.abc import Sequence
from itertools import islice

from tom_tasks.errors import TomTasksError
from tom_tasks.explore.search.astar import a_star
from tom_tasks.explore.search.effort import PATIENCE, Effort, Marked, Marker, Method, Outcome
from tom_tasks.explore.search.learned import learned_search
from tom_tasks.explore.stories import sampler
from tom_tasks.explore.stories.draws import Draws
from tom_tasks.explore.stories.renaming import renamed
from tom_tasks.explore.stories.trials import Quiz, Trial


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


def run_trials(trials: Sequence[Trial], budget: int, mark: Marker, search: str) -> list[Outcome]:
    share = allowance(trials, budget)
    outcomes = [Outcome(Effort(share), Effort(share)) for _ in trials]
    pairs = list(zip(trials, outcomes, strict=True))
    _in_lockstep([over_generate(trial, outcome.random) for trial, outcome in pairs], mark)
    if search == "astar":
        _in_lockstep([a_star(trial, outcome.search) for trial, outcome in pairs], mark)
    else:
        _in_lockstep([learned_search(trials, outcomes)], mark)
    return outcomes


def mark_renamed(
    trials: Sequence[Trial], outcomes: Sequence[Outcome], questions_left: int, mark: Marker
) -> list[tuple[Marked, Marked]]:
    """The search's and random's hardest stories under other names, for as many trials as can be paid for.

    The new replies took no part in choosing the stories, so they hold none of the luck that did.
    """
    quizzes: list[Quiz] = []
    for trial, outcome in zip(trials, outcomes, strict=True):
        drafts = [outcome.search.hardest.quiz.draft, outcome.random.hardest.quiz.draft]
        pair = [Quiz.on(renamed(draft, Draws(trial.seed, "names"))) for draft in drafts]
        cost_by_text = {quiz.text: len(quiz.questions) for quiz in pair}  # the same story is paid for once
        questions_left -= sum(cost_by_text.values())
        if questions_left < 0:
            break
        quizzes += pair
    marked = mark(quizzes)
    return list(zip(marked[::2], marked[1::2], strict=True))


def over_generate(trial: Trial, effort: Effort) -> Method:
    """Marks random complete stories until the allowance cannot pay for the next one."""
    draws = Draws(trial.seed, "random")
    quizzes: dict[str, Quiz] = {}
    quiz = trial.opening
    repeats = 0
    while repeats < PATIENCE and effort.buy(quiz):
        repeats = repeats + 1 if quiz.text in quizzes else 0
        quizzes[quiz.text] = quiz
        quiz = Quiz.on(sampler.sample(trial.start, draws))
    effort.stories += yield list(quizzes.values())


def _in_lockstep(methods: Sequence[Method], mark: Marker) -> None:
    """Runs the methods side by side. In each round, one call of `mark` serves all that are waiting."""
    waiting = {method: next(method) for method in methods}
    while waiting:
        marked = iter(mark([quiz for quizzes in waiting.values() for quiz in quizzes]))
        for method, quizzes in list(waiting.items()):
            try:
                waiting[method] = method.send(list(islice(marked, len(quizzes))))
            except StopIteration:
                del waiting[method]
