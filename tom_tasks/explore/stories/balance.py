"""Chooses a story's questions so that no answer can be guessed from the story alone."""

from collections.abc import Callable, Hashable, Iterable, Sequence

from tom_tasks.explore.stories.draws import Draws
from tom_tasks.yaml.exploretom.world.questions import Question

_ROUNDS_PER_FACT = 2  # else the twelve second-order questions on a topic would swamp the rest
_PLAIN_PER_STORY = 2

# Questions on the same fact and of the same order, one for each candidate answer.
Round = tuple[Question, ...]


def rounds(
    questions: Iterable[Question], likeness: Callable[[Question], Hashable] = lambda _: None
) -> list[Round]:
    """Groups questions into rounds, using the earlier questions first.

    A rule that gives every question of a round the same answer scores exactly at chance on it.
    Questions share a round only if `likeness` gives them the same value.
    """
    groups: dict[Hashable, dict[str, list[Question]]] = {}
    for question in questions:
        key = (question.fact, question.order, likeness(question))
        if key not in groups:
            groups[key] = {candidate: [] for candidate in question.candidates}
        groups[key][question.answer].append(question)
    found: list[Round] = []
    for by_answer in groups.values():
        whole_rounds = list(zip(*by_answer.values(), strict=False))
        found += whole_rounds[:_ROUNDS_PER_FACT]
    return found


def balanced(questions: Sequence[Question], draws: Draws) -> list[Question]:
    """Keeps whole rounds of the interesting and the factual questions, and a few plain questions.

    The result is empty if no round asks about a belief.
    """
    shuffled = draws.shuffled(questions)
    interesting = [question for question in shuffled if question.interesting]
    plain = [question for question in shuffled if not question.interesting]
    kept = {question for round_ in rounds(interesting) for question in round_}
    if not any(question.mind for question in kept):
        return []
    kept.update(plain[:_PLAIN_PER_STORY])
    return [question for question in questions if question in kept]
