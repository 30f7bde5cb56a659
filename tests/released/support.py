"""Opens what a release stored, and holds today's results against it."""

import json
import tarfile
from pathlib import Path

import pytest

from tests.support import scores
from tom_tasks.cli import main

READING_NOW = {"own": "authors", "robust": "robust"}


def unpacked(commit, folder):
    with tarfile.open(Path(__file__).with_name(f"{commit}.tar.xz")) as archive:
        archive.extraction_filter = getattr(tarfile, "data_filter", None)  # Debian 12's Python has none.
        archive.extractall(folder)
    return folder


def results_in(folder):
    return json.loads(next(folder.rglob("results_*")).read_text())


def report_of(runs, reading, output):
    assert main(["report", str(runs), "--format=json", f"--reading={reading}", f"--output={output}"]) == 0
    report = json.loads(output.read_text())
    assert report["format"] == 1
    return report


def cells_of(report):
    """Without the names that are gone, and `tom_score`, whose floor has risen."""
    return {
        (table["task"], table["title"], row["name"], metric, field): cell[field]
        for table in report["tables"]
        for row in table["rows"]
        for metric, cell in row["cells"].items()
        for field in ("value", "stderr")
        if metric != "tom_score" and not metric.endswith("_robust")
    }


def assert_same_cells(report, released):
    now, then = cells_of(report), cells_of(released)
    assert len(then) > 100
    assert {key: now.get(key) for key in then} == pytest.approx(then)


def assert_same_scores(results, released):
    """`results` are of the authors' reading, which had the plain names."""
    for task in released["results"]:
        for errors in (False, True):
            now, then = scores(results, task, errors), scores(released, task, errors)
            kept = {
                name: x for name, x in then.items() if name != "tom_score" and not name.endswith("_robust")
            }
            assert {name: now[name] for name in kept} == pytest.approx(kept, abs=1e-12), task
