"""tom_score, gold_prob and the groups."""

import math

import pytest

from tests.metrics.test_tom_score import answered, row_of, score_of
from tests.support import (
    FIRST_NINE,
    ScriptedLM,
    evaluate,
    guesser,
    load_task,
    log_run,
    scores,
    task_manager,
)
from tom_tasks.errors import TomTasksError
from tom_tasks.metrics.baseline_scores import baselines, best_trivial
from tom_tasks.metrics.statistics import paired_difference
from tom_tasks.metrics.tom_score import SHARE_KNOWN
from tom_tasks.registry import OURS
from tom_tasks.runs.loading import load_runs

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
        results = evaluate(group, guesser(0.5), limit=limit)
        found = [scores(results, task)["tom_score"] for task in members]
        assert limit or len(set(found)) > 1
        assert scores(results, group)["tom_score"] == pytest.approx(sum(found) / len(found))


def test_the_likelihood_group_has_one_task_of_each_of_the_first_nine():
    group = "theory_of_mind_all_likelihood"
    results = evaluate(group, metadata={"tom_stories": 6})
    owners = [b for task in results["group_subtasks"][group] for b in OURS if task in b.definitions]
    assert sorted(b.name for b in owners) == sorted(FIRST_NINE)
    assert {config["output_type"] for config in results["configs"].values()} == {"multiple_choice"}
    assert scores(results, group) == {"tom_score": 1}


def test_globs_and_a_group_beside_another_task_still_run():
    manager = task_manager(tom_stories=1)
    assert not set(manager.match_tasks(["*tom*"])) & set(GROUPS)
    assert "tom_generate" in manager.match_tasks(["tom_*"])
    assert len(manager.load([*manager.match_tasks(["tom_*"])])["tasks"]) >= 7
    assert len(manager.load(["theory_of_mind", "tinytom"])["tasks"]) == 4


def test_fantoms_score_takes_lists_and_control_and_needs_no_embedder(tmp_path):
    def score(knows):
        model = ScriptedLM(lambda r: f"**{r.doc['target']}**" if knows(r.doc) else "")
        results = evaluate("fantom_short", model, metadata={"tom_embedder": str(tmp_path / "no/such")})
        return scores(results, "fantom_short")["tom_score"]

    assert score(lambda doc: doc["kind"] not in ("fact", "belief_dist")) == 1
    assert 0 < score(lambda doc: doc["labels"]["scenario"] == "main") < 1
    assert 0 < score(lambda doc: doc["kind"].endswith("_list")) < 1


@pytest.mark.parametrize("task", ["tinytom", "exploretom_fresh_mc", "mmtom_qa_bipalm"])
def test_a_limited_runs_score_survives_in_a_report(task, tmp_path):
    model = ScriptedLM(likelihood=lambda r: -len(r.args[1]) % 7 - 9)
    found = scores(log_run(tmp_path, task, model, metadata={"tom_stories": 5}, limit=11), task)
    assert load_runs([tmp_path])[0].scores()["tom_score"].value == found["tom_score"]
    assert ("gold_prob" in found) == (task != "mmtom_qa_bipalm")


def test_the_floor_of_tom_score_is_the_best_trivial_baseline_too():
    task = load_task("exploretom_fresh", tom_stories=40)
    found = baselines(task.benchmark, task.rules, task.questions)
    assert found["Random"]["tom_score"] == found["First option"]["tom_score"] == 0
    assert best_trivial(task.benchmark, found)["tom_score"] == found["Name matching"]["tom_score"] > 0.2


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
    def rows(right):
        return [row_of(at, 0, answered(at % 2, at % 2 if at < right else 1 - at % 2)) for at in range(20)]

    found = score_of(rows(2))
    assert -1 < found.interval()[0] < found.value == pytest.approx(-0.8)
    assert found.value < found.interval()[1] < 0
    gain = paired_difference(SHARE_KNOWN, "tom_score", rows(2), rows(20))
    assert 1 < gain.interval[0] < gain.gain < gain.interval[1] <= 2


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
