"""Lends a trainer's model and tokenizer to lm-eval, and hands them back as they were."""

import copy
import logging
import random
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np
import torch
from transformers import PreTrainedTokenizerBase
from transformers.modeling_utils import unwrap_model

from tom_tasks.backends.hf_prefix.model import PrefixHFLM
from tom_tasks.errors import TomTasksError

eval_logger = logging.getLogger("lm_eval.models.huggingface")
_copies: WeakKeyDictionary[Any, tuple[Any, Any]] = WeakKeyDictionary()


class InMemoryLM(PrefixHFLM):
    """Hides the model while `HFLM` is set up, which would tie its weights again."""

    _is_lent = False

    @property
    def model(self) -> Any:
        return self._model if self._is_lent else None


@contextmanager
def in_memory(model: Any, tokenizer: Any, **arguments: Any) -> Iterator[InMemoryLM]:
    if not isinstance(model, torch.nn.Module) or not isinstance(tokenizer, PreTrainedTokenizerBase):
        raise TomTasksError(
            f"Give a transformers model and its tokenizer, as objects; these are a {type(model).__name__} and a "
            f"{type(tokenizer).__name__}. For a model's name, use lm_eval."
        )
    if _is_flattened_by_fsdp1(model):
        raise TomTasksError(
            "This model is sharded with FSDP1, which keeps its weights flattened outside its own forward pass. "
            "Use FSDP2 (`fully_shard`, or `fsdp_version: 2` in accelerate's config), or evaluate a saved checkpoint."
        )
    modes = [(module, module.training) for module in model.modules()]
    model = unwrap_model(model)
    model = getattr(model, "_orig_mod", model)  # a compiled one would compile again for each shape
    level = eval_logger.level
    lm = None
    try:
        with _same_randomness(model):
            eval_logger.setLevel(logging.ERROR)  # it warns of any model that is an object
            lm = InMemoryLM(model, tokenizer=_own_copy(tokenizer), **arguments)
            eval_logger.setLevel(level)
            lm._is_lent = True
            model.eval()
            yield lm
    finally:
        eval_logger.setLevel(level)
        for module, training in modes:
            module.training = training
        if lm is not None:  # the tasks outlive the call, and must not keep the model in memory
            lm._model = lm.pretrained = None


def _is_flattened_by_fsdp1(model: Any) -> bool:
    """FSDP1 marks the parameters that it manages. Inside `summon_full_params` they have their shapes again."""
    if not any(getattr(parameter, "_fsdp_flattened", False) for parameter in model.parameters()):
        return False
    layers = (
        module for module in model.modules() if isinstance(module, torch.nn.Embedding | torch.nn.Linear)
    )
    weights = (getattr(layer, "weight", None) for layer in layers)
    return not all(isinstance(weight, torch.nn.Parameter) and weight.dim() == 2 for weight in weights)


@contextmanager
def _same_randomness(model: Any) -> Iterator[None]:
    python, numpy = random.getstate(), np.random.get_state()
    devices = {
        parameter.device for parameter in model.parameters() if parameter.device.type not in ("cpu", "meta")
    }
    try:
        with torch.random.fork_rng(
            [d.index or 0 for d in devices], device_type=min({d.type for d in devices} or {"cpu"})
        ):
            yield
    finally:
        random.setstate(python)
        np.random.set_state(numpy)


def _own_copy(tokenizer: Any) -> Any:
    """lm-eval sets a pad token, and each call leaves its padding behind. A copy is slow, so it is kept."""
    state = repr([len(tokenizer), tokenizer.special_tokens_map, tokenizer.chat_template, _marks(tokenizer)])
    if _copies.get(tokenizer, (None,))[0] != state:
        _copies[tokenizer] = state, copy.deepcopy(tokenizer)
    return _copies[tokenizer][1]


def _marks(tokenizer: Any) -> list[Any]:
    return [getattr(tokenizer, name, None) for name in ("add_bos_token", "add_eos_token", "model_max_length")]
