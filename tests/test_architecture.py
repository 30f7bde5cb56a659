import ast
from pathlib import Path

import tom_tasks

PACKAGE = Path(tom_tasks.__file__).parent
CORE = ["utils", "questions", "metrics", "harness"]


def test_a_room_imports_only_from_those_before_it():
    for level, room in enumerate(CORE):
        allowed = {"__version__", "include_path", *CORE[: level + 1]}
        for path in (PACKAGE / room).rglob("*.py"):
            for node in ast.walk(ast.parse(path.read_text())):
                if isinstance(node, ast.Import | ast.ImportFrom):
                    for alias in node.names:
                        parts = [
                            *filter(None, getattr(node, "module", "").split(".")),
                            *alias.name.split("."),
                        ]
                        assert parts[0] != "lm_eval" or room == "harness", path
                        assert parts[0] != "tom_tasks" or parts[1] in allowed, path
