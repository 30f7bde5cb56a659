"""On random trees and budgets, every token must see exactly its own prefix."""

from dataclasses import replace
from unittest.mock import patch

import numpy as np
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st

from tom_tasks.backends.hf_prefix import scheduler
from tom_tasks.backends.hf_prefix.attention import visible
from tom_tasks.backends.hf_prefix.blocks import plan_stacks
from tom_tasks.backends.hf_prefix.decoding import Prompt, decode
from tom_tasks.backends.hf_prefix.pace import ACCELERATOR, CPU
from tom_tasks.backends.hf_prefix.packed import PackedModel
from tom_tasks.backends.hf_prefix.recurrence import ROOT, Recurrence, plan_batches
from tom_tasks.backends.hf_prefix.scheduler import Scheduler
from tom_tasks.backends.hf_prefix.tree import Span, depth_first

MODULUS = 7


def next_token(tokens):
    return sum((position + 1) * (token + 1) for position, token in enumerate(tokens)) % MODULUS


class ChecksumModel:
    """Caches tokens in place of keys, and predicts a checksum of those that the planned masks show.

    Its recurrent state is the list of all tokens so far, which must be what attention sees.
    """

    def __init__(self, capacity, pace=CPU):
        self.capacity, self.pace = capacity, pace
        self.pool = np.full(capacity, -1)
        self.recurrence = Recurrence(torch.nn.Module(), pace)
        self.recurrence.mixers = [None]
        self.forget = self.recurrence.forget
        self.states = {ROOT: []}

    def logits(self, tokens, spans, outputs):
        assert len(tokens) <= self.pace.step_tokens
        assert len(spans) <= self.pace.most_rows
        self.pool[np.concatenate([span.path[-span.new :] for span in spans])] = tokens
        seen = {}
        for stack in plan_stacks(spans, self.pace, None):
            for queries, slots, mask in zip(
                *stack[:2], visible(stack, None, None, "cpu").numpy(), strict=True
            ):
                seen |= {
                    query: self.pool[slots[row]].tolist() for query, row in zip(queries, mask, strict=True)
                }
        for batch in plan_batches(self.recurrence._runs(spans), self.pace.cuts_recurrence):
            before = [self.states[run.before] for run in batch]
            for run, state in zip(batch, before, strict=True):
                self.states[run.after] = state + tokens[run.start : run.start + run.length].tolist()
                assert self.states[run.after] == seen[run.start + run.length - 1]
        return torch.eye(MODULUS)[[next_token(seen[output]) for output in outputs]]


runs = st.lists(st.tuples(st.integers(0, 1), st.sampled_from([1, 2, 7, 70, 300])), min_size=1, max_size=3)
sequences = runs.map(lambda pairs: [token for token, length in pairs for _ in range(length)])
paces = st.sampled_from([CPU, ACCELERATOR, replace(ACCELERATOR, step_tokens=40, most_rows=3)])


@settings(max_examples=150, deadline=None, derandomize=True, database=None)
@given(
    st.lists(st.tuples(sequences, st.integers(1, 12)), min_size=1, max_size=12),
    st.integers(0, 20) | st.integers(0, 400),
    paces,
    st.integers(1, 3),
)
def test_every_reply_follows_from_its_own_prompt(requests, spare_slots, pace, growth):
    expected = {}
    for index, (tokens, limit) in enumerate(requests):
        reply = expected[index] = []
        while len(reply) < limit and reply[-1:] != [0]:
            reply.append(next_token(tokens + reply))
    prompts = [Prompt(np.array(tokens), limit, lambda reply: reply[-1] == 0) for tokens, limit in requests]
    models = []

    def open_model(tree):
        models.append(ChecksumModel(max(branch.size for branch in tree) + spare_slots, pace))
        return models[0]

    with patch.object(scheduler, "GROWTH", growth):  # so small that replies must give way to each other
        assert dict(decode(open_model, prompts)) == expected
    assert not models[0].recurrence._places


def test_a_branch_that_can_never_fit_is_an_error():
    with pytest.raises(ValueError, match="exceeds the token budget"):
        list(Scheduler(ChecksumModel(3), depth_first([[1, 1, 1, 1]])).steps())


@pytest.mark.parametrize("pace", [CPU, ACCELERATOR])
def test_a_storys_questions_share_a_block_and_other_stories_do_not(pace):
    stories = [np.arange(0, 500), np.arange(500, 1000)]
    spans = [Span(np.append(stories[row // 4], 1000 + row), 1) for row in range(8)]
    [stack] = plan_stacks(spans, pace, None)
    assert (stack.queries.shape, stack.slots.shape) == ((2, 4), (2, 512))


def test_everything_is_made_on_the_models_device(tiny_model):
    """The meta device stands in for an accelerator: it too refuses tensors from the CPU."""
    model = PackedModel(tiny_model().to("meta", torch.float16), torch.device("meta"), None, 5, ACCELERATOR)
    logits = model.logits(np.arange(5), [Span(np.arange(4), 4), Span(np.array([0, 1, 4]), 1)], outputs=[3, 4])
    assert (logits.device.type, logits.dtype, len(logits)) == ("meta", torch.float16, 2)
