"""What a method of finding hard stories spends, and what it learns.

A method is a generator that yields the quizzes it needs marked, so that many can share a model's batches.
"""

from collections.abc import Callable, Generator, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from tom_tasks.explore.stories.trials import Quiz

# A method stops after this many draws or rounds in a row with nothing new to ask.
# That happens when a tiny setting has run out of stories.
PATIENCE = 200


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
        """Pays for the quiz's questions and returns True, unless that would leave fewer than `keeping`."""
        cost = 0 if quiz.text in self._paid_for else len(quiz.questions)
        if self.spent + cost + keeping > self.allowance:
            return False
        self.spent += cost
        self._paid_for.add(quiz.text)
        return True


class Outcome(NamedTuple):
    search: Effort
    random: Effort


Method = Generator[list[Quiz], list[Marked], None]
Marker = Callable[[Sequence[Quiz]], list[Marked]]
