"""Stories whose questions are selected so that no shortcut answers them.

Belief questions come in pairs with different answers, on one fact, about people whom the same sentences
name. Name matching, and any rule that ignores who is asked about, therefore gets exactly one of each pair.
"""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import cycle, groupby

from tom_tasks.errors import TomTasksError
from tom_tasks.explore.stories import sampler
from tom_tasks.explore.stories.balance import rounds
from tom_tasks.explore.stories.draws import Draws
from tom_tasks.explore.stories.sampler import Draft
from tom_tasks.explore.stories.settings import Setting
from tom_tasks.explore.stories.trials import Quiz
from tom_tasks.yaml.exploretom.world.questions import Question, ask
from tom_tasks.yaml.exploretom.world.shortcuts import Shortcuts
from tom_tasks.yaml.exploretom.world.tracker import Value

_PAIRS_AT_ORDER = {1: 1, 2: 2}  # in a story, at most
_TRIES_A_TURN = 30  # then the next story type has its turn, so that a rare type cannot hold up the rest
_MOST_TRIES = 5000  # for one story


@dataclass(frozen=True)
class Quota:
    """Limits on the belief questions. They hold after every story, and so for any number of stories."""

    partial_share: float = 1.0  # the most that a partial tracker may get right
    questions_a_story: float = 0.0  # the least, on average


def matched_quizzes(settings: Sequence[Setting], quota: Quota, draws: Draws) -> Iterator[Quiz]:
    """Yields quizzes without end. The story types take turns."""
    turns = cycle([list(shapes) for _, shapes in groupby(settings, key=lambda shape: shape.story_type)])
    totals: Counter[str] = Counter()
    tries = 0
    while tries < _MOST_TRIES:
        shapes = next(turns)
        for _ in range(_TRIES_A_TURN):
            tries += 1
            draft = _story(draws.one(shapes), draws)
            questions = ask(draft.story)
            kept, new_totals = _pairs(draft, draws.shuffled(questions), totals, quota.partial_share)
            if kept and new_totals["questions"] >= quota.questions_a_story * new_totals["stories"]:
                factual = [question for question in draws.shuffled(questions) if not question.mind]
                for round_ in rounds(factual):
                    kept.update(round_)
                yield Quiz(draft, [question for question in questions if question in kept])
                totals = new_totals
                tries = 0
                break
    raise TomTasksError(
        f"None of {_MOST_TRIES:,} stories with these settings has a pair of questions that name matching"
        " cannot tell apart. Allow more --people or --moves, or a --story_type with +asymmetric."
    )


def _story(setting: Setting, draws: Draws) -> Draft:
    start = sampler.blank(setting, draws, natural=True)
    # With two containers, as with two rooms, every question has two candidates.
    cast = start.cast._replace(containers=start.cast.containers[:2])
    return sampler.sample(replace(start, cast=cast), draws)


def _pairs(
    draft: Draft, questions: Sequence[Question], totals: Counter[str], partial_share: float
) -> tuple[set[Question], Counter[str]]:
    """Chooses the pairs of belief questions that fit the quota, starting with the hardest.

    `totals` counts the stories and questions so far, and the questions that each partial tracker solves.
    Returns the chosen questions, and the totals with this story added.
    """
    rules = Shortcuts(draft.story)
    solvers = {
        question: _solved_by(rules, question)
        for question in questions
        if question.mind and question.interesting
    }
    hardest_first = sorted(solvers, key=lambda question: len(solvers[question]))
    pairs = rounds(hardest_first, lambda question: rules.mentions(question.mind[-1], question.fact))
    kept: set[Question] = set()
    totals = totals + Counter(stories=1)
    for first, second in sorted(pairs, key=lambda pair: sum(len(solvers[question]) for question in pair)):
        with_pair = totals + Counter(solvers[first] + solvers[second]) + Counter(questions=2)
        has_room = sum(question.order == first.order for question in kept) < 2 * _PAIRS_AT_ORDER[first.order]
        solved = max(with_pair["without_modifiers"], with_pair["first_order"])
        if has_room and solved <= partial_share * with_pair["questions"]:
            kept |= {first, second}
            totals = with_pair
    return kept, totals


def _solved_by(rules: Shortcuts, question: Question) -> list[str]:
    """Names the partial trackers that could get the question right, however they are written.

    A tracker with no idea of a place may guess it, and a first-order tracker may go by either person.
    """

    def may_be_right(belief: Value) -> bool:
        return question.answer_for(belief) in (question.answer, None)

    mind, fact = question.mind, question.fact
    solvers = []
    if may_be_right(rules.without_modifiers(mind, fact)):
        solvers.append("without_modifiers")
    if may_be_right(rules.inner_belief(mind, fact)) or may_be_right(rules.outer_belief(mind, fact)):
        solvers.append("first_order")
    return solvers
