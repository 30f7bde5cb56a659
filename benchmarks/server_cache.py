"""Counts the hits in the prefix cache of `vllm serve`, with requests in lm-eval's order and in ours.

python benchmarks/server_cache.py
"""

import re
import socket
import subprocess
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress

import lm_eval
import requests
from lm_eval.api.instance import Instance
from lm_eval.models.openai_completions import LocalCompletionsAPI

MODEL = "HuggingFaceTB/SmolLM2-135M"
QUESTIONS = 230
# It holds 1,024 tokens, or about three of the ten stories. A real cache is larger, and so is a whole benchmark.
SMALL_CACHE = ["--block-size=32", "--num-gpu-blocks-override=33", "--max-model-len=1024"]


@contextmanager
def serving() -> Iterator[str]:
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    flags = ["--host=127.0.0.1", f"--port={port}", "--dtype=float32", "--enforce-eager", *SMALL_CACHE]
    address = f"http://127.0.0.1:{port}"
    with subprocess.Popen(["vllm", "serve", MODEL, *flags], stdout=subprocess.DEVNULL) as server:
        try:
            while not is_ready(address):
                if server.poll() is not None:
                    raise RuntimeError("The server did not start.")
                time.sleep(1)
            yield address
        finally:
            server.terminate()


def is_ready(address: str) -> bool:
    with suppress(requests.ConnectionError):
        return requests.get(f"{address}/health", timeout=10).ok
    return False


def model_arguments(address: str) -> dict[str, object]:
    return {"model": MODEL, "base_url": f"{address}/v1/completions", "max_length": 1024, "num_concurrent": 2}


def print_counts(order: str, address: str) -> None:
    metrics = requests.get(f"{address}/metrics", timeout=10).text
    hits, queries = (
        float(re.findall(rf"^vllm:prefix_cache_{name}_total\S* (\S+)", metrics, re.MULTILINE)[0])
        for name in ("hits", "queries")
    )
    print(f"{order}: {hits:.0f} of {queries:.0f} prompt tokens were cached ({hits / queries:.0%})")


def main() -> None:
    with serving() as address:
        results = lm_eval.simple_evaluate(
            "local-completions",
            model_arguments(address),
            tasks=["opentom"],
            limit=QUESTIONS,
            gen_kwargs={"max_gen_toks": 8},
            predict_only=True,
        )
        print_counts("Our order", address)
    asked = [sample["arguments"][0] for sample in results["samples"]["opentom"]]
    with serving() as address:
        stock = LocalCompletionsAPI(**model_arguments(address))
        stock.generate_until([Instance("generate_until", {}, tuple(arguments), 0) for arguments in asked])
        print_counts("lm-eval's order", address)


if __name__ == "__main__":
    main()
