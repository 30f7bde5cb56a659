"""Greedy generation over a prefix tree."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import torch
from transformers import LogitsProcessorList

from tom_tasks.backends.hf_prefix.attention import PackedModel
from tom_tasks.backends.hf_prefix.scheduler import Scheduler
from tom_tasks.backends.hf_prefix.tree import Branch, Integers, depth_first


@dataclass(frozen=True)
class Prompt:
    tokens: Integers
    max_new_tokens: int
    ends: Callable[[list[int]], bool]
    """Whether a reply ends with its latest token."""
    processors: Callable[[], LogitsProcessorList] | None = None
    """Makes the request's logits processors, if it has any."""


def reply_tree(prompts: Sequence[Prompt]) -> list[Branch]:
    branches = depth_first([prompt.tokens for prompt in prompts])
    for branch in branches:
        last = len(branch.tokens) - 1
        branch.shared = min(branch.shared, last)  # a repeated prompt needs logits of its own
        branch.outputs = [last]
        branch.room = prompts[branch.request].max_new_tokens - 1
    return branches


def decode(
    open_model: Callable[[Sequence[Branch]], PackedModel], prompts: Sequence[Prompt]
) -> Iterator[tuple[int, list[int]]]:
    """Yields each prompt's index and reply, as soon as that reply ends."""
    branches = reply_tree(prompts)
    replies: dict[int, list[int]] = defaultdict(list)
    processors: dict[int, LogitsProcessorList] = {}
    for rows, logits in Scheduler(open_model(branches), branches).steps():
        for row, scores, token in zip(rows, logits, logits.argmax(dim=-1).tolist(), strict=True):
            request = row.branch.request
            prompt, reply = prompts[request], replies[request]
            if prompt.processors:
                if not reply:
                    processors[request] = prompt.processors()
                so_far = torch.as_tensor(np.r_[prompt.tokens, reply], dtype=torch.long, device=scores.device)
                token = int(processors[request](so_far[None], scores[None].float()).argmax())
            reply.append(token)
            if len(reply) == prompt.max_new_tokens or prompt.ends(reply):
                processors.pop(request, None)
                yield request, replies.pop(request)
            else:
                row.feed(token)
