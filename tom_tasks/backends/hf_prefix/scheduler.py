"""Feeds a tree's branches to the model in steps, starting new ones as old ones give up their slots."""

from collections import deque
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from torch import Tensor

from tom_tasks.backends.hf_prefix.attention import PackedModel
from tom_tasks.backends.hf_prefix.blocks import Span
from tom_tasks.backends.hf_prefix.tree import Branch, Integers

# Bounds the activations, masks and logits of one forward pass.
STEP_TOKENS = 512


@dataclass
class Row:
    """A branch in progress. It ends at the first step that finds nothing `pending`."""

    branch: Branch
    slots: Integers
    cached: int
    pending: Integers
    outputs: Sequence[int]

    def feed(self, token: int) -> None:
        """Continue with `token`, and ask for the logits that follow it."""
        self.pending = np.array([token])
        self.outputs = [self.cached]


class Scheduler:
    """Rows start in depth-first order, so a shared token is cached no later than its first reader's step."""

    def __init__(self, model: PackedModel, branches: Sequence[Branch]) -> None:
        self._model = model
        self._waiting = deque(branches)
        self._rows: list[Row] = []
        # How many rows use each cache slot. A slot that none uses is free.
        self._holders = np.zeros(model.capacity, dtype=np.int32)
        # Held for the next waiting branch, since the row that wrote them may end before it starts.
        self._inherited: Integers = np.arange(0)

    def steps(self) -> Iterator[tuple[list[Row], Tensor]]:
        """Yields, for each step, the row that each of its logits belongs to, and those logits.

        The logits of prompts come in depth-first order.
        """
        while scheduled := self._fill_step():
            tokens: list[Integers] = []
            spans: list[Span] = []
            readers: list[Row] = []
            outputs: list[int] = []
            packed = 0
            for row, count in scheduled:
                start, stop = row.cached, row.cached + count
                wanted = [packed + position - start for position in row.outputs if start <= position < stop]
                outputs += wanted
                readers += [row] * len(wanted)
                tokens.append(row.pending[:count])
                spans.append(Span(row.slots[:stop], count))
                row.cached = stop
                row.pending = row.pending[count:]
                packed += count
            yield readers, self._model.logits(np.concatenate(tokens), spans, outputs)
        if self._waiting:
            raise ValueError(f"A request of {self._waiting[0].size} tokens exceeds the token budget.")

    def _fill_step(self) -> list[tuple[Row, int]]:
        """Returns the next step's rows, each with the number of tokens that it may feed.

        Every unfinished row fitted into the last step, so this step has room for a token of each.
        """
        for row in self._rows:
            if not len(row.pending):
                self._holders[row.slots] -= 1
        self._rows = [row for row in self._rows if len(row.pending)]
        free = STEP_TOKENS - sum(len(row.pending) for row in self._rows)
        while free > 0 and self._waiting:
            started = self._start_next()
            if started is None:
                break
            if len(started.pending):
                self._rows.append(started)
                free -= len(started.pending)
            else:  # a repeat of the branch before it
                self._holders[started.slots] -= 1
        counts = [len(row.pending) for row in self._rows]
        if free < 0:
            counts[-1] += free  # only the newest row can be partway through its prompt
        return list(zip(self._rows, counts, strict=True))

    def _start_next(self) -> Row | None:
        """Starts the first waiting branch, or returns None if too few slots are free for it."""
        branch = self._waiting[0]
        needed = branch.size - branch.shared
        own = np.flatnonzero(self._holders == 0)[:needed]
        if len(own) < needed:
            return None
        self._waiting.popleft()
        self._holders[own] = 1
        slots = np.concatenate([self._inherited, own])  # the row takes over the hold on what it inherits
        shared_with_next = self._waiting[0].shared if self._waiting else 0
        self._inherited = slots[:shared_with_next]
        self._holders[self._inherited] += 1
        return Row(branch, slots, branch.shared, branch.tokens[branch.shared :], branch.outputs)
