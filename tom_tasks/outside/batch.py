"""OpenAI's batch files, which Azure, Together and `vllm run-batch` read too."""

import re
from collections.abc import Iterable, Iterator
from typing import Any

from tom_tasks.outside.requests import Request
from tom_tasks.utils.question import short_hash

MAX_REQUESTS, MAX_BYTES = 50_000, 200_000_000


def stem(request_id: str) -> str:
    """Some providers allow only 64 letters, digits, `_` and `-` in an id."""
    return f"{re.sub(r'[^A-Za-z0-9_]', '_', request_id)[:42]}-{short_hash(request_id)}"


def request_line(request: Request, model: str, budget_name: str) -> dict[str, Any]:
    renamed = {"max_gen_toks": budget_name, "until": "stop"}
    generation = {renamed.get(key, key): value for key, value in request.chat.items() if key != "do_sample"}
    return {
        "custom_id": f"{stem(request.id)}-{request.fingerprint}",
        "method": "POST",
        "url": "/v1/chat/completions",
        "body": {"temperature": 0, **generation, "model": model, "messages": request.messages},
    }


def split(lines: Iterable[bytes]) -> Iterator[list[bytes]]:
    part: list[bytes] = []
    size = 0
    for line in lines:
        if part and (len(part) == MAX_REQUESTS or size + len(line) > MAX_BYTES):
            yield part
            part, size = [], 0
        part.append(line)
        size += len(line)
    yield part


def outcome(line: dict[str, Any]) -> dict[str, Any] | None:
    """A result line's `message` and `finish_reason`, or None if its request failed."""
    response = line.get("response") or {}
    if line.get("error") or response.get("status_code", 200) != 200:
        return None
    choices = (response.get("body") or {}).get("choices") or [{}]
    return choices[0] if isinstance(choices[0].get("message"), dict) else None
