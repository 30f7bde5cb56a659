"""Says why a model or a request must take the stock path. Anything not known to be exact takes it."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import torch
from lm_eval.models.huggingface import HFLM
from transformers import PretrainedConfig, PreTrainedModel

from tom_tasks.backends.hf_prefix.attention import PackedModel, UnsupportedAttentionError
from tom_tasks.backends.hf_prefix.blocks import Span

# Generation settings that `model` applies itself, or that greedy decoding never reads.
SETTINGS_WITH_ANY_VALUE = frozenset(
    {"eos_token_id", "max_new_tokens", "bos_token_id", "pad_token_id", "decoder_start_token_id"}
    | {"temperature", "top_k", "top_p", "top_h", "min_p", "typical_p", "epsilon_cutoff", "eta_cutoff"}
    | {"length_penalty", "early_stopping", "use_cache", "transformers_version", "_from_model_config"}
)
# Those that give a logits processor which reads only a request's own tokens. `min_length`, the `encoder_` ones and
# `forced_bos_token_id` are not among them: `hf` counts a batch's padding in these.
PROCESSOR_SETTINGS = frozenset(
    {"repetition_penalty", "no_repeat_ngram_size", "sequence_bias", "bad_words_ids", "min_new_tokens"}
    | {"suppress_tokens", "begin_suppress_tokens", "forced_eos_token_id", "exponential_decay_length_penalty"}
    | {"remove_invalid_values", "renormalize_logits"}
)
# Layouts of one and the same keys and values. Gemma's settings name "hybrid".
EXACT_CACHES = (
    "dynamic",
    "static",
    "hybrid",
    "sliding_window",
    "offloaded",
    "offloaded_static",
    "offloaded_hybrid",
)
# The values at which other settings do nothing, besides None and False.
NEUTRAL_SETTINGS = {
    "num_beams": 1,
    "num_beam_groups": 1,
    "num_return_sequences": 1,
    "repetition_penalty": 1.0,
    "encoder_repetition_penalty": 1.0,
    "guidance_scale": 1.0,
    "diversity_penalty": 0.0,
    "no_repeat_ngram_size": 0,
    "encoder_no_repeat_ngram_size": 0,
    "min_length": 0,
    "min_new_tokens": 0,
}


def active_settings(settings: Mapping[str, Any]) -> set[str]:
    """Returns the names of the settings that would change plain greedy decoding.

    `settings` are what `generate` would use: the model's own, overridden by the request's.
    """
    return {
        name
        for name, value in settings.items()
        if name not in SETTINGS_WITH_ANY_VALUE
        and value is not None
        and value is not False
        and value != NEUTRAL_SETTINGS.get(name)
        and not (name == "cache_implementation" and value in EXACT_CACHES)
    }


def generation_obstacle(settings: Mapping[str, Any]) -> str | None:
    others = [f"{name}={settings[name]!r}" for name in sorted(active_settings(settings) - PROCESSOR_SETTINGS)]
    return f"it does not apply {', '.join(others)}" if others else None


def model_obstacle(lm: HFLM) -> str | None:
    if lm.backend != "causal":
        return "the model is an encoder-decoder"
    return _architecture_obstacle(lm.model) or _trial_obstacle(lm)


def _architecture_obstacle(model: PreTrainedModel) -> str | None:
    """Finds what a short trial could miss, because it shows only in long prompts or after certain tokens."""
    config = model.config.get_text_config()
    layer_types = set(getattr(config, "layer_types", None) or ())
    if other_layers := layer_types - {"full_attention", "sliding_attention"}:
        return f"the model has {', '.join(sorted(other_layers))} layers"
    if getattr(model, "_is_stateful", False):
        return "the model has recurrent layers"
    if not layer_types and getattr(config, "attention_chunk_size", None):
        return "the model's attention has an attention_chunk_size"
    if config._attn_implementation not in ("sdpa", "eager"):
        return f"it needs attn_implementation=sdpa or eager, not {config._attn_implementation}"
    for module in model.modules():
        rope_type = str(getattr(module, "rope_type", ""))
        if "dynamic" in rope_type or "longrope" in rope_type:
            return f"the model's {rope_type} position encoding changes with the length of a batch"
    if getattr(config, "attn_temperature_tuning", False):
        return "the model scales attention by a token's place in the batch"
    for adapter in getattr(model, "peft_config", {}).values():
        if adapter.is_prompt_learning or getattr(adapter, "alora_invocation_tokens", None):
            return "the model's adapter adds to the prompt or depends on it"
    return None


def _declared_window(config: PretrainedConfig, layer: int | None) -> int | None:
    """Returns the sliding window that the config gives this layer, which is what the stock path masks by.

    A layer may ask us for a different window, and a trial's prompt is too short for its logits to show that.
    """
    layer_types = getattr(config, "layer_types", None) or ["sliding_attention"]
    if layer is not None and layer < len(layer_types):
        slides = layer_types[layer] == "sliding_attention"
    else:
        slides = "sliding_attention" in layer_types
    if not slides:
        return None
    return getattr(config, "sliding_window", None) or None


def _trial_obstacle(lm: HFLM) -> str | None:
    """Runs two short prompts with a shared start on our path and on the stock path, and compares the logits.

    This finds models that mix tokens outside their attention, or count positions on their own.
    """
    stem = 4  # tokens that the prompts share
    arm = 3  # further tokens of each
    tokens = np.random.default_rng(0).integers(lm.vocab_size, size=stem + 2 * arm)
    left = np.arange(stem + arm)
    right = np.concatenate([np.arange(stem), np.arange(stem + arm, len(tokens))])
    packed = PackedModel(lm.model, lm.device, lm.mixed_precision_dtype, capacity=len(tokens))
    try:
        packed.logits(tokens[:stem], [Span(left[:stem], stem)], outputs=[])
        ours = packed.logits(tokens[stem:], [Span(left, arm), Span(right, arm)], outputs=range(2 * arm))
    except UnsupportedAttentionError as error:
        return str(error)
    except Exception as error:  # foreign model code can fail in any way; the stock path may still work
        return f"the model failed on packed tokens ({type(error).__name__}: {' '.join(str(error).split())})"
    config = lm.model.config.get_text_config()
    if any(window != _declared_window(config, layer) for layer, window in packed.windows):
        return "the model's layers do not hand their attention the sliding_window of its config"
    prompts = torch.as_tensor(np.stack([tokens[left], tokens[right]]), device=lm.device)
    stock = lm._model_call(prompts)[:, stem:].flatten(0, 1)
    precision = max(
        torch.finfo(dtype).eps
        for dtype in (stock.dtype, lm.mixed_precision_dtype or lm.model.dtype, lm.model.dtype)
    )
    ours, stock = (logits.float() - logits.float().mean(dim=-1, keepdim=True) for logits in (ours, stock))
    difference = float((ours - stock).norm() / stock.norm())
    if difference <= max(1e-4, 10 * precision):
        return None
    return f"the model's logits differ by {difference:.2%} when its tokens are packed"
