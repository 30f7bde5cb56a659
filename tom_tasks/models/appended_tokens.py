"""Leaves out the tokens that a tokenizer appends to each text, as one that was set up for fine-tuning does.

After such an EOS token, a model would start a new document instead of continuing our prompt.
"""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

from tom_tasks.utils.patching import replaced

WORD = "Once"  # any text that ends in no special token would do


def appended_by(encode: Callable[..., list[int]]) -> list[int]:
    """The tokens that it puts after a text's own."""
    whole, own = encode(WORD), encode(WORD, add_special_tokens=False)
    for start in range(len(whole)):
        if own and whole[start : start + len(own)] == own:
            return whole[start + len(own) :]
    return []


@contextmanager
def left_out(model: Any, appended: list[int]) -> Iterator[None]:
    """Changes how lm-eval's `hf` encodes for a while, and leaves its tokenizer alone.

    `hf` asks for special tokens or not by how a text begins, and a text may itself end in EOS. So each call
    first tries its text with a word at the end.
    """
    stock_encode, stock_batch_encode, count = model.tok_encode, model.tok_batch_encode, len(appended)

    def encode(
        text: str, add_special_tokens: bool | None = None, left_truncate_len: int | None = None
    ) -> list[int]:
        tokens = stock_encode(text, add_special_tokens)
        if stock_encode(text + WORD, add_special_tokens)[-count:] == appended:
            tokens = tokens[:-count]
        return tokens[-left_truncate_len:] if left_truncate_len else tokens

    def batch_encode(texts: list[str], left_truncate_len: int | None = None, **options: Any) -> Any:
        tried, _ = stock_batch_encode([texts[0] + WORD])
        if tried[0, -count:].tolist() != appended:
            return stock_batch_encode(texts, left_truncate_len=left_truncate_len, **options)
        room = left_truncate_len + count if left_truncate_len else None
        tokens, mask = stock_batch_encode(texts, left_truncate_len=room, **options)
        return tokens[:, :-count], mask[:, :-count]  # the padding is on the left

    with replaced(model, "tok_encode", encode), replaced(model, "tok_batch_encode", batch_encode):
        yield
