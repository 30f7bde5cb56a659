"""llama.cpp's server on loopback."""

import socket
import subprocess
import time
from contextlib import contextmanager, suppress

import requests

WINDOW = 4096


@contextmanager
def serving(gguf):
    """Its address. `llama-server` must be on the path."""
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    flags = f"--host 127.0.0.1 --port {port} --offline --threads 1 --parallel 1"
    flags += f" --ctx-size {WINDOW} --cache-type-k f32 --cache-type-v f32"
    command = ["llama-server", "--model", str(gguf), *flags.split()]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as server:
        try:
            while not _is_ready(f"http://127.0.0.1:{port}"):
                if server.poll() is not None:
                    raise RuntimeError(f"The server did not start. To see why, run: {' '.join(command)}")
                time.sleep(0.2)
            yield f"http://127.0.0.1:{port}"
        finally:
            server.terminate()


def _is_ready(address):
    with suppress(requests.ConnectionError):
        return requests.get(f"{address}/health", timeout=10).ok
    return False
