"""Says why a model or a request must take the stock path. Anything not known to be exact takes it."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np
import torch
from lm_eval.models.huggingface import HFLM
from transformers import PretrainedConfig, PreTrainedModel

from tom_tasks.backends.hf_prefix.attention import UnsupportedAttentionError
from tom_tasks.backends.hf_prefix.pace import pace_of
from tom_tasks.backends.hf_prefix.packed import Footprint, PackedModel
from tom_tasks.backends.hf_prefix.recurrence import mixers_of
from tom_tasks.backends.hf_prefix.tree import Span

PLAIN_LAYERS = ("full_attention", "sliding_attention", "mlp", "moe")
# Generation settings that `model` applies itself, or that only beam search reads.
SETTINGS_WITH_ANY_VALUE = frozenset(
    {"eos_token_id", "max_new_tokens", "bos_token_id", "pad_token_id", "decoder_start_token_id"}
    | {"do_sample"}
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
    """Returns the names of the settings that would change plain greedy decoding or sampling.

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


class Verdict(NamedTuple):
    obstacle: str | None
    footprint: Footprint


def examine(lm: HFLM) -> Verdict:
    if lm.backend != "causal":
        return Verdict("the model is an encoder-decoder", Footprint())
    if obstacle := _architecture_obstacle(lm.model):
        return Verdict(obstacle, Footprint())
    try:
        return _trial(lm)
    except UnsupportedAttentionError as error:
        return Verdict(str(error), Footprint())
    except Exception as error:  # foreign model code can fail in any way; the stock path may still work
        failure = f"{type(error).__name__}: {' '.join(str(error).split())}"
        return Verdict(f"the model failed on packed tokens ({failure})", Footprint())


def _architecture_obstacle(model: PreTrainedModel) -> str | None:
    """Finds what a short trial could miss, because it shows only in long prompts or after certain tokens."""
    config = model.config.get_text_config()
    layer_types = getattr(config, "layer_types", None) or ()
    recurrent = {mixer.layer_idx for mixer in mixers_of(model)}
    others = {
        kind for layer, kind in enumerate(layer_types) if kind not in PLAIN_LAYERS and layer not in recurrent
    }
    if others:
        return f"the model has {', '.join(sorted(others))} layers"
    if getattr(model, "_is_stateful", False) and not recurrent:
        return "the model has recurrent layers of an unknown kind"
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


def _trial(lm: HFLM) -> Verdict:
    """Runs two short prompts with a shared start on our path and on the stock path, and compares the logits.

    This finds models that mix tokens outside their attention, or count positions on their own.
    """
    stem = 4  # tokens that the prompts share
    arm = 3  # further tokens of each
    tokens = np.random.default_rng(0).integers(lm.vocab_size, size=stem + 2 * arm)
    left = np.arange(stem + arm)
    right = np.concatenate([np.arange(stem), np.arange(stem + arm, len(tokens))])
    arms = [Span(left, arm, [stem]), Span(right, arm, [stem])]
    packed = PackedModel(lm.model, lm.device, lm.mixed_precision_dtype, len(tokens), pace_of(lm.device))
    packed.logits(tokens[:stem], [Span(left[:stem], stem, [0, stem])], outputs=[])
    ours = packed.logits(tokens[stem:], arms, outputs=range(2 * arm))
    prompts = torch.as_tensor(np.stack([tokens[left], tokens[right]]), device=lm.device)
    stock = lm._model_call(prompts)[:, stem:].flatten(0, 1)

    obstacle = _window_obstacle(packed) or _logits_obstacle(lm, ours, stock)
    if not obstacle and packed.recurrence.spoil_states():
        # A lost state may change so short a prompt's logits no more than rounding does.
        spoiled = packed.logits(tokens[stem:], arms, outputs=range(2 * arm))
        if not spoiled.isnan().all():
            obstacle = "the model's recurrent layers start anew when they get several tokens"
    return Verdict(obstacle, packed.footprint())


def _window_obstacle(packed: PackedModel) -> str | None:
    config = packed.model.config.get_text_config()
    if any(window != _declared_window(config, layer) for layer, window in packed.windows):
        return "the model's layers do not hand their attention the sliding_window of its config"
    return None


def _logits_obstacle(lm: HFLM, ours: torch.Tensor, stock: torch.Tensor) -> str | None:
    precision = max(
        torch.finfo(dtype).eps
        for dtype in (stock.dtype, lm.mixed_precision_dtype or lm.model.dtype, lm.model.dtype)
    )
    ours, stock = (logits.float() - logits.float().mean(dim=-1, keepdim=True) for logits in (ours, stock))
    difference = float((ours - stock).norm() / stock.norm())
    if difference <= max(1e-4, 10 * precision):
        return None
    return f"the model's logits differ by {difference:.2%} when its tokens are packed"
