"""Hashes that stand for texts and settings. Stored files hold them, so they must never change."""

import hashlib
import inspect
import json
from collections.abc import Iterable
from typing import Any


def digest(texts: Iterable[str]) -> str:
    return hashlib.sha256("\0".join(texts).encode()).hexdigest()


def fingerprint(value: Any) -> str:
    """A function in the value counts by its source."""
    return digest([json.dumps(value, sort_keys=True, default=_source)])[:8]


def _source(hook: Any) -> str:
    try:
        return inspect.getsource(hook)
    except (TypeError, OSError):
        return getattr(hook, "__qualname__", type(hook).__qualname__)
