import random
import re

import pytest

from benchmarks import explore_search
from tom_tasks.explore.search import astar, contest, learned, summary
from tom_tasks.explore.search.effort import Effort, Marked, Verdict
from tom_tasks.explore.stories import settings
from tom_tasks.explore.stories.draws import Draws
from tom_tasks.explore.stories.renaming import renamed
from tom_tasks.explore.stories.trials import Quiz, draw_trials

SEARCHES = pytest.mark.parametrize("search", ["learned", "astar"])


@pytest.fixture
def few_stories(monkeypatch):
    monkeypatch.setattr(learned, "STORIES_DRAWN", 20)


class Pupil:
    """Errs on every belief that is false, and logs each call."""

    def __init__(self):
        self.calls = []

    def __call__(self, quizzes):
        self.calls.append(quizzes)
        return [
            Marked(quiz, [Verdict(not q.relation.endswith("False"), True) for q in quiz.questions])
            for quiz in quizzes
        ]


def stories(*accuracies):
    return [[Verdict(at < round(10 * accuracy), True) for at in range(10)] for accuracy in accuracies]


def compared(searched, other):
    groups = {"search": searched, "best_of_random": other, "unselected": other}
    return {"caveat": "", "warning": None, **summary.compare(groups)}


@SEARCHES
@pytest.mark.parametrize("times_the_least", [1, 3])
def test_every_trial_ends_with_a_complete_story_within_its_share(times_the_least, search, few_stories):
    trials, pupil = draw_trials(settings.grid(people=[3], moves=[3]), 0, 18), Pupil()
    share = times_the_least * max(len(trial.opening.questions) for trial in trials)
    outcomes = contest.run_trials(trials, 36 * share, pupil, search)
    for trial, outcome in zip(trials, outcomes, strict=True):
        for effort in outcome:
            assert effort.spent <= share
            assert effort.hardest.quiz.draft.complete
            assert effort.hardest == Pupil()([Quiz.on(effort.hardest.quiz.draft)])[0]
            assert effort.hardest.quiz.draft.cast == trial.start.cast
            assert effort.hardest.accuracy == min(story.accuracy for story in effort.stories)
    asked = {(quiz.text, q.text) for call in pupil.calls for quiz in call for q in quiz.questions}
    assert len(asked) <= sum(effort.spent for outcome in outcomes for effort in outcome)
    assert min(map(len, pupil.calls[:2])) >= 18  # the trials share their batches


def test_a_star_finds_a_weakness():
    trials = draw_trials(settings.grid(["tomi+asymmetric"], [3], [4]), 0, 12)
    outcomes = contest.run_trials(trials, 7200, Pupil(), "astar")
    findings = compared(
        [outcome.search.hardest.verdicts for outcome in outcomes],
        [outcome.random.stories[0].verdicts for outcome in outcomes],
    )
    assert findings["search_minus"]["unselected"]["interval_95"][1] < 0


def test_the_learned_search_beats_random_also_under_other_names():
    trials = draw_trials(settings.grid(people=[3], moves=[3]), 0, 10)
    _, (_, low, _, covered) = explore_search.gains(trials, explore_search.forgets, "learned")
    assert low > 0.03 and covered == 10


def test_the_learned_search_asks_four_at_a_time_and_drops_a_story_that_cannot_win(few_stories):
    trials, pupil = draw_trials(settings.grid(["fantom-public"], [4], [2]), 0, 1), Pupil()
    ((searched, _),) = contest.run_trials(trials, 600, pupil, "learned")
    asked = [quiz for call in pupil.calls[1:] for quiz in call]
    assert {len(quiz.questions) for quiz in asked} == {4}
    assert searched.spent == 4 * len(asked) == len({(quiz.text, q) for quiz in asked for q in quiz.questions})
    assert len({quiz.text for quiz in asked}) > len(searched.stories) > 0


def test_renaming_changes_every_name_and_nothing_else():
    for trial in draw_trials(settings.grid(people=[4], moves=[4]), 0, 36):
        old, new = trial.opening, Quiz.on(renamed(trial.opening.draft, Draws(trial.seed)))
        cast = old.draft.cast
        names = [*cast.people, *cast.rooms, cast.item, *cast.containers, *cast.topics]
        assert [name for name in names if name in new.text] == []
        assert new.draft.complete
        before, after = (
            [(q.order, q.relation, q.interesting, q.candidates.index(q.answer)) for q in quiz.questions]
            for quiz in (old, new)
        )
        assert before == after


def test_the_hardest_partial_story_is_extended_first():
    (trial,) = draw_trials(settings.grid(["fantom-private"], [4], [4]), 0, 1)
    method = astar.a_star(trial, Effort(10_000))
    children = next(method)
    hard = children[-1]
    following = method.send([Marked(q, [Verdict(q is not hard, True)] * len(q.questions)) for q in children])
    assert following and all(quiz.text.startswith(hard.text) for quiz in following)


@SEARCHES
def test_a_setting_with_few_stories_ends_before_its_budget(search):
    trials = draw_trials(settings.grid(["fantom-public"], [2], [2], max_sentences=4), 0, 1)
    ((searched, at_random),) = contest.run_trials(trials, 10**6, Pupil(), search)
    assert 0 < searched.spent < 1000 and 0 < at_random.spent < 1000


def test_the_summary_shows_the_whole_distribution():
    group = compared(stories(0, 0.2, 0.3, 0.6, 0.9, 1), stories(*[1] * 6))["story_accuracy"]["search"]
    assert list(group["histogram"].values()) == [1, 1, 1, 1, 0, 1, 1]
    assert (group["mean"], group["min"], group["median"], group["max"]) == pytest.approx((0.5, 0, 0.45, 1))


@pytest.mark.parametrize(
    ("searched", "other", "words"),
    [
        ([0.1, 0.2, 0.1, 0.0], [0.8, 0.7, 0.9, 0.8], "-0.700, 95% interval .* stories are harder"),
        ([0.8, 0.7, 0.9, 0.8], [0.1, 0.2, 0.1, 0.0], r"\+0.700, 95% interval .* stories are easier"),
        ([0.1, 0.9, 0.2, 0.7], [0.8, 0.2, 0.6, 0.4], "not shown to be harder"),
        ([0.1], [0.9], "-0.800; no interval"),
        ([0.0, 0.0, 0.0], [0.0, 0.0, 0.0], "no interval"),
    ],
)
def test_the_summary_claims_only_what_the_interval_supports(searched, other, words):
    assert re.search(words, summary.render(compared(stories(*searched), stories(*other))))


@pytest.mark.parametrize("trials", [4, 12])
def test_the_interval_holds_zero_when_both_methods_keep_the_worst_of_equal_luck(trials):
    luck, covered = random.Random(0), 0

    def kept():
        return stories(*(min(luck.random() for _ in range(4)) for _ in range(trials)))

    for _ in range(300):
        interval = compared(kept(), kept())["search_minus"]["best_of_random"]["interval_95"]
        covered += interval is None or interval[0] <= 0 <= interval[1]
    assert 0.92 < covered / 300 < 0.98
