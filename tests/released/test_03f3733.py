"""A run of exported tasks whose plain metrics followed the authors' rule."""

import pytest

from tests.released.support import cells_of, report_of, results_in, unpacked
from tests.support import scores
from tom_tasks.runs.loading import load_runs


@pytest.fixture(scope="module")
def stored(tmp_path_factory):
    return unpacked("03f3733", tmp_path_factory.mktemp("released"))


def test_the_authors_reading_gives_every_score_that_the_run_printed(stored):
    runs = load_runs([stored], reading="authors")
    assert len(runs) == 4
    for run in runs:
        printed, now = scores(results_in(stored), run.task), run.scores()
        assert {name: now[name].value for name in printed} == pytest.approx(printed, abs=1e-12)


def test_the_report_shows_its_acc_as_the_authors_and_never_as_ours(stored, tmp_path):
    printed = scores(results_in(stored), "hitom")["acc"]
    cells = cells_of(report_of(stored, "robust", tmp_path / "report.json"))
    shown = {
        metric: value
        for (task, _, row, metric, field), value in cells.items()
        if (task, row, field) == ("hitom", "org/model", "value")
    }
    assert shown["acc_authors"] == pytest.approx(printed)
    assert shown["acc"] < printed
