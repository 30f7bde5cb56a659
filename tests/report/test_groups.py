"""Groups in `report` and `compare`, and the curve. `pytest -s` prints the simulation's figures."""

import csv
import io
import json
import re
import shutil
from xml.etree import ElementTree

import numpy as np
import pytest
from lm_eval.api.registry import model_registry

from tests.metrics.test_tom_score import answered
from tests.support import EMBEDDER, ScriptedLM, guesser, log_run, scores
from tom_tasks.metrics.groups import Member, group_difference, group_estimate
from tom_tasks.report.groups import groups_among
from tom_tasks.report.tables.curves import curves, panels_of
from tom_tasks.report.tables.entries import entries_of
from tom_tasks.runs.loading import load_runs

GROUP = "theory_of_mind_all"
SKILLS = {"step500": 0.2, "step20000": 0.9, "step1000": 0.6}
FEW = {"tom_questions": 48}


@pytest.fixture(scope="module")
def sweep(tmp_path_factory):
    folder = tmp_path_factory.mktemp("sweep")
    results = {
        step: log_run(folder / step, GROUP, guesser(skill), revision=step, metadata=FEW)
        for step, skill in SKILLS.items()
    }
    return folder, results


def tables_of(printed, *arguments):
    return json.loads(printed("report", *arguments, "--format", "json"))["tables"]


@pytest.mark.parametrize(("flags", "column"), [([], "tom_score"), (["--summary"], f"{GROUP}/tom_score")])
def test_the_group_comes_first_with_lm_evals_score_and_error(sweep, printed, flags, column):
    folder, results = sweep
    table = tables_of(printed, folder, *flags)[0]
    assert next(iter(table["columns"])) == column
    cells = {row["name"]: row["cells"].get(column) for row in table["rows"]}
    for step, own in results.items():
        cell = cells[f"org/model@{step}"]
        assert cell["value"] == pytest.approx(scores(own, GROUP)["tom_score"])
        assert cell["stderr"] == pytest.approx(scores(own, GROUP, errors=True)["tom_score"])
        assert cell["interval"][0] < cell["value"] < cell["interval"][1]
        assert "†" not in cell["mark"]
    assert "bundled sample, not the release's data" in table["rows"][0]["flags"]


def test_a_group_that_knows_nothing_is_marked(printed, tmp_path):
    log_run(tmp_path, "theory_of_mind", ScriptedLM(lambda _: "Pass"), metadata=FEW)
    cell = tables_of(printed, tmp_path)[0]["rows"][0]["cells"]["tom_score"]
    assert (cell["value"], cell["mark"]) == (0, "†")


@pytest.mark.parametrize("style", ["markdown", "latex", "html", "csv"])
def test_every_format_has_it_and_tasks_can_name_it_alone(sweep, printed, style):
    folder, results = sweep
    value = scores(results["step1000"], GROUP)["tom_score"]
    text = printed("report", folder / "step1000", "--tasks", GROUP, "--format", style)
    if style == "csv":
        lines = list(csv.DictReader(io.StringIO(text)))
        assert {line["task"] for line in lines} == {GROUP}
        assert float(lines[0]["low"]) < float(lines[0]["value"]) == pytest.approx(value)
    else:
        assert f"{abs(100 * value):.1f}" in text and "macro" not in text


def test_compare_gives_the_mean_of_the_members_differences(sweep, printed):
    folder, results = sweep
    sides = folder / "step500", folder / "step20000"
    found = json.loads(printed("compare", *sides, "--tasks", GROUP, "--format", "json"))
    difference = found["groups"][0]["differences"]["tom_score"]
    assert difference["first"] == pytest.approx(scores(results["step500"], GROUP)["tom_score"])
    gains = [member["differences"]["tom_score"]["gain"] for member in found["comparisons"]]
    assert len(gains) == 7 and difference["gain"] == pytest.approx(np.mean(gains))
    assert difference["interval"][0] > 0 and difference["p_value"] < 0.01
    assert printed("compare", *sides).startswith(f"### {GROUP}\n")
    assert GROUP not in printed("compare", *sides, "--tasks", "tomi")


def test_a_group_stays_when_a_member_is_run_again(sweep, printed, tmp_path):
    folder, results = sweep
    log_run(tmp_path, "fantom_short", revision="step500", metadata=FEW)
    (table,) = tables_of(printed, folder / "step500", tmp_path, "--summary")
    cells = table["rows"][0]["cells"]
    assert cells["fantom_short/all_star"]["value"] == 1
    assert cells[f"{GROUP}/tom_score"]["value"] == pytest.approx(
        scores(results["step500"], GROUP)["tom_score"]
    )


def test_a_group_that_lacks_a_member_or_is_weighted_is_left_out(sweep, printed, tmp_path, caplog):
    shutil.copytree(sweep[0] / "step500", tmp_path / "torn")
    next((tmp_path / "torn").rglob("samples_tomi_*")).unlink()
    assert GROUP not in printed("report", tmp_path / "torn", "--summary")
    assert "has no usable run of tomi" in caplog.text

    for name, by_size in (("even", "false"), ("weighted", "true")):
        (tmp_path / f"{name}.yaml").write_text(
            f"group: {name}\ntask: [tomi, bigtom]\n"
            f"aggregate_metric_list: [{{metric: tom_score, aggregation: mean, weight_by_size: {by_size}}}]"
        )
        log_run(tmp_path / name, name, guesser(0.5), include=tmp_path)
    assert tables_of(printed, tmp_path / "even")[0]["task"] == "even"
    assert tables_of(printed, tmp_path / "weighted")[0]["task"] == "bigtom"
    assert "needs `weight_by_size: false`" in caplog.text


def test_run_keeps_the_group_over_methods_and_seeds(printed, tmp_path):
    import lm_eval.models  # noqa: F401 (an earlier registration would hide the built-in models)

    class Steady(ScriptedLM):
        def __init__(self, **_):
            super().__init__(lambda request: request.doc.get("target", "Let me see."))

    model_registry.register("steady", target=Steady)
    metadata = json.dumps({"tom_data": "sample", "tom_embedder": EMBEDDER, **FEW})
    flags = ["--model", "steady", "--tasks", "theory_of_mind", "--metadata", metadata, "--log_samples"]
    for method in ([], ["--method", "cot", "--seeds", "1,2"]):
        said = printed("run", *flags, "--output_path", tmp_path, *method)
        assert re.search(r"^mmtom_qa.* acc +1\.000", said, re.MULTILINE)
        assert re.search(r"^theory_of_mind +tom_score +1\.000 \[", said, re.MULTILINE)
    (table,) = tables_of(
        printed, tmp_path, "--summary", "--against", "direct", "--cost", "--tasks", "theory_of_mind"
    )
    cell = table["rows"][1]["cells"]["theory_of_mind/tom_score"]
    assert (cell["value"], cell["seeds"], cell["difference"]) == (pytest.approx(1), 2, pytest.approx(0))
    assert table["rows"][0]["cells"]["cost/calls"]["value"] == 1


def test_the_curve_runs_in_the_order_of_steps(sweep):
    folder, results = sweep
    runs = load_runs([folder])
    (axes,) = curves(panels_of(entries_of(runs, groups=groups_among(runs), tasks=[GROUP]))).axes
    steps, heights = axes.lines[0].get_data()
    assert list(steps) == [500, 1000, 20000]
    assert list(heights) == pytest.approx(
        [100 * scores(results[f"step{s}"], GROUP)["tom_score"] for s in steps]
    )


@pytest.mark.parametrize(
    ("names", "lines"),
    [
        (["a/checkpoint-5", "a/checkpoint-50", "other"], {"a/*": [5, 50]}),
        (["step1/ckpt-5", "step1/ckpt-9", "step2/ckpt-5"], {"step1/*": [5, 9], "step2/*": [5]}),
        (["Jupiter-7b", "Jupiter-13b"], {"Jupiter-7b": [0], "Jupiter-13b": [1]}),
    ],
)
def test_only_checkpoints_of_one_model_are_joined(tmp_path, names, lines):
    for name in names:
        log_run(tmp_path, "tomi", name=name)
    (axes,) = curves(panels_of(entries_of(load_runs([tmp_path])))).axes
    assert {bars.get_label().strip(): list(bars[0].get_xdata()) for bars in axes.containers} == lines


def test_the_curve_is_written_in_the_files_format_for_any_score(sweep, printed, tmp_path):
    flags = [sweep[0], "--tasks", "tomi", "--metrics", "acc_fb", "--rename", "org/model=$x<b>$", "--curve"]
    for name, start in (("c.PNG", b"\x89PNG"), ("c.pdf", b"%PDF"), ("c.svg", b"<?xml")):
        assert "False belief" in printed("report", *flags, tmp_path / name)
        assert (tmp_path / name).read_bytes().startswith(start)
    texts = {text.strip() for text in ElementTree.parse(tmp_path / "c.svg").getroot().itertext()}
    assert {"ToMi: False belief", "$x<b>$", "step", "Floor"} <= texts
    assert ".png or .svg or .pdf" in printed("report", *flags, tmp_path / "c.gif", status=1)


def test_the_page_opens_with_the_summary_and_has_no_empty_table(printed, tmp_path):
    log_run(tmp_path, ["fantom_short", "tomi"], limit=9)
    page = printed("report", tmp_path, "--format", "html")
    assert re.findall(r'<h2 id="(\w+)"', page)[:3] == ["summary", "fantom", "tomi"]
    assert "<summary>Main task" in page and "<summary>Control task" not in page
    assert "control task" in printed("report", tmp_path)


def simulated(generator, stories_of_members):
    """Two equal models, on stories of five questions whose difficulty varies. They guess on the whole."""
    sides = [[], []]
    for place, stories in enumerate(stories_of_members):
        chances = generator.beta(2, 2, stories)
        for side in sides:
            rows = [
                {
                    "story_id": str(story),
                    "question_id": f"{story}/{at}",
                    "tom_score": answered(at % 2, at % 2 if right else 1 - at % 2),
                }
                for story, rights in enumerate(generator.random((stories, 5)) < chances[:, None])
                for at, right in enumerate(rights)
            ]
            side.append(Member(str(place), rows))
    return sides


def test_intervals_hold_when_one_member_has_few_stories():
    generator = np.random.default_rng(0)
    covered, called_equal = [], []
    for _ in range(500):
        first, second = simulated(generator, (6, 30, 30))
        low, high = group_estimate(first).interval()
        covered.append(low <= 0 <= high)
        low, high = group_difference([first], [second], resamples=20).interval
        called_equal.append(low <= 0 <= high)
    print(
        f"\nCoverage of a group's score: {np.mean(covered):.1%}; of a difference: {np.mean(called_equal):.1%}."
    )
    assert 0.93 <= np.mean(covered) <= 0.98 and 0.93 <= np.mean(called_equal) <= 0.98


def test_members_on_the_same_stories_add_no_certainty_and_one_story_gives_none():
    (member, lone), _ = simulated(np.random.default_rng(0), (30, 1))
    assert group_estimate([member, member]).stderr == pytest.approx(group_estimate([member]).stderr)
    assert group_estimate([member, lone]).interval() is None
    assert group_difference([[member, lone]], [[member, lone]]).interval is None
