"""Every task's requests, results, signature and reports at version 0.5.0. make_082674f.py made the archive."""

import json

import pytest

from tests.released.snapshot import make_reports, make_runs
from tests.released.support import unpacked


@pytest.fixture(scope="module")
def stored(tmp_path_factory):
    return unpacked("082674f", tmp_path_factory.mktemp("released"))


def assert_as_seen(now, stored, part):
    then = json.loads((stored / "seen.json").read_text())[part]
    assert list(now) == list(then)
    for name, seen in then.items():
        assert now[name] == seen, name


def test_its_runs_give_the_same_reports(stored):
    assert_as_seen(make_reports(stored), stored, "reports")


def test_todays_runs_and_their_reports_are_the_same(stored, tmp_path):
    assert_as_seen(make_runs(tmp_path), stored, "runs")
    assert_as_seen(make_reports(tmp_path), stored, "reports")


def test_two_processes_make_the_same_runs(stored, tmp_path):
    assert_as_seen(make_runs(tmp_path, ranks=2), stored, "runs")
