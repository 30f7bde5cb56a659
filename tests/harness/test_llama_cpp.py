"""A real engine. It needs `llama-server`, from conda-forge's llama.cpp.

TOM_TASKS_TEST_GGUF must name a GGUF file of SmolLM2-135M-Instruct.
"""

import os
import shutil

import pytest

from tests.harness.test_backends import run
from tests.llama_server import serving
from tests.support import scores
from tom_tasks.errors import TomTasksError

MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"
GGUF = os.environ.get("TOM_TASKS_TEST_GGUF")
pytestmark = [
    pytest.mark.slow,
    pytest.mark.skipif(not shutil.which("llama-server"), reason="llama-server is not on the path"),
    pytest.mark.skipif(not GGUF, reason=f"TOM_TASKS_TEST_GGUF names no GGUF file of {MODEL}"),
]


@pytest.fixture(scope="module")
def address():
    with serving(GGUF) as found:
        yield found


def chat(address, tasks, **arguments):
    model_args = {"model": MODEL, "base_url": f"{address}/v1/chat/completions"}
    return run(None, "local-chat-completions", tasks, model_args, **arguments)


def test_generative_tasks_get_answers(address):
    results = chat(address, "tomi,fantom_short", limit=12)
    assert scores(results, "tomi")["unanswered"] < 0.5
    assert scores(results, "fantom_short")["fact_token_f1"] > 0


def test_the_servers_cuts_are_counted(address):
    results = chat(address, "tomi", limit=8, gen_kwargs={"max_tokens": 1})
    assert results["configs"]["tomi"]["metadata"]["provenance"]["cut_replies"] == 1


def test_a_base_models_way_gets_replies(address):
    model_args = {"model": MODEL, "base_url": f"{address}/v1/completions", "tokenizer_backend": "none"}
    samples = run(None, "local-completions", "mmtom_qa", model_args, limit=4)["samples"]["mmtom_qa"]
    assert "given" in {sample["judgement"]["state"] for sample in samples}


@pytest.mark.parametrize(("backend", "path"), [("local-completions", "/v1/completions"), ("gguf", "")])
def test_a_likelihood_task_stops_and_names_a_way_that_works(address, backend, path):
    model_args = {"model": MODEL, "base_url": address + path, "tokenizer_backend": "huggingface"}
    with pytest.raises(TomTasksError, match="gguf_file=NAME"):
        run(None, backend, "tomi_mc", model_args, limit=2)
