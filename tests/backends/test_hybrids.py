"""Models with linear-attention, convolutional or state-space layers, against stock `hf`."""

import random

import pytest
from lm_eval.api.instance import Instance
from transformers.models.qwen3_5 import modeling_qwen3_5

MIXED = {"num_hidden_layers": 3, "layer_types": ["linear_attention", "full_attention", "linear_attention"]}
DELTA = MIXED | {"head_dim": 16, "linear_key_head_dim": 8, "linear_value_head_dim": 8}
DELTA |= {"linear_num_key_heads": 2, "linear_num_value_heads": 4}
EXPERTS = {"num_experts": 3, "num_experts_per_tok": 2, "moe_intermediate_size": 16}
MAMBA = {"mamba_n_heads": 4, "mamba_d_head": 16, "mamba_d_state": 8, "mamba_chunk_size": 64}
FAMILIES = {
    "qwen3_5_text": DELTA,
    "qwen3_next": DELTA | EXPERTS | {"shared_expert_intermediate_size": 16},
    "lfm2": {
        "num_hidden_layers": 3,
        "layer_types": ["conv", "full_attention", "conv"],
        "block_multiple_of": 8,
    },
    "granitemoehybrid": MIXED | MAMBA | {"num_local_experts": 3, "shared_intermediate_size": 16},
    "nemotron_h": {"num_hidden_layers": 4, "hybrid_override_pattern": "M*-M", "head_dim": 8, "n_groups": 2}
    | {"mamba_num_heads": 4, "mamba_head_dim": 16, "ssm_state_size": 8, "chunk_size": 64},
}


@pytest.mark.usefixtures("nothing_falls_back")
@pytest.mark.parametrize("family", FAMILIES)
@pytest.mark.parametrize(("pace", "step_tokens", "budget"), [("CPU", 37, 170), ("ACCELERATOR", 512, None)])
def test_the_same_answers_as_each_request_gets_alone(
    family, pace, step_tokens, budget, request, set_pace, prompts, to_generate
):
    set_pace(pace, step_tokens=step_tokens)
    model = request.getfixturevalue("tiny_model")(family, **FAMILIES[family], tie_word_embeddings=False)
    stock, ours = request.getfixturevalue("backends")(model, budget, batch_size=1)
    requests = to_generate(max_gen_toks=5)
    replies = ours.generate_until(requests)
    assert replies == stock.generate_until(requests)
    assert len(set(replies)) > 5
    pairs = [(prompt, ending) for prompt in prompts[:5] for ending in ("a", " abc", " abde")]
    requests = [Instance("loglikelihood", {}, pair, 0) for pair in pairs]
    request.getfixturevalue("assert_same_scores")(stock, ours, requests)


def test_a_story_passes_through_a_recurrent_layer_once(tiny_model, backends, to_generate):
    model = tiny_model("lfm2", **FAMILIES["lfm2"])
    _, ours = backends(model)
    assert ours.takes_seeds  # the trial is over
    story = "".join(random.Random(0).choices("abcdef", k=199))
    sizes = []
    model.model.layers[0].conv.in_proj.register_forward_pre_hook(
        lambda _, inputs: sizes.append(inputs[0][..., 0].numel())
    )
    ours.generate_until(to_generate([story + letter for letter in "abcdef"], max_gen_toks=1))
    assert sum(sizes) == 200 + 6


def test_a_layer_that_ignores_its_state_is_found_even_in_16_bits(
    tiny_model, backends, to_generate, fallback_lines, monkeypatch
):
    """Earlier releases of transformers read the state only for a single token."""
    chunked = modeling_qwen3_5.torch_chunk_gated_delta_rule
    monkeypatch.setattr(
        modeling_qwen3_5,
        "torch_chunk_gated_delta_rule",
        lambda *args, **kwargs: chunked(*args, **kwargs | {"initial_state": None}),
    )
    _, ours = backends(tiny_model("qwen3_5_text", **DELTA, initializer_range=0.02).bfloat16())
    ours.generate_until(to_generate(["ab"], max_gen_toks=1))
    [line] = fallback_lines()
    assert "recurrent layers start anew" in line
