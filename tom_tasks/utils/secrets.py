"""Keeps credentials out of what we write."""

import re
from collections.abc import Iterable, Mapping
from typing import Any

CREDENTIAL = re.compile(r"(?i)key|token$|secret|passw|auth|header|credential|^user$")
# The names inside these arguments are the user's own fields and tokens, which may well be called "key".
SCHEMAS = ("response_format", "logit_bias")


def without_secrets(arguments: Mapping[str, Any]) -> dict[str, Any]:
    """Returns the arguments without those that are named like a credential, at any depth."""
    kept = {}
    for name, value in arguments.items():
        # A switch such as add_bos_token holds no secret, whatever its name.
        if CREDENTIAL.search(str(name)) and not isinstance(value, bool):
            continue
        if isinstance(value, Mapping) and name not in SCHEMAS:
            value = without_secrets(value)
        kept[name] = value
    return kept


def secrets_in(arguments: Mapping[str, Any]) -> list[Any]:
    return [value for name, value in arguments.items() if CREDENTIAL.search(str(name))]


def redacted(text: str, private: Iterable[Any]) -> str:
    """The text with stars for each private value, and for those inside one. A very short one is no secret."""
    for value in sorted(private, key=lambda value: -len(str(value))):  # one may hold another
        if isinstance(value, Mapping):
            text = redacted(text, value.values())
        elif not isinstance(value, bool) and len(str(value)) > 4:
            text = text.replace(str(value), "***")
    return text
