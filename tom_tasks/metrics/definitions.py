"""Reads a task's YAML where lm-eval is not at hand."""

from pathlib import Path
from typing import Any

import yaml

Definition = dict[str, Any]


class _Loader(yaml.SafeLoader):
    """Leaves a `!function` as its name."""


_Loader.add_constructor("!function", lambda _, node: node.value)


def read_definition(path: Path) -> Definition:
    """As in lm-eval, a later `include` overrides an earlier one, and the file's own keys override both."""
    own = yaml.load(path.read_bytes(), _Loader)
    includes = own.pop("include", [])
    definition: Definition = {}
    for name in [includes] if isinstance(includes, str) else includes:
        definition |= read_definition(path.parent / name)
    return definition | own
