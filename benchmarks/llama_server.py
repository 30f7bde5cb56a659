"""llama.cpp's server as a peer of `hf-prefix`: the same tokens, float32 throughout, and its prompt cache on."""

import socket
import subprocess
import time
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import numpy as np
import requests

SLOT_WINDOW = 4096


@contextmanager
def serving(gguf: Path, threads: int, slots: int) -> Iterator[tuple[str, int]]:
    """Its address and process id. `llama-server` must be on the path."""
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    flags = f"--host 127.0.0.1 --port {port} --offline --threads {threads} --parallel {slots}"
    flags += f" --ctx-size {SLOT_WINDOW * slots} --cache-type-k f32 --cache-type-v f32"
    command = ["llama-server", "--model", str(gguf), *flags.split()]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as server:
        try:
            while not _is_ready(f"http://127.0.0.1:{port}"):
                if server.poll() is not None:
                    raise RuntimeError(f"The server did not start. To see why, run: {' '.join(command)}")
                time.sleep(0.2)
            yield f"http://127.0.0.1:{port}", server.pid
        finally:
            server.terminate()


def _is_ready(address: str) -> bool:
    with suppress(requests.ConnectionError):
        return requests.get(f"{address}/health", timeout=10).ok
    return False


def generate(address: str, prompts: Sequence[list[int]], settings: dict[str, Any], slots: int) -> list[str]:
    """Each slot takes a run of the sorted prompts, so that its cache holds the story that comes next."""
    order = sorted(range(len(prompts)), key=prompts.__getitem__)
    shared = {"n_predict": settings["max_gen_toks"], "stop": settings["until"], "cache_prompt": True}
    replies = {}

    def work(slot: int, places: Sequence[int]) -> None:
        for at in places:
            body = shared | {"prompt": prompts[at], "id_slot": slot, "temperature": 0, "top_k": 1}
            response = requests.post(f"{address}/completion", json=body, timeout=3600)
            response.raise_for_status()
            replies[at] = response.json()["content"]

    with ThreadPoolExecutor(slots) as workers:
        list(workers.map(work, range(slots), np.array_split(order, slots)))
    return [replies[at] for at in range(len(prompts))]
