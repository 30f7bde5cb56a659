"""Keeps credentials out of what we write."""

import re
from collections.abc import Mapping
from typing import Any

CREDENTIAL = re.compile(r"(?i)key|token$|secret|passw|auth|header|credential|^user$")
SCHEMAS = ("response_format", "logit_bias")  # their inner names are the user's fields and tokens


def without_secrets(arguments: Mapping[str, Any]) -> dict[str, Any]:
    """Generation arguments, less those that are named like a credential, at any depth."""
    return {
        name: without_secrets(value) if isinstance(value, Mapping) and name not in SCHEMAS else value
        for name, value in arguments.items()
        if isinstance(value, bool) or not CREDENTIAL.search(str(name))
    }
