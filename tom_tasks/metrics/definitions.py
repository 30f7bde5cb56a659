"""Reads a task's YAML where lm-eval is not at hand."""

import importlib.util
from functools import cache
from pathlib import Path
from typing import Any

import yaml


class _Loader(yaml.SafeLoader):
    """Leaves a `!function` as its name."""


_Loader.add_constructor("!function", lambda _, node: node.value)


def read_definition(path: Path) -> dict[str, Any]:
    config = yaml.load(path.read_bytes(), _Loader)
    return (read_definition(path.parent / config.pop("include")) if "include" in config else {}) | config


@cache
def utils_in(folder: Path) -> Any:
    """The module that `!function utils.NAME` means in that folder's YAML."""
    spec: Any = importlib.util.spec_from_file_location("utils", folder / "utils.py")
    spec.loader.exec_module(module := importlib.util.module_from_spec(spec))
    return module
