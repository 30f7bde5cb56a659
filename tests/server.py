"""A model server on loopback."""

import json
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import NamedTuple

import pytest

from tom_tasks.models import sender

SLOW_SECONDS = 1.2  # just over the shortest `timeout` that lm-eval takes


class Fault(NamedTuple):
    """In place of a reply: an HTTP status with its message, "cut" for half a body, or "slow" for none in time."""

    kind: int | str
    message: str = "Something broke."


class Handler(BaseHTTPRequestHandler):
    """Answers in every API's form at once. `content` gives the reply, the reply and its finish_reason, or a `Fault`."""

    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.server.bodies.append(body)
        content = self.server.content(body)
        if isinstance(content, Fault):
            self.fail(content)
            return
        content, reason = content if isinstance(content, tuple) else (content, "stop")
        message = content if isinstance(content, dict) else {"content": content}
        choice = {"index": 0, "message": message, "text": message["content"], "finish_reason": reason}
        self.answer(200, {"choices": [choice | {"logprobs": self.server.logprobs}], **self.server.more(body)})

    def fail(self, fault):
        if fault.kind == "slow":
            time.sleep(SLOW_SECONDS)
        elif fault.kind == "cut":
            self.answer(200, {"choices": [{"message": {"content": fault.message}}]}, share=0.5)
        else:
            self.answer(fault.kind, {"error": {"message": fault.message}})

    def answer(self, status, body, share=1):
        encoded = json.dumps(body).encode()
        self.send_response(status)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(encoded)))
        self.end_headers()
        self.wfile.write(encoded[: int(share * len(encoded))])

    def log_message(self, *_):
        pass


@pytest.fixture
def server(monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "none")
    monkeypatch.setenv("ANTHROPIC_API_KEY", "none")
    monkeypatch.setattr(sender, "RETRY_SECONDS", (0, 0))
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as running:
        running.bodies, running.content = [], lambda _: "a"
        running.logprobs = {"token_logprobs": [-1.0], "top_logprobs": [{"a": -1.0}]}  # it ignores `echo`
        running.more = lambda _: {}  # further fields of a response, such as its usage
        running.url = f"http://127.0.0.1:{running.server_port}"
        threading.Thread(target=running.serve_forever, args=(0.01,), daemon=True).start()
        yield running
        running.shutdown()
