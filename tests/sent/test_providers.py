"""A provider's model gets the arguments that are signed, or the run stops before any request."""

import json
import sys
from types import SimpleNamespace

import pytest

from tests.sent.support import run, signed
from tom_tasks.cli import main
from tom_tasks.errors import TomTasksError

AT_ONE = {"temperature": 1}
REASONERS = ["gpt-6-luna", "gpt-6.3-astra", "prod-gpt-5-mini", "prod-o3-mini"]
RECENT_CLAUDES = ["claude-opus-4-7", "claude-opus-5", "claude-sonnet-5-5", "claude-fable-5"]


def ask(server, backend, name, generation=None, **model_args):
    return run(backend, {"model": name, "base_url": server.url, **model_args}, gen_kwargs=generation, limit=1)


@pytest.mark.parametrize(
    ("backend", "name"),
    [
        *(("openai-chat-completions", name) for name in REASONERS),
        *(("anthropic-chat", name) for name in RECENT_CLAUDES),
    ],
)
def test_a_model_that_rejects_temperature_zero_is_never_sent_it(server, backend, name):
    with pytest.raises(TomTasksError, match="--gen_kwargs temperature=1"):
        ask(server, backend, name)
    assert signed(ask(server, backend, name, AT_ONE))["sampling"] == "temperature=1"
    assert [(body["temperature"], "stop" in body) for body in server.bodies] == [(1, False)]


@pytest.mark.parametrize("name", ["claude-opus-4-6", "claude-sonnet-4-20250514", "claude-3-7-sonnet-latest"])
def test_an_earlier_claude_stays_greedy(server, name):
    ask(server, "anthropic-chat", name)
    assert server.bodies[0]["temperature"] == 0


@pytest.mark.parametrize("concurrent", [1, 2])
def test_a_deployment_of_any_name_gets_no_idle_stop_string(server, concurrent):
    ask(server, "openai-chat-completions", "production", AT_ONE, num_concurrent=concurrent)
    assert "stop" not in server.bodies[0]


@pytest.mark.parametrize("argument", ["until", "stop"])
def test_the_users_stop_strings_are_sent_whatever_digits_the_name_holds(server, argument):
    ask(server, "openai-chat-completions", "gpt-3.5-turbo", {argument: ["."]})
    assert server.bodies[0]["stop"] == ["."]


@pytest.mark.parametrize(
    ("backend", "name", "stops", "message"),
    [
        ("openai-chat-completions", "gpt-5", ["."], "takes no stop strings"),
        ("local-chat-completions", "mock", list("vwxyz"), "only 4 of these 5"),
        ("anthropic-chat", "mock", ["\n"], "white space"),
    ],
)
def test_stop_strings_that_would_not_be_sent_are_refused(server, backend, name, stops, message):
    with pytest.raises(TomTasksError, match=message):
        ask(server, backend, name, AT_ONE | {"until": stops})
    assert server.bodies == []


@pytest.mark.parametrize(
    ("form", "name"), [("openai-batch", "gpt-5-mini"), ("anthropic-batch", "claude-opus-4-7")]
)
def test_a_batch_file_holds_no_temperature_that_its_model_rejects(form, name, tmp_path, capsys, monkeypatch):
    monkeypatch.setenv("TOM_TASKS_DATA", "sample")
    file = tmp_path / "batch.jsonl"
    command = ["prompts", "mmtom_qa", "--limit=1", f"--format={form}", f"--model={name}", f"--output={file}"]
    assert main(command) == 1
    assert "--gen_kwargs temperature=1" in capsys.readouterr().err
    assert not file.exists()
    assert main([*command, "--gen_kwargs=temperature=1"]) == 0
    line = json.loads(file.read_text())
    assert (line.get("body") or line["params"])["temperature"] == 1


@pytest.fixture
def litellm(monkeypatch):
    """A stand-in, which drops the sampling arguments of the model `reasoner`."""

    def get_optional_params(model, custom_llm_provider, **asked):
        dropped = ("temperature", "top_p", "stop") if model == "reasoner" else ()
        return {f"their_{key}": value for key, value in asked.items() if key not in dropped}

    def completion(**payload):
        library.payloads.append(payload)
        return SimpleNamespace(model_dump=lambda: {"choices": [{"message": {"content": "a"}}]})

    library = SimpleNamespace(
        payloads=[],
        completion=completion,
        get_llm_provider=lambda name, **_: (name, "someone", None, None),
        utils=SimpleNamespace(get_optional_params=get_optional_params),
    )
    monkeypatch.setitem(sys.modules, "litellm", library)
    return library


@pytest.mark.parametrize(
    ("model_args", "generation", "message"),
    [
        ({}, {}, "no temperature in place of 0.*temperature=1"),
        ({}, {"temperature": 0.7}, "no temperature in place of 0.7"),
        ({}, AT_ONE | {"top_p": 0.9}, "does not send reasoner top_p"),
        ({}, AT_ONE | {"until": ["."]}, "does not send reasoner stop"),
        ({"base_url": "http://127.0.0.1"}, AT_ONE, "ignores base_url.*api_base"),
    ],
)
def test_what_litellm_would_drop_is_refused(litellm, model_args, generation, message):
    with pytest.raises(TomTasksError, match=message):
        run("litellm", {"model": "reasoner", **model_args}, gen_kwargs=generation)
    assert litellm.payloads == []


@pytest.mark.parametrize(("name", "temperature"), [("reasoner", 1), ("other", 0)])
def test_what_litellm_keeps_is_sent(litellm, name, temperature):
    run("litellm", {"model": name}, gen_kwargs={"temperature": temperature}, limit=1)
    assert [(sent["temperature"], "stop" in sent) for sent in litellm.payloads] == [(temperature, False)]
