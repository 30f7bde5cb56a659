"""Imports run one way."""

import ast
import re
from graphlib import TopologicalSorter
from pathlib import Path

import tom_tasks

PACKAGE = Path(tom_tasks.__file__).parent
SCORING = {"errors", "utils", "metrics"}
RUNS = SCORING | {"yaml", "registry", "probes", "runs"}
HARNESS = RUNS | {"models", "harness"}
TOOLS = HARNESS | {"backends", "replay", "methods", "report", "explore", "export"}
# What each room may import, besides itself.
ROOMS = {
    "errors": set(),
    "utils": {"errors"},
    "backends": {"errors"},
    "metrics": SCORING,
    "yaml": SCORING,
    "probes": SCORING,
    "models": SCORING,
    "registry": SCORING,
    "runs": RUNS,
    "report": RUNS - {"yaml"},
    "harness": HARNESS,
    "replay": HARNESS,
    "methods": HARNESS,
    "explore": HARNESS | {"methods", "report"},
    "export": SCORING,
    "api": TOOLS,
    "commands": TOOLS,
    "help_texts": set(),
    "cli": {"errors", "help_texts"},
}
# These names in our YAML are public, so they stay where they are.
UPWARD_FUNCTIONS = {
    "tom_tasks.explore.fresh.build",
    "tom_tasks.explore.hard.build",
    "tom_tasks.methods.bipalm.planner.build",
}
# What lm-eval's guides describe. Anything else of it is imported only by harness/internals.py, models/ and hf-prefix.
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
        assert set(map(room_of, used)) <= {room, *ROOMS[room]}, module

        of_lm_eval = {name for name in imports_of(module) if name.partition(".")[0] == "lm_eval"}
        if room in RUNS | {"report"} and not module.endswith(".task"):
            assert not of_lm_eval, module
        elif room == "models":
            assert all(name.startswith(("lm_eval.api.", "lm_eval.models")) for name in of_lm_eval), module
        elif room != "backends" and module != "tom_tasks.harness.internals":
            assert of_lm_eval <= DOCUMENTED, module


def test_our_yaml_names_no_tool_but_three():
    texts = (path.read_text() for path in PACKAGE.glob("yaml/**/*yaml") if path.is_file())
    named = {name for text in texts for name in re.findall(r"!function (tom_tasks\.\S+)", text)}
    assert {name for name in named if room_of(name) not in ("metrics", "yaml", "harness")} == UPWARD_FUNCTIONS
