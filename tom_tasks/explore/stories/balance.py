"""Chooses a story's questions so that no answer can be guessed from the story alone."""

from collections.abc import Sequence

from tom_tasks.explore.stories.draws import Draws
from tom_tasks.explore.world.questions import Question

_ROUNDS_PER_FACT = 2  # else the twelve second-order questions on a topic would swamp the rest
_PLAIN_PER_STORY = 2


def balanced(questions: Sequence[Question], draws: Draws) -> list[Question]:
    """Balanced interesting and factual questions, and a few plain ones; nothing if none is interesting.

    Among the interesting or factual questions kept on one fact at one order, every candidate is the answer
    equally often. So a rule that picks a candidate by its name or position scores exactly chance, in every
    story and therefore in any set of them.
    """
    by_answer: dict[object, dict[str, list[Question]]] = {}
    plain = []
    for question in draws.shuffled(questions):
        if question.interesting:
            empty: dict[str, list[Question]] = {candidate: [] for candidate in question.candidates}
            by_answer.setdefault((question.fact, question.order), empty)[question.answer].append(question)
        else:
            plain.append(question)
    kept: set[Question] = set()
    for group in by_answer.values():
        rounds = min(_ROUNDS_PER_FACT, *map(len, group.values()))
        kept.update(question for alike in group.values() for question in alike[:rounds])
    if not any(question.mind for question in kept):
        return []
    kept.update(plain[:_PLAIN_PER_STORY])
    return [question for question in questions if question in kept]
