"""Chooses each reply's next token from its logits, as transformers would."""

import torch
from torch import Tensor
from transformers import LogitsProcessor, TopKLogitsWarper

ROWS_AT_ONCE = 64  # a warper holds several float32 copies of their logits


def is_warper(processor: LogitsProcessor) -> bool:
    """These shape a sample's distribution. They read no tokens, so that many replies can share one."""
    return type(processor).__name__.endswith("LogitsWarper")


def sample(logits: Tensor, warpers: tuple[LogitsProcessor, ...], draws: list[float]) -> list[int]:
    """Each row gets the token at which its cumulative probability reaches its draw, which is in (0, 1]."""
    thresholds = torch.tensor(draws, device=logits.device)[:, None]
    parts = zip(logits.split(ROWS_AT_ONCE), thresholds.split(ROWS_AT_ONCE), strict=True)
    return torch.cat([_sample(scores.float(), warpers, own) for scores, own in parts]).flatten().tolist()


def _sample(scores: Tensor, warpers: tuple[LogitsProcessor, ...], thresholds: Tensor) -> Tensor:
    tokens = torch.arange(scores.shape[1], device=scores.device).expand_as(scores)
    for warper in warpers:
        scores = warper(None, scores)
        if isinstance(warper, TopKLogitsWarper):  # so that the later ones need not sort the whole vocabulary
            left = int((scores != -torch.inf).sum(dim=1).max())
            tokens = scores.topk(left, sorted=False).indices.sort().values
            scores = scores.gather(1, tokens)
    cumulative = scores.softmax(dim=1).cumsum(dim=1)
    if cumulative[:, -1].isnan().any():
        raise ValueError(
            "Cannot sample: the model's logits hold NaN. In float16, try dtype=bfloat16 or float32."
        )
    return tokens.gather(1, torch.searchsorted(cumulative, thresholds * cumulative[:, -1:]))
