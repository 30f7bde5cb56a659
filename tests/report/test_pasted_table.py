"""The summary in print: its names, its mean, its differences and its notes."""

import json
import re
from statistics import fmean

import pytest

from tests.report.method_runs import log_method
from tests.support import ScriptedLM, log_run, real_data, scores

TASKS = ["bigtom", "hitom", "tomi"]


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    folder = tmp_path_factory.mktemp("study")
    live = {
        (name, method): log_method(folder, TASKS, method, skill=skill, name=name)
        for name in ("org/big", "org/small")
        for method, skill in (("direct", 0.6), ("cot", 0.9))
    }
    return folder, live


def grid_of(markdown):
    lines = [line for line in markdown.splitlines() if line.startswith("|") and "---" not in line]
    return [[cell.strip() for cell in line.split("|")[1:-1]] for line in lines]


def test_columns_are_benchmarks_and_rows_are_models_with_methods(study, report):
    header, *rows = grid_of(report(study[0], "--summary"))
    assert header == ["Model", "BigToM", "Hi-ToM", "ToMi", "Mean tom_score"]
    assert [row[0] for row in rows] == [
        *(f"{model}, {method}" for model in ("big", "small") for method in ("direct", "chain of thought")),
        "Floor",
        "Shortcut",
    ]


def test_models_methods_and_tasks_are_renamed(study, report):
    renamings = ["--rename=org/big=a/B", "--rename=cot=CoT", "--rename=direct=plain", "--rename=tomi=T"]
    text = report(study[0], "--summary", "--against=plain", *renamings)
    header, *rows = grid_of(text)
    assert header[3] == "T"
    assert [row[0] for row in rows[:2]] == ["a/B, plain", "a/B, CoT"]
    assert "the same model with the method plain" in text
    assert "2 methods the name 'direct'" in report(study[0], "--summary", "--rename=cot=direct", status=1)


def test_models_of_two_owners_keep_their_owners(tmp_path, report):
    for name in ("ours/m", "theirs/m"):
        log_method(tmp_path, "tomi", name=name)
    assert [row[0] for row in grid_of(report(tmp_path, "--summary"))[1:3]] == ["ours/m", "theirs/m"]


def test_the_mean_is_that_of_the_tasks_tom_scores(study, report):
    (table,) = json.loads(report(study[0], "--summary", "--format=json"))["tables"]
    cells = {row["name"]: row["cells"].get("mean/tom_score") for row in table["rows"]}
    for (name, method), live in study[1].items():
        cell = cells[name if method == "direct" else f"{name} + {method}"]
        assert cell["value"] == pytest.approx(fmean(scores(live, task)["tom_score"] for task in TASKS))
        assert cell["interval"][0] < cell["value"] <= cell["interval"][1]


def test_a_row_that_lacks_a_task_has_no_mean(tmp_path, report):
    log_method(tmp_path, ["tomi", "hitom"])
    log_method(tmp_path, "tomi", "cot")
    text = report(tmp_path, "--summary")
    assert grid_of(text)[2][-1] == "–" and "A row has none if it lacks one of these" in text


def test_against_shows_the_difference(study, report):
    _, direct, cot, *_ = grid_of(report(study[0], "--summary", "--against=direct"))
    before, after = (scores(study[1]["org/big", method], "tomi")["acc"] for method in ("direct", "cot"))
    assert cot[3].endswith(f"({100 * (after - before):+.1f})") and "(" not in direct[3]


@pytest.mark.parametrize("style", ["markdown", "latex"])
def test_a_note_on_every_row_stands_once(study, report, style):
    text = report(study[0], "--summary", "--format", style)
    assert text.count("bundled sample") == 1
    assert not re.search(r"§|mathsection|\(a[,)]", text)


def test_the_shortcut_stands_beside_the_floor(tmp_path, report):
    log_run(tmp_path, "tomi", ScriptedLM(), data=real_data("tomi"))
    text = report(tmp_path, "--summary")
    (_, floor), (_, shortcut) = grid_of(text)[-2:]
    assert float(floor) < 70 and round(float(shortcut)) == 94 and "Who left on ToMi" in text


def test_only_shortcuts_above_the_floor_are_named(study, report):
    named = re.search(r"trivial or not \((.*)\)", report(study[0], "--summary"))[1]
    assert "Who left on ToMi" in named and "Mean" not in named


def test_a_table_by_the_authors_rule_says_where_that_rule_misleads(tmp_path, report):
    log_run(tmp_path, "tomi", ScriptedLM(lambda request: " or ".join(request.doc["choices"])))
    assert "differ on many replies" in report(tmp_path, "--summary", "--reading=authors")
    assert "differ on many replies" not in report(tmp_path, "--summary")


def test_a_benchmark_that_trivial_rules_solve_is_told_of_and_stays_out_of_the_mean(tmp_path, report):
    log_run(tmp_path, ["hitom", "simpletom", "tomi"])
    text = report(tmp_path, "--summary")
    assert "averaged over Hi-ToM, ToMi." in text and "SimpleToM: tom_score counts only behaviour" in text


def test_a_model_is_renamed_by_the_name_that_the_table_shows(study, report):
    assert grid_of(report(study[0], "--summary", "--rename=big=Ours"))[1][0] == "Ours, direct"


@pytest.mark.parametrize("style", ["markdown", "latex"])
def test_notes_that_differ_only_in_a_share_are_one(tmp_path, report, style):
    log_method(tmp_path, ["tomi", "hitom"])
    for method, task, share in (
        ("a", "tomi", 0.4),
        ("a", "hitom", 0.05),
        ("b", "tomi", 0.1),
        ("b", "hitom", 0),
    ):
        log_method(tmp_path, task, method, record={"spoiled_calls": share})
    text = report(tmp_path, "--summary", "--format", style).replace("\\%", "%")
    assert text.count("method's calls") == 1 and "(a) up to 40% of the method's calls" in text
    assert "10% of the method's calls were empty" in report(tmp_path, "--summary", "--format=csv")
