"""How often our reading agreed with the person who checked the sheet's random sample."""

import logging
from collections.abc import Sequence
from typing import NamedTuple

from tom_tasks.metrics.metric import MEAN
from tom_tasks.metrics.statistics import estimates
from tom_tasks.report.review.corrections import OK, Check

logger = logging.getLogger(__name__)


class Agreement(NamedTuple):
    checked: int
    agreed: int
    interval: tuple[float, float] | None

    def __str__(self) -> str:
        share = f"{100 * self.agreed / self.checked:.1f}%"
        if self.interval:
            low, high = self.interval
            share += f", 95% interval {100 * low:.1f} to {100 * high:.1f}"
        return (
            f"In a check of randomly drawn replies, the automatic reading agreed on {self.agreed} of "
            f"{self.checked} ({share})."
        )


def agreement_of(checks: Sequence[Check]) -> Agreement | None:
    drawn = [check for check in checks if check.is_random]
    checked = [check for check in drawn if check.is_checked]
    agreed = sum(check.correction is None for check in checked)
    if not checked:
        return None
    # Somebody who fills in only the misread rows has checked more than those, and 0% would be untrue.
    if not agreed and len(checked) < len(drawn):
        logger.warning(
            f"No agreement is given: of the {len(drawn)} random rows, {len(checked)} are corrected and none is "
            f"confirmed. Type `{OK}` as the correction of each row that you checked and found rightly read."
        )
        return None
    rows = [
        {
            "question_id": check.reading.id,
            "story_id": f"{check.reading.run.benchmark.name}/{check.reading.question['story_id']}",
            "agreed": float(check.correction is None),
        }
        for check in checked
    ]
    return Agreement(len(checked), agreed, estimates({"agreed": MEAN}, rows)["agreed"].interval())
