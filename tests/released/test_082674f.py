"""Every task's requests, results, signature and reports at version 0.5.0. make_082674f.py made the archive."""

import json
import re
from unittest.mock import ANY

import pytest

from tests.released.snapshot import make_reports, make_runs
from tests.released.support import results_in, unpacked
from tom_tasks.registry import OURS

# What has been added since, and the groups' versions.
NEWER = re.compile(
    r'\|damage:[\w=%,-]+|(?<=\|)(?: +\d+)(?=\|none +\| +0?\|tom_score)|"theory_of_mind\w*": "[\d.]+"'
)


@pytest.fixture(scope="module")
def stored(tmp_path_factory):
    return unpacked("082674f", tmp_path_factory.mktemp("released"))


@pytest.fixture(autouse=True)
def versions_and_budgets_of_that_release(stored, monkeypatch):
    """It gave a chat model the task's standard budget, and worded `cot` everywhere as on FANToM."""
    monkeypatch.setattr("tom_tasks.methods.published.COT_PAPER", ANY)
    monkeypatch.setattr("tom_tasks.models.backend.REASONING_BUDGET", 0)
    versions = results_in(stored / "every")["versions"]
    for scorer in (scorer for benchmark in OURS for scorer in benchmark.scorers):
        if scorer.task.stem in versions:
            monkeypatch.setitem(scorer.definition["metadata"], "version", versions[scorer.task.stem])


def assert_as_seen(now, stored, part):
    then = json.loads((stored / "seen.json").read_text())[part]
    assert list(now) == list(then)
    for name, seen in then.items():
        assert NEWER.sub("", json.dumps(now[name])) == NEWER.sub("", json.dumps(seen)), name


def test_its_runs_give_the_same_reports(stored):
    assert_as_seen(make_reports(stored), stored, "reports")


def test_todays_runs_and_their_reports_are_the_same(stored, tmp_path):
    assert_as_seen(make_runs(tmp_path), stored, "runs")
    assert_as_seen(make_reports(tmp_path), stored, "reports")


def test_two_processes_make_the_same_runs(stored, tmp_path):
    assert_as_seen(make_runs(tmp_path, ranks=2), stored, "runs")
