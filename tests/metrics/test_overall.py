"""tom_score, gold_prob and the groups."""

import math

import pytest

from tests.support import (
    ScriptedLM,
    evaluate,
    load_task,
    log_run,
    real_data,
    scored,
    scores,
    task_manager,
)
from tom_tasks.errors import TomTasksError
from tom_tasks.metrics.baseline_scores import baselines
from tom_tasks.metrics.metric import AboveFloor
from tom_tasks.metrics.statistics import estimates, paired_difference
from tom_tasks.report.loading import load_runs

GROUPS = {
    "theory_of_mind": ["tom_generate"],
    "theory_of_mind_likelihood": ["tom_likelihood"],
    "theory_of_mind_all": ["tom_generate", "tom_more"],
}


@pytest.mark.parametrize("group", GROUPS)
def test_a_group_is_the_plain_mean_of_its_tags_members(group):
    members = {task for tag in GROUPS[group] for task in task_manager().task_index[tag].tags}
    perfect = evaluate(group)
    assert set(perfect["group_subtasks"][group]) == members
    assert scores(perfect, group) == {"tom_score": 1}
    for limit in (None, 1):
        silent = evaluate(
            group,
            ScriptedLM(lambda _: "", lambda r: -9.0 * (r.idx == r.doc["gold"]) * len(r.args[1]) - 1),
            limit=limit,
        )
        found = [scores(silent, task)["tom_score"] for task in members]
        assert max(found) <= 0 > min(found)
        assert scores(silent, group)["tom_score"] == pytest.approx(sum(found) / len(found))


def test_globs_and_a_group_beside_another_task_still_run():
    manager = task_manager(tom_stories=1)
    assert not set(manager.match_tasks(["*tom*"])) & set(GROUPS)
    assert "tom_generate" in manager.match_tasks(["tom_*"])
    assert len(manager.load([*manager.match_tasks(["tom_*"])])["tasks"]) >= 7
    assert len(manager.load(["theory_of_mind", "tinytom"])["tasks"]) == 4


def test_no_constant_reply_beats_the_floor_on_the_real_data():
    tasks = [load_task(name, real_data(name)) for name in ("fantom_short", "opentom", "mmtom_qa")]
    for task in tasks:
        questions = task.questions
        for reply in ("", "yes", "No.", "(a)", "b", "neutral, equally full"):
            assert scored(task, [reply] * len(questions), questions)["tom_score"].value < 0.01


def test_the_floor_is_the_best_of_the_reports_baselines_for_each_kind():
    task = load_task("mmtom_qa", real_data("mmtom_qa"))
    guessed = baselines(task.benchmark, task.rules, task.questions)
    best = [max(found.get(name, 0) for found in guessed.values()) for name in ("acc_belief", "acc_goal")]
    assert best[0] == pytest.approx(2 / 3)
    assert task.provenance.floor == pytest.approx(sum(best) / 2)


@pytest.mark.parametrize("name", ["tomi", "tomi_mc", "hitom", "hitom_mc", "bigtom", "tombench", "exploretom"])
def test_no_baseline_behind_the_reports_dagger_beats_the_floor(name):
    task = load_task(name, real_data(name))
    guessed = baselines(task.benchmark, task.rules, task.questions)
    not_trivial = {baseline.name for baseline in task.benchmark.baselines if not baseline.is_trivial}
    trivial = {name: found for name, found in guessed.items() if name not in not_trivial}
    assert len(trivial) > 2
    assert max(found.get("acc", 0) for found in trivial.values()) <= task.provenance.floor + 1e-9


def test_always_naming_the_true_place_earns_no_tom_score():
    task = load_task("hitom")
    (true_place,) = (b.answer for b in task.benchmark.baselines if b.name == "True place")
    found = scored(task, [question["choices"][true_place(question)] for question in task.questions])
    assert found["acc"].value > 0.2
    assert found["tom_score"].value < 1e-9


def test_fantoms_score_takes_lists_and_control_and_needs_no_embedder(tmp_path):
    questions = [q for q in load_task("fantom_short").questions if q["kind"] not in ("fact", "belief_dist")]
    right = 0
    for kind in {question["kind"] for question in questions}:
        alike = [question for question in questions if question["kind"] == kind]
        if kind.endswith("_list"):
            coins = sum(0.5 ** len(q["extra"]["aware"] + q["extra"]["unaware"]) for q in alike)
            right += max(coins, sum(not q["extra"]["unaware"] for q in alike))
        else:
            right += max(sum(q["gold"] == option for q in alike) for option in (0, 1))
    floor, accuracy = (
        right / len(questions),
        sum(q["labels"]["scenario"] == "main" for q in questions) / len(questions),
    )
    model = ScriptedLM(lambda r: f"**{r.doc['target']}**" if r.doc["labels"]["scenario"] == "main" else "")
    results = evaluate("fantom_short", model, metadata={"tom_embedder": str(tmp_path / "no/such")})
    assert scores(results, "fantom_short")["tom_score"] == pytest.approx((accuracy - floor) / (1 - floor))


@pytest.mark.parametrize(
    ("task", "metric"),
    [("tinytom", "acc_norm"), ("exploretom_fresh_mc", "acc_interesting"), ("mmtom_qa_bipalm", "acc")],
)
def test_the_floor_ignores_the_limit_and_survives_in_a_report(task, metric, tmp_path):
    model, floor = (
        ScriptedLM(likelihood=lambda r: -len(r.args[1]) % 7 - 9),
        load_task(task, tom_stories=5).provenance.floor,
    )
    found = scores(log_run(tmp_path, task, model, metadata={"tom_stories": 5}, limit=11), task)
    assert 0 < floor < 1
    assert found["tom_score"] == pytest.approx((found[metric] - floor) / (1 - floor))
    assert load_runs([tmp_path])[0].scores()["tom_score"].value == found["tom_score"]
    assert ("gold_prob" in found) == (task != "mmtom_qa_bipalm")


def test_gold_prob_uses_the_numbers_that_pick_the_winner():
    def likelihood(request):
        per_character = request.doc["kind"] in ("ending", "belief_choice")
        return math.log(0.3 if request.idx == request.doc["gold"] else 0.1) * (
            len(request.args[1]) - 1 if per_character else 1
        )

    results = evaluate(["tinytom", "fantom_short_mc"], ScriptedLM(likelihood=likelihood))
    assert scores(results, "tinytom")["gold_prob"] == pytest.approx(0.5)
    assert scores(results, "fantom_short_mc")["gold_prob"] == pytest.approx(0.75)


def test_intervals_reach_below_zero():
    metric = AboveFloor(floor=0.6)
    rows = [
        [{"question_id": at, "story_id": at, "x": metric.item(at < right)} for at in range(20)]
        for right in (2, 20)
    ]
    found = estimates({"x": metric}, rows[0])["x"]
    assert -1.5 < found.interval()[0] < found.value == pytest.approx(-1.25)
    assert found.value < found.interval()[1] < 0
    gain = paired_difference(metric, "x", *rows)
    assert 1 < gain.interval[0] < gain.gain < gain.interval[1] <= 2.5
    assert (
        estimates(
            {"x": AboveFloor(floor=1)}, [row | {"x": AboveFloor(floor=1).item(True)} for row in rows[0]]
        )["x"].value
        == 0
    )


def test_headline_rows():
    results = evaluate(
        "tom", metadata={"tom_metrics": "headline", "tom_tokenizer": "HuggingFaceTB/SmolLM2-135M"}
    )
    assert {task: sorted(scores(results, task)) for task in results["configs"]} == {
        "fantom_short": ["all_star", "tom_score", "unanswered"],
        "opentom": ["macro_f1", "tom_score", "unanswered"],
        "mmtom_qa": ["acc", "tom_score", "unanswered"],
        "tinytom": ["acc_token_norm", "tom_score"],
    }
    with pytest.raises(TomTasksError, match='must be "all" or "headline"'):
        evaluate("tinytom", metadata={"tom_metrics": "few"})
