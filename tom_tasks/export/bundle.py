"""Copies the definitions that some code needs out of our modules, into one module with no import of ours."""

import ast
import importlib.util
import sys
from functools import cache
from pathlib import Path

PACKAGE = "tom_tasks"


class Module:
    def __init__(self, source: str) -> None:
        self.lines = source.splitlines()
        self.definitions: dict[str, ast.stmt] = {}
        self.imports: dict[str, tuple[str, str]] = {}  # name -> (module, or "" for a plain import; what)
        for node in ast.parse(source).body:
            if isinstance(node, ast.Import | ast.ImportFrom):
                for alias in node.names:
                    self.imports[alias.asname or alias.name] = (
                        getattr(node, "module", ""),
                        ast.unparse(alias),
                    )
            elif isinstance(node, ast.FunctionDef | ast.ClassDef):
                self.definitions[node.name] = node
            elif isinstance(node, ast.Assign | ast.AnnAssign):
                for target in node.targets if isinstance(node, ast.Assign) else [node.target]:
                    self.definitions.update(dict.fromkeys(_names(target), node))

    def text(self, node: ast.stmt) -> str:
        """Its source, with its decorators and the comment above it."""
        start = min(part.lineno for part in [node, *getattr(node, "decorator_list", [])]) - 1
        while start and self.lines[start - 1].startswith("#"):
            start -= 1
        return "\n".join(self.lines[start : node.end_lineno])


def _names(node: ast.AST) -> list[str]:
    return [part.id for part in ast.walk(node) if isinstance(part, ast.Name)]


def _free_names(node: ast.stmt) -> list[str]:
    """What a definition takes from its module: not its own parameters and variables."""
    if not isinstance(node, ast.FunctionDef | ast.ClassDef):
        return _names(node)
    parts = list(ast.walk(node))
    own = {part.arg for part in parts if isinstance(part, ast.arg)}
    own |= {part.id for part in parts if isinstance(part, ast.Name) and isinstance(part.ctx, ast.Store)}
    return [name for name in _names(node) if name not in own]


@cache
def _module(name: str) -> Module:
    spec = importlib.util.find_spec(name)
    return Module(Path(str(spec and spec.origin)).read_text(encoding="utf-8"))


def bundle(docstring: str, source: str) -> str:
    """`source`, preceded by all that it uses of our package."""
    root = Module(source)
    kept: dict[Module, set[ast.stmt]] = {}
    owners: dict[str, Module] = {}
    imports: set[tuple[str, str]] = set()

    def keep(module: Module, name: str) -> None:
        origin, what = module.imports.get(name, ("", ""))
        if origin.startswith(PACKAGE):
            keep(_module(origin), name)
        elif what:
            imports.add((origin, what))
        elif node := module.definitions.get(name):
            if owners.setdefault(name, module) is not module:
                raise RuntimeError(f"Two exported modules define {name}; rename one.")
            if node not in kept.setdefault(module, set()):
                kept[module].add(node)
                for used in _free_names(node):
                    keep(module, used)

    for name in root.definitions:
        keep(root, name)
    body = ""
    for module in _imported_first(root, {}):
        was_constant = False
        for node in sorted(kept.get(module, ()), key=lambda node: node.lineno):
            is_constant = isinstance(node, ast.Assign | ast.AnnAssign)
            body += ("\n" if was_constant and is_constant else "\n\n\n") + module.text(node)
            was_constant = is_constant
    return f'"""{docstring}"""\n\n{_import_block(imports)}{body}\n'


def _imported_first(module: Module, ordered: dict[Module, None]) -> dict[Module, None]:
    for origin, _ in module.imports.values():
        if origin.startswith(f"{PACKAGE}.") and _module(origin) not in ordered:
            _imported_first(_module(origin), ordered)
    ordered[module] = None
    return ordered


def _import_block(imports: set[tuple[str, str]]) -> str:
    standard: list[str] = []
    others: list[str] = []
    for origin in sorted({origin for origin, _ in imports}):
        names = sorted(what for module, what in imports if module == origin)
        for line in (
            [f"from {origin} import {', '.join(names)}"] if origin else [f"import {n}" for n in names]
        ):
            (standard if line.split()[1].partition(".")[0] in sys.stdlib_module_names else others).append(
                line
            )
    return "\n".join([*standard, "", *others])
