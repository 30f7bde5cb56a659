"""Feeds a tree's branches to the model in steps, starting new ones as old ones give up their slots."""

from collections import deque
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace

import numpy as np
from torch import Tensor

from tom_tasks.backends.hf_prefix.packed import PackedModel
from tom_tasks.backends.hf_prefix.tree import Branch, Integers, Span, common_prefix_length, forks_of

# The slots that a reply gets at a time. Most replies end far below their budget, so that is never set aside.
GROWTH = 32


@dataclass
class Row:
    """A branch in progress. It ends at the first step that finds nothing `pending`."""

    branch: Branch
    slots: Integers
    forks: Sequence[int]
    cached: int
    pending: Integers
    outputs: Sequence[int]
    fed: list[int] = field(default_factory=list)

    def feed(self, token: int) -> None:
        """Continue with `token`, and ask for the logits that follow it."""
        self.fed.append(token)
        self.pending = np.array([token])
        self.outputs = [self.cached]


class Scheduler:
    """Rows start in depth-first order, so a shared token is cached no later than its first reader's step."""

    def __init__(self, model: PackedModel, branches: Sequence[Branch]) -> None:
        self._model = model
        self._waiting = deque(branches)
        self._forks = forks_of(branches)
        self._rows: list[Row] = []
        # How many rows use each cache slot. A slot that none uses is free.
        self._holders = np.zeros(model.capacity, dtype=np.int32)
        self._free = list(range(model.capacity))[::-1]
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
                spans.append(Span(row.slots[:stop], count, row.forks))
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
                self._release(row.slots)
        self._rows = [row for row in self._rows if len(row.pending)]
        self._grow_replies()

        pace = self._model.pace
        free = pace.step_tokens - sum(len(row.pending) for row in self._rows)
        while free > 0 and self._waiting and len(self._rows) < pace.most_rows:
            started = self._start_next()
            if started is None:
                break
            if len(started.pending):
                self._rows.append(started)
                free -= len(started.pending)
            else:  # a repeat of the branch before it
                self._release(started.slots)
        counts = [len(row.pending) for row in self._rows]
        if free < 0:
            counts[-1] += free  # only the newest row can be partway through its prompt
        return list(zip(self._rows, counts, strict=True))

    def _grow_replies(self) -> None:
        """Where slots run out, the newest rows give way. So the oldest always gets to its end."""
        number = 0
        while number < len(self._rows):
            row = self._rows[number]
            needed = min(GROWTH, row.branch.size - row.cached) if row.cached == len(row.slots) else 0
            if needed > len(self._free):
                self._put_back_newest()
                continue
            if needed:
                row.slots = np.concatenate([row.slots, self._take(needed)])
            number += 1

    def _put_back_newest(self) -> None:
        """It waits again, with its reply so far as part of its prompt."""
        row = self._rows.pop()
        if self._waiting:
            self._waiting[0].shared = common_prefix_length(row.slots, self._inherited)
        shared = common_prefix_length(self._rows[-1].slots, row.slots) if self._rows else 0
        tokens = np.concatenate([row.branch.tokens, row.fed]).astype(np.int32)
        room = row.branch.room - len(row.fed)
        self._waiting.appendleft(
            replace(row.branch, tokens=tokens, shared=shared, outputs=[len(tokens) - 1], room=room)
        )
        self._release(self._inherited)
        self._release(row.slots[shared:])
        self._inherited = row.slots[:shared]

    def _start_next(self) -> Row | None:
        """Starts the first waiting branch, or returns None if too few slots are free for it."""
        branch = self._waiting[0]
        needed = len(branch.tokens) - branch.shared + min(GROWTH, branch.room)
        # Without some slack, it would soon have to give way to a growing reply.
        slack = len(self._rows) * min(GROWTH, max(0, branch.room - GROWTH))
        if needed + slack > len(self._free):
            return None
        self._waiting.popleft()
        slots = np.concatenate([self._inherited, self._take(needed)])  # it takes over the hold on the first
        shared_with_next = self._waiting[0].shared if self._waiting else 0
        self._inherited = slots[:shared_with_next]
        self._holders[self._inherited] += 1
        forks = sorted({branch.shared, *self._forks[branch.request]})
        return Row(branch, slots, forks, branch.shared, branch.tokens[branch.shared :], branch.outputs)

    def _take(self, count: int) -> Integers:
        slots = np.array([self._free.pop() for _ in range(count)], dtype=np.int64)
        self._holders[slots] = 1
        return slots

    def _release(self, slots: Integers) -> None:
        self._holders[slots] -= 1
        freed = slots[self._holders[slots] == 0]
        self._free += freed[::-1].tolist()
        self._model.forget(freed)
