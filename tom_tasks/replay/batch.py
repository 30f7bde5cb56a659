"""Batch files: OpenAI's, which Azure, Together and `vllm run-batch` read too, and Anthropic's."""

import re
from collections.abc import Iterable, Iterator
from typing import Any

from tom_tasks.harness.providers import Outcome, failed, outcomes_in
from tom_tasks.metrics.question import short_hash
from tom_tasks.replay.requests import Request
from tom_tasks.utils.secrets import without_secrets

MAX_REQUESTS, MAX_BYTES = 50_000, 200_000_000
RESULT_FIELDS = {"response", "error", "result"}


def stem(request_id: str) -> str:
    """Some providers allow only 64 letters, digits, `_` and `-` in an id."""
    return f"{re.sub(r'[^A-Za-z0-9_]', '_', request_id)[:42]}-{short_hash(request_id)}"


def openai_line(request: Request, model: str, budget_name: str) -> dict[str, Any]:
    generation = _generation(request, {"max_gen_toks": budget_name, "until": "stop"})
    return {
        "custom_id": _custom_id(request),
        "method": "POST",
        "url": "/v1/chat/completions",
        "body": {**generation, "model": model, "messages": request.messages},
    }


def anthropic_line(request: Request, model: str) -> dict[str, Any]:
    params = _generation(request, {"max_gen_toks": "max_tokens", "until": "stop_sequences"})
    params |= {"model": model, "messages": [turn for turn in request.messages if turn["role"] != "system"]}
    if request.messages[0]["role"] == "system":
        params["system"] = request.messages[0]["content"]
    return {"custom_id": _custom_id(request), "params": params}


def _custom_id(request: Request) -> str:
    return f"{stem(request.id)}-{request.fingerprint}"


def _generation(request: Request, renamed: dict[str, str]) -> dict[str, Any]:
    given = without_secrets(request.chat)
    given.pop("do_sample", None)
    return {"temperature": 0} | {renamed.get(key, key): value for key, value in given.items()}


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


def results_in(line: dict[str, Any]) -> tuple[list[Outcome], str]:
    """A result line's choices, and the model that it names."""
    if result := line.get("result"):
        if result["type"] != "succeeded":
            return [failed(result.get("error") or f"the request is {result['type']}")], ""
        body = result["message"]
    else:
        response = line.get("response") or {}
        body, status = response.get("body") or {}, response.get("status_code", 200)
        if line.get("error"):
            return [failed(line["error"])], ""
        if status != 200:
            return [failed(f"status {status}: {failed(body or 'no message').failure}")], ""
    return outcomes_in(body), str(body.get("model") or "")
