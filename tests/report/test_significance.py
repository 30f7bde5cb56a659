"""How often a table has a star, in seeded simulation."""

import numpy as np
import pytest
from scipy.special import expit

from tom_tasks.metrics.metric import MEAN
from tom_tasks.metrics.statistics import holm, paired_difference, paired_difference_of_means
from tom_tasks.report.tables.significance import LEVEL, corrected_p_values

QUESTIONS_A_STORY = 4
TASKS = [(15, 2.0), (40, 0.0)]  # Each has a number of stories, and the log-odds of a right answer.
SEEDS = {"direct": 1, "cot": 3, "simtom": 3, "mine": 2}


def items(rights):
    return [
        {"story_id": story, "question_id": (story, question), "acc": right}
        for story, answers in enumerate(rights)
        for question, right in enumerate(answers)
    ]


def simulated_differences(generator, advantage=0.0, resamples=500):
    """The methods are equal on average, but each has its own good and bad stories, which all its seeds share."""
    differences = []
    for stories, ease in TASKS:
        difficulty = generator.normal(size=(stories, 1)) + generator.normal(size=(stories, QUESTIONS_A_STORY))
        runs = {}
        for method, seeds in SEEDS.items():
            knack = generator.normal(size=(stories, 1)) + (advantage if method == "mine" else 0)
            chances = expit(ease - difficulty + knack)
            runs[method] = [items((generator.random(chances.shape) < chances).tolist()) for _ in range(seeds)]
        baseline = runs.pop("direct")
        differences += [
            paired_difference_of_means(MEAN, "acc", baseline, run, resamples) for run in runs.values()
        ]
    return differences


def stars(differences):
    return [p_value is not None and p_value < LEVEL for p_value in corrected_p_values(differences)]


def test_at_most_six_percent_of_tables_of_equal_methods_have_a_star():
    generator = np.random.default_rng(0)
    tables = [simulated_differences(generator) for _ in range(500)]
    assert np.mean([any(stars(table)) for table in tables]) <= 0.06
    # Without the correction, these same tables would fail.
    assert np.mean([any(found.p_value < LEVEL for found in table) for table in tables]) > 0.12


def test_a_better_method_gets_its_star():
    generator = np.random.default_rng(0)
    found = np.mean([stars(simulated_differences(generator, advantage=2)) for _ in range(40)], axis=0)
    assert found[-1] > 0.9  # It is `mine`, on the larger task.
    assert found[[0, 1, 3, 4]].max() < 0.1


@pytest.mark.parametrize(
    ("gains", "expected"),
    [([1, 2] * 5, True), ([1, 2] * 4 + [1], False), ([1] * 50, False), ([0] * 50, False), ([1], False)],
)
def test_few_stories_or_no_spread_give_no_star(gains, expected):
    before = items([[False, False]] * len(gains))
    after = items([[gain > 0, gain > 1] for gain in gains])
    assert stars([paired_difference(MEAN, "acc", before, after)]) == [expected]


def test_copies_of_a_run_add_no_evidence():
    before, after = (items(rights) for rights in (np.random.default_rng(0).random((2, 20, 3)) < 0.5).tolist())
    once = paired_difference(MEAN, "acc", before, after)
    copied = paired_difference_of_means(MEAN, "acc", [before] * 2, [after] * 5)
    assert (copied.p_value, *copied.interval) == pytest.approx((once.p_value, *once.interval))


def test_holms_correction():
    assert holm([0.04, 0.01, 0.03, 0.005, 0.9]) == pytest.approx([0.09, 0.04, 0.09, 0.025, 0.9])
    assert (holm([0.6, 0.7]), holm([])) == ([1, 1], [])
