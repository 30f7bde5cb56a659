"""Sliding windows, soft caps, sinks and logits processors, against stock `hf`."""

import random

import pytest
import torch
from lm_eval.api.instance import Instance
from transformers import AttentionInterface, AutoModelForCausalLM, Gemma3Config
from transformers.integrations.sdpa_attention import sdpa_attention_forward

pytestmark = pytest.mark.usefixtures("nothing_falls_back")

MIXED = {"sliding_window": 16, "layer_types": ["sliding_attention", "full_attention"]}
CAPPED = {"attn_logit_softcapping": 1.5, "final_logit_softcapping": 8.0, "query_pre_attn_scalar": 4}
GEMMA = MIXED | {"head_dim": 8, "tie_word_embeddings": False}
FAMILIES = {
    "gemma2": GEMMA | CAPPED | {"attn_implementation": "eager"},
    "gemma3_text": GEMMA,
    "mistral": {"sliding_window": 16},
    "phi3": {"sliding_window": 16},
    "olmo3": MIXED,
    "gpt_oss": MIXED | {"head_dim": 8, "num_local_experts": 3, "num_experts_per_tok": 2},
    "qwen2": MIXED | {"use_sliding_window": True},
}
# As these families' generation_config.json files have them.
OWN_SETTINGS = {
    "gemma2": {"cache_implementation": "hybrid"},
    "gemma3_text": {"cache_implementation": "hybrid", "do_sample": True, "top_k": 64, "top_p": 0.95},
    "qwen2": {"repetition_penalty": 1.1, "do_sample": True, "temperature": 0.7, "top_k": 20},
}


@pytest.fixture
def questions():
    generator = random.Random(1)
    story, *endings = ("".join(generator.choices("abcdefghij", k=size)) for size in (100, *range(1, 11)))
    return [story + ending for ending in endings]


def counted(model, call, requests):
    """The answers, and the tokens that passed through the model."""
    sizes = []
    hook = model.get_input_embeddings().register_forward_pre_hook(lambda _, ids: sizes.append(ids[0].numel()))
    answers = call(requests)
    hook.remove()
    return answers, sum(sizes)


@pytest.mark.parametrize("family", FAMILIES)
def test_the_same_answers_from_a_third_of_the_tokens(family, tiny_model, backends, to_generate, questions):
    model = tiny_model(family, **FAMILIES[family])
    model.generation_config.update(**OWN_SETTINGS.get(family, {}))
    stock, ours = backends(model)
    requests = to_generate(questions)
    (expected, many), (found, few) = (counted(model, lm.generate_until, requests) for lm in (stock, ours))
    assert found == expected
    assert len(set(found)) > 3
    assert 3 * few <= many
    requests = [Instance("loglikelihood", {}, (q, ending), 0) for q in questions for ending in ("ab", "cde")]
    (expected, many), (found, few) = (counted(model, lm.loglikelihood, requests) for lm in (stock, ours))
    assert [value for value, _ in found] == pytest.approx([value for value, _ in expected], abs=1e-3)
    assert 3 * few <= many


@pytest.mark.parametrize("family", ["gemma2", "gpt_oss", "mistral"])
@pytest.mark.parametrize(("window", "pace", "step_tokens"), [(2, "ACCELERATOR", 512), (70, "CPU", 13)])
def test_any_window_on_any_schedule(
    family, window, pace, step_tokens, request, set_pace, to_generate, to_score
):
    set_pace(pace, step_tokens=step_tokens)
    model = request.getfixturevalue("tiny_model")(family, **FAMILIES[family] | {"sliding_window": window})
    stock, ours = request.getfixturevalue("backends")(model, 160)
    assert ours.generate_until(to_generate()) == stock.generate_until(to_generate())
    request.getfixturevalue("assert_same_scores")(stock, ours, to_score)


def test_gemma_3_with_its_vision_tower(tiny_model, backends, to_generate, to_score, assert_same_scores):
    vision = {"hidden_size": 8, "intermediate_size": 8, "num_hidden_layers": 1, "num_attention_heads": 1}
    text = tiny_model("gemma3_text", **GEMMA).config.to_dict()
    model = AutoModelForCausalLM.from_config(Gemma3Config(text_config=text, vision_config=vision)).eval()
    stock, ours = backends(model)
    assert ours.generate_until(to_generate()) == stock.generate_until(to_generate())
    assert_same_scores(stock, ours, to_score)


def test_a_cap_that_the_stock_kernel_ignores(tiny_model, backends, to_score, assert_same_scores, monkeypatch):
    """Older releases of transformers run Gemma 2 on `sdpa`, without its cap."""

    def uncapped(*arguments, softcap=None, **others):
        return sdpa_attention_forward(*arguments, **others)

    monkeypatch.setitem(AttentionInterface._global_mapping, "sdpa", uncapped)
    model = tiny_model("gemma2", **FAMILIES["gemma2"])
    model.config._attn_implementation = "sdpa"
    assert_same_scores(*backends(model), to_score)


@pytest.mark.parametrize(
    "settings",
    [
        {"repetition_penalty": 2.0},
        {"no_repeat_ngram_size": 2},
        {"sequence_bias": [[[3], 2.0], [[3, 4], 9.0]]},
        {"bad_words_ids": [[token] for token in range(2, 12)]},
        {"suppress_tokens": list(range(2, 12))},
        {"begin_suppress_tokens": list(range(2, 12))},
        {"forced_eos_token_id": 5},
        {"exponential_decay_length_penalty": (2, 3.0)},
        {
            "min_new_tokens": 4,
            "sequence_bias": [[[0], 30.0]],
            "repetition_penalty": 1.3,
            "renormalize_logits": True,
        },
    ],
    ids=lambda settings: next(iter(settings)),
)
def test_logits_processors(settings, tiny_model, backends, to_generate):
    stock, ours = backends(tiny_model())
    plain, processed = to_generate(), to_generate(**settings)
    replies = ours.generate_until(plain + processed)
    assert replies[len(plain) :] == stock.generate_until(processed) != replies[: len(plain)]
    assert replies[: len(plain)] == stock.generate_until(plain)


def test_a_request_can_switch_off_the_models_own_penalty(tiny_model, backends, to_generate):
    model = tiny_model()
    model.generation_config.repetition_penalty = 2.0
    stock, ours = backends(model)
    requests = to_generate(repetition_penalty=1.0)
    assert (
        stock.generate_until(requests) == ours.generate_until(requests) != ours.generate_until(to_generate())
    )


def test_the_model_is_left_as_it_was(tiny_model, backends, to_generate):
    model = tiny_model("gpt_oss", **FAMILIES["gpt_oss"])
    _, ours = backends(model)

    def state():
        weights = [
            (name, tensor.data_ptr(), tensor.sum().item()) for name, tensor in model.state_dict().items()
        ]
        settings = (
            model.config.to_dict(),
            model.config._attn_implementation,
            model.generation_config.to_dict(),
        )
        attributes = [sorted(vars(module)) for module in model.modules()]
        return weights, settings, attributes, torch.backends.mkldnn.enabled, torch.get_num_threads()

    before = state()
    ours.generate_until(to_generate(repetition_penalty=1.2))
    assert state() == before
