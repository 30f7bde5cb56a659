"""The baselines that follow a story part of the way, and BIP-ALM with no model."""

from itertools import product

import pytest

from tests.support import ScriptedLM, load_task, log_run, real_data, scores, shown_baselines
from tom_tasks.metrics.baseline_scores import method_baselines
from tom_tasks.registry import benchmarks
from tom_tasks.report.tables.task_tables import scored_rows
from tom_tasks.report.writers.table import NO_BETTER
from tom_tasks.runs.loading import load_runs
from tom_tasks.yaml.exploretom import baselines
from tom_tasks.yaml.fantom.embedding import CONSTANT_SENTENCE

RULES = {
    "True state": baselines.true_state,
    "Name matching": baselines.name_matching,
    "Tracker without modifiers": baselines.without_modifiers,
    "First-order tracker": baselines.first_order,
}
STORY = (
    "Ann entered the den. Bo entered the den. Ann moved the key to the urn, which is also located in the den. "
    "Bo moved the key to the box, which is also located in the den. While this action was happening, Cy witnessed "
    "this action in secret (and only this action)."
)


def question(ask, story=STORY):
    return {"prompt": story, "story_span": [0, len(story)], "ask": ask, "choices": ["urn", "box"]}


def rows_by_name(folder):
    return {row.name: row for row in scored_rows(load_runs([folder]))}


@pytest.mark.parametrize(
    ("ask", "answers"),
    [
        ("In which container will Ann search for the key?", [1, 0, 1, 1]),
        ("In which container will Cy search for the key?", [1, 0, 0, 1]),
        ("In which container does Cy think that Bo will search for the key?", [1, 1, 0, 1]),
        ("In which container is the key now?", [None] * 4),
    ],
)
def test_each_rule_on_one_story(ask, answers):
    assert [rule(question(ask)) for rule in RULES.values()] == answers
    assert {rule(question(ask, f"The den was dark. {STORY}")) for rule in RULES.values()} == {None}


@pytest.mark.parametrize(
    "task", ["exploretom", "exploretom_fresh", "exploretom_fresh_mc", "exploretom_hard_mc"]
)
def test_the_report_shows_them_and_only_the_trivial_ones_mark_a_model(tmp_path, task):
    log_run(tmp_path, task, metadata={"tom_stories": 4})
    rows = rows_by_name(tmp_path)
    # The rules skip the factual questions, which count towards the released set's tom_score.
    covered = {"acc_1st", "acc_2nd", "acc_interesting"} | (set() if task == "exploretom" else {"tom_score"})
    for name in RULES:
        assert (rows[name].kind, set(rows[name].cells)) == ("baseline", covered)
    assert rows["First-order tracker"].cells["acc_1st"].value == 1
    if task != "exploretom":
        assert rows["org/model"].cells["acc_1st"].mark == ""


def test_a_model_that_matches_names_is_marked(tmp_path):
    model = ScriptedLM(lambda request: request.doc["choices"][baselines.name_matching(request.doc) or 0])
    log_run(tmp_path, "exploretom_fresh", model, metadata={"tom_stories": 18})
    rows = rows_by_name(tmp_path)
    ours, theirs, guessed = (
        rows[name].cells["acc_interesting"] for name in ("org/model", "Name matching", "Random")
    )
    assert (ours.value, ours.mark) == (theirs.value, NO_BETTER) and ours.value > guessed.value + 0.1


def test_only_inverse_planning_is_held_against_its_baseline(tmp_path):
    log_run(tmp_path, "mmtom_qa")
    assert "BIP-ALM with no model" not in rows_by_name(tmp_path)
    task = load_task("mmtom_qa_bipalm")
    (script,) = (baseline.answer for baseline in task.benchmark.baselines if baseline.method)
    log_run(
        tmp_path, "mmtom_qa_bipalm", ScriptedLM(likelihood=lambda request: script(request.doc)[request.idx])
    )
    direct, planned, *others = scored_rows(load_runs([tmp_path]))
    assert others[-1].name == "BIP-ALM with no model"
    assert [row.cells["acc_belief"].value for row in (direct, planned, others[-1])] == [1, 1, 1]
    assert [row.cells["acc_belief"].mark for row in (direct, planned)] == ["", NO_BETTER]


def test_inverse_planning_with_no_model_on_the_real_questions():
    task = load_task("mmtom_qa_bipalm", real_data("mmtom_qa_bipalm"))
    (found,) = method_baselines(task.benchmark, task.rules, task.questions).values()
    assert found["acc"] == pytest.approx(524 / 600)


@pytest.mark.parametrize(
    ("task", "rule", "expected"),
    [
        ("hitom", "Place at exit", {"acc": 70.5, "acc_order_1": 90.0, "acc_order_4": 41.7}),
        ("tomi", "Who left", {"acc": 93.7}),
        ("bigtom", "Negation rule", {"acc": 83.2, "acc_forward_belief_init_tb_and_fb": 100.0}),
    ],
)
def test_the_rules_on_the_real_questions(task, rule, expected):
    assert expected.items() <= shown_baselines(task)[rule].items()


def test_one_constant_sentence_passes_most_of_fantoms_free_text_questions(tmp_path):
    model = ScriptedLM(lambda _: CONSTANT_SENTENCE)
    results = log_run(tmp_path, "fantom_short", model, data=real_data("fantom_short"), limit=400)
    constant = rows_by_name(tmp_path)["Constant sentence"]
    assert list(constant.cells) == ["belief_dist", "control_belief_dist"]
    assert constant.cells["belief_dist"].value == scores(results, "fantom_short")["belief_dist"] == 25 / 32


@pytest.mark.parametrize("benchmark", benchmarks().values(), ids=benchmarks())
def test_no_baseline_reads_the_gold_answer(benchmark):
    questions = load_task(next(iter(benchmark.definitions)), tom_stories=4).questions
    for baseline, asked in product(benchmark.baselines, questions):
        if baseline.method is None:
            blind = {key: value for key, value in asked.items() if key not in ("gold", "target")}
            assert baseline.answer(blind) == baseline.answer(asked)
