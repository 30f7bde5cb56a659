"""`tom_probe` through each way of running a task, on the bundled sample."""

import json

import pytest

import tom_tasks
from tests.support import EMBEDDER, ScriptedLM, evaluate, load_task, log_run, scores
from tom_tasks.cli import main
from tom_tasks.errors import TomTasksError
from tom_tasks.metrics.options import PROBES
from tom_tasks.metrics.question import story_of
from tom_tasks.models.spec import ModelSpec
from tom_tasks.runs.loading import load_runs

METADATA = json.dumps({"tom_data": "sample", "tom_embedder": EMBEDDER})
LIKELIHOOD = ["bigtom_mc", "fantom_short_mc", "hitom_mc", "mmtom_qa_mc", "opentom_mc", "tomi_mc"]


@pytest.fixture
def loaded(monkeypatch):
    """Each model that a command loads."""
    models = []

    def load(_spec):
        models.append(ScriptedLM(lambda request: request.doc.get("target", "Hm.")))
        return models[-1]

    monkeypatch.setattr(ModelSpec, "load", load)
    return models


def run(folder, *flags):
    return main(["run", f"--metadata={METADATA}", f"--output_path={folder}", "--log_samples", *flags])


@pytest.mark.parametrize(
    ("task", "probe"),
    [
        *((task, "renamed") for task in [*LIKELIHOOD, "fantom_short", "exploretom_hard", "hitom_cot"]),
        *((task, "reordered") for task in ["mmtom_qa_mc", "tombench", "tombench_zh", "bigtom_control"]),
    ],
)
def test_a_perfect_model_scores_one_and_the_run_is_marked(task, probe):
    plain, probed = ScriptedLM(), ScriptedLM()
    evaluate(task, plain, metadata={"tom_stories": 4})
    results = evaluate(task, probed, metadata={"tom_stories": 4, "tom_probe": probe})
    assert scores(results, task)["tom_score"] == pytest.approx(1)
    assert all(new != old for new, old in zip(probed.prompts, plain.prompts, strict=True))
    assert results["results"][task]["alias"] == f"{task} (probe: {probe})"
    assert f"|probe:{probe}" in json.dumps(results["configs"][task]["metadata"], default=str)


@pytest.mark.parametrize("task", [*LIKELIHOOD, "tinytom", "fantom_short", "tombench", "exploretom"])
def test_no_request_holds_its_story(task):
    stories = {question["question_id"]: story_of(question) for question in load_task(task).questions}
    model = ScriptedLM()
    evaluate(task, model, metadata={"tom_probe": "no_story"})
    assert model.requests
    assert not any(stories[request.doc["question_id"]] in request.args[0] for request in model.requests)


def test_a_group_is_marked_too():
    results = evaluate("theory_of_mind", metadata={"tom_probe": "no_story", "tom_stories": 2}, limit=4)
    assert results["groups"]["theory_of_mind"]["alias"].endswith("(probe: no_story)")


@pytest.mark.parametrize(
    ("task", "probe", "why"),
    [
        ("opentom", "reordered", "list no options"),
        ("hitom_mc", "reordered", "list no options"),
        ("tombench_zh", "renamed", "not in English"),
        ("mmtom_qa_bipalm", "no_story", "fixes its prompts"),
    ],
)
def test_a_probe_that_does_not_fit_is_refused(task, probe, why):
    with pytest.raises(TomTasksError, match=f"{probe} does not fit {task}: .*{why}"):
        tom_tasks.load(task, data="sample", probe=probe)


def test_lm_eval_refuses_before_any_request():
    model = ScriptedLM()
    with pytest.raises(TomTasksError, match="The probe reordered does not fit"):
        evaluate("tom_generate", model, metadata={"tom_probe": "reordered"})
    assert model.requests == []


def test_prompts_and_score_take_the_probe_and_do_not_mix_it_with_the_plain_task(tmp_path, capsys):
    prompts, replies = tmp_path / "prompts.jsonl", tmp_path / "replies.jsonl"
    probe = f"--metadata={json.dumps({'tom_data': 'sample', 'tom_probe': 'reordered'})}"
    assert main(["prompts", "hitom", probe, f"--output={prompts}"]) == 0
    questions = load_task("hitom", tom_probe="reordered").questions
    targets = {f"{q['question_id']}~reordered": q["target"] for q in questions}
    rows = [json.loads(line) for line in prompts.read_text().splitlines()]
    replies.write_text(
        "".join(json.dumps(row | {"reply": targets[row["question_id"]]}) + "\n" for row in rows)
    )

    assert main(["score", "hitom", str(replies), probe, f"--output_path={tmp_path / 'runs'}"]) == 0
    (logged,) = load_runs([tmp_path / "runs"])
    assert (logged.setup.probe, logged.scores()["acc"].value) == ("reordered", 1)
    assert main(["score", "hitom", str(replies), f"--metadata={METADATA}"]) == 1
    assert "not among the questions of hitom" in capsys.readouterr().err


@pytest.mark.parametrize("method", [[], ["--method=cot"]])
def test_run_makes_the_plain_run_and_the_probed_ones_with_one_load(loaded, tmp_path, method, capsys):
    assert run(tmp_path, "--tasks=tomi,bigtom", f"--probes={','.join(PROBES)}", "--limit=6", *method) == 0
    assert len(loaded) == 1
    assert f"tom-tasks audit {tmp_path}" in capsys.readouterr().out
    assert main(["audit", str(tmp_path), "--format=json"]) == 0
    audits = json.loads(capsys.readouterr().out)["audits"]
    assert [(audit["task"], audit["missing"]) for audit in audits] == [("bigtom", {}), ("tomi", {})]
    assert {effect["questions"] for audit in audits for effect in audit["probes"].values()} == {6}


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--tasks=tomi,opentom", "--probes=reordered"], "does not fit opentom"),
        (["--tasks=tomi", "--probes=rename"], "renamed"),
    ],
)
def test_run_refuses_before_it_loads_the_model(loaded, tmp_path, capsys, flags, message):
    assert run(tmp_path, *flags) == 1
    assert message in capsys.readouterr().err
    assert not loaded


def test_a_probed_run_is_never_shown_as_the_benchmarks_score(tmp_path, capsys):
    log_run(tmp_path / "probed", "hitom", ScriptedLM(lambda _: "No idea."), metadata={"tom_probe": "renamed"})
    log_run(tmp_path / "plain", "hitom")
    capsys.readouterr()
    assert main(["report", str(tmp_path / "plain")]) == 0
    alone = capsys.readouterr().out
    assert main(["report", str(tmp_path)]) == 0
    assert capsys.readouterr().out == alone
    assert main(["report", str(tmp_path / "probed")]) == 1
    assert "all probed" in capsys.readouterr().err


def test_examples_are_not_tuned_on_probed_questions(loaded, tmp_path, capsys):
    probe = json.dumps({"tom_data": "sample", "tom_probe": "no_story"})
    assert main(["tune", f"--output={tmp_path / 'demos.json'}", f"--metadata={probe}"]) == 1
    assert "Drop tom_probe" in capsys.readouterr().err
    assert not loaded
