"""Runs at format 3, where a two-call method logged `first_call`."""

import pytest

from tests.released.support import results_in, unpacked
from tests.support import scores
from tom_tasks.report.replies.attempts import attempt_of, judged_by_id
from tom_tasks.runs.loading import load_runs


@pytest.mark.parametrize("method", ["cot", "simtom"])
def test_a_two_call_run_opens_with_its_scores_and_calls(method, tmp_path):
    folder = unpacked("db77d20", tmp_path) / method
    (run,) = load_runs([folder])
    assert (run.setup.format, run.setup.method) == (3, method)
    stored = scores(results_in(folder), "opentom")
    del stored["tom_score"]  # which has been redefined
    assert {name: run.scores()[name].value for name in stored} == pytest.approx(stored)
    calls = [attempt_of(judged).calls for judged in judged_by_id(run, "robust").values()]
    assert {own[0].reply for own in calls if own} == {"Notes."}
