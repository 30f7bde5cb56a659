"""On random trees and budgets, every token must see exactly its own prefix."""

import numpy as np
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st

from tom_tasks.backends.hf_prefix.attention import PackedModel
from tom_tasks.backends.hf_prefix.blocks import Span, plan_blocks
from tom_tasks.backends.hf_prefix.decoding import Prompt, decode
from tom_tasks.backends.hf_prefix.scheduler import STEP_TOKENS, Scheduler
from tom_tasks.backends.hf_prefix.tree import depth_first

MODULUS = 7


def next_token(tokens):
    return sum((position + 1) * (token + 1) for position, token in enumerate(tokens)) % MODULUS


class ChecksumModel:
    """Caches tokens in place of keys, and predicts a checksum of those that the planned masks show."""

    def __init__(self, capacity):
        self.capacity = capacity
        self.pool = np.full(capacity, -1)

    def logits(self, tokens, spans, outputs):
        assert len(tokens) <= STEP_TOKENS
        self.pool[np.concatenate([span.path[-span.new :] for span in spans])] = tokens
        seen = [block.slots[row] for block in plan_blocks(spans) for row in block.visible]
        return torch.eye(MODULUS)[[next_token(self.pool[seen[output]].tolist()) for output in outputs]]


runs = st.lists(st.tuples(st.integers(0, 1), st.sampled_from([1, 2, 70, 300])), min_size=1, max_size=3)
sequences = runs.map(lambda pairs: [token for token, length in pairs for _ in range(length)])


@settings(max_examples=60, deadline=None, derandomize=True, database=None)
@given(st.lists(st.tuples(sequences, st.integers(1, 6)), min_size=1, max_size=12), st.integers(0, 400))
def test_every_reply_follows_from_its_own_prompt(requests, spare_slots):
    expected = {}
    for index, (tokens, limit) in enumerate(requests):
        reply = expected[index] = []
        while len(reply) < limit and reply[-1:] != [0]:
            reply.append(next_token(tokens + reply))
    prompts = [Prompt(np.array(tokens), limit, lambda reply: reply[-1] == 0) for tokens, limit in requests]
    replies = decode(lambda tree: ChecksumModel(max(branch.size for branch in tree) + spare_slots), prompts)
    assert dict(replies) == expected


def test_a_branch_that_can_never_fit_is_an_error():
    with pytest.raises(ValueError, match="exceeds the token budget"):
        list(Scheduler(ChecksumModel(3), depth_first([[1, 1, 1, 1]])).steps())


def test_a_storys_questions_share_a_block_and_other_stories_do_not():
    stories = [np.arange(0, 500), np.arange(500, 1000)]
    spans = [Span(np.append(stories[row // 4], 1000 + row), 1) for row in range(8)]
    assert [block.visible.shape for block in plan_blocks(spans)] == [(4, 504), (4, 504)]


def test_everything_is_made_on_the_models_device(tiny_model):
    """The meta device stands in for an accelerator: it too refuses tensors from the CPU."""
    model = PackedModel(tiny_model().to("meta", torch.float16), torch.device("meta"), None, capacity=5)
    logits = model.logits(np.arange(5), [Span(np.arange(4), 4), Span(np.array([0, 1, 4]), 1)], outputs=[3, 4])
    assert (logits.device.type, logits.dtype, len(logits)) == ("meta", torch.float16, 2)
