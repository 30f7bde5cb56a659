"""Splits a step's attention into dense blocks, so that little of it is spent on masked keys."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from tom_tasks.backends.hf_prefix.tree import Integers, common_prefix_length

# Costs in query-key pairs. They steer speed only: every split gives the same attention.
COST_OF_FETCHING_A_KEY = 8
COST_OF_A_BLOCK = 3_000
LONGEST_PIECE = 64


@dataclass(frozen=True)
class Span:
    """Consecutive new tokens of one branch: the last `new` of the cache slots in `path`."""

    path: Integers
    new: int

    @property
    def positions(self) -> Integers:
        return np.arange(len(self.path) - self.new, len(self.path))


@dataclass(frozen=True)
class Block:
    """Consecutive tokens of a step, the cache slots that any of them sees, and which sees which."""

    queries: slice
    slots: Integers
    visible: NDArray[np.bool_]
    query_positions: Integers
    slot_positions: Integers

    def within(self, window: int | None) -> "Block":
        """Each token sees only itself and the `window - 1` before it. Slots that none sees are dropped."""
        if window is None:
            return self
        visible = self.visible & (self.query_positions[:, None] - self.slot_positions < window)
        seen = visible.any(axis=0)
        return replace(
            self, slots=self.slots[seen], visible=visible[:, seen], slot_positions=self.slot_positions[seen]
        )


def plan_blocks(spans: Sequence[Span]) -> list[Block]:
    pieces = [piece for span in spans for piece in _cut(span)]
    shared = [0, *(common_prefix_length(left.path, right.path) for left, right in pairwise(pieces))]
    blocks: list[Block] = []
    for start, stop in pairwise(_cheapest_boundaries(pieces, shared)):
        first_query = blocks[-1].queries.stop if blocks else 0
        blocks.append(_join(pieces[start:stop], [0, *shared[start + 1 : stop]], first_query))
    return blocks


def _cut(span: Span) -> list[Span]:
    """Cuts a long span into pieces, so that its early tokens need not be scored against its late ones."""
    edges = [*range(len(span.path) - span.new, len(span.path), LONGEST_PIECE), len(span.path)]
    return [Span(span.path[:stop], stop - start) for start, stop in pairwise(edges)]


def _cheapest_boundaries(pieces: Sequence[Span], shared: Sequence[int]) -> list[int]:
    """Finds, by dynamic programming, the pieces at which blocks should start and end.

    A larger block fetches a shared prefix less often, but masks more pairs. `shared` says how many slots
    each piece has in common with the piece before it.
    """
    overlap = np.array(shared)
    queries_before = np.cumsum([0, *(piece.new for piece in pieces)])
    path_lengths = np.array([len(piece.path) for piece in pieces])
    keys_before = np.cumsum([0, *(path_lengths - overlap)])
    least_cost = np.zeros(len(pieces) + 1)
    best_start = [0]
    for stop in range(1, len(pieces) + 1):
        keys = keys_before[stop] - keys_before[:stop] + overlap[:stop]
        queries = queries_before[stop] - queries_before[:stop]
        costs = least_cost[:stop] + COST_OF_A_BLOCK + keys * (queries + COST_OF_FETCHING_A_KEY)
        best_start.append(int(costs.argmin()))
        least_cost[stop] = costs[best_start[stop]]
    boundaries = [len(pieces)]
    while boundaries[-1]:
        boundaries.append(best_start[boundaries[-1]])
    return boundaries[::-1]


def _join(pieces: Sequence[Span], shared: Sequence[int], first_query: int) -> Block:
    """Makes one block of consecutive pieces. A slot that neighbours share gets a single column."""
    slots = np.concatenate([piece.path[overlap:] for piece, overlap in zip(pieces, shared, strict=True)])
    visible = np.zeros((sum(piece.new for piece in pieces), len(slots)), dtype=bool)
    columns = np.arange(0)
    row = next_column = 0
    for piece, overlap in zip(pieces, shared, strict=True):
        length = len(piece.path)
        columns = np.concatenate([columns[:overlap], next_column + np.arange(length - overlap)])
        visible[row : row + piece.new, columns] = np.tri(piece.new, length, length - piece.new, dtype=bool)
        row += piece.new
        next_column += length - overlap
    return Block(
        slice(first_query, first_query + row),
        slots,
        visible,
        np.concatenate([piece.positions for piece in pieces]),
        np.concatenate(
            [np.arange(overlap, len(piece.path)) for piece, overlap in zip(pieces, shared, strict=True)]
        ),
    )
