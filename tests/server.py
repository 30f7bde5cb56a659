"""A model server on loopback."""

import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from tom_tasks.models import sender


class Handler(BaseHTTPRequestHandler):
    """Answers in every API's form at once. `content` gives the reply, or the reply and its finish_reason."""

    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.server.bodies.append(body)
        content = self.server.content(body)
        content, reason = content if isinstance(content, tuple) else (content, "stop")
        message = content if isinstance(content, dict) else {"content": content}
        choice = {"index": 0, "message": message, "text": message["content"], "finish_reason": reason}
        self.send_response(200)
        self.send_header("Content-Type", "application/json")
        self.end_headers()
        self.wfile.write(json.dumps({"choices": [choice | {"logprobs": self.server.logprobs}]}).encode())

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
        running.url = f"http://127.0.0.1:{running.server_port}"
        threading.Thread(target=running.serve_forever, args=(0.01,), daemon=True).start()
        yield running
        running.shutdown()
