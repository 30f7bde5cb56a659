"""How often our reading agreed with the person who checked the sheet's random sample."""

import logging
from collections.abc import Sequence

from tom_tasks.metrics.metric import MEAN
from tom_tasks.metrics.statistics import estimates
from tom_tasks.report.review.corrections import OK, Check

logger = logging.getLogger(__name__)


def note_on_agreement(checks: Sequence[Check]) -> str | None:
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
    share = f"{100 * agreed / len(checked):.1f}%"
    if interval := estimates({"agreed": MEAN}, rows)["agreed"].interval():
        low, high = interval
        share += f", 95% interval {100 * low:.1f} to {100 * high:.1f}"
    return (
        f"In a check of randomly drawn replies, the automatic reading agreed on {agreed} of {len(checked)} "
        f"({share})."
    )
