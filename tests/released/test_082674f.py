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
REWORDED = {"notes", "finding"}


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


def assert_kept(now, then, place):
    """A report may have gained keys, rows and columns, and its sentences may be new. All else is as it was."""
    if isinstance(then, dict):
        for key in then:
            assert key in now, f"{place}/{key}"
            if key not in REWORDED:
                assert_kept(now[key], then[key], f"{place}/{key}")
    elif isinstance(then, list):
        assert len(now) >= len(then), place
        for at, (new, old) in enumerate(zip(now, then, strict=False)):
            assert_kept(new, old, f"{place}/{at}")
    else:
        assert NEWER.sub("", json.dumps(now)) == NEWER.sub("", json.dumps(then)), place


def scores_in(text):
    """Those of a printed table or a CSV file."""
    lines = (line for line in text.splitlines() if line.startswith("|") or ",model," in line)
    return re.findall(r"\d+\.\d+", " ".join(lines))


def assert_same_reports(now, stored):
    for name, then in json.loads((stored / "seen.json").read_text())["reports"].items():
        if name.startswith("compare") or not isinstance(then, str):
            assert_kept(now[name], then, name)
        elif name.startswith("report"):  # The audit now prints verdicts, and its JSON has the figures.
            todays = iter(scores_in(now[name]))
            assert scores_in(then) and all(score in todays for score in scores_in(then)), name


def test_its_runs_give_the_same_reports(stored):
    assert_same_reports(make_reports(stored), stored)


def test_todays_runs_and_their_reports_are_the_same(stored, tmp_path):
    assert_as_seen(make_runs(tmp_path), stored, "runs")
    assert_same_reports(make_reports(tmp_path), stored)


def test_two_processes_make_the_same_runs(stored, tmp_path):
    assert_as_seen(make_runs(tmp_path, ranks=2), stored, "runs")


def test_a_sheet_of_corrections_finds_its_reply_in_every_release(stored, printed, tmp_path):
    """The id is as version 0.8.0 wrote it."""
    (tmp_path / "sheet.csv").write_text(
        "question_id,reply,correction,reply_id\ntomi/23,flour_bin,no answer,r869cee1d-d2b96d0b\n"
    )
    report = printed("report", stored / "strong", "--tasks=tomi", "--corrections", tmp_path / "sheet.csv")
    assert "the reading of 1 reply was corrected" in report
