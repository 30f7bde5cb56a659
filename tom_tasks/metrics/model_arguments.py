"""Which of --model_args tell one model from another, and which may be written down."""

import json
import re
from collections.abc import Mapping
from typing import Any
from urllib.parse import parse_qsl

from tom_tasks.utils.hashes import digest, fingerprint
from tom_tasks.utils.secrets import CREDENTIAL, without_secrets

WEIGHTS_KEYS = ("pretrained", "model", "revision", "subfolder", "gguf_file", "peft", "delta")
IDENTIFYING_KEYS = (*WEIGHTS_KEYS, "tokenizer", "dtype", "max_length")
# What else is known to change a model's replies.
SETTING_KEYS = (
    "load_in_4bit", "load_in_8bit", "bnb_4bit_quant_type", "bnb_4bit_compute_dtype", "bnb_4bit_use_double_quant",
    "quantization", "quantization_config", "autogptq", "gptqmodel", "kv_cache_dtype", "mixed_precision_dtype",
    "softmax_dtype", "enable_thinking", "think_end_token", "chat_template_args", "add_bos_token",
    "prefix_token_id", "custom_prefix_token_id", "eos_string", "tokenizer_revision", "tokenizer_backend",
    "tokenized_requests", "truncation", "max_model_len", "context_length", "lora_local_path", "steer_path",
    "backend", "engine", "seed",
)  # fmt: skip
# We write down no other text of --model_args, since it may be a secret.
PUBLIC_KEYS = (*IDENTIFYING_KEYS, *SETTING_KEYS, "path")
# They say where and how fast a model runs. The seed is a setting of the run.
HARMLESS_KEYS = (
    "batch_size", "max_batch_size", "device", "device_map", "parallelize", "max_memory_per_gpu", "max_cpu_memory",
    "offload_folder", "low_cpu_mem_usage", "logits_cache", "cache_dir", "download_dir", "trust_remote_code",
    "gpu_memory_utilization", "mem_fraction_static", "swap_space", "enforce_eager", "enable_prefix_caching",
    "max_num_seqs", "max_num_batched_tokens", "tensor_parallel_size", "pipeline_parallel_size",
    "data_parallel_size", "tp_size", "dp_size", "num_concurrent", "max_retries", "timeout", "verify_certificate",
    "ca_cert_path", "seed",
)  # fmt: skip
TASKS_OWN_KEYS = ("version", "config_source", "signature", "provenance", "no_score")
SPECIAL_TOKEN = re.compile(r"(?:bos|eos|pad|unk|start|end)_token$")  # named like a credential, but none


def arguments_among(metadata: Mapping[str, Any]) -> dict[str, Any]:
    """lm-eval merges --model_args into a task's metadata."""
    return {
        key: value
        for key, value in metadata.items()
        if key not in TASKS_OWN_KEYS and not str(key).startswith("tom_")
    }


def public_arguments(arguments: Mapping[str, Any]) -> dict[str, Any]:
    """Those that name the model or its settings, and any number or switch that is not named like a secret."""
    return {
        key: value
        for key, value in arguments.items()
        if key in PUBLIC_KEYS or (isinstance(value, int | float) and not CREDENTIAL.search(str(key)))
    }


def identity_of(arguments: Mapping[str, Any]) -> dict[str, str]:
    """Every argument that is neither harmless nor a secret, as text. Of unknown text it keeps only a digest."""
    identity = route_of(arguments)
    for key, value in arguments.items():
        if key in HARMLESS_KEYS or value is None:
            continue
        if isinstance(value, Mapping):
            value = without_secrets(value)
        if key in PUBLIC_KEYS or isinstance(value, bool):
            identity[key] = _as_text(value)
        elif key == "base_url":
            identity[key] = address_digest(str(value))
        elif SPECIAL_TOKEN.search(str(key)) or not CREDENTIAL.search(str(key)):
            is_number = isinstance(value, int | float)
            identity[str(key)] = str(value) if is_number else f"digest {fingerprint(_as_text(value))}"
    return dict(sorted(identity.items()))


def route_of(arguments: Mapping[str, Any]) -> dict[str, str]:
    """Digests of an address's query and of headers, less their credentials. A gateway may choose the model by them."""
    query = dict(parse_qsl(str(arguments.get("base_url")).partition("?")[2]))
    headers = {key: value for key, value in arguments.items() if "header" in str(key)}
    return {
        name: f"digest {fingerprint(_as_text(kept))}"
        for name, entries in {"query of base_url": query, **headers}.items()
        if isinstance(entries, Mapping) and (kept := without_secrets(entries))
    }


def address_digest(url: str) -> str:
    """A key may stand anywhere in an address, so only a digest of its host and path is kept."""
    address = re.split("[?#]", url.split("://", 1)[-1])[0]
    host, slash, path = address.partition("/")
    return "digest " + digest([host.rpartition("@")[2], slash + path])[:12]


def _as_text(value: Any) -> str:
    return json.dumps(value, sort_keys=True, default=str) if isinstance(value, dict | list) else str(value)
