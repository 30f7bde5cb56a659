"""Stock lm-eval in a new interpreter, with nothing of ours imported by hand."""

import os
import subprocess
import sys
from types import SimpleNamespace

from tom_tasks import include_path
from tom_tasks.harness import discovery


def python(code, cwd, **environment):
    done = subprocess.run(
        [sys.executable, "-c", code],
        cwd=cwd,
        env={**os.environ, **environment},
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stderr
    return done.stdout.split()


def test_tasks_and_backend_stand_beside_the_built_in_ones(tmp_path):
    (tmp_path / "mine.yaml").write_text("task: tinytom\n")
    code = """
from lm_eval.tasks import TaskManager
index = TaskManager(include_path=".").task_index
print("hellaswag" in index, "fantom_short" in index, index["tinytom"].yaml_path.name)
print(len(TaskManager(include_defaults=False).all_tasks))
import lm_eval.models
from lm_eval.api.registry import model_registry
print(all(name in model_registry for name in ("hf-prefix", "vllm-prefix")), "hf" in model_registry)
"""
    assert python(code, tmp_path) == ["True", "True", "mine.yaml", "0", "True", "True"]


def test_start_up_imports_nothing_heavy(tmp_path):
    code = "import sys; print(*sorted(m for m in sys.modules if m.startswith(('tom_', 'lm_', 'numpy', 'torch'))))"
    assert python(code, tmp_path) == ["tom_tasks", "tom_tasks.harness", "tom_tasks.harness.discovery"]


def test_the_off_switch(tmp_path):
    code = "import sys; print(any('tom_tasks' in type(finder).__module__ for finder in sys.meta_path))"
    assert python(code, tmp_path) == ["True"]
    assert python(code, tmp_path, TOM_TASKS_DISCOVERY="0") == ["False"]


def manager_module():
    class TaskManager:
        def __init__(self, verbosity=None, include_path=None, include_defaults=True):
            self.indexed = include_path
            self.all_tags, self.task_index = [], {}

    return SimpleNamespace(TaskManager=TaskManager)


def test_our_folder_is_indexed_once():
    module = manager_module()
    discovery.add_tasks(module)
    assert module.TaskManager(None, "mine").indexed == [os.path.realpath(include_path()), "mine"]
    assert module.TaskManager(include_path=include_path()).indexed == include_path()


def test_a_changed_lm_eval_gets_advice_and_no_exception(capsys):
    discovery._patch(SimpleNamespace(__name__="lm_eval.tasks.manager"))
    assert "--include_path" in capsys.readouterr().err
