"""A search that learns where a model errs. Stories cost almost nothing and questions are dear.

Each trial draws many complete stories, and asks only about those that an error model, shared by all
trials, predicts to be hardest.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from tom_tasks.explore.search.effort import Marked, Method, Outcome, Verdict
from tom_tasks.explore.search.error_model import ErrorModel
from tom_tasks.explore.search.traits import traits_of
from tom_tasks.explore.stories import sampler
from tom_tasks.explore.stories.draws import Draws
from tom_tasks.explore.stories.sampler import Draft
from tom_tasks.explore.stories.settings import Kind
from tom_tasks.explore.stories.trials import Quiz, Trial
from tom_tasks.yaml.exploretom.world.actions import Action
from tom_tasks.yaml.exploretom.world.story import Story

STORIES_DRAWN = 200
QUESTIONS_A_ROUND = 4
REGROWN_A_ROUND = 5


@dataclass
class _Candidate:
    """A complete story, without its tracker: a run holds hundreds for each trial."""

    actions: list[Action]
    kinds: tuple[Kind, ...]
    profiles: np.ndarray  # one for each question
    verdicts: dict[int, Verdict] = field(default_factory=dict)

    @property
    def right(self) -> int:
        return sum(verdict.right for verdict in self.verdicts.values())

    @property
    def unasked(self) -> list[int]:
        return [at for at in range(len(self.profiles)) if at not in self.verdicts]

    def expected_accuracy(self, chances: np.ndarray) -> float:
        open_profiles = self.profiles[self.unasked] if self.verdicts else self.profiles
        return round((self.right + float(chances[open_profiles].sum())) / len(self.profiles), 6)


def learned_search(trials: Sequence[Trial], outcomes: Sequence[Outcome]) -> Method:
    """Runs after random over-generation, whose replies it does not see."""
    errors = ErrorModel()
    hunts = [_Hunt(trial, outcome, errors) for trial, outcome in zip(trials, outcomes, strict=True)]
    while hunts:
        chances = errors.chances()
        asking = {hunt: quiz for hunt in hunts if (quiz := hunt.next_questions(chances))}
        for hunt, marked in zip(asking, (yield list(asking.values())), strict=True):
            hunt.learn(marked.verdicts)
        hunts = list(asking)


class _Hunt:
    """The search on one trial."""

    def __init__(self, trial: Trial, outcome: Outcome, errors: ErrorModel) -> None:
        self._start, self._effort, self._errors = trial.start, outcome.search, errors
        self._draws = Draws(trial.seed, "learned")
        # What the trial has for this search and for renaming its story, once random's is paid for.
        random = outcome.random
        self._purse = self._effort.allowance + random.allowance - random.spent - len(random.hardest.verdicts)
        self._known: set[str] = set()
        self._candidates: list[_Candidate] = []
        self._add(trial.opening.draft)
        for _ in range(STORIES_DRAWN):
            self._add(sampler.sample(trial.start, self._draws))

    def next_questions(self, chances: np.ndarray) -> Quiz | None:
        """On the story that is expected to be hardest, of those that can still win and be paid for."""
        best = self._effort.hardest if self._effort.stories else None
        bar = (best.accuracy, -len(best.verdicts)) if best else (np.inf, 0)
        self._candidates = [
            c for c in self._candidates if (c.right / len(c.profiles), -len(c.profiles)) < bar
        ]
        affordable = [c for c in self._candidates if self._can_finish(c, len(best.verdicts) if best else 0)]
        if not (affordable or best):  # a story comes before its renaming
            affordable = [min(self._candidates, key=lambda candidate: len(candidate.unasked))]
        if not affordable:
            return None
        self._current = current = min(affordable, key=lambda candidate: candidate.expected_accuracy(chances))
        draft = replace(self._start, story=Story.of(current.actions), kinds=current.kinds, ended=True)
        self._quiz = Quiz.on(draft)
        # The likeliest to be answered first, as those can rule the story out.
        self._asked = sorted(current.unasked, key=lambda at: -chances[current.profiles[at]])[
            :QUESTIONS_A_ROUND
        ]
        self._effort.spent += len(self._asked)
        return Quiz(draft, [self._quiz.questions[at] for at in self._asked])

    def learn(self, verdicts: Sequence[Verdict]) -> None:
        current, effort = self._current, self._effort
        for at, verdict in zip(self._asked, verdicts, strict=True):
            current.verdicts[at] = verdict
            self._errors.observe(int(current.profiles[at]), verdict.right)
        if not current.unasked:  # it cannot beat itself, so it is a candidate no longer
            effort.stories.append(
                Marked(self._quiz, [verdict for _, verdict in sorted(current.verdicts.items())])
            )
        best = (effort.hardest.quiz if effort.stories else self._quiz).draft
        for _ in range(REGROWN_A_ROUND):
            regrown = best.cut(self._draws.one(range(1, len(best.kinds)))).extended(self._draws)
            if regrown.complete:
                self._add(regrown)

    def _can_finish(self, candidate: _Candidate, best_size: int) -> bool:
        size = len(candidate.profiles)
        spent = self._effort.spent + size - len(candidate.verdicts)
        return spent <= self._effort.allowance and spent + max(size, best_size) <= self._purse

    def _add(self, draft: Draft) -> None:
        if draft.story.text not in self._known and (quiz := Quiz.on(draft)).questions:
            self._known.add(quiz.text)
            profiles = self._errors.profiles(traits_of(quiz))
            self._candidates.append(_Candidate(draft.story.actions, draft.kinds, profiles))
