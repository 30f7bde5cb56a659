"""Generation over a prefix tree."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from torch import Tensor
from transformers import LogitsProcessor, LogitsProcessorList

from tom_tasks.backends.hf_prefix.attention import indices
from tom_tasks.backends.hf_prefix.choosing import sample
from tom_tasks.backends.hf_prefix.packed import PackedModel
from tom_tasks.backends.hf_prefix.scheduler import Scheduler
from tom_tasks.backends.hf_prefix.tree import Branch, Integers, depth_first

Warpers = tuple[LogitsProcessor, ...]


@dataclass(frozen=True)
class Prompt:
    tokens: Integers
    max_new_tokens: int
    ends: Callable[[list[int]], bool]
    """Whether a reply ends with its latest token."""
    stops: Sequence[str] = ()
    processors: Callable[[], LogitsProcessorList] | None = None
    """Makes the logits processors that read the request's own tokens, if it has any."""
    warpers: Warpers | None = None
    """None for a greedy reply."""
    seed: int = 0


class _Reply:
    def __init__(self, prompt: Prompt) -> None:
        self.prompt = prompt
        self.tokens: list[int] = []
        self.processors = prompt.processors() if prompt.processors else None
        # Its own generator keeps a sample from depending on the other requests.
        self._generator = np.random.default_rng(prompt.seed)

    def draw(self) -> float:
        return 1 - self._generator.random()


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
    replies: dict[int, _Reply] = {}
    for rows, logits in Scheduler(open_model(branches), branches).steps():
        requests = [row.branch.request for row in rows]
        replies |= {request: _Reply(prompts[request]) for request in requests if request not in replies}
        chosen = _next_tokens([replies[request] for request in requests], logits)
        for row, request, token in zip(rows, requests, chosen, strict=True):
            prompt, tokens = prompts[request], replies[request].tokens
            tokens.append(token)
            if len(tokens) == prompt.max_new_tokens or prompt.ends(tokens):
                yield request, replies.pop(request).tokens
            else:
                row.feed(token)


def _next_tokens(replies: Sequence[_Reply], logits: Tensor) -> list[int]:
    if any(reply.processors for reply in replies):
        logits = logits.float()
    sampled: dict[Warpers, list[int]] = defaultdict(list)
    for row, reply in enumerate(replies):
        if reply.processors:
            so_far = indices(
                np.concatenate([reply.prompt.tokens, np.array(reply.tokens, int)]), logits.device
            )
            logits[row] = reply.processors(so_far[None], logits[row, None])[0]
        if reply.prompt.warpers is not None:
            sampled[reply.prompt.warpers].append(row)
    tokens = logits.argmax(dim=-1).tolist()
    for warpers, rows in sampled.items():
        drawn = sample(logits[rows], warpers, [replies[row].draw() for row in rows])
        for row, token in zip(rows, drawn, strict=True):
            tokens[row] = token
    return tokens
