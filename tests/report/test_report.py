import csv
import io
import json
import shutil
import subprocess
import sys

import pytest

from tests.report.pages import data_in
from tests.support import (
    EMBEDDER,
    ScriptedLM,
    guesser,
    load_task,
    log_run,
    real_data,
    scores,
    task_manager,
)
from tom_tasks.metrics.baseline_scores import baselines
from tom_tasks.runs.loading import load_runs
from tom_tasks.runs.setup import RUN_FORMAT
from tom_tasks.yaml.fantom import analyses as fantom_analyses

ODD_NAME = "=SUM(A1) <b>|x_y$^{%}\\ & [模型](é)"
SCRIPT = "<script>document.title = 'ran'</script></script><img src=x onerror=\"document.title = 'ran'\">"


def rows(report, folder, *flags):
    tables = json.loads(report(folder, "--format", "json", *flags))["tables"]
    return {(table["task"], table["title"], row["name"]): row for table in tables for row in table["rows"]}


@pytest.fixture(scope="module")
def sweep(tmp_path_factory):
    """Every task, and its live results."""
    folder = tmp_path_factory.mktemp("sweep")
    return folder, log_run(folder, task_manager().all_subtasks, guesser(0.8), metadata={"tom_stories": 3})


@pytest.fixture(scope="module")
def odd_runs(tmp_path_factory):
    folder = tmp_path_factory.mktemp("odd")
    for revision in ("step100", "step2000"):
        model = guesser(0.5)
        model.reply = lambda request: SCRIPT if request.doc["story_id"] == "2" else "Answer: b"
        log_run(folder, ["mmtom_qa", "tinytom"], model, ODD_NAME, revision)
    return folder


def test_a_rescoring_equals_the_live_scores_for_every_task(sweep):
    folder, live = sweep
    runs = load_runs([folder])
    assert sorted(run.task for run in runs) == task_manager().all_subtasks
    for run in runs:
        found = run.scores()
        for field, errors in (("value", False), ("stderr", True)):
            expected = {n: None if v == "N/A" else v for n, v in scores(live, run.task, errors).items()}
            assert {name: getattr(score, field) for name, score in found.items()} == expected


def test_the_tables_hold_scores_baselines_published_rows_and_breakdowns(sweep, report):
    folder, live = sweep
    found = rows(report, folder)
    model = found["mmtom_qa", "scores", "org/model"]
    assert model["cells"]["acc"]["value"] == scores(live, "mmtom_qa")["acc"]
    assert model["flags"] == ["bundled sample, not the release's data"]
    assert found["mmtom_qa", "scores", "Human"]["cells"]["acc"]["value"] == 0.825
    assert found["mmtom_qa", "scores", "Random"]["cells"]["acc"]["value"] == pytest.approx(0.5)
    assert found["mmtom_qa", "scores", "Affirmative"]["cells"]["acc_belief"]["value"] == pytest.approx(2 / 3)
    assert found["tinytom", "scores", "Random"]["cells"]["acc_token_norm"]["value"] == pytest.approx(0.25)
    assert found["exploretom", "scores", "Echo"]["cells"]["acc"]["value"] == 0
    assert found["opentom", "scores", "Human"]["cells"]["loc_fine_1st"]["mark"] == "‡"
    assert (
        found["fantom_short", "control task", "GPT-4o-2024-05-13"]["cells"]["control_all_star"]["value"]
        == 0.44
    )
    assert ("opentom", "scores", "org/model + cot in one call") in found
    assert {
        ("fantom_full", "conversation level"), ("fantom_short", "part level"), ("fantom_short", "further analyses"),
        ("tinytom", "by construct"), ("tinytom", "by difficulty"), ("tinytom", "by grade band"),
        ("opentom", "by mover and observer"), ("exploretom", "by story type"),
    } < {key[:2] for key in found}  # fmt: skip


def test_our_reading_a_mark_under_the_baseline_and_a_limit(tmp_path, report):
    log_run(tmp_path, "mmtom_qa", ScriptedLM(lambda request: f"({request.doc['target']})"), limit=14)
    own, ours = (
        rows(report, tmp_path, "--reading", r)["mmtom_qa", "scores", "org/model"]
        for r in ("authors", "robust")
    )
    assert [(row["cells"]["acc"]["value"], row["cells"]["acc"]["mark"]) for row in (own, ours)] == [
        (0, "†"),
        (1, ""),
    ]
    assert own["cells"]["acc"]["interval"][1] > 0
    assert "limited: 14 of 21" in own["flags"]


def test_an_embedder_fills_in_a_predict_only_run(tmp_path, sweep, report):
    log_run(tmp_path, "fantom_short", guesser(0.8), predict_only=True)
    key = ("fantom_short", "main task", "org/model")
    assert "belief_dist" not in rows(report, tmp_path)[key]["cells"]
    filled = rows(report, tmp_path, "--embedder", EMBEDDER)[key]["cells"]
    assert {name: cell["value"] for name, cell in filled.items()}.items() <= scores(
        sweep[1], "fantom_short"
    ).items()
    assert "belief_dist" in filled


def test_runs_in_one_folder_are_told_apart(tmp_path):
    for shots in (0, 0, 1):
        log_run(tmp_path, "mmtom_qa", num_fewshot=shots)
    runs = load_runs([tmp_path, tmp_path])
    assert [run.label for run in runs] == [
        f"org/model (shots: 0, {runs[0].date})", f"org/model (shots: 0, {runs[1].date})", "org/model (shots: 1)",
    ]  # fmt: skip


def test_bad_input_names_its_cause(tmp_path, report):
    assert "--output_path" in report(tmp_path, status=1)
    log_run(tmp_path / "bare", "mmtom_qa", log_samples=False)
    assert "without --log_samples" in report(tmp_path / "bare", status=1)
    log_run(tmp_path / "cut", "mmtom_qa")
    samples, results = (next((tmp_path / "cut").rglob(pattern)) for pattern in ("samples_*", "results_*"))
    whole = samples.read_text()
    samples.write_text(whole[:-30])
    assert f"{samples}, line 21 is cut off" in report(tmp_path / "cut", status=1)
    samples.write_text(whole.partition("\n")[2])
    assert "holds 20 samples" in report(tmp_path / "cut", status=1)
    results.write_text(results.read_text().replace(f'"format": {RUN_FORMAT}', '"format": 99'))
    assert "Upgrade" in report(tmp_path / "cut", status=1)
    results.write_text("{")
    assert f"{results} is cut off" in report(tmp_path / "cut", status=1)


@pytest.mark.parametrize("style", ["markdown", "latex", "csv", "json", "html"])
def test_no_secret_reaches_a_report(odd_runs, report, style):
    assert "sk-secret" in next(odd_runs.rglob("results_*")).read_text()
    text = report(odd_runs, "--format", style)
    assert "sk-secret" not in text + (data_in(text) if style == "html" else "")


def test_a_name_stays_text_in_markdown_and_csv(odd_runs, report):
    assert r"| =SUM(A1) \<b\>\|x_y\$^{%}\\ \& [模型\](é)@step100 " in report(odd_runs)
    lines = list(csv.DictReader(io.StringIO(report(odd_runs, "--format", "csv"))))
    assert lines[0]["model"] == f"'{ODD_NAME}@step100"


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="needs pdflatex")
def test_the_latex_compiles_alone_and_inside_a_paper(odd_runs, sweep, report, tmp_path):
    report(odd_runs, sweep[0], "--format", "latex", "--output", tmp_path / "tables.tex")
    paper = r"\documentclass{article}\usepackage{booktabs}\begin{document}\input{tables}\end{document}"
    (tmp_path / "paper.tex").write_text(paper)
    for name in ("tables", "paper"):
        done = subprocess.run(
            ["pdflatex", "-halt-on-error", name], cwd=tmp_path, capture_output=True, stdin=subprocess.DEVNULL
        )
        assert done.returncode == 0, done.stdout[-1500:]
        assert (tmp_path / f"{name}.pdf").stat().st_size > 10_000


def test_the_page_names_its_extra_before_any_run_is_loaded(report, tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "jinja2", None)
    assert "`report` extra" in report(tmp_path, "--format", "html", status=1)


def test_a_list_that_errs_both_ways_and_shares_over_parts(tmp_path):
    def reply(request):
        return (
            "Tobias"
            if request.doc["question_id"] == "fantom/0-0-0/answerability_list/0"
            else request.doc["target"]
        )

    log_run(tmp_path / "all", "fantom_full", ScriptedLM(reply))
    (run,) = load_runs([tmp_path / "all"])
    assert {name for name, count in fantom_analyses.error_counts(run).items() if count} == {"did_both"}
    assert run.scores()["all"].value == 4 / 5
    assert fantom_analyses.shares_over("part", run)["all"].value == 3 / 4
    one_of_two = [place for place, question in enumerate(run.questions) if question["group"] == "1-0-1"]
    log_run(tmp_path / "one set", "fantom_full", samples={"fantom_full": one_of_two})
    (cut,) = load_runs([tmp_path / "one set"])
    assert {score.value for score in fantom_analyses.shares_over("conversation", cut).values()} == {None}


def test_baselines_match_the_published_ones():
    tasks = {name: load_task(name, real_data(name)) for name in ("opentom", "mmtom_qa")}
    opentom, mmtom = (baselines(t.benchmark, t.rules, t.questions) for t in tasks.values())
    names = ["loc_coarse_1st", "loc_coarse_2nd", "multihop_1st", "multihop_2nd", "attitude"]
    assert [round(opentom["Majority"][name], 3) for name in names] == [0.416, 0.381, 0.182, 0.219, 0.174]
    assert round(mmtom["Affirmative"]["acc_belief"], 3) == 0.667
