"""lm-eval's real backends, against a server on loopback or with a tiny model."""

import json

import datasets
import lm_eval
import pytest
from transformers import AutoTokenizer, GPT2Config, GPT2LMHeadModel

from tests.support import ScriptedLM, evaluate, our_warnings, scores, task_manager
from tom_tasks.cli import main
from tom_tasks.errors import TomTasksError
from tom_tasks.metrics import helper_models

TOKENIZER = "distilbert/distilgpt2"
COMPLETIONS = {"model": TOKENIZER, "tokenizer_backend": "huggingface"}


def run(server, backend, tasks, model_args=None, **arguments):
    model_args = ({"model": "mock", "base_url": server.url} if server else {}) | (model_args or {})
    return lm_eval.simple_evaluate(
        model=backend,
        model_args=model_args,
        tasks=tasks.split(","),
        task_manager=task_manager(**model_args),
        **{"apply_chat_template": "chat" in backend, **arguments},
    )


@pytest.mark.parametrize("backend", ["local-chat-completions", "openai-chat-completions", "anthropic-chat"])
@pytest.mark.parametrize(
    ("tasks", "chat"), [("mmtom_qa,tinytom", True), ("mmtom_qa_bipalm", True), ("opentom_mc", False)]
)
def test_a_likelihood_task_on_a_chat_api_stops_before_any_request(server, backend, tasks, chat, tmp_path):
    with pytest.raises(TomTasksError, match="tom_generate"):
        run(server, backend, tasks, apply_chat_template=chat, use_cache=str(tmp_path / "replies"))
    assert server.bodies == []


@pytest.mark.parametrize("budget", [2047, 4096])
def test_a_budget_that_leaves_no_room_stops_before_any_request(server, budget):
    with pytest.raises(TomTasksError, match=r"window of 2047.*max_length"):
        run(server, "local-completions", "mmtom_qa", COMPLETIONS, gen_kwargs={"max_gen_toks": budget})
    assert server.bodies == []


@pytest.mark.parametrize(
    "command",
    [
        "run --method cot --tasks mmtom_qa --first_max_gen_toks 4096",
        "run --method cot --tasks mmtom_qa --first_max_gen_toks 8 --gen_kwargs max_gen_toks=4096",
        "tune --output {}/demos.json --gen_kwargs max_gen_toks=4096",
        "explore --output_path {} --stories 2 --gen_kwargs max_gen_toks=4096",
    ],
)
def test_the_tools_stop_there_too(server, command, tmp_path, capsys, monkeypatch):
    monkeypatch.setenv("TOM_TASKS_DATA", "sample")
    model = [
        "--model",
        "local-completions",
        "--model_args",
        json.dumps({**COMPLETIONS, "base_url": server.url}),
    ]
    assert main([*command.format(tmp_path).split(), *model]) == 1
    assert "max_length" in capsys.readouterr().err
    assert server.bodies == []


@pytest.mark.parametrize(
    ("backend", "model_args"),
    [
        ("local-completions", {**COMPLETIONS, "max_length": 8192}),
        ("local-completions", {**COMPLETIONS, "tokenized_requests": False}),
        ("local-chat-completions", {}),
    ],
)
def test_a_large_budget_passes_where_lm_eval_cuts_nothing(server, backend, model_args, caplog):
    run(server, backend, "mmtom_qa", model_args, gen_kwargs={"max_gen_toks": 4096}, limit=2)
    assert [body["max_tokens"] for body in server.bodies] == [4096] * 2
    assert our_warnings(caplog) == []


def test_the_cut_prompts_are_those_that_the_server_gets_cut(server, caplog):
    results = run(server, "local-completions", "mmtom_qa", COMPLETIONS | {"max_length": 210 + 32 + 1})
    whole = AutoTokenizer.from_pretrained(TOKENIZER)(
        [s["doc"]["prompt"] for s in results["samples"]["mmtom_qa"]]
    )
    cut = sum(body["prompt"][0] not in whole["input_ids"] for body in server.bodies)
    assert 0 < cut < 21
    assert f"{cut} of 21 prompts do not fit the model's window of 242" in our_warnings(caplog)[0]
    signature = results["configs"]["mmtom_qa"]["metadata"]["signature"]
    assert signature.endswith(f"|window:242|damage:cut_prompts={cut / 21:.0%}")


@pytest.mark.parametrize("task", ["mmtom_qa", "mmtom_qa_mc"])
def test_prompts_that_a_default_window_would_cut_stop(server, task):
    with pytest.raises(TomTasksError, match="only the backend's default"):
        run(server, "local-completions", task, COMPLETIONS, system_instruction="Think hard. " * 700)
    assert server.bodies == []


def test_sglangs_window_is_its_context_length():
    model = ScriptedLM()
    with pytest.raises(TomTasksError, match="window of 512"):
        evaluate("mmtom_qa", model, metadata={"context_length": 512}, gen_kwargs={"max_gen_toks": 512})
    assert model.requests == []


@pytest.mark.parametrize(
    ("model_args", "gen_kwargs"),
    [
        ({}, {"max_new_tokens": 900}),
        ({}, {"max_completion_tokens": 900}),
        ({}, {"max_tokens": 900}),
        ({"max_gen_toks": 900}, {}),
        ({"max_gen_toks": 50}, {"max_tokens": 900}),
    ],
)
def test_a_budget_under_any_name_is_the_budget(server, model_args, gen_kwargs, caplog):
    results = run(server, "local-chat-completions", "mmtom_qa", model_args, gen_kwargs=gen_kwargs, limit=1)
    assert {key: value for key, value in server.bodies[0].items() if "max" in key} == {"max_tokens": 900}
    assert "|budget:900|limit:1" in results["configs"]["mmtom_qa"]["metadata"]["signature"]
    assert our_warnings(caplog) == []


@pytest.mark.parametrize(
    "name", ["gpt-3.5-turbo", "gpt-4o-2024-05-13", "gpt-4o", "Qwen/Qwen2.5-7B", "gpt-5-chat"]
)
def test_temperature_zero_is_sent_whatever_digits_the_name_holds(server, name):
    run(server, "openai-chat-completions", "mmtom_qa", {"model": name}, limit=1)
    assert (server.bodies[0]["temperature"], server.bodies[0].get("stop")) == (0, None)


@pytest.mark.parametrize("name", ["o3", "o4-mini", "gpt-5", "openai/gpt-5.1"])
def test_a_model_with_a_fixed_temperature_runs_once_that_is_asked_for(server, name):
    with pytest.raises(TomTasksError, match="--gen_kwargs temperature=1"):
        run(server, "openai-chat-completions", "mmtom_qa", {"model": name}, limit=1)
    run(
        server, "openai-chat-completions", "mmtom_qa", {"model": name}, limit=1, gen_kwargs={"temperature": 1}
    )
    assert [body["temperature"] for body in server.bodies] == [1]


def test_anthropic_gets_a_real_stop_string_and_the_temperature_asked_for(server):
    run(server, "anthropic-chat", "mmtom_qa", limit=1)
    run(server, "anthropic-chat", "mmtom_qa", limit=1, gen_kwargs={"temperature": 1})
    assert [(body["stop_sequences"], body["temperature"]) for body in server.bodies] == [
        (["<|no-stop|>"], temperature) for temperature in (0, 1)
    ]


def test_gguf_stops_since_it_would_send_no_budget(server):
    with pytest.raises(TomTasksError, match=r"no reply budget.*local-chat-completions"):
        run(server, "gguf", "mmtom_qa", limit=1)
    assert server.bodies == []


def test_content_in_parts_gives_its_text(server):
    plain = run(server, "local-chat-completions", "tom_generate", limit=12)
    server.content = lambda _: [{"type": "thinking", "thinking": "Surely b"}, {"type": "text", "text": "a"}]
    assert run(server, "local-chat-completions", "tom_generate", limit=12)["results"] == plain["results"]


@pytest.fixture(scope="module")
def tiny_model(tmp_path_factory):
    folder, model = (
        tmp_path_factory.mktemp("tiny"),
        GPT2LMHeadModel(GPT2Config(n_embd=8, n_layer=1, n_head=1)),
    )
    model.generation_config.max_new_tokens = 3
    model.save_pretrained(folder)
    AutoTokenizer.from_pretrained(TOKENIZER, add_bos_token=True).save_pretrained(folder)
    return {"pretrained": str(folder)}


@pytest.mark.parametrize("backend", ["hf", "hf-prefix"])
def test_the_tasks_budget_beats_the_models_own(tiny_model, backend):
    results = run(None, backend, "mmtom_qa", tiny_model, limit=1, device="cpu")
    assert (
        len(AutoTokenizer.from_pretrained(TOKENIZER).encode(results["samples"]["mmtom_qa"][0]["resps"][0][0]))
        > 20
    )


@pytest.mark.parametrize(
    ("task", "setting", "warned"),
    [("tinytom", {}, True), ("tinytom", {"add_bos_token": False}, False), ("mmtom_qa_mc", {}, False)],
)
def test_a_bos_token_is_reported_on_tiny_tom(tiny_model, task, setting, warned, caplog):
    run(None, "hf", task, tiny_model | setting, limit=2, device="cpu")
    assert ("BOS token" in caplog.text) == warned


def test_a_chat_template_is_reported_on_tiny_tom(caplog):
    evaluate("tinytom", apply_chat_template=True)
    assert "Drop --apply_chat_template" in caplog.text


@pytest.mark.parametrize("named_by", ["pretrained", "tom_tokenizer"])
def test_the_trust_flag_reaches_tiny_toms_tokenizer(named_by, monkeypatch):
    from lm_eval.config.evaluate_config import EvaluatorConfig

    def load(checkpoint):
        return AutoTokenizer.from_pretrained(TOKENIZER) if checkpoint.trust_remote_code else 1 / 0

    monkeypatch.setattr(helper_models, "load_tokenizer", load)
    monkeypatch.setattr(datasets.config, "HF_DATASETS_TRUST_REMOTE_CODE", None, raising=False)
    for trusted in (False, True):
        EvaluatorConfig(trust_remote_code=trusted)._set_trust_remote_code()
        found = scores(evaluate("tinytom", metadata={named_by: TOKENIZER}), "tinytom")
        assert ("acc_token_norm" in found) == trusted
