"""The verdicts' numbers hold in simulation. benchmarks/audit_verdicts.py does the same at length, on real stories."""

import numpy as np
import pytest

from tom_tasks.metrics.metric import MEAN
from tom_tasks.metrics.statistics import Difference, paired_difference
from tom_tasks.report.audit import verdicts
from tom_tasks.report.audit.effects import Effect
from tom_tasks.report.audit.precision import Size

A_STORY = 4  # questions


def finding_on(probe, change, size, others=()):
    check = verdicts.Check(probe, verdicts.Tests([change, *others]), size)
    return verdicts.ON_PROBE[probe](check, Effect(size.asked, 0, change, None, None, None))


def simulated(generator, probe, questions, skill, loss):
    """The model loses whole stories under the probe."""
    shape = (questions // A_STORY, A_STORY)
    before, after = generator.random((2, *shape)) < skill
    after &= generator.random((shape[0], 1)) >= loss / skill
    first, second = (
        [{"story_id": at[0], "question_id": at, "right": float(right)} for at, right in np.ndenumerate(side)]
        for side in (before, after)
    )
    return finding_on(probe, paired_difference(MEAN, "right", first, second, 200), Size(questions, None))


@pytest.mark.parametrize(("skill", "loss"), [(1.0, 0.045), (1.0, 0.105), (0.9, 0.105)])
def test_a_loss_is_seldom_larger_than_the_verdict_allows(skill, loss):
    generator = np.random.default_rng(0)
    findings = [simulated(generator, "renamed", 200, skill, loss) for _ in range(300)]
    assert np.mean([(finding.at_most or 1) < loss for finding in findings]) <= 0.05


@pytest.mark.parametrize(("probe", "loss"), [("renamed", 0.05), ("no_story", 0.025)])
def test_the_questions_that_it_asks_for_settle_it_and_a_quarter_of_them_do_not(probe, loss):
    """The loss is half the margin, which is the hardest to tell from none and from the margin."""
    generator = np.random.default_rng(0)
    findings = [simulated(generator, probe, 120, 0.8, loss) for _ in range(40)]
    sizes = [finding.questions_needed for finding in findings if finding.questions_needed][:25]

    def settled(share):
        again = [simulated(generator, probe, int(share * size), 0.8, loss) for size in sizes]
        return np.mean([finding.verdict != verdicts.UNCLEAR for finding in again])

    assert settled(1) >= 0.8 > settled(0.25)


def test_the_three_verdicts_in_words():
    def text(loss, reach, p_value, available=None):
        change = Difference(0.8, 0.8 - loss, (-loss - reach, reach - loss), p_value, stories=100)
        others = [Difference(0.5, 0.5, (-0.1, 0.1), 1.0, 100)] * 11
        return finding_on("renamed", change, Size(120, available), others).text

    assert text(0.2, 0.08, 0.001).startswith("New names: a problem. Accuracy falls 20 points")
    # Of 100 stories, 3% might differ unseen. So a reach of 4 points counts as 5, and one of 8 as 8.53.
    assert text(0.012, 0.04, 0.5) == "New names: no problem larger than 7 points."
    # 120 * ((2.865 + 1.96) * (0.0853 / 1.96) / 0.1) ** 2 = 529
    assert text(0.1, 0.08, 0.02, available=1000) == (
        "New names: unclear. Accuracy falls 10 points with new names, which could be chance, given the 12 tests "
        "made. About 530 questions would settle it."
    )
    assert text(0.1, 0.08, 0.02, available=300).endswith("would settle it, but the task has only 300.")
