"""The decoding settings that a checkpoint's generation_config.json brings into a run."""

from typing import Any

from tom_tasks.metrics.generation import Generation, is_sampled

# Each with the value at which it does nothing.
ALWAYS_APPLIED = {
    "repetition_penalty": 1,
    "encoder_repetition_penalty": 1,
    "no_repeat_ngram_size": 0,
    "encoder_no_repeat_ngram_size": 0,
    "num_beams": 1,
    "min_length": 0,
    "min_new_tokens": 0,
    "guidance_scale": 1,
    "bad_words_ids": [],
    "sequence_bias": [],
    "suppress_tokens": [],
    "begin_suppress_tokens": [],
    "stop_strings": [],
    "exponential_decay_length_penalty": None,
}
APPLIED_TO_SAMPLES = {
    "top_k": 0,
    "top_p": 1,
    "top_h": None,
    "min_p": 0,
    "typical_p": 1,
    "epsilon_cutoff": 0,
    "eta_cutoff": 0,
}
NEUTRAL = ALWAYS_APPLIED | APPLIED_TO_SAMPLES
TRANSFORMERS_DEFAULTS = {"top_k": 50}  # the one that is not neutral


def as_transformers_applies(generation: Generation, checkpoints_own: Any) -> dict[str, Any]:
    """transformers takes from the model's `generation_config` whatever the request leaves open."""
    if not generation:  # a likelihood request
        return {}
    applied = {}
    for name in NEUTRAL if is_sampled(generation) else ALWAYS_APPLIED:
        own = getattr(checkpoints_own, name, None)
        applied[name] = TRANSFORMERS_DEFAULTS.get(name) if own is None else own
    return without_neutral({**applied, **generation})


def without_neutral(generation: Generation) -> dict[str, Any]:
    return {
        name: value
        for name, value in generation.items()
        if name not in NEUTRAL or value not in (None, NEUTRAL[name])
    }
