"""Our one wrapper of lm-eval's `evaluate`: a task never changes, and nobody else's is touched."""

import json
import os
import re
import subprocess
import sys
from copy import deepcopy
from pathlib import Path

import lm_eval
import pytest
from lm_eval.utils import make_table

from tests.support import EMBEDDER, REAL_MODEL, ScriptedLM, evaluate, guesser, load_task, scores, task_manager
from tom_tasks import include_path
from tom_tasks.errors import TomTasksError


def state_of(task):
    """Each attribute's identity, and the contents of those that could be changed in place."""
    contents = [task.config.to_dict(), task.setup, task.questions, vars(task.sampler).keys() - {"df"}]
    return {name: id(value) for name, value in vars(task).items()}, deepcopy(contents)


def signature_in(results, task):
    return results["configs"][task]["metadata"]["signature"]


def write_other_task(folder, more=""):
    (folder / "docs.jsonl").write_text('{"text": "Say a."}\n{"text": "Say b."}\n')
    (folder / "other.yaml").write_text(
        f"task: other\ndataset_path: json\ndataset_kwargs: {{data_files: {folder}/docs.jsonl}}\ntest_split: train\n"
        "output_type: multiple_choice\ndoc_to_text: text\ndoc_to_choice: [a, b]\ndoc_to_target: 0\n"
        f"metric_list: [{{metric: acc, aggregation: mean, higher_is_better: true}}]\n{more}"
    )


@pytest.mark.parametrize("name", ["fantom_short", "tombench", "tinytom", "mmtom_qa_bipalm"])
def test_no_run_writes_to_a_task(name):
    task = load_task(name, tom_tokenizer=REAL_MODEL)
    before = state_of(task)
    flags = {"gen_kwargs": "max_tokens=9,temperature=0.5", "num_fewshot": 1, "apply_chat_template": True}
    evaluate([task], **flags)
    evaluate([task], predict_only=True)
    lm_eval.evaluate(ScriptedLM(), {"tasks": {name: task}}, limit=3, system_instruction="Be brief.")
    assert state_of(task) == before


def test_one_task_object_gives_each_run_its_own_signature():
    task, flagged = load_task("tomi"), {"num_fewshot": 2, "gen_kwargs": "max_gen_toks=9", "limit": 4}
    runs = [evaluate([task], **flags) for flags in (flagged, {}, {"num_fewshot": 0}, flagged)]
    fresh = [evaluate("tomi", **flags) for flags in (flagged, {}, {}, flagged)]
    assert [signature_in(run, "tomi") for run in runs] == [signature_in(run, "tomi") for run in fresh]
    assert ["|shots:2|" in signature_in(run, "tomi") for run in runs] == [True, False, False, True]


def test_a_group_object_and_its_members_stay_as_they_are():
    group = task_manager(tom_probe="no_story").load(["theory_of_mind"])["groups"]["theory_of_mind"]
    before = [state_of(task) for task in group]
    for _ in range(2):
        results = evaluate([group], guesser(0.7), num_fewshot=1)
        assert results["groups"]["theory_of_mind"]["alias"] == "theory_of_mind (probe: no_story)"
    assert [state_of(task) for task in group] == before


def test_nested_groups_get_their_scores_beside_a_group_of_other_tasks(tmp_path):
    write_other_task(tmp_path)
    for name, members, metric in (("outer", "theory_of_mind, tomi", "tom_score"), ("theirs", "other", "acc")):
        (tmp_path / f"{name}.yaml").write_text(
            f"group: {name}\ntask: [{members}]\naggregate_metric_list: [{{metric: {metric}, weight_by_size: false}}]\n"
        )
    model = guesser(0.7)
    model.likelihood = lambda request: -request.idx
    results = evaluate(["outer", "theirs"], model, include=tmp_path)
    found = [scores(results, task)["tom_score"] for task in ("fantom_short", "opentom", "mmtom_qa", "tomi")]
    assert list(results)[:2] == ["results", "groups"]
    assert {
        name: cells.get("tom_score,none", cells.get("acc,none")) for name, cells in results["groups"].items()
    } == (pytest.approx({"theory_of_mind": sum(found[:3]) / 3, "outer": sum(found) / 4, "theirs": 1}))
    assert re.search(rf"\nouter +tom_score +{sum(found) / 4:.3f}", make_table(results, "groups"))


def test_another_likelihood_task_beside_ours_keeps_its_scores_and_samples(tmp_path):
    write_other_task(tmp_path)
    model = ScriptedLM(likelihood=lambda request: -1.0 - request.idx)
    alone = evaluate("other", model, include=tmp_path)
    beside = evaluate(["other", "tomi_mc"], model, include=tmp_path)
    assert (beside["results"]["other"], beside["samples"]["other"]) == (
        alone["results"]["other"],
        alone["samples"]["other"],
    )


def test_an_evaluate_that_was_imported_too_early_stops_before_any_request():
    model, task = ScriptedLM(), load_task("tomi")
    with pytest.raises(
        TomTasksError, match=r"imported before tom-tasks could extend it\. Call lm_eval\.evaluate"
    ):
        lm_eval.evaluate.stock(lm=model, task_dict={"tasks": {"tomi": task}})
    assert model.requests == []


def test_another_series_of_lm_eval_is_refused_by_name(monkeypatch):
    monkeypatch.setattr(lm_eval, "__version__", "0.5.0.dev1")
    with pytest.raises(TomTasksError, match=r"this is 0\.5\.0\.dev1.*'(.*)'") as error:
        load_task("tomi")
    requirement = str(error.value).split("'")[1]
    assert f'"{requirement}"' in (Path(__file__).parents[2] / "pyproject.toml").read_text()


def test_the_nested_form_of_task_dict_still_runs():
    results = lm_eval.evaluate(lm=ScriptedLM(), task_dict={"tomi": load_task("tomi")})
    assert scores(results, "tomi")["acc"] == 1


def test_a_users_own_task_with_our_tag_runs_beside_ours(tmp_path, caplog):
    write_other_task(tmp_path, "tag: tom\n")
    including = f"include: {include_path()}/mmtom_qa/mmtom_qa.yaml\n"
    (tmp_path / "tagged.yaml").write_text(f"{including}task: tagged\ntag: [tom]\n")
    (tmp_path / "heir.yaml").write_text(f"{including}task: heir\n")
    model = ScriptedLM(likelihood=lambda request: -1.0 - request.idx)
    results = evaluate("tom", model, include=tmp_path, limit=2)
    assert set(results["results"]) == {"other", "tagged", "fantom_short", "tinytom", "opentom", "mmtom_qa"}
    assert "The tag tom keeps its members, without heir." in caplog.text


def test_a_sweep_with_none_of_our_tasks_is_as_it_is_without_the_package(tmp_path):
    write_other_task(tmp_path)

    def sweep(name, discovery):
        flags = [
            "--model=dummy",
            "--model_args=model=m",
            f"--tasks={tmp_path / 'other.yaml'}",
            "--log_samples",
        ]
        done = subprocess.run(
            [sys.executable, "-m", "lm_eval", *flags, f"--output_path={tmp_path / name}"],
            env=os.environ | {"TOM_TASKS_DISCOVERY": discovery},
            capture_output=True,
            check=True,
        )
        results, samples = (path.read_bytes() for path in sorted((tmp_path / name).rglob("*.json*")))
        times = rb'"(date|start_time|end_time|total_evaluation_time_seconds|pretty_env_info)": .*'
        return done.stdout, re.sub(times, b"", results), samples

    assert sweep("with", "1") == sweep("without", "0")


def test_logged_samples_go_into_a_table_of_weights_and_biases(tmp_path, monkeypatch):
    monkeypatch.setenv("WANDB_MODE", "offline")
    monkeypatch.setenv("WANDB_ERROR_REPORTING", "false")
    for variable in ("WANDB_DIR", "WANDB_CACHE_DIR", "WANDB_DATA_DIR", "WANDB_CONFIG_DIR"):
        monkeypatch.setenv(variable, str(tmp_path))
    from lm_eval.loggers import WandbLogger

    tasks = task_manager().all_subtasks
    metadata = {"tom_stories": 2, "tom_tokenizer": REAL_MODEL, "tom_embedder": EMBEDDER}
    results = evaluate(tasks, guesser(0.6), metadata=metadata, limit=30)
    samples = results.pop("samples")
    logger = WandbLogger({"project": "test"})
    try:
        logger.post_init(results)
        logger.log_eval_result()
        logger.log_eval_samples(samples)
    finally:
        logger.run.finish()
    tables = {
        path.name.split("_eval_results")[0]: path for path in tmp_path.rglob("*_eval_results_*.table.json")
    }
    rows = {task: len(json.loads(path.read_text())["data"]) for task, path in tables.items()}
    assert rows == {task: len(samples[task]) for task in tasks}
