"""The exported folders: under --include_path, and in an lm-eval that cannot import tom_tasks."""

import json
import os
import re
import shutil
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import lm_eval
import pytest
from lm_eval.api.metrics import mean_stderr

from tests.support import (
    EMBEDDER,
    EXPORTED,
    FIRST_NINE,
    GENERATIVE,
    REAL_MODEL,
    SAMPLE_FOLDER,
    SHARED,
    SHEETS,
    ScriptedLM,
    chance,
    conformance_sheet,
    evaluate,
    log_run,
    needs_shared,
    scores,
    sheet_model,
    task_manager,
)
from tom_tasks.cli import main
from tom_tasks.errors import TomTasksError
from tom_tasks.export.folders import files_of
from tom_tasks.metrics import readers
from tom_tasks.registry import benchmarks
from tom_tasks.runs.loading import load_runs

ON_SAMPLE = {"data_dir": str(SAMPLE_FOLDER), "embedder": EMBEDDER, "pretrained": REAL_MODEL}
ON_REAL_DATA = {"data_dir": str(SHARED / "data"), "embedder": EMBEDDER}
ONLY_EXPORTED = {"belief_dist_authors", "control_belief_dist_authors"}
IN_LM_EVAL = """
import hashlib, json, sys
job = json.load(sys.stdin)
if not job["with_pack"]:
    for name in [name for name in sys.modules if name.startswith("tom_tasks")] + ["tom_tasks", "pooch", "jsonlines"]:
        sys.modules[name] = None
import lm_eval
from lm_eval.api.model import LM
from lm_eval.tasks import TaskManager

class Lookup(LM):
    def generate_until(self, requests):
        replies = job["replies"]
        return [replies[r.task_name][hashlib.sha256(r.args[0].encode()).hexdigest()[:16]] for r in requests]
    loglikelihood = loglikelihood_rolling = None

manager = TaskManager(metadata=job["metadata"])
results = lm_eval.simple_evaluate(model=Lookup(), tasks=list(job["replies"]), task_manager=manager, log_samples=False)
print(json.dumps({"results": results["results"], "lm_eval": lm_eval.__file__}))
"""


@pytest.fixture(scope="module")
def exported(tmp_path_factory):
    folder = tmp_path_factory.mktemp("exported")
    assert main(["export", str(folder)]) == 0
    return folder


@pytest.fixture(scope="module")
def merged(tmp_path_factory):
    """A copy of lm-eval with our folders, and without its own, which only take time to copy and index."""

    def built_in_tasks(folder, names):
        return [name for name in names if Path(folder).name == "tasks" and Path(folder, name).is_dir()]

    folder = tmp_path_factory.mktemp("merged")
    shutil.copytree(Path(lm_eval.__file__).parent, folder / "lm_eval", ignore=built_in_tasks)
    assert main(["export", str(folder / "lm_eval/tasks")]) == 0
    return folder


def run_sheets(merged, tasks, with_pack):
    metadata = ON_REAL_DATA | {"tom_data": str(SHARED / "data"), "tom_embedder": EMBEDDER}
    replies = {task: conformance_sheet(task)["replies"] for task in tasks}
    done = subprocess.run(
        [sys.executable, "-c", IN_LM_EVAL],
        input=json.dumps({"replies": replies, "metadata": metadata, "with_pack": with_pack}),
        cwd=merged,
        env={**os.environ, "TOM_TASKS_DISCOVERY": str(int(with_pack))},
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stderr[-3000:]
    results = json.loads(done.stdout.splitlines()[-1])
    assert results["lm_eval"].startswith(str(merged))
    return results


def assert_same_scores(export, pack):
    names = export.keys() - ONLY_EXPORTED
    assert {name: export[name] for name in names} == pytest.approx(
        {name: pack[name] for name in names}, abs=1e-12
    )


def uneven_model():
    """Its replies divide the two readings, and some reason, break off or say nothing."""

    def reply(request):
        right, options = request.doc["target"], [*request.doc["choices"], "Nobody"]
        forms = [
            *[right] * 3,
            f"**{options[0]}**",
            f"It is one of {', '.join(options)}.",
            f"[THINK]{options[0]}[/THINK]{right}",
            f"Hmm, wait, let me check whether it is {right} or",
            "",
        ]
        return forms[int(len(forms) * chance(request.args[0]))]

    return ScriptedLM(reply, lambda request: -1 - chance(request.args))


@needs_shared
@pytest.mark.parametrize(
    "tasks", [["mmtom_qa", "opentom_long", "hitom_cot"], pytest.param(SHEETS, marks=pytest.mark.slow)]
)
def test_the_sheets_get_the_packs_scores_and_the_authors(merged, tasks):
    results = run_sheets(merged, tasks, with_pack=False)
    for task in tasks:
        sheet, found = conformance_sheet(task), scores(results, task)
        packs = evaluate(task, sheet_model(sheet), data=SHARED / "data", log_samples=False)
        assert_same_scores(found, scores(packs, task))
        authors = {name: found[name] for name in found if name.endswith(("_authors", "_substring"))}
        assert authors
        for name, score in authors.items():
            assert score == pytest.approx(sheet["expected"][name.removesuffix("_authors")], abs=1e-5)


@needs_shared
@pytest.mark.slow
def test_the_pack_beside_an_lm_eval_that_has_the_tasks_gives_the_same_scores(merged):
    tasks = ["fantom_short", "hitom", "tombench"]
    alone, beside = (run_sheets(merged, tasks, with_pack) for with_pack in (False, True))
    for task in tasks:
        assert "tom_score" in scores(beside, task).keys() - scores(alone, task).keys()
        assert_same_scores(scores(alone, task), scores(beside, task))


@needs_shared
@pytest.mark.slow
@pytest.mark.parametrize("run", ["gpt-4o", "qwen2.5-7b", "qwen2.5-0.5b", "qwen2.5-7b-rl"])
def test_a_published_run_gets_the_packs_scores(exported, run, tmp_path):
    path = SHARED / f"replies/hitom_runs/{run}.jsonl"
    replies = {row["question_id"]: row["reply"] for row in map(json.loads, path.read_text().splitlines())}
    model = ScriptedLM(lambda request: replies[request.doc["question_id"]])
    found = scores(evaluate("hitom", model, include=exported, metadata=ON_REAL_DATA), "hitom")
    options = json.dumps({"tom_data": str(SHARED / "data")})
    assert main(["score", "hitom", str(path), f"--metadata={options}", f"--output_path={tmp_path}"]) == 0
    packs = scores(json.loads(next(tmp_path.rglob("results_*")).read_text()), "hitom")
    assert_same_scores(found, packs)


def test_a_reply_that_never_closes_the_templates_block_is_no_answer(exported):
    def reply(request):
        closes = request.doc["kind"] == "belief"
        return ("Let me see.</think>" if closes else "") + request.doc["target"]

    found = scores(evaluate("mmtom_qa", ScriptedLM(reply), include=exported, metadata=ON_SAMPLE), "mmtom_qa")
    assert (found["acc_belief"], found["acc_goal"]) == (1, 0)


def test_every_task_scores_as_the_pack_does_live_and_in_the_report(exported, tmp_path, capsys):
    assert {path.stem for path in exported.glob("*/*.yaml")} == set(EXPORTED)
    model = uneven_model()
    packs = log_run(tmp_path / "ours", EXPORTED, model)
    replies = {
        (r.task_name, r.args[0]): model.reply(r) for r in model.requests if r.request_type == "generate_until"
    }
    same = ScriptedLM(lambda r: replies[r.task_name, r.args[0]], model.likelihood)
    live = log_run(tmp_path / "theirs", EXPORTED, same, include=exported, metadata=ON_SAMPLE, num_fewshot=2)
    for task, config in live["configs"].items():
        assert (config["num_fewshot"], "signature" in config["metadata"]) == (0, False)
        assert live["versions"][task] == packs["versions"][task]
        assert_same_scores(scores(live, task), scores(packs, task))
    for reading in ("robust", "authors"):
        ours, theirs = (
            {run.task: run.scores() for run in load_runs([tmp_path / side], reading=reading)}
            for side in ("ours", "theirs")
        )
        assert theirs == ours
    assert main(["report", str(tmp_path / "theirs")]) == 0
    report = capsys.readouterr().out
    assert "exported task, data not verified" in report
    assert "filter" not in report
    assert main(["compare", str(tmp_path / "ours"), str(tmp_path / "theirs"), "--tasks", "mmtom_qa"]) == 0


@pytest.mark.parametrize("limit", [1, 10])
def test_any_limit_gives_every_listed_metric_and_lm_evals_error_of_each_mean(exported, limit):
    results = evaluate(EXPORTED, uneven_model(), include=exported, metadata=ON_SAMPLE, limit=limit)
    json.dumps(results["results"], allow_nan=False)
    assert (scores(results, "hitom")["acc_joint"] == "N/A") == (limit == 1)
    assert scores(results, "opentom")["macro_f1"] == "N/A"
    for task, samples in results["samples"].items():
        listed = {entry["metric"] for entry in results["configs"][task]["metric_list"]}
        assert all(set(sample["metrics"]) == listed for sample in samples)
        for name, error in scores(results, task, errors=True).items():
            items = [sample[name] for sample in samples if sample[name] is not None]
            has_error = len(items) > 1 and isinstance(items[0], float)
            assert error == (pytest.approx(mean_stderr(items)) if has_error else "N/A"), (task, name)


@pytest.fixture
def without_the_extra(monkeypatch):
    monkeypatch.setitem(sys.modules, "sentence_transformers", None)


@pytest.mark.usefixtures("without_the_extra")
def test_lm_evals_task_tests_need_no_optional_package_and_no_model(exported):
    manager = task_manager(include=exported, data_dir=str(SAMPLE_FOLDER))
    for task in manager.load(EXPORTED)["tasks"].values():
        task.build_all_requests(rank=1, limit=10, world_size=1)
        doc = task.eval_docs[0]
        prompt = task.doc_to_text(doc)
        assert not (prompt[-1].isspace() and task.config.target_delimiter.isspace())
        assert task.construct_requests(doc=doc, ctx=prompt)


@pytest.mark.usefixtures("without_the_extra")
@pytest.mark.parametrize(
    ("task", "metadata", "way_out"),
    [
        ("fantom_short", {"embedder": "not/loaded"}, "pip install sentence-transformers"),
        ("tinytom", {"pretrained": None}, "--metadata"),
    ],
)
def test_a_missing_helper_model_stops_the_run_before_inference(exported, task, metadata, way_out):
    model, metadata = uneven_model(), ON_SAMPLE | metadata
    with pytest.raises((ImportError, ValueError), match=way_out):
        evaluate(task, model, include=exported, metadata=metadata)
    assert model.requests == []
    assert evaluate(task, model, include=exported, metadata=metadata, predict_only=True)["samples"][task]


def test_the_readers_are_the_packs_files_and_stand_once(exported):
    exportable = {name for name, benchmark in benchmarks().items() if benchmark.exported}
    assert {path.name for path in exported.iterdir()} == {*exportable, "_tom", "pull_request.md"}
    assert exportable >= set(FIRST_NINE)
    copies = list(exported.glob("**/readers/*.py"))
    assert {path.parent for path in copies} == {exported / "_tom/readers"}
    for path in copies:
        assert path.read_bytes() == Path(readers.__file__).with_name(path.name).read_bytes()
    files = [path for path in exported.rglob("*") if path.is_file() and path.suffix != ".pyc"]
    ours = re.compile(r"tom_tasks|TOM_TASKS|\btom_(data|embedder|tokenizer)|_pack_yaml")
    assert [path for path in files if ours.search(path.read_text())] == []


def test_a_benchmark_gets_only_the_readers_that_it_needs():
    needed = {
        name: {path.stem for path in files_of(benchmarks()[name], True) if "readers" in path.parts}
        for name in FIRST_NINE
    }
    assert needed["tinytom"] == set()
    assert "names" in needed["fantom"] - needed["tomi"]
    assert "places" in needed["tomi"] - needed["fantom"]


def test_code_that_needs_the_pack_is_refused(tmp_path):
    folder = shutil.copytree(benchmarks()["tomi"].folder, tmp_path / "tomi")
    (folder / "utils.py").write_text("from tom_tasks.registry import benchmarks")
    with pytest.raises(TomTasksError, match=r"utils\.py, which imports .*registry\.py"):
        files_of(replace(benchmarks()["tomi"], folder=folder), True)


def test_the_draft_has_a_row_and_a_result_for_each_benchmark(exported):
    draft = (exported / "pull_request.md").read_text()
    rows = re.findall(r"^\| \[(\w+)\]\(\1/README\.md\) \| [^|]+ \| English[^|]* \|$", draft, re.MULTILINE)
    assert set(rows) >= set(FIRST_NINE)
    assert draft.count("### Results") == draft.count("### Checklist") == len(rows)
    assert 'fantom = ["sentence-transformers"]' in draft
    assert draft.count("### Paper") == len(rows) and "### Faulty labels" in draft


@pytest.mark.parametrize("command", [["check"], ["format", "--check"]])
def test_the_folders_pass_upstreams_ruff(exported, merged, command):
    settings = ["--no-cache", "--config", Path(__file__).with_name("upstream_ruff.toml")]
    folders = [exported, *(merged / "lm_eval/tasks" / name for name in FIRST_NINE)]
    done = subprocess.run([sys.executable, "-m", "ruff", *command, *settings, *folders], capture_output=True)
    assert done.returncode == 0, done.stdout


@pytest.mark.parametrize("chat", [False, True])
def test_exported_tasks_send_our_requests(exported, chat):
    flags = {"apply_chat_template": chat, "system_instruction": "Be brief.", "limit": 3, "predict_only": True}
    ours, theirs = ScriptedLM(), ScriptedLM()
    evaluate(GENERATIVE, ours, **flags)
    evaluate(GENERATIVE, theirs, include=exported, metadata=ON_SAMPLE, **flags)
    assert sorted(theirs.prompts) == sorted(ours.prompts)


def test_an_edited_file_is_not_overwritten_unasked(tmp_path, capsys):
    command = ["export", str(tmp_path), "mmtom_qa"]
    assert main(command) == main(command) == 0
    (tmp_path / "mmtom_qa/utils.py").write_text("mine")
    assert main(command) == 1
    assert "--force" in capsys.readouterr().err
    assert (tmp_path / "mmtom_qa/utils.py").read_text() == "mine"
    assert main([*command, "--force"]) == 0
    assert "def load(" in (tmp_path / "mmtom_qa/utils.py").read_text()
