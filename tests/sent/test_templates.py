"""The signature says how the chat template was rendered, and which BOS token the prompts had."""

import json
from copy import deepcopy

import lm_eval
import pytest
from lm_eval.models.huggingface import HFLM

from tests.sent.support import SHORT, SWITCHED, TURNS, checkpoint, prompts, run, signed
from tests.support import evaluate
from tom_tasks.cli import main
from tom_tasks.errors import TomTasksError

OFF = {"chat_template_args": {"enable_thinking": False}}
BOS = 50256


@pytest.fixture(scope="module")
def switched(tmp_path_factory):
    return checkpoint(tmp_path_factory.mktemp("switched"), SWITCHED)


@pytest.fixture(scope="module")
def with_bos(tmp_path_factory):
    return checkpoint(tmp_path_factory.mktemp("bos"), "{{ bos_token }}" + TURNS, adds_bos=True)


def served(server, folder, **more):
    return {"model": folder, "base_url": server.url, "tokenizer_backend": "huggingface", **more}


@pytest.mark.parametrize(
    ("arguments", "thinking"),
    [
        ({}, "on"),
        ({"enable_thinking": False}, "off"),
        (OFF, "off"),
        ({"chat_template_args": {"enable_thinking": True}}, "on"),
        ({"enable_thinking": False, "chat_template_args": {"enable_thinking": True}}, "off"),
    ],
)
def test_hf_and_vllm_get_the_same_prompts_and_signature(engine, switched, arguments, thinking):
    hf, vllm = (run(backend, {"pretrained": switched, **deepcopy(arguments)}) for backend in ("hf", "vllm"))
    assert prompts(hf) == prompts(vllm)
    assert prompts(vllm)[0].endswith("</think>") == (thinking == "off")
    assert signed(hf) == signed(vllm)
    assert signed(vllm)["thinking"] == thinking


def test_vllm_heeds_the_switch_without_a_task_manager(engine, switched):
    results = lm_eval.simple_evaluate(
        model="vllm",
        model_args={"pretrained": switched, **deepcopy(OFF)},
        tasks=["mmtom_qa"],
        metadata={"tom_data": "sample"},
        apply_chat_template=True,
        limit=1,
    )
    assert (signed(results)["thinking"], prompts(results)[0][-8:]) == ("off", "</think>")


def test_vllm_heeds_the_switch_in_our_own_command(engine, switched, tmp_path, monkeypatch):
    monkeypatch.setenv("TOM_TASKS_DATA", "sample")
    model = ["--model=vllm", "--model_args", json.dumps({"pretrained": switched, **OFF})]
    flags = ["--tasks=mmtom_qa", "--limit=1", "--apply_chat_template", f"--output_path={tmp_path}"]
    assert main(["run", *model, *flags]) == 0
    assert signed(json.loads(next(tmp_path.rglob("results_*")).read_text()))["thinking"] == "off"


def test_a_model_object_is_signed_as_it_renders(switched):
    model = HFLM(switched, enable_thinking=False, device="cpu")
    results = evaluate("mmtom_qa", model, apply_chat_template=True, gen_kwargs=SHORT, limit=1, ranks=1)
    assert signed(results)["thinking"] == "off"


def test_a_system_message_may_switch_it_off(switched):
    assert signed(run("hf", {"pretrained": switched}, system_instruction="/no_think"))["thinking"] == "off"


@pytest.mark.parametrize(("task", "chat"), [("mmtom_qa", False), ("mmtom_qa_bipalm", True)])
def test_a_template_that_is_not_applied_is_not_signed(switched, task, chat):
    assert "thinking" not in signed(run("hf", {"pretrained": switched}, task, apply_chat_template=chat))


def test_other_arguments_of_the_template_are_signed(engine, switched):
    def hash_of(backend, tone):
        results = run(backend, {"pretrained": switched, "chat_template_args": {"tone": tone}})
        return signed(results)["template-args"]

    assert hash_of("hf", "Dry") == hash_of("vllm", "Dry") != hash_of("vllm", "Warm")


@pytest.mark.parametrize("arguments", [{"enable_thinking": False}, OFF])
@pytest.mark.parametrize("backend", ["local-completions", "local-chat-completions", "anthropic-chat"])
def test_a_switch_that_the_backend_ignores_is_refused(server, switched, backend, arguments):
    with pytest.raises(TomTasksError, match=rf"ignores {next(iter(arguments))}.*chat_template_kwargs"):
        run(backend, served(server, switched, **arguments))
    assert server.bodies == []


def test_a_completions_endpoint_takes_no_arguments_for_a_template(server, switched):
    generation = SHORT | {"chat_template_kwargs": {"enable_thinking": False}}
    with pytest.raises(TomTasksError, match="ignores chat_template_kwargs"):
        run("local-completions", served(server, switched), gen_kwargs=generation)
    assert server.bodies == []


def test_a_switch_that_the_template_lacks_is_refused(tmp_path):
    always_thinks = {"pretrained": checkpoint(tmp_path, TURNS + "<think>")}
    with pytest.raises(TomTasksError, match="changes nothing in this model's chat template"):
        run("hf", always_thinks | {"enable_thinking": False})


def test_a_missing_bos_token_is_signed(server, with_bos):
    def bos_of(backend, model_args):
        return signed(run(backend, model_args, apply_chat_template=False)).get("bos")

    assert bos_of("hf", {"pretrained": with_bos}) is None
    assert bos_of("hf", {"pretrained": with_bos, "add_bos_token": False}) == "no"
    assert bos_of("local-completions", served(server, with_bos)) == "no"
    assert bos_of("local-completions", served(server, with_bos, add_bos_token=True)) is None
    assert [body["prompt"][0][0] == BOS for body in server.bodies] == [False, False, True, True]


def test_a_bos_token_beside_the_templates_is_signed(server, with_bos):
    assert "bos" not in signed(run("local-completions", served(server, with_bos)))
    assert signed(run("local-completions", served(server, with_bos, add_bos_token=True)))["bos"] == "twice"
    assert server.bodies[-1]["prompt"][0][:2] == [BOS, BOS]


@pytest.mark.parametrize(("asked", "expected"), [(True, "yes"), (False, None)])
def test_a_bos_token_that_the_tokenizer_would_not_add_is_signed(switched, asked, expected):
    assert signed(run("hf", {"pretrained": switched, "add_bos_token": asked})).get("bos") == expected


@pytest.mark.parametrize("backend", ["local-completions", "local-chat-completions"])
def test_a_bos_token_that_would_not_be_sent_is_refused(server, switched, backend):
    with pytest.raises(TomTasksError, match="ignores add_bos_token=True"):
        run(backend, served(server, switched, add_bos_token=True))
    assert server.bodies == []
