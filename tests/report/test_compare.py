import json
import shutil
from statistics import fmean

import pytest

from tests.report.method_runs import log_method
from tests.support import SAMPLE_FOLDER, guesser, log_run, scores
from tom_tasks.cli import main


@pytest.fixture
def compare(capsys, tmp_path):
    def run(*flags, status=0):
        capsys.readouterr()
        assert main(["compare", str(tmp_path / "a"), str(tmp_path / "b"), *flags]) == status
        return capsys.readouterr()[status]

    return run


def test_a_task_is_paired_with_its_variant_on_the_questions_that_both_hold(tmp_path, compare):
    weak = log_run(tmp_path / "a", "opentom", guesser(0.3), limit=92)
    log_run(tmp_path / "b", "opentom_cot", guesser(1.0))
    (found,) = json.loads(compare("--format", "json"))["comparisons"]
    difference = found["differences"]["macro_f1"]
    assert (found["questions"], difference["stories"]) == (92, 4)
    assert (difference["first"], difference["second"]) == (scores(weak, "opentom")["macro_f1"], 1.0)
    assert 0 < difference["interval"][0] < difference["gain"] < difference["interval"][1]
    assert difference["p_value"] == pytest.approx(2 / 2**4, abs=0.01)  # four stories can show no more


def test_fantoms_control_change_stands_beside_the_gain(tmp_path, compare):
    log_run(tmp_path / "a", "fantom_short", guesser(0.0))
    log_run(tmp_path / "b", "fantom_short", guesser(1.0))
    (line,) = (line for line in compare().splitlines() if line.startswith("| answerability_list"))
    cells = [cell.strip() for cell in line.split("|")]
    # Four conversations prove little, and the control task has only three.
    assert (cells[4], cells[7]) == ("+100.0 [+47.3, +100.0]", "+100.0 [+36.8, +100.0]")


def test_a_run_whose_beliefs_were_judged_by_the_earlier_rule_pairs_with_a_new_one(tmp_path, compare):
    for side in "ab":
        log_run(tmp_path / side, "fantom_short")
    results = next((tmp_path / "b").rglob("results_*"))
    results.write_text(results.read_text().replace('"version": "6.0"', '"version": "5.0"'))
    assert "all_star" in compare()


def test_other_data_versions_and_embedders_are_refused_by_name(tmp_path, compare):
    shutil.copytree(SAMPLE_FOLDER, tmp_path / "data")
    with (tmp_path / "data/fantom/fantom_v1.json").open("a") as file:
        file.write("\n")
    log_run(tmp_path / "a", "fantom_short")
    other = {"tom_embedder": str(tmp_path / "no/such")}
    log_run(tmp_path / "b", "fantom_short", data=tmp_path / "data", metadata=other)
    results = next((tmp_path / "b").rglob("results_*"))
    results.write_text(results.read_text().replace('"version": "6.0"', '"version": "7.0"'))
    message = compare(status=1)
    assert all(
        part in message for part in ("in data (", "version (6.0 against 7.0)", "MiniLM-L6-v2 against None")
    )


def test_an_unclear_pairing_is_refused(tmp_path, compare):
    log_run(tmp_path / "a", ["mmtom_qa", "mmtom_qa_mc", "fantom_short_mc"])
    log_run(tmp_path / "b", ["mmtom_qa_cot", "fantom_full_mc"])
    assert "several runs" in compare(status=1)
    assert "21 questions" in compare("--tasks", "mmtom_qa_mc,mmtom_qa_cot")
    assert "share no benchmark" in compare("--tasks", "mmtom_qa,fantom_full_mc", status=1)
    assert "same context" in compare("--tasks", "fantom_short_mc,fantom_full_mc", status=1)


def test_it_opens_with_the_settings_that_differ(tmp_path, compare):
    log_run(tmp_path / "a", "mmtom_qa", batch_size=4)
    log_run(tmp_path / "b", "mmtom_qa", num_fewshot=2, gen_kwargs="max_gen_toks=64", apply_chat_template=True)
    assert compare().split("\n\n")[2].splitlines() == [
        "- shots: 0, 2", "- chat template: no, yes", "- reply budget: 32, 64"
    ]  # fmt: skip
    assert json.loads(compare("--format", "json"))["comparisons"][0]["settings"]["shots"] == ["0", "2"]
    shutil.rmtree(tmp_path / "b")
    log_run(tmp_path / "b", "mmtom_qa", name="another")
    assert compare().split("\n\n")[1] == "The settings are the same."


def test_other_stories_are_refused_with_their_seeds(tmp_path, compare):
    for side, seed in (("a", 0), ("b", 3)):
        log_run(tmp_path / side, "exploretom_fresh", metadata={"tom_seed": seed, "tom_stories": 2})
    assert "one tom_seed (0 and 3 here)" in compare(status=1)


def test_each_side_is_the_mean_of_its_seeds(tmp_path, compare):
    live = [
        [log_method(tmp_path / side, "opentom", method, seed, skill) for seed in seeds]
        for side, method, seeds, skill in (("a", "direct", (1, 2), 0.5), ("b", "cot", (9, 10, 11), 0.8))
    ]
    (found,) = json.loads(compare("--format", "json"))["comparisons"]
    difference = found["differences"]["macro_f1"]
    means = [fmean(scores(results, "opentom")["macro_f1"] for results in side) for side in live]
    assert [difference["first"], difference["second"]] == pytest.approx(means)
    assert [seed["seed"] for seed in found["second"]["seeds"]] == ["9", "10", "11"]
    printed = compare()
    assert "- seed: 1/2, 9/10/11" in printed and "B: m + cot; opentom; mean of 3 seeds" in printed

    log_method(tmp_path / "b", "opentom", "cot", 12, limit=23)
    assert "differ in more than their seed (limit, questions)" in compare(status=1)
