"""The same checks on real vLLM and litellm. Neither is a dependency, so each test is skipped without its library.

Run this file by itself, since the other tests put stand-ins in the libraries' place.
"""

import json
import shutil
import subprocess
import sys

import pytest
from huggingface_hub import snapshot_download

from tests.sent.support import run, signed
from tom_tasks.errors import TomTasksError

pytestmark = pytest.mark.slow

DEFAULT_ON = "{% if enable_thinking is not defined %}{% set enable_thinking = true %}{% endif %}"
CLOSED_IF_OFF = "{% if add_generation_prompt and not enable_thinking %}<think></think>{% endif %}"


@pytest.fixture(scope="module")
def switched(tmp_path_factory):
    pytest.importorskip("vllm")
    files = ["*.json", "merges.txt", "model.safetensors"]
    folder = tmp_path_factory.mktemp("real") / "model"
    shutil.copytree(snapshot_download("HuggingFaceTB/SmolLM2-135M-Instruct", allow_patterns=files), folder)
    config = json.loads((folder / "tokenizer_config.json").read_text())
    config["chat_template"] = DEFAULT_ON + config["chat_template"] + CLOSED_IF_OFF
    (folder / "tokenizer_config.json").write_text(json.dumps(config))
    return str(folder)


def seen_on(backend, model_args, folder):
    """vLLM gives its memory back only as its process ends."""
    model = [f"--model={backend}", "--model_args", json.dumps(model_args), "--device=cpu"]
    task = [
        "--tasks=mmtom_qa",
        "--limit=4",
        '--metadata={"tom_data": "sample"}',
        "--gen_kwargs=max_gen_toks=8",
    ]
    saving = ["--log_samples", f"--output_path={folder}"]
    subprocess.run(
        [sys.executable, "-m", "lm_eval", *model, *task, *saving, "--apply_chat_template"], check=True
    )
    samples = list(map(json.loads, next(folder.rglob("samples_*")).read_text().splitlines()))
    return {
        "signature": signed(json.loads(next(folder.rglob("results_*")).read_text())),
        "prompts": [sample["arguments"]["gen_args_0"]["arg_0"] for sample in samples],
        "replies": [sample["resps"] for sample in samples],
    }


@pytest.mark.parametrize(
    ("arguments", "thinking"), [({}, "on"), ({"chat_template_args": {"enable_thinking": False}}, "off")]
)
def test_hf_and_vllm_agree(switched, arguments, thinking, tmp_path):
    model_args = {"pretrained": switched, "dtype": "float32", "max_length": 2048, **arguments}
    on_vllm = seen_on("vllm", model_args | {"enforce_eager": True}, tmp_path / "vllm")
    assert on_vllm == seen_on("hf", model_args, tmp_path / "hf")
    assert on_vllm["signature"]["thinking"] == thinking


@pytest.fixture
def litellm(monkeypatch):
    monkeypatch.setenv("LITELLM_LOCAL_MODEL_COST_MAP", "True")  # or it downloads its table of models
    return pytest.importorskip("litellm")


@pytest.mark.parametrize("name", ["openai/gpt-5-mini", "openai/gpt-6", "openai/o3", "openai/gpt-4o"])
def test_litellm_sends_the_temperature_that_is_signed(litellm, server, name):
    def ask(temperature):
        generation = {"api_base": server.url, "temperature": temperature}
        return run("litellm", {"model": name}, gen_kwargs=generation, limit=1)

    if name != "openai/gpt-4o":
        with pytest.raises(TomTasksError, match="temperature=1"):
            ask(0)
    temperature = 0 if name == "openai/gpt-4o" else 1
    assert ("temperature=1" in signed(ask(temperature))["sampling"]) == bool(temperature)
    assert [(body["temperature"], "stop" in body) for body in server.bodies] == [(temperature, False)]


@pytest.mark.parametrize(
    ("name", "generation", "message"),
    [
        ("anthropic/claude-opus-5", {}, "temperature=1"),
        ("anthropic/claude-opus-5", {"temperature": 1, "top_p": 0.9}, "top_p"),
        ("openai/gpt-4o", {"reasoning_effort": "high"}, "reasoning_effort"),
    ],
)
def test_what_litellm_drops_is_refused(litellm, server, name, generation, message):
    with pytest.raises(TomTasksError, match=message):
        run("litellm", {"model": name}, gen_kwargs={"api_base": server.url, **generation})
    assert server.bodies == []


def test_our_list_of_claudes_is_litellms(litellm):
    from tom_tasks.models.hosted import CLAUDE_FROM_4_7

    claudes = {name: entry for name, entry in litellm.model_cost.items() if name.startswith("claude-")}
    rejecting = {name for name, entry in claudes.items() if entry.get("supports_sampling_params") is False}
    assert set(filter(CLAUDE_FROM_4_7.search, claudes)) == rejecting
