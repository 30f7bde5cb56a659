"""Batch files: OpenAI's, which Azure, Together and `vllm run-batch` read too, and Anthropic's."""

import re
from collections.abc import Iterable, Iterator
from typing import Any

from tom_tasks.metrics.question import short_hash
from tom_tasks.metrics.replies import Reply
from tom_tasks.models.hosted import require_accepted
from tom_tasks.models.providers import failed, refused_request, replies_in_body
from tom_tasks.replay.prompt_rows import PromptRow
from tom_tasks.utils.secrets import without_secrets

# These are OpenAI's limits for one batch file.
MAX_REQUESTS = 50_000
MAX_BYTES = 200_000_000
# A line of results has at least one of these fields.
RESULT_FIELDS = {"response", "error", "result"}


def stem(request_id: str) -> str:
    """The start of a request's `custom_id`, in which some providers allow only 64 letters, digits, `_` and `-`.

    The hash tells apart ids that look the same once their other characters are replaced.
    """
    readable = re.sub(r"[^A-Za-z0-9_]", "_", request_id)[:42]
    return f"{readable}-{short_hash(request_id)}"


def openai_line(request: PromptRow, model: str, budget_name: str) -> dict[str, Any]:
    """`budget_name` is the provider's name for the most tokens that a reply may have."""
    generation = _generation_arguments(request, model, {"max_gen_toks": budget_name, "until": "stop"})
    return {
        "custom_id": _custom_id(request),
        "method": "POST",
        "url": "/v1/chat/completions",
        "body": {**generation, "model": model, "messages": request.messages},
    }


def anthropic_line(request: PromptRow, model: str) -> dict[str, Any]:
    """Anthropic takes the system message apart from the other messages."""
    params = _generation_arguments(request, model, {"max_gen_toks": "max_tokens", "until": "stop_sequences"})
    params["model"] = model
    params["messages"] = [turn for turn in request.messages if turn["role"] != "system"]
    if request.messages[0]["role"] == "system":
        params["system"] = request.messages[0]["content"]
    return {"custom_id": _custom_id(request), "params": params}


def _custom_id(request: PromptRow) -> str:
    return f"{stem(request.id)}-{request.fingerprint}"


def _generation_arguments(request: PromptRow, model: str, provider_names: dict[str, str]) -> dict[str, Any]:
    """The request's arguments under the provider's names. Providers sample unless the temperature is 0."""
    require_accepted("--model", model, request.chat)
    given = without_secrets(request.chat)
    given.pop("do_sample", None)
    return {"temperature": 0} | {provider_names.get(key, key): value for key, value in given.items()}


def split(lines: Iterable[bytes]) -> Iterator[list[bytes]]:
    """Groups the lines into files that stay within the limits."""
    part: list[bytes] = []
    size = 0
    for line in lines:
        if part and (len(part) == MAX_REQUESTS or size + len(line) > MAX_BYTES):
            yield part
            part = []
            size = 0
        part.append(line)
        size += len(line)
    yield part


def results_in(line: dict[str, Any]) -> tuple[list[Reply], dict[str, Any]]:
    """Returns the reply of each choice in a line of results, and the response that holds them."""
    if line.get("result"):  # The line is Anthropic's.
        result = line["result"]
        if result["type"] != "succeeded":
            return [failed(result.get("error") or f"the request is {result['type']}")], {}
        body = result["message"]
    else:
        if line.get("error"):
            return [failed(line["error"])], {}
        response = line.get("response") or {}
        body = response.get("body") or {}
        status = response.get("status_code", 200)
        if status != 200:
            return [refused_request(status, body)], {}
    return replies_in_body(body), body
