"""The model's tokenizer, and which prompts will not fit its window."""

from collections.abc import Sequence
from dataclasses import asdict
from functools import lru_cache
from typing import Any

from tom_tasks.utils.options import Checkpoint, Options

WINDOW_FIELDS = ("n_positions", "max_position_embeddings", "n_ctx")  # as lm-eval's `hf` tries them
SPECIAL_TOKENS_AT_MOST = 8
PROMPTS_AT_ONCE = 256


def _load(loader: Any, checkpoint: Checkpoint, cached_only: bool) -> Any:
    arguments = asdict(checkpoint)
    return loader.from_pretrained(arguments.pop("name"), local_files_only=cached_only, **arguments)


@lru_cache(maxsize=2)
def load_tokenizer(checkpoint: Checkpoint, cached_only: bool = False) -> Any:
    from transformers import AutoTokenizer

    return _load(AutoTokenizer, checkpoint, cached_only)


def load_config(checkpoint: Checkpoint) -> Any:
    from transformers import AutoConfig

    return _load(AutoConfig, checkpoint, cached_only=True)


def _window(options: Options) -> tuple[int | None, bool]:
    """The window's size if it is known, and whether the reply has to fit in it too."""
    if options.model is None:
        return options.window, True
    config = load_config(options.model)
    sizes = (getattr(config.get_text_config(), field, None) for field in WINDOW_FIELDS)
    return options.window or next(filter(None, sizes), None), not config.is_encoder_decoder


def truncation_warning(options: Options, requests: Sequence[tuple[Any, Any]]) -> str | None:
    """`requests` holds (prompt, generation arguments) or (context, continuation)."""
    if options.tokenizer is None or not all(isinstance(prompt, str) for prompt, _ in requests):
        return None  # a chat API gets messages, and does its own counting
    try:
        # A local model was loaded before its tasks, so its files are in the cache.
        window, shared = _window(options)
        if window is None:
            return None
        tokenizer = load_tokenizer(options.tokenizer, cached_only=True)
    except Exception:  # not a transformers model: its window is simply unknown
        return None

    doubtful = []
    for prompt, rest in requests:
        if not shared:
            text, room = prompt, window
        elif isinstance(rest, str):
            text, room = prompt + rest, window + 1  # the last token is predicted, not read
        else:
            text, room = prompt, window - _reply_budget(rest)
        if len(text.encode()) + SPECIAL_TOKENS_AT_MOST > room:  # no token is shorter than a byte
            doubtful.append((prompt, text, room))
    cut = set()
    for start in range(0, len(doubtful), PROMPTS_AT_ONCE):
        batch = doubtful[start : start + PROMPTS_AT_ONCE]
        encoded = tokenizer([text for _, text, _ in batch], verbose=False)["input_ids"]
        cut |= {prompt for (prompt, _, room), ids in zip(batch, encoded, strict=True) if len(ids) > room}
    if not cut:
        return None
    return (
        f"{len(cut)} of {len({prompt for prompt, _ in requests})} prompts do not fit the model's window of "
        f"{window} tokens and will lose their beginning, where the story is. Use a model with a longer "
        "window, raise max_length in --model_args, or lower --num_fewshot or --gen_kwargs max_gen_toks."
    )


def _reply_budget(generation: dict[str, Any]) -> int:
    names = ("max_gen_toks", "max_new_tokens", "max_tokens", "max_completion_tokens")
    return next((int(generation[name]) for name in names if generation.get(name) is not None), 256)
