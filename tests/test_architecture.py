import ast
import re
from graphlib import TopologicalSorter
from pathlib import Path

import tom_tasks

PACKAGE = Path(tom_tasks.__file__).parent
CORE = ["yaml", "utils", "metrics", "legacy", "harness"]
EXPLORE = ["world", "stories", "search"]


def imports(path):
    for node in ast.walk(ast.parse(path.read_text())):
        if isinstance(node, ast.Import | ast.ImportFrom):
            for alias in node.names:
                yield [*filter(None, (getattr(node, "module", "") or "").split(".")), *alias.name.split(".")]


def test_a_room_imports_only_from_those_before_it():
    for level, room in enumerate(CORE):
        allowed = {"__version__", "include_path", *CORE[: level + 1]} if level else set()
        for path in (PACKAGE / room).rglob("*.py"):
            for parts in imports(path):
                assert parts[0] != "lm_eval" or room == "harness" or path.match("yaml/*/task.py"), path
                assert parts[0] != "tom_tasks" or parts[1] in allowed, path


def test_explore_has_layers_and_no_cycle():
    graph = {}
    for path in (PACKAGE / "explore").rglob("*.py"):
        name = path.relative_to(PACKAGE / "explore").with_suffix("").parts
        used = [parts[2:] for parts in imports(path) if parts[:2] == ["tom_tasks", "explore"]]
        graph[name] = {tuple(parts[: 1 + (parts[0] in EXPLORE)]) for parts in used}
        if name[0] in EXPLORE:
            assert {parts[0] for parts in used} <= set(EXPLORE[: EXPLORE.index(name[0]) + 1]), path
    assert len(list(TopologicalSorter(graph).static_order())) == len(graph)  # a cycle raises


def test_only_its_folder_and_declaration_know_tiny_tom():
    knowing = [p for p in PACKAGE.rglob("*.py") if re.search(r"(?i)tiny[ _]?(tom|theory)", p.read_text())]
    assert sorted(str(p.relative_to(PACKAGE)) for p in knowing) == [
        "metrics/tinytom.py",
        "yaml/tinytom/utils.py",
    ]
