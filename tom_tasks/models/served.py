"""Keeps a served checkpoint's generation_config.json out of its replies.

The servers of vLLM and SGLang take from that file whatever a request leaves open, and never say so. Other servers
may reject these arguments, so they go only to one that names itself in its list of models.
"""

import re
from typing import Any

import requests

NEUTRAL_ARGUMENTS = {"repetition_penalty": 1.0, "top_p": 1.0, "top_k": -1, "min_p": 0.0}
ENGINES = ("vllm", "sglang")
ENDPOINT = re.compile(r"/(?:chat/)?completions/?$")
OPENAI = "https://api.openai.com/"
BUSY = (429, 502, 503, 504)


def engines_entry(model: Any) -> dict[str, Any]:
    """What vLLM or SGLang lists of its model, or nothing for another server.

    `model` is one of lm-eval's API backends. If the server is down, this fails as any request would.
    """
    address = str(model.base_url)
    if not ENDPOINT.search(address) or address.startswith(OPENAI):
        return {}
    response = requests.get(
        ENDPOINT.sub("/models", address),
        headers=model.header,
        verify=model.verify_certificate,
        timeout=model.timeout,
        allow_redirects=False,
    )
    if response.status_code in BUSY:
        response.raise_for_status()
    try:
        return next((entry for entry in response.json()["data"] if entry["owned_by"] in ENGINES), {})
    except (ValueError, KeyError, TypeError):  # it has no such list
        return {}
