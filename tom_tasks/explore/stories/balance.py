"""Chooses a story's questions so that no answer can be guessed from the story alone."""

from collections.abc import Callable, Hashable, Iterable, Sequence

from tom_tasks.explore.stories.draws import Draws
from tom_tasks.yaml.exploretom.world.questions import Question

_ROUNDS_PER_FACT = 2  # else the twelve second-order questions on a topic would swamp the rest
_PLAIN_PER_STORY = 2

Round = tuple[Question, ...]  # alike questions on one fact at one order: one for each candidate answer


def rounds(
    questions: Iterable[Question], likeness: Callable[[Question], Hashable] = lambda _: None
) -> list[Round]:
    """A rule that gives all of a round the same answer gets exactly chance on it. Earlier questions go first."""
    groups: dict[Hashable, dict[str, list[Question]]] = {}
    for question in questions:
        empty: dict[str, list[Question]] = {candidate: [] for candidate in question.candidates}
        group = groups.setdefault((question.fact, question.order, likeness(question)), empty)
        group[question.answer].append(question)
    each = (list(zip(*group.values(), strict=False))[:_ROUNDS_PER_FACT] for group in groups.values())
    return [round_ for found in each for round_ in found]


def balanced(questions: Sequence[Question], draws: Draws) -> list[Question]:
    """Rounds of interesting and factual questions, and a few plain ones; nothing if none is interesting."""
    shuffled = draws.shuffled(questions)
    kept = {question for round_ in rounds(q for q in shuffled if q.interesting) for question in round_}
    if not any(question.mind for question in kept):
        return []
    kept.update([question for question in shuffled if not question.interesting][:_PLAIN_PER_STORY])
    return [question for question in questions if question in kept]
