"""A checkpoint's own decoding settings are signed, or kept out of the run."""

import json

import pytest

from tests.sent.support import SHORT, checkpoint, replies, run, signed
from tests.server import Handler

NEUTRAL = {"repetition_penalty": 1, "top_p": 1, "top_k": -1, "min_p": 0}


@pytest.fixture(scope="module")
def penalized(tmp_path_factory):
    folder = tmp_path_factory.mktemp("penalized")
    return {"pretrained": checkpoint(folder, repetition_penalty=9.0, do_sample=True, top_p=0.8)}


@pytest.mark.parametrize("backend", ["hf", "hf-prefix"])
def test_a_checkpoints_penalty_is_signed_where_it_applies(engine, penalized, backend):
    own, without = (
        run(backend, penalized, gen_kwargs=SHORT | given) for given in ({}, {"repetition_penalty": 1.0})
    )
    assert replies(own) != replies(without)
    assert signed(own)["sampling"] == "repetition_penalty=9"
    assert signed(own) == signed(run("vllm", penalized, gen_kwargs=SHORT | {"repetition_penalty": 9.0}))
    assert signed(without) == signed(run("vllm", penalized))


def test_what_narrows_samples_is_signed_only_for_them(penalized):
    results = run("hf", penalized, gen_kwargs=SHORT | {"temperature": 0.7})
    assert signed(results)["sampling"] == "repetition_penalty=9,temperature=0.7,top_k=50,top_p=0.8"


def test_likelihoods_know_no_penalty(penalized):
    assert "sampling" not in signed(run("hf", penalized, "mmtom_qa_mc"))


def served_by(owner, server, monkeypatch, **listed):
    def list_models(handler):
        handler.send_response(200 if handler.path == "/v1/models" else 404)
        handler.end_headers()
        handler.wfile.write(json.dumps({"data": [{"id": "mock", "owned_by": owner, **listed}]}).encode())

    if owner:
        monkeypatch.setattr(Handler, "do_GET", list_models, raising=False)
    return {"model": "mock", "base_url": f"{server.url}/v1/chat/completions"}


@pytest.mark.parametrize("concurrent", [1, 2])
@pytest.mark.parametrize("backend", ["local-chat-completions", "openai-chat-completions"])
@pytest.mark.parametrize("owner", ["vllm", "sglang"])
def test_an_engines_server_gets_neutral_values(server, monkeypatch, owner, backend, concurrent):
    results = run(backend, served_by(owner, server, monkeypatch) | {"num_concurrent": concurrent})
    assert [{key: body[key] for key in NEUTRAL} for body in server.bodies] == [NEUTRAL] * 2
    assert "sampling" not in signed(results)


@pytest.mark.parametrize(("window", "budget"), [(4096, 1024), (131072, 4096), (None, 4096)])
def test_the_default_budget_fits_the_window_that_an_engines_server_names(server, monkeypatch, window, budget):
    run(
        "local-chat-completions",
        served_by("vllm", server, monkeypatch, max_model_len=window),
        gen_kwargs=None,
    )
    assert {body["max_tokens"] for body in server.bodies} == {budget}


def test_the_users_penalty_comes_first(server, monkeypatch):
    run(
        "local-chat-completions",
        served_by("vllm", server, monkeypatch),
        gen_kwargs={"repetition_penalty": 1.2},
    )
    assert server.bodies[0]["repetition_penalty"] == 1.2


@pytest.mark.parametrize("owner", ["a provider", None])
def test_another_server_gets_no_argument_that_it_may_reject(server, monkeypatch, owner):
    run("local-chat-completions", served_by(owner, server, monkeypatch))
    assert not NEUTRAL.keys() & server.bodies[0].keys()
