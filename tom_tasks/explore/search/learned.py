"""A search that learns where a model errs. Drawing a story is cheap, and asking a question is expensive.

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
    """A complete story. Its tracker is not kept, because a run holds hundreds of these for each trial."""

    actions: list[Action]
    kinds: tuple[Kind, ...]
    profiles: np.ndarray  # one for each question
    verdicts: dict[int, Verdict] = field(default_factory=dict)  # by the index of the question

    @property
    def right(self) -> int:
        return sum(verdict.right for verdict in self.verdicts.values())

    @property
    def unasked(self) -> list[int]:
        return [index for index in range(len(self.profiles)) if index not in self.verdicts]

    def can_beat(self, best: Marked) -> bool:
        """Whether it is harder than `best` if every open question is missed. A tie goes to more questions."""
        size = len(self.profiles)
        return (self.right / size, -size) < (best.accuracy, -len(best.verdicts))

    def expected_accuracy(self, chances: np.ndarray) -> float:
        open_profiles = self.profiles[self.unasked] if self.verdicts else self.profiles
        return round((self.right + float(chances[open_profiles].sum())) / len(self.profiles), 6)


def learned_search(trials: Sequence[Trial], outcomes: Sequence[Outcome]) -> Method:
    """Searches all trials together. It runs after random over-generation, whose replies it does not see."""
    errors = ErrorModel()
    searches = [_TrialSearch(trial, outcome, errors) for trial, outcome in zip(trials, outcomes, strict=True)]
    while searches:
        chances = errors.chances()
        asking: dict[_TrialSearch, Quiz] = {}
        for search in searches:
            quiz = search.next_questions(chances)
            if quiz is not None:
                asking[search] = quiz
        marked_quizzes = yield list(asking.values())
        searches = list(asking)
        for search, marked in zip(searches, marked_quizzes, strict=True):
            search.learn(marked.verdicts)


class _TrialSearch:
    """The search on one trial."""

    def __init__(self, trial: Trial, outcome: Outcome, errors: ErrorModel) -> None:
        self._start = trial.start
        self._effort = outcome.search
        self._errors = errors
        self._draws = Draws(trial.seed, "learned")
        # The questions that this search and the renaming of its story may take together. They are what
        # the trial has left after random over-generation, and after renaming the hardest random story.
        random = outcome.random
        self._budget = self._effort.allowance + random.allowance - random.spent - len(random.hardest.verdicts)
        self._known: set[str] = set()
        self._candidates: list[_Candidate] = []
        self._add(trial.opening.draft)
        for _ in range(STORIES_DRAWN):
            self._add(sampler.sample(trial.start, self._draws))

    def next_questions(self, chances: np.ndarray) -> Quiz | None:
        """Chooses a few questions on the story that is expected to be hardest. None ends this search."""
        candidates = self._worth_asking()
        if not candidates:
            return None
        current = min(candidates, key=lambda candidate: candidate.expected_accuracy(chances))
        draft = replace(self._start, story=Story.of(current.actions), kinds=current.kinds, ended=True)
        # The questions that the model is likeliest to get right come first, as they can rule the story out.
        easiest_first = sorted(current.unasked, key=lambda index: -chances[current.profiles[index]])
        self._current = current
        self._quiz = Quiz.on(draft)
        self._asked = easiest_first[:QUESTIONS_A_ROUND]
        self._effort.spent += len(self._asked)
        return Quiz(draft, [self._quiz.questions[index] for index in self._asked])

    def learn(self, verdicts: Sequence[Verdict]) -> None:
        """Takes the verdicts on the last `next_questions`, and draws variations of the best story so far."""
        current = self._current
        for index, verdict in zip(self._asked, verdicts, strict=True):
            current.verdicts[index] = verdict
            self._errors.observe(int(current.profiles[index]), verdict.right)
        if not current.unasked:  # it cannot beat itself, so the next round drops it from the candidates
            in_order = [current.verdicts[index] for index in sorted(current.verdicts)]
            self._effort.stories.append(Marked(self._quiz, in_order))
        best = self._effort.hardest.quiz if self._effort.stories else self._quiz
        for _ in range(REGROWN_A_ROUND):
            actions_kept = self._draws.one(range(1, len(best.draft.kinds)))
            regrown = best.draft.cut(actions_kept).extended(self._draws)
            if regrown.complete:
                self._add(regrown)

    def _worth_asking(self) -> list[_Candidate]:
        """Drops the candidates that can no longer win, and returns those of the rest that can be paid for."""
        if self._effort.stories:
            best = self._effort.hardest
            self._candidates = [candidate for candidate in self._candidates if candidate.can_beat(best)]
            return [
                candidate for candidate in self._candidates if self._can_finish(candidate, len(best.verdicts))
            ]
        affordable = [candidate for candidate in self._candidates if self._can_finish(candidate, 0)]
        if affordable:
            return affordable
        # The search must find one story, even if that leaves nothing for renaming it.
        return [min(self._candidates, key=lambda candidate: len(candidate.unasked))]

    def _can_finish(self, candidate: _Candidate, best_size: int) -> bool:
        """Whether its open questions can be paid for, and then the renaming of whichever story wins."""
        size = len(candidate.profiles)
        spent = self._effort.spent + size - len(candidate.verdicts)
        return spent <= self._effort.allowance and spent + max(size, best_size) <= self._budget

    def _add(self, draft: Draft) -> None:
        if draft.story.text in self._known:
            return
        quiz = Quiz.on(draft)
        if quiz.questions:
            self._known.add(quiz.text)
            profiles = self._errors.profiles(traits_of(quiz))
            self._candidates.append(_Candidate(draft.story.actions, draft.kinds, profiles))
