"""Each fallback says why in one line, and gives stock `hf`'s answers."""

import pytest
import torch
from lm_eval.api.instance import Instance
from peft import PromptTuningConfig, get_peft_model
from transformers import AttentionInterface, AttentionMaskInterface

from tom_tasks.backends.hf_prefix.prompts import prompts_for
from tom_tasks.backends.hf_prefix.support import examine

LONGROPE = {"short_factor": [1.0] * 4, "long_factor": [2.0] * 4, "original_max_position_embeddings": 64}


@pytest.fixture
def assert_falls_back(backends, prompts, to_generate, to_score, fallback_lines):
    def check(model, reason):
        stock, ours = backends(model, batch_size=4)
        requests = to_generate(prompts[:3], max_gen_toks=3)
        assert ours.generate_until(requests) == stock.generate_until(requests)
        assert ours.loglikelihood(to_score[:4]) == stock.loglikelihood(to_score[:4])
        [line] = fallback_lines()
        assert reason in line

    return check


@pytest.mark.parametrize(
    ("architecture", "changes", "reason"),
    [
        (
            "t5",
            {"d_ff": 32, "d_kv": 8, "num_decoder_layers": 2, "decoder_start_token_id": 0},
            "encoder-decoder",
        ),
        ("mamba", {}, "does not use transformers' AttentionInterface"),
        ("rwkv", {}, "does not use transformers' AttentionInterface"),
        ("minimax", {"layer_types": ["linear_attention", "full_attention"]}, "linear_attention layers"),
        ("llama", {"attention_chunk_size": 16}, "attention_chunk_size"),
        ("llama", {"sliding_window": 16}, "do not hand their attention the sliding_window"),
        ("llama", {"rope_parameters": {"rope_type": "dynamic", "factor": 2.0}}, "dynamic position"),
        ("llama", {"rope_parameters": {"rope_type": "longrope", "factor": 16.0, **LONGROPE}}, "longrope"),
        ("bloom", {}, "does not use transformers' AttentionInterface"),
        ("roberta", {"is_decoder": True}, "logits differ"),  # counts positions from 1
    ],
)
def test_architectures(architecture, changes, reason, tiny_model, assert_falls_back):
    assert_falls_back(tiny_model(architecture, **changes), reason)


def test_a_layer_that_asks_for_another_window_than_its_mask_has(tiny_model, assert_falls_back):
    model = tiny_model("gemma3_text", head_dim=8, sliding_window=16)
    model.model.layers[1].self_attn.sliding_window = 64
    assert_falls_back(model, "sliding_window of its config")


def test_attention_that_takes_something_unknown(tiny_model, assert_falls_back):
    model = tiny_model()
    model.model.layers[0].self_attn.register_forward_pre_hook(
        lambda _module, args, kwargs: (args, kwargs | {"decay": 0.5}), with_kwargs=True
    )
    assert_falls_back(model, "attention takes decay")


def test_another_attention_kernel(tiny_model, assert_falls_back):
    AttentionInterface.register("maskless", AttentionInterface()["sdpa"])
    assert "maskless" not in AttentionMaskInterface()
    assert_falls_back(tiny_model(attn_implementation="maskless"), "sdpa or eager, not maskless")


def test_a_model_that_declares_a_recurrent_state(tiny_model, assert_falls_back):
    model = tiny_model()
    model._is_stateful = True
    assert_falls_back(model, "recurrent layers")


def test_attention_that_looks_ahead(tiny_model, assert_falls_back):
    model = tiny_model()
    model.model.layers[1].self_attn.is_causal = False
    assert_falls_back(model, "not causal")


def test_a_model_that_mixes_tokens_outside_attention(tiny_model, assert_falls_back):
    model = tiny_model()
    model.model.layers[0].mlp.register_forward_hook(lambda _module, _inputs, output: output.cumsum(dim=1))
    assert_falls_back(model, "logits differ")


def test_a_model_that_rejects_packed_tokens(tiny_model, assert_falls_back):
    def reject(_module, _args, kwargs):
        if not isinstance(kwargs.get("logits_to_keep", 0), int):
            raise TypeError("logits_to_keep must\nbe a number")

    model = tiny_model()
    model.register_forward_pre_hook(reject, with_kwargs=True)
    assert_falls_back(model, "TypeError: logits_to_keep must be a number")


def test_prompt_tuning(tiny_model, backends):
    model = get_peft_model(tiny_model(), PromptTuningConfig(task_type="CAUSAL_LM", num_virtual_tokens=3))
    assert "adapter adds to the prompt" in examine(backends(model)[1]).obstacle


@pytest.mark.parametrize(
    ("settings", "reason"),
    [
        ({"temperature": 0.8, "min_length": 50}, "min_length=50"),
        ({"num_beams": 2}, "num_beams=2"),
        ({"encoder_repetition_penalty": 1.5}, "encoder_repetition_penalty=1.5"),
        ({"min_length": 50, "repetition_penalty": 1.5}, "apply min_length=50."),
        ({"max_length": 120}, "max_length=120"),
    ],
)
def test_only_the_requests_that_need_it(
    settings, reason, tiny_model, backends, prompts, to_generate, fallback_lines
):
    stock, ours = backends(tiny_model(), batch_size=1)
    requests = to_generate(prompts[:2], **settings) + to_generate(prompts[:2])
    requests = [requests[index] for index in (0, 2, 1, 3)]
    torch.manual_seed(1)
    expected = stock.generate_until(requests)
    torch.manual_seed(1)
    assert ours.generate_until(requests) == expected
    [line] = fallback_lines()
    assert reason in line


def test_an_empty_prompt(tiny_model, backends, fallback_lines):
    _, ours = backends(tiny_model(), add_bos_token=False)
    assert list(prompts_for(ours, [("", {}), ("a", {})])) == [1]
    [line] = fallback_lines()
    assert "a prompt is empty" in line


def test_rolling_likelihood_is_stocks(tiny_model, backends, prompts):
    stock, ours = backends(tiny_model(), max_length=40, batch_size=4)
    requests = [Instance("loglikelihood_rolling", {}, (prompt,), 0) for prompt in prompts[:3]]
    assert ours.loglikelihood_rolling(requests) == stock.loglikelihood_rolling(requests)


def test_a_rank_detects_its_batch_size_once_whichever_path_its_requests_take(
    tiny_model, backends, prompts, to_generate, monkeypatch
):
    """Detection gathers from all ranks, so a rank that did it twice, or never, would hang the rest."""
    _, ours = backends(tiny_model(), batch_size="auto")
    ours._world_size = 2
    detections = []
    monkeypatch.setattr(ours, "_detect_batch_size", lambda *_: detections.append(None) or 2)
    greedy, beams = to_generate(prompts[:1]), to_generate(prompts[:1], num_beams=2)
    for calls, requests in enumerate([greedy, beams, greedy + beams], start=1):
        ours.generate_until(requests)
        assert len(detections) == calls
