"""Our tasks inside lm-eval's own loop, on the bundled sample."""

import json
import re
from itertools import groupby

import pytest

from tests.support import (
    EMBEDDER,
    GENERATIVE,
    REAL_MODEL,
    ScriptedLM,
    chance,
    evaluate,
    load_task,
    scores,
    task_manager,
)
from tom_tasks import __version__
from tom_tasks.errors import TomTasksError
from tom_tasks.metrics import helper_models

LIKELIHOOD = [task for task in task_manager().all_subtasks if task in {f"{name}_mc" for name in GENERATIVE}]


def sometimes_right(request):
    return request.doc["target"] if chance(request.args[0]) < 0.8 else "Hard to say"


@pytest.mark.parametrize("task", [*GENERATIVE, "opentom_cot", "mmtom_qa_cot", *LIKELIHOOD])
def test_gold_answers_get_every_score_in_full_with_an_error_bar(task):
    results = evaluate(task)
    found, errors = scores(results, task), scores(results, task, errors=True)
    found.pop("gold_prob", None)  # the preference is slight
    assert found == {name: 0.0 if name in ("unanswered", "dropped") else pytest.approx(1.0) for name in found}
    if task == "bigtom_control":  # only one story of its sample has the other letter right
        assert errors["tom_score"] == "N/A"
        del found["tom_score"]
    assert all(errors[name] == pytest.approx(0.0) for name in found)
    json.dumps(results["results"], allow_nan=False)


@pytest.mark.parametrize("task", task_manager().all_subtasks)
def test_every_task_has_its_scorers_metrics_and_version(task):
    loaded = load_task(task, tom_stories=1)
    assert [entry["metric"] for entry in loaded.config.metric_list] == list(loaded.rules.metrics())
    assert loaded.benchmark.scorer_of(task) is loaded.scorer
    assert (loaded.setup.version, loaded.setup.changed) == (loaded.scorer.version, ())


def test_tags():
    index = task_manager().task_index
    assert index["tom"].tags == {"fantom_short", "tinytom", "opentom", "mmtom_qa"}
    assert index["tom_generate"].tags == {"fantom_short", "opentom", "mmtom_qa"}
    assert index["tom_likelihood"].tags == {"tinytom", "fantom_short_mc", "opentom_mc", "mmtom_qa_mc"}
    assert index["tom_more"].tags == {"tomi", "hitom", "bigtom", "tombench"}
    assert index["tom_more_likelihood"].tags == {f"{task}_mc" for task in index["tom_more"].tags}


@pytest.mark.parametrize("task", ["fantom_short_mc", "fantom_full_mc", "opentom_mc"])
def test_a_likelier_no_is_not_outweighed_by_the_length_of_yes(task):
    model = ScriptedLM(likelihood=lambda r: -1.693 if r.args[1].lower() == " no" else -2.386 - r.idx / 999)
    samples = evaluate(task, model)["samples"][task]
    readings = {s["judgement"]["read"] for s in samples if s["doc"]["choices"][0].lower() == "yes"}
    assert readings == {"no"}


def test_the_table_has_a_stderr_for_each_score_and_no_other_rows():
    from lm_eval.utils import make_table

    results = evaluate("mmtom_qa", ScriptedLM(sometimes_right), metadata={"tom_metrics": "all"})
    table = make_table(results).partition("\n\n")[0]
    rows = [[cell.strip() for cell in line.split("|")] for line in table.splitlines()[2:]]
    assert [row[5] for row in rows] == sorted(scores(results, "mmtom_qa"))
    assert float(rows[0][9]) == pytest.approx(scores(results, "mmtom_qa", errors=True)["acc"], abs=1e-4)
    assert float(rows[0][9]) > 0


def test_documents_come_shuffled_with_each_set_together():
    groups = [sample["doc"]["group"] for sample in evaluate("fantom_short_mc")["samples"]["fantom_short_mc"]]
    order = [group for group, _ in groupby(groups)]
    assert len(order) == len(set(order)) == 7
    assert order != sorted(order)


def test_a_set_cut_short_leaves_the_set_level_scores():
    first = evaluate("fantom_short", limit=1)["samples"]["fantom_short"][0]["doc"]
    size, prefix = first["labels"]["set_size"], "control_" if first["labels"]["control_set"] else ""
    cut = evaluate("fantom_short", limit=size - 1)
    assert scores(cut, "fantom_short")[f"{prefix}all"] == "N/A"
    model = ScriptedLM(lambda r: r.doc["target"] if r.doc["group"] == first["group"] else "")
    whole = evaluate("fantom_short", model, limit=size + 5)
    shares = scores(whole, "fantom_short")
    assert {shares["all"], shares["control_all"]} == {1.0, "N/A"}
    assert scores(whole, "fantom_short", errors=True)[f"{prefix}all"] == "N/A"


def test_our_part_of_a_logged_sample_is_under_2_kb():
    for sample in evaluate("fantom_full", ScriptedLM(lambda r: r.args[0] * 20))["samples"]["fantom_full"]:
        ours = {key: sample[key] for key in [*sample["metrics"], "metrics"]}
        assert "judgement" in ours
        assert len(json.dumps(ours)) < 2000


def test_the_signature_names_version_data_embedder_and_pack(caplog):
    signature = evaluate("fantom_short")["configs"]["fantom_short"]["metadata"]["signature"]
    assert re.fullmatch(
        r"task:fantom_short\|version:6.0\|data:[0-9a-f]{12}\(sample,NOT-THE-RELEASE\)\|method:direct"
        rf"\|embedder:{EMBEDDER}\|tom-tasks:{__version__}\|prompts:[0-9a-f]{{8}}",
        signature,
    )
    assert "is not the release" in caplog.text


def test_a_missing_embedder_is_reported_before_inference_and_its_metrics_left_out(caplog, tmp_path):
    def reply(request):
        assert "leaving out all_star" in caplog.text
        return request.doc["target"]

    results = evaluate(
        "fantom_short", ScriptedLM(reply), metadata={"tom_embedder": str(tmp_path / "no/such")}
    )
    left = scores(results, "fantom_short")
    assert left["all"] == 1.0
    assert not [name for name in left if name.endswith(("all_star", "belief_dist", "belief_token_f1"))]
    assert "embedder:none" in results["configs"]["fantom_short"]["metadata"]["signature"]


def test_predict_only_scores_nothing_and_loads_no_embedder(monkeypatch):
    loads = []
    monkeypatch.setattr(helper_models, "load_embedder", lambda *asked: loads.append(asked))
    results = evaluate("fantom_short", predict_only=True)
    assert list(scores(results, "fantom_short")) == ["bypass"]
    assert "right" not in results["samples"]["fantom_short"][0]["judgement"]
    assert loads == []


def test_tinytom_without_a_tokenizer_says_how_to_name_one(caplog):
    assert list(scores(evaluate("tinytom"), "tinytom")) == ["acc", "acc_norm", "gold_prob", "tom_score"]
    assert "tom_tokenizer" in caplog.text
    named = evaluate("tinytom", metadata={"tom_tokenizer": REAL_MODEL})
    assert all(isinstance(value, float) for value in scores(named, "tinytom").values())
    assert len(scores(named, "tinytom")) == 7


@pytest.mark.parametrize(
    "reply", ["", [], "\0\ud800", "<think>", "Answer:" * 3000, "\n" * 10**5, "𝔜𝔢𝔰 İ"], ids=range(7)
)
def test_no_reply_crashes_scoring(reply):
    tasks = ["fantom_short", "opentom", "opentom_cot", "mmtom_qa", "exploretom"]
    results = evaluate(tasks, ScriptedLM(lambda r: reply if r.doc_id % 3 == 0 else "?"), limit=30)
    assert all(0 <= scores(results, task)["unanswered"] <= 1 for task in tasks)
    json.dumps(results["results"], allow_nan=False)


@pytest.mark.parametrize(
    ("metadata", "message"),
    [
        ({"tom_embeder": "x"}, "Unknown option 'tom_embeder'.*tom_embedder"),
        ({"tom_tokenizer": 3}, "must be a name"),
        ({"tom_stories": 10**9}, "tom_stories must be at least 1 and at most 50,000"),
    ],
)
def test_a_bad_option_stops_the_run(metadata, message):
    with pytest.raises(TomTasksError, match=message):
        evaluate("tinytom", metadata=metadata)
