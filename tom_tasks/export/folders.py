"""The files of an export. They are the pack's own, with the imports that they have inside lm-eval."""

import ast
import re
from collections.abc import Iterator
from pathlib import Path

from tom_tasks import metrics
from tom_tasks.errors import TomTasksError
from tom_tasks.metrics.benchmark import Benchmark

METRICS = Path(metrics.__file__).parent
SHARED = "_tom"  # the folder that gets the files of metrics/
PACKAGES = {"tom_tasks.metrics": f"lm_eval.tasks.{SHARED}", "tom_tasks.yaml": "lm_eval.tasks"}
PACK_ONLY = re.compile(r"^(?:tag: |\w+: !function tom_tasks\.).*\n", re.MULTILINE)
WITH_PACK_YAML = re.compile(r"\[(\w+), _pack_yaml\]")
PARTIAL_MEAN = re.compile(r"^  - \{metric: (\w+), aggregation: !function utils\.mean,.*\n", re.MULTILINE)
ITS_STDERR = r"\g<0>  - {metric: \1_stderr, aggregation: !function utils.stderr, higher_is_better: false}\n"
AFTER_DOCSTRING = re.compile(r'(?<="""\n)')
# Under --include_path, lm-eval loads utils.py by its path, and its imports would not be found.
FIND_NEIGHBOURS = """
import pathlib

import lm_eval.tasks


# For --include_path. A folder that stands in lm_eval/tasks can do without this.
lm_eval.tasks.__path__.insert(0, str(pathlib.Path(__file__).parents[1]))
"""


def files_of(benchmark: Benchmark, is_in_lm_eval: bool) -> dict[Path, str]:
    """The text of each file that its tasks need, by its path in the export."""
    folder, own = benchmark.folder, Path(benchmark.name)
    files = {own / "README.md": _text(folder / "README.md")}
    for task in benchmark.exported:
        text = PACK_ONLY.sub("", _text(folder / f"{task}.yaml"))
        files[own / f"{task}.yaml"] = WITH_PACK_YAML.sub(r"\1", text)
    code = set(folder.glob("task.py")) | {folder / "utils.py"}
    for path in folder.glob("_*template_yaml"):
        text = _text(path)
        files[own / path.name] = PARTIAL_MEAN.sub(ITS_STDERR, text)
        code |= {_file_of(name) for name in re.findall(r"!function (tom_tasks\.\S+)\.\w+", text)}
    for path in _with_imports(code, benchmark):
        place = own / path.name if path.parent == folder else SHARED / path.relative_to(METRICS)
        files[place] = _text(path)
    files[Path(SHARED, "README.md")] = _text(Path(__file__).with_name("shared_readme.md"))

    for ours, theirs in PACKAGES.items():
        files = {path: text.replace(ours, theirs) for path, text in files.items()}
    if not is_in_lm_eval:
        files[own / "utils.py"] = AFTER_DOCSTRING.sub(FIND_NEIGHBOURS, files[own / "utils.py"], count=1)
    return files


def _text(path: Path) -> str:
    return path.read_text("utf-8")


def _with_imports(paths: set[Path], benchmark: Benchmark) -> set[Path]:
    found, waiting = set(), set(paths)
    while waiting:
        path = waiting.pop()
        found.add(path)
        for imported in _imports_of(path):
            if not (imported.parent == benchmark.folder or imported.is_relative_to(METRICS)):
                raise TomTasksError(
                    f"{benchmark.name} cannot be exported, since its code needs {path}, which imports {imported}. "
                    'Import only what CONTRIBUTING.md lists under "Going further".'
                )
            waiting |= {imported} - found
    return found


def _imports_of(path: Path) -> Iterator[Path]:
    """The files of ours that it imports."""
    for node in ast.walk(ast.parse(_text(path))):
        if not (isinstance(node, ast.ImportFrom) and node.module):
            continue
        if node.level:
            yield path.with_name(f"{node.module}.py")
        elif node.module.startswith("tom_tasks."):
            file = _file_of(node.module)
            is_package = file.name == "__init__.py"
            yield from (file.with_name(f"{alias.name}.py") for alias in node.names) if is_package else [file]


def _file_of(module: str) -> Path:
    path = METRICS.parents[1].joinpath(*module.split("."))
    return path / "__init__.py" if path.is_dir() else path.with_suffix(".py")
