"""Models with random weights and the shapes of published ones, for a machine that cannot download those."""

from typing import Any

import torch
import transformers

TOKENIZER = "HuggingFaceTB/SmolLM2-135M"


def _layers(count: int, attending: list[int], other: str = "linear_attention") -> dict[str, Any]:
    kinds = ["full_attention" if layer in attending else other for layer in range(count)]
    return {"num_hidden_layers": count, "layer_types": kinds}


def _widths(hidden: int, intermediate: int, heads: int, key_heads: int) -> dict[str, Any]:
    names = ("hidden_size", "intermediate_size", "num_attention_heads", "num_key_value_heads")
    return dict(zip(names, (hidden, intermediate, heads, key_heads), strict=True))


# Those that end in "small" have about as many weights as SmolLM2-135M, and their family's mix of layers.
SHAPES = {
    "llama-8b": ("llama", _widths(4096, 14336, 32, 8) | {"num_hidden_layers": 32}),
    "qwen3.5-4b": (
        "qwen3_5_text",
        _widths(2560, 9216, 16, 4) | _layers(32, [*range(3, 32, 4)]) | {"linear_num_value_heads": 32},
    ),
    "lfm2-1b": ("lfm2", _widths(2048, 12288, 32, 8) | _layers(16, [2, 5, 8, 10, 12, 14], "conv")),
    "qwen3.5-small": (
        "qwen3_5_text",
        _widths(768, 2688, 4, 2)
        | _layers(12, [3, 7, 11])
        | {"linear_num_key_heads": 6, "linear_num_value_heads": 6},
    ),
    "lfm2-small": ("lfm2", _widths(640, 3840, 10, 5) | _layers(16, [2, 5, 8, 10, 12, 14], "conv")),
    "granite4-small": (
        "granitemoehybrid",
        _widths(768, 2048, 12, 4)
        | _layers(12, [4, 9])
        | {"shared_intermediate_size": 2048, "num_local_experts": 0, "num_experts_per_tok": 0}
        | {"mamba_n_heads": 24, "mamba_d_head": 64, "mamba_d_state": 128},
    ),
    "nemotron-h-small": (
        "nemotron_h",
        _widths(768, 3072, 6, 2)
        | {"hybrid_override_pattern": "M-M-M-M*-M-M-M-M-M*-M-M-", "num_hidden_layers": 24}
        | {"mamba_num_heads": 24, "mamba_head_dim": 64, "ssm_state_size": 128, "n_groups": 2},
    ),
}


def build(name: str, vocabulary: int, dtype: str, device: str) -> Any:
    family, shape = SHAPES[name]
    tokens = {"vocab_size": vocabulary, "bos_token_id": 0, "eos_token_id": 0, "pad_token_id": 0}
    # With tied embeddings, a random model only repeats its last token.
    config = transformers.AutoConfig.for_model(
        family, **shape, **tokens, max_position_embeddings=8192, tie_word_embeddings=False
    )
    torch.manual_seed(0)
    with torch.device(device):
        return transformers.AutoModelForCausalLM.from_config(config, dtype=dtype).eval()
