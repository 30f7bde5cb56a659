"""A run at format 4, whose tom_score was measured from a floor, and whose beliefs have one margin each."""

import json

import pytest

from tests.released.support import results_in, unpacked
from tests.support import guesser, log_run, scores
from tom_tasks.runs.loading import load_runs

GROUP = "theory_of_mind_all"


@pytest.fixture(scope="module")
def folders(tmp_path_factory):
    """The stored run, and today's run of the same model."""
    today = tmp_path_factory.mktemp("today")
    log_run(today, GROUP, guesser(0.7))
    return unpacked("57f660c", tmp_path_factory.mktemp("released")), today


def test_it_gets_todays_scores_and_keeps_those_by_the_authors_rule(folders):
    stored, today = map(results_in, folders)
    runs = load_runs([folders[0]])
    assert [run.setup.format for run in runs] == [4] * 7
    for run in runs:
        found = {name: score.value for name, score in run.scores().items()}
        assert found == pytest.approx(scores(today, run.task))
        theirs = {name: scores(stored, run.task)[name] for name in run.scorer.authors_metrics}
        assert {name: found[name] for name in theirs} == pytest.approx(theirs)
        assert found["tom_score"] != scores(stored, run.task)["tom_score"]


def test_it_pairs_with_todays_run(folders, printed):
    found = json.loads(printed("compare", *folders, "--format", "json"))
    difference = found["groups"][0]["differences"]["tom_score"]
    assert difference["first"] == pytest.approx(scores(results_in(folders[1]), GROUP)["tom_score"])
    assert difference["gain"] == 0
