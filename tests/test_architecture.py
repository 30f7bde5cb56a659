"""Imports run one way."""

import ast
from graphlib import TopologicalSorter
from pathlib import Path

import tom_tasks

PACKAGE = Path(tom_tasks.__file__).parent
ROOMS = [
    "errors",
    "utils",
    "metrics",
    "yaml",
    "registry",
    "probes",
    "runs",
    "hf_prefix",
    "models",
    "harness",
    "replay",
    "methods",
    "report",
    "explore",
    "api",
    "commands",
    "cli",
]
# What lm-eval's guides describe. Anything else of it is imported only by harness/internals.py and by hf-prefix.
DOCUMENTED = {
    "lm_eval",
    "lm_eval.api.instance.Instance",
    "lm_eval.api.model.CachingLM",
    "lm_eval.api.model.LM",
    "lm_eval.api.registry.get_model",
    "lm_eval.api.registry.model_registry",
    "lm_eval.api.samplers.ContextSampler",
    "lm_eval.api.task.ConfigurableTask",
    "lm_eval.config.task.TaskConfig",
    "lm_eval.evaluator",
    "lm_eval.loggers.EvaluationTracker",
    "lm_eval.models",
    "lm_eval.tasks.TaskManager",
    "lm_eval.utils.make_table",
}
MODULES = {
    ".".join(path.relative_to(PACKAGE.parent).with_suffix("").parts): path for path in PACKAGE.rglob("*.py")
}


def imports_of(module):
    """The dotted names that it imports, inside functions and under TYPE_CHECKING too."""
    for node in ast.walk(ast.parse(MODULES[module].read_text())):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            package = module.rsplit(".", node.level)[0] + "." if node.level else ""
            yield from (f"{package}{node.module}.{alias.name}" for alias in node.names)


def our_modules_in(module):
    for name in imports_of(module):
        yield from {name, name.rpartition(".")[0]} & MODULES.keys()


def room_of(module):
    return module.split(".")[1]


def test_imports_run_one_way():
    # The package's own __init__ only hands out the Python interface, on first use.
    graph = {module: set(our_modules_in(module)) for module in MODULES if room_of(module) != "__init__"}
    TopologicalSorter(graph).prepare()  # a cycle raises
    for module, used in graph.items():
        room = room_of(module)
        allowed = {"errors", room} if room == "hf_prefix" else set(ROOMS[: ROOMS.index(room) + 1])
        assert set(map(room_of, used)) <= allowed, module

        of_lm_eval = {name for name in imports_of(module) if name.partition(".")[0] == "lm_eval"}
        if room in ("utils", "metrics", "yaml", "registry", "report") and not module.endswith(".task"):
            assert not of_lm_eval, module
        elif room != "hf_prefix" and module != "tom_tasks.harness.internals":
            assert of_lm_eval <= DOCUMENTED, module
