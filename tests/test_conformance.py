"""The real data, with scripted replies whose scores came from the benchmarks' own code."""

import pytest

from tests.support import SHARED, conformance_sheet, evaluate, needs_shared, scores, sheet_model

pytestmark = needs_shared
SHEETS = [
    "fantom_short",
    "fantom_full",
    "opentom",
    "opentom_long",
    "mmtom_qa",
    "exploretom",
    "exploretom_infilled",
]


@pytest.mark.parametrize("task", SHEETS)
def test_sheet_gets_its_expected_scores(task):
    sheet = conformance_sheet(task)
    results = evaluate(task, sheet_model(sheet), SHARED / "data", log_samples=False)
    assert results["n-samples"][task]["effective"] == sheet["questions"]
    ours = scores(results, task)
    assert {name: ours[name] for name in sheet["expected"]} == pytest.approx(sheet["expected"], abs=1e-5)
