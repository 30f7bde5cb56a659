"""Seeded simulations. `pytest -s` prints their figures."""

import numpy as np
import pytest
from sklearn.metrics import f1_score

from tom_tasks.metrics.metric import MEAN
from tom_tasks.metrics.statistics import by_story, estimate, paired_difference
from tom_tasks.yaml.fantom import metrics as fantom
from tom_tasks.yaml.opentom.metrics import MacroF1
from tom_tasks.yaml.opentom.utils import CLASSES

SHARE, ACCURACY, WEIGHTED_F1 = (fantom.SET_SHARE, "set"), (MEAN, "right"), (fantom.WEIGHTED_F1, "pair")


def conversations(generator, ease, sets=4, questions=3):
    """Stories with several sets each; `ease` is each story's chance of a right answer."""
    right = generator.random((len(ease), sets, questions)) < ease[:, None, None]
    return [
        [
            {
                "story_id": story, "question_id": (at, q), "set": [at, questions, ok], "right": ok,
                "pair": [("yes", "no")[q % 2], ("yes", "no")[(q + (not ok)) % 2]],
            }
            for at, answers in enumerate(rows)
            for q, ok in enumerate(answers)
        ]
        for story, rows in enumerate(right.tolist())
    ]  # fmt: skip


# For an ease of Beta(2, 1), a question is right with chance 2/3 and all three of a set with chance 2/5.
@pytest.mark.parametrize(
    ("metric", "truth", "units"),
    [(SHARE, 2 / 5, 4), (ACCURACY, 2 / 3, 12), (WEIGHTED_F1, 2 / 3 * 8 / 11 + 1 / 3 * 4 / 7, 12)],
    ids=["set share", "accuracy", "F1"],
)
def test_clustered_intervals_cover_the_truth_where_plain_ones_do_not(metric, truth, units):
    generator, covered = np.random.default_rng(1), []
    for _ in range(1000):
        found = estimate(*metric, conversations(generator, generator.beta(2, 1, size=60)))
        plain, miss = (found.value * (1 - found.value) / (60 * units)) ** 0.5, abs(found.value - truth)
        low, high = found.interval()
        covered.append([miss <= 1.96 * found.stderr, low <= truth <= high, miss <= 1.96 * plain])
    clustered, wilson, unclustered = np.mean(covered, axis=0)
    print(f"coverage: clustered {clustered:.1%}, Wilson {wilson:.1%}, unclustered {unclustered:.1%}")
    assert 0.92 <= clustered <= 0.98
    assert 0.92 <= wilson <= 0.98
    assert unclustered < 0.90


def test_intervals_cover_a_share_of_three_in_a_thousand():
    generator, covered = np.random.default_rng(2), []
    for _ in range(500):
        stories = conversations(generator, generator.beta(0.03, 9.97, size=250), sets=3, questions=1)
        low, high = estimate(*SHARE, stories).interval()
        covered.append(low <= 0.003 <= high)
    print(f"coverage of 0.003: {np.mean(covered):.1%}")
    assert np.mean(covered) >= 0.92


def flat(stories):
    return [judgement for story in stories for judgement in story]


@pytest.mark.parametrize(("stories", "fewest_by_p_value"), [(50, 0.03), (4, 0)])
def test_two_equal_models_differ_at_the_nominal_rate(stories, fewest_by_p_value):
    generator, outcomes = np.random.default_rng(3), []
    for _ in range(1000):
        ease = generator.beta(2, 1, size=stories)
        # Each model also has its own luck with each story.
        a, b = (conversations(generator, ease * generator.uniform(0.6, 1, stories), sets=2) for _ in "ab")
        difference = paired_difference(*ACCURACY, flat(a), flat(b), resamples=500)
        outcomes.append(
            [difference.p_value < 0.05, not difference.interval[0] <= 0 <= difference.interval[1]]
        )
    by_p_value, by_interval = np.mean(outcomes, axis=0)
    print(f"false alarms on {stories} stories: p-value {by_p_value:.1%}, interval {by_interval:.1%}")
    assert fewest_by_p_value <= by_p_value <= 0.07
    assert 0.03 <= by_interval <= 0.07


def test_a_real_gain_is_found_and_no_gain_is_not():
    generator = np.random.default_rng(4)
    weak, strong = (flat(conversations(generator, np.full(50, ease))) for ease in (0.5, 0.7))
    difference = paired_difference(*ACCURACY, weak, strong)
    assert difference.p_value < 0.001
    assert 0 < difference.interval[0] < 0.2 < difference.interval[1]
    assert paired_difference(*ACCURACY, weak, weak)[2:4] == (pytest.approx((-0.058, 0.058), abs=0.001), 1)


def test_one_story_has_no_error_bar_and_none_has_no_score():
    story = conversations(np.random.default_rng(5), np.array([1.0]))
    assert estimate(*ACCURACY, story)[:3] == (1.0, None, 1)
    assert estimate(MEAN, "absent", story)[:3] == (None, None, 0)


@pytest.mark.parametrize("seed", range(20))
def test_f1_equals_scikit_learns(seed):
    generator = np.random.default_rng(seed)
    for labels, metric, prefix, theirs in (
        (["yes", "no"], fantom.WEIGHTED_F1, [], lambda _: {"average": "weighted"}),
        (
            CLASSES["attitude"],
            MacroF1((("attitude", ""),), counts_predicted_labels=True),
            ["attitude", ""],
            lambda _: {"average": "macro"},
        ),
        (
            CLASSES["attitude"],
            MacroF1((("attitude", ""),)),
            ["attitude", ""],
            lambda gold: {"average": "macro", "labels": sorted(set(gold))},
        ),
    ):
        gold, read = (generator.choice(labels, 6).tolist() for _ in "gr")
        items = [[*prefix, *pair] for pair in zip(gold, read, strict=True)]
        stories = by_story(
            {"story_id": at % 2, "question_id": at, "item": item} for at, item in enumerate(items)
        )
        expected = pytest.approx(f1_score(gold, read, **theirs(gold)))
        assert [estimate(metric, "item", stories).value, metric.score(np.array(metric.tally(items)))] == [
            expected
        ] * 2
