"""The exported folders, in an interpreter where tom_tasks cannot be imported."""

import ast
import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import lm_eval
import pytest

from tests.support import (
    EMBEDDER,
    FIRST_NINE,
    REAL_MODEL,
    SAMPLE_FOLDER,
    SHARED,
    SHEETS,
    ScriptedLM,
    chance,
    conformance_sheet,
    evaluate,
    guesser,
    load_task,
    log_run,
    needs_shared,
    scores,
)
from tom_tasks import include_path
from tom_tasks.cli import main
from tom_tasks.registry import benchmarks
from tom_tasks.runs.loading import load_runs

# OpenToM and ExploreToM each bring their own readers, so they share a process.
QUICK_SHEETS = ["fantom_short", "mmtom_qa", "opentom_long", "exploretom", "hitom_cot"]
WITHOUT_US = """
import hashlib, json, sys
for name in [name for name in sys.modules if name.startswith("tom_tasks")] + ["tom_tasks", "pooch", "jsonlines"]:
    sys.modules[name] = None
import lm_eval
from lm_eval.api.model import LM
from lm_eval.tasks import TaskManager
job = json.load(sys.stdin)

class Lookup(LM):
    def generate_until(self, requests):
        replies = job["replies"]
        return [replies[r.task_name][hashlib.sha256(r.args[0].encode()).hexdigest()[:16]] for r in requests]
    def loglikelihood(self, requests):
        return [(job["likelihoods"]["".join(r.args)], False) for r in requests]
    loglikelihood_rolling = None

manager = TaskManager(include_path=job["path"], include_defaults=not job["path"], metadata=job["metadata"])
results = lm_eval.simple_evaluate(model=Lookup(), tasks=job["tasks"], task_manager=manager, log_samples=False)
print(json.dumps({"results": results["results"], "lm_eval": lm_eval.__file__}))
"""


@pytest.fixture(scope="module")
def exported(tmp_path_factory):
    folder = tmp_path_factory.mktemp("exported")
    assert main(["export", str(folder)]) == 0
    return folder


def run_without_us(cwd, data, **job):
    done = subprocess.run(
        [sys.executable, "-c", WITHOUT_US],
        input=json.dumps(job),
        cwd=cwd,
        env={**os.environ, "TOM_TASKS_DISCOVERY": "0", "TOM_TASKS_DATA": str(data)},
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stderr[-3000:]
    return json.loads(done.stdout.splitlines()[-1])


@needs_shared
@pytest.mark.parametrize(
    ("place", "tasks"),
    [
        ("lm_eval's tree", QUICK_SHEETS),
        pytest.param("lm_eval's tree", SHEETS, marks=pytest.mark.slow),
        pytest.param("include_path", SHEETS, marks=pytest.mark.slow),
    ],
)
def test_the_exported_folders_pass_the_sheets(exported, place, tasks, tmp_path):
    assert {path.stem for path in exported.glob("*/*.yaml")} == {*SHEETS, "tinytom"}
    sheets = {task: conformance_sheet(task) for task in tasks}
    if place != "include_path":
        # Without the built-in tasks' own folders, which only take time to copy and index.
        def built_in_tasks(folder, names):
            return [n for n in names if Path(folder).name == "tasks" and Path(folder, n).is_dir()]

        shutil.copytree(Path(lm_eval.__file__).parent, tmp_path / "lm_eval", ignore=built_in_tasks)
        shutil.copytree(exported, tmp_path / "lm_eval/tasks", dirs_exist_ok=True)
    results = run_without_us(
        tmp_path,
        SHARED / "data",
        path=str(exported) if place == "include_path" else None,
        tasks=list(sheets),
        replies={task: sheet["replies"] for task, sheet in sheets.items()},
        metadata={"tom_embedder": EMBEDDER},
    )
    assert results["lm_eval"].startswith(str(tmp_path)) == (place != "include_path")
    for task, sheet in sheets.items():
        assert scores(results, task) == pytest.approx(sheet["expected"], abs=1e-5)


def test_exported_tinytom_equals_ours(exported, tmp_path):
    model, metadata = (
        ScriptedLM(likelihood=lambda request: -1 - chance(request.args)),
        {"pretrained": REAL_MODEL},
    )
    ours = scores(evaluate("tinytom", model, metadata=metadata), "tinytom")
    likelihoods = {"".join(request.args): model.likelihood(request) for request in model.requests}
    job = {"path": str(exported), "tasks": ["tinytom"], "likelihoods": likelihoods, "metadata": metadata}
    theirs = scores(run_without_us(tmp_path, SAMPLE_FOLDER, **job), "tinytom")
    assert theirs == {name: ours[name] for name in ("acc", "acc_norm", "acc_token_norm")}


def test_the_folders_are_whole_files_that_need_nothing_of_ours(exported):
    exportable = {name for name, benchmark in benchmarks().items() if benchmark.exported}
    assert {path.name for path in exported.iterdir()} == exportable >= set(FIRST_NINE)
    sources = {path.read_bytes() for path in Path(include_path()).parent.rglob("*") if path.is_file()}
    files = [path for path in exported.rglob("*") if path.is_file() and path.suffix != ".pyc"]
    assert [path for path in files if path.read_bytes() not in sources] == []
    assert [path for path in files if "tom_tasks" in path.read_text()] == []
    for path in exported.glob("*/utils.py"):
        imports = [n for n in ast.parse(path.read_text()).body if isinstance(n, ast.Import | ast.ImportFrom)]
        packages = {ast.unparse(node).split()[1].partition(".")[0] for node in imports}
        assert packages - sys.stdlib_module_names <= {"datasets", "huggingface_hub"}


def test_a_metric_that_cannot_be_computed_is_an_error(exported):
    with pytest.raises(ValueError, match="no question counts towards it"):
        evaluate("mmtom_qa", include=exported, limit=1)


@pytest.mark.parametrize(
    ("task", "metadata", "error"),
    [
        ("tinytom", {}, ValueError),
        ("fantom_short", {"tom_embedder": "./no/such/embedder"}, (OSError, ValueError)),
    ],
)
def test_a_missing_helper_model_is_an_error_before_inference(exported, task, metadata, error):
    model = ScriptedLM()
    with pytest.raises(error, match=r"tom_tokenizer|no/such/embedder"):
        evaluate(task, model, include=exported, metadata=metadata)
    assert model.requests == []


@pytest.mark.parametrize("command", [["check"], ["format", "--check"]])
def test_the_folders_pass_upstreams_ruff(exported, command):
    settings = ["--no-cache", "--config", Path(__file__).with_name("upstream_ruff.toml")]
    done = subprocess.run([sys.executable, "-m", "ruff", *command, *settings, exported], capture_output=True)
    assert done.returncode == 0, done.stdout


def test_report_reads_exported_runs_as_it_reads_ours(exported, tmp_path, capsys):
    tasks = [path.stem for path in exported.glob("*/*.yaml")]
    model = guesser(0.8)
    packs = log_run(tmp_path / "ours", tasks, model)
    replies = {(r.task_name, r.args[0]): model.reply(r) for r in model.requests if r.task_name != "tinytom"}
    likelihoods = {r.args: model.likelihood(r) for r in model.requests if r.task_name == "tinytom"}
    same = ScriptedLM(lambda r: replies[r.task_name, r.args[0]], lambda r: likelihoods[r.args])
    live = log_run(tmp_path / "theirs", tasks, same, include=exported, num_fewshot=2)
    assert {config["num_fewshot"] for config in live["configs"].values()} == {0}
    assert not any("signature" in config["metadata"] for config in live["configs"].values())
    ours, theirs = (
        {run.task: run.scores() for run in load_runs([tmp_path / side], reading="authors")}
        for side in ("ours", "theirs")
    )
    assert theirs == ours
    for task in tasks:  # as each README says
        headline = load_task(task).scorer.headline
        assert scores(live, task)[headline] == pytest.approx(
            scores(packs, task).get(f"{headline}_authors", ours[task][headline].value)
        )
    for task in tasks:
        assert scores(live, task) == pytest.approx(
            {name: theirs[task][name].value for name in scores(live, task)}
        )
    assert main(["report", str(tmp_path / "theirs")]) == 0
    assert "exported task, data not verified" in capsys.readouterr().out
    assert main(["compare", str(tmp_path / "ours"), str(tmp_path / "theirs"), "--tasks", "mmtom_qa"]) == 0


@pytest.mark.parametrize("chat", [False, True])
def test_exported_tasks_send_our_requests(exported, chat):
    flags = {"apply_chat_template": chat, "system_instruction": "Be brief.", "limit": 3, "predict_only": True}
    ours, theirs = ScriptedLM(), ScriptedLM()
    tasks = [task for task in SHEETS if not task.startswith("fantom")]
    evaluate(tasks, ours, **flags)
    evaluate(tasks, theirs, include=exported, **flags)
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
