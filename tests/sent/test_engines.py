"""The windows and the finish reasons of vLLM and SGLang."""

from types import SimpleNamespace

import pytest
from lm_eval.models.sglang_generate_API import SGLANGGENERATEAPI

from tests.sent.support import checkpoint, replies, run, signed
from tests.support import ScriptedLM, evaluate
from tom_tasks.errors import TomTasksError
from tom_tasks.models import engines


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return checkpoint(tmp_path_factory.mktemp("tiny"))


def share_cut_off(results):
    return results["configs"]["mmtom_qa"]["metadata"]["provenance"]["cut_replies"]


@pytest.mark.parametrize(("spare", "is_cut"), [(1, False), (0, True), (-1, True)])
def test_vllm_keeps_one_token_of_its_window_from_a_likelihood_request(engine, folder, spare, is_cut):
    run("vllm", {"pretrained": folder}, "mmtom_qa_mc", limit=1)
    length = max(map(len, engine.prompts))
    engine.prompts.clear()
    results = run("vllm", {"pretrained": folder, "max_length": length + spare}, "mmtom_qa_mc", limit=1)
    assert (max(map(len, engine.prompts)) < length) == ("window" in signed(results)) == is_cut


@pytest.mark.parametrize(("reason", "share"), [("length", 1), ("stop", 0)])
def test_vllm_says_which_replies_were_cut_off(engine, folder, reason, share):
    engine.finish_reason = reason
    results = run("vllm", {"pretrained": folder})
    assert (share_cut_off(results), replies(results)) == (share, ["a", "a"])


def test_a_stop_string_leaves_no_part_of_our_mark(engine, folder):
    engine.finish_reason = "length"
    assert replies(run("vllm", {"pretrained": folder}, gen_kwargs={"until": [":"]})) == ["a", "a"]


def test_vllm_with_no_batch_size_keeps_the_replies_of_the_calls_that_ended(
    engine, folder, monkeypatch, tmp_path
):
    def ask():
        return run("vllm", {"pretrained": folder}, limit=6, batch_size="auto", use_cache=str(tmp_path / "c"))

    def interrupted(prompts, **_):
        if len(engine.prompts) + len(prompts) > 4:
            raise KeyboardInterrupt
        return generate(prompts)

    monkeypatch.setattr(engines, "REQUESTS_AT_ONCE", 2)
    generate, engine.generate = engine.generate, interrupted
    with pytest.raises(KeyboardInterrupt):
        ask()
    assert len(engine.prompts) > 2
    engine.generate = generate
    assert replies(ask()) == ["a"] * 6
    assert len(engine.prompts) == 6


def test_sglang_is_advised_its_own_argument():
    class SGLangLM(ScriptedLM):
        """It has only the name of lm-eval's class."""

    with pytest.raises(TomTasksError, match="--model_args context_length=32768"):
        evaluate("mmtom_qa", SGLangLM(), metadata={"context_length": 512}, gen_kwargs={"max_gen_toks": 512})


@pytest.fixture
def sglang(monkeypatch, folder, server):
    """Its server's answer is given in place of the call."""
    said = SimpleNamespace(reason="stop", model_args={"model": folder, "base_url": f"{server.url}/generate"})

    def model_call(self, messages, **_):
        return [{"text": "a", "meta_info": {"finish_reason": {"type": said.reason}}} for _ in messages]

    monkeypatch.setattr(SGLANGGENERATEAPI, "model_call", model_call)
    return said


@pytest.mark.parametrize(("reason", "share"), [("length", 1), ("stop", 0)])
def test_sglangs_server_says_which_replies_were_cut_off(sglang, reason, share):
    sglang.reason = reason
    assert share_cut_off(run("sglang-generate", sglang.model_args)) == share


def test_a_reply_that_sglang_broke_off_is_no_answer(sglang):
    sglang.reason = "abort"
    with pytest.raises(TomTasksError, match="broke it off"):
        run("sglang-generate", sglang.model_args)
