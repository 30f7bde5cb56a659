"""Makes stock lm-eval find our tasks and our backend, since its releases have no plugins.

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
BACKEND_NAME, BACKEND_CLASS = "hf-prefix", "tom_tasks.hf_prefix.model:PrefixHFLM"


def add_tasks(manager: "ModuleType") -> None:
    """Put our folder before the user's `include_path`, whose later entries win."""
    if hasattr(manager, "discover_plugin_task_paths"):
        return  # this lm-eval reads our entry point
    import functools
    import inspect

    from tom_tasks import include_path

    stock_init = manager.TaskManager.__init__
    parameters = inspect.signature(stock_init)
    ours = os.path.realpath(include_path())

    @functools.wraps(stock_init)
    def init(self: "Any", *args: "Any", **kwargs: "Any") -> None:
        call = parameters.bind(self, *args, **kwargs)
        given = call.arguments.get("include_path")
        paths = list(given) if isinstance(given, (list, tuple)) else [given] if given else []
        if call.arguments.get("include_defaults", True) and ours not in map(os.path.realpath, paths):
            call.arguments["include_path"] = [ours, *paths]
        stock_init(*call.args, **call.kwargs)
        self.include_path = given
        paths = list(map(os.path.realpath, paths))
        if any(path != ours for path in paths) and (
            ours in paths or call.arguments.get("include_defaults", True)
        ):
            from tom_tasks.harness.catalog import restore_tags

            restore_tags(self)
        metadata = call.arguments.get("metadata") or {}
        if any(str(key).startswith("tom_") for key in metadata):
            from tom_tasks.harness.catalog import check_early

            check_early(self, metadata)

    if "include_path" in parameters.parameters:
        manager.TaskManager.__init__ = init


def add_backend(_models: "ModuleType") -> None:
    """Runs after `lm_eval.models`: an earlier registration would hide every built-in model."""
    from lm_eval.api.registry import model_registry

    if BACKEND_NAME not in model_registry:
        model_registry.register(BACKEND_NAME, target=BACKEND_CLASS)


PATCHES: "dict[str, Callable[[ModuleType], None]]" = {
    "lm_eval.tasks.manager": add_tasks,
    "lm_eval.models": add_backend,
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
