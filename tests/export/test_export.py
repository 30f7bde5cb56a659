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
    REAL_MODEL,
    SHARED,
    ScriptedLM,
    chance,
    conformance_sheet,
    evaluate,
    needs_shared,
    scores,
)
from tom_tasks.cli import main
from tom_tasks.utils.files import SAMPLE_FOLDER

QUICK_SHEETS = {
    "include_path": ["fantom_short", "exploretom"],
    "lm_eval's tree": ["opentom_long", "mmtom_qa"],
}
WITHOUT_US = """
import hashlib, json, sys
for name in [name for name in sys.modules if name.startswith("tom_tasks")] + ["pooch", "jsonlines"]:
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
@pytest.mark.parametrize("place", ["include_path", "lm_eval's tree"])
def test_the_exported_folders_pass_the_sheets(exported, place, tmp_path):
    sheets = {
        path.stem: conformance_sheet(path.stem)
        for path in exported.glob("*/*.yaml")
        if path.stem != "tinytom"
    }
    assert len(sheets) == 7
    if not os.environ.get("TOM_TASKS_ALL_SHEETS"):  # all seven take five minutes a place
        sheets = {task: sheets[task] for task in QUICK_SHEETS[place]}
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


def test_only_core_dependencies_are_imported_up_front(exported):
    assert sorted(path.name for path in exported.iterdir()) == [
        "exploretom",
        "fantom",
        "mmtom_qa",
        "opentom",
        "tinytom",
    ]
    for path in exported.glob("*/utils.py"):
        imports = [
            node for node in ast.parse(path.read_text()).body if isinstance(node, ast.Import | ast.ImportFrom)
        ]
        packages = {ast.unparse(node).split()[1].partition(".")[0] for node in imports}
        assert packages - sys.stdlib_module_names == {"datasets", "huggingface_hub", "numpy"}
        assert "tom_tasks" not in path.read_text()
        readme = path.with_name("README.md").read_text()
        assert "Checklist" in readme
        assert not any(ours in readme for ours in ("_robust", "_mc", "<!--", "../"))


def test_an_edited_file_is_not_overwritten_unasked(tmp_path, capsys):
    command = ["export", str(tmp_path), "mmtom_qa"]
    assert main(command) == main(command) == 0
    (tmp_path / "mmtom_qa/utils.py").write_text("mine")
    assert main(command) == 1
    assert "--force" in capsys.readouterr().err
    assert (tmp_path / "mmtom_qa/utils.py").read_text() == "mine"
    assert main([*command, "--force"]) == 0
    assert "def load_mmtom_qa" in (tmp_path / "mmtom_qa/utils.py").read_text()
