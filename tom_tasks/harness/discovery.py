"""Makes stock lm-eval find our tasks and our backend, and print our summary, since it has no plugins for tasks.

`tom_tasks.pth` calls `install` at every Python start-up, so this module imports only what the
interpreter has loaded already, and waits until somebody imports lm-eval.
"""

import os
import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Sequence
    from importlib.machinery import ModuleSpec
    from types import ModuleType
    from typing import Any

OFF_SWITCH = "TOM_TASKS_DISCOVERY"
BACKENDS = {
    "hf-prefix": "tom_tasks.backends.hf_prefix.model:PrefixHFLM",
    "vllm-prefix": "tom_tasks.backends.vllm_prefix:PrefixVLLM",
}


def add_tasks(manager: "ModuleType") -> None:
    from tom_tasks import include_path
    from tom_tasks.harness.hooks import add_task_folder

    add_task_folder(manager, include_path())


def add_backends(_models: "ModuleType") -> None:
    """Runs after `lm_eval.models`: an earlier registration would hide every built-in model."""
    from lm_eval.api.registry import model_registry

    for name, target in BACKENDS.items():
        if name not in model_registry:
            model_registry.register(name, target=target)


def add_evaluation(evaluator: "ModuleType") -> None:
    from tom_tasks.harness.hooks import wrap_evaluator

    wrap_evaluator(evaluator)


def add_summary(utils: "ModuleType") -> None:
    """lm-eval's command takes `make_table` before it loads any task, so our tasks could not replace it."""
    from tom_tasks.harness.hooks import wrap_table

    wrap_table(utils)


PATCHES: "dict[str, Callable[[ModuleType], None]]" = {
    "lm_eval.tasks.manager": add_tasks,
    "lm_eval.models": add_backends,
    "lm_eval.evaluator": add_evaluation,
    "lm_eval.utils": add_summary,
}


def _patch(module: "ModuleType") -> None:
    try:
        PATCHES[module.__name__](module)
    except Exception as error:  # a changed lm-eval must keep working without us
        print(
            f"tom-tasks could not extend {module.__name__} ({error!r}). "
            'Pass --include_path "$(tom-tasks path)" to use its tasks.',
            file=sys.stderr,
        )


class _PatchingLoader:
    def __init__(self, loader: "Any") -> None:
        self._loader = loader

    def __getattr__(self, name: str) -> "Any":
        return getattr(self._loader, name)

    def exec_module(self, module: "Any") -> None:
        module.__loader__ = module.__spec__.loader = self._loader
        self._loader.exec_module(module)
        _patch(module)


class _Finder:
    def find_spec(
        self, name: str, path: "Sequence[str] | None" = None, target: "ModuleType | None" = None
    ) -> "ModuleSpec | None":
        if name not in PATCHES:
            return None
        for finder in sys.meta_path:
            if finder is self or not hasattr(finder, "find_spec"):
                continue
            spec: Any = finder.find_spec(name, path, target)
            if spec is not None and spec.loader is not None:
                spec.loader = _PatchingLoader(spec.loader)
                return spec
        return None


def install() -> None:
    if os.environ.get(OFF_SWITCH, "").lower() in ("0", "off", "false", "no"):
        return
    if not any(isinstance(finder, _Finder) for finder in sys.meta_path):
        sys.meta_path.insert(0, _Finder())
        for name in PATCHES.keys() & sys.modules.keys():
            _patch(sys.modules[name])
