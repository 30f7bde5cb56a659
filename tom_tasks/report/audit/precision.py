"""How much a comparison can tell: the loss that it rules out, and how far it must grow to settle a check."""

import math
from typing import NamedTuple

from scipy.special import ndtri

from tom_tasks.metrics.statistics import Difference, half_interval
from tom_tasks.report.tables.significance import FEWEST_STORIES, LEVEL

USUAL_REACH = float(ndtri(1 - LEVEL / 2))  # of an interval, in standard errors


class Size(NamedTuple):
    """In questions, as --limit counts them."""

    asked: int
    available: int | None  # None if more can be generated


def is_testable(difference: Difference) -> bool:
    return difference.interval is not None and difference.stories >= FEWEST_STORIES


def excludes_zero(difference: Difference) -> bool:
    low, high = difference.interval or (0, 0)
    return low > 0 or high < 0


def reach_of(difference: Difference) -> float:
    """Half its interval. Where few stories differ that is too narrow, so it allows for those that might, unseen."""
    low, high = difference.interval or (-1, 1)
    seen = max(difference.gain - low, high - difference.gain)
    return math.hypot(seen, half_interval(0, difference.stories))


def largest_loss(difference: Difference) -> float:
    return reach_of(difference) - difference.gain


def questions_needed(reach: float, margin: float, tests: int, size: Size) -> int:
    """With so many, a change either passes the corrected test or is surely under the margin, whatever it is.

    Planning for the change that was seen would ask for too few, since chance may have made that large.
    """
    stderr = reach / USUAL_REACH
    corrected_reach = float(ndtri(1 - LEVEL / 2 / tests))
    needed = size.asked * ((corrected_reach + USUAL_REACH) * stderr / margin) ** 2
    step = 10 ** max(len(str(int(needed))) - 2, 0)  # two figures
    return step * math.ceil(needed / step)
