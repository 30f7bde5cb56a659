"""Splits a step's attention into dense blocks, so that little of it is spent on masked keys."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from tom_tasks.backends.hf_prefix.pace import Pace
from tom_tasks.backends.hf_prefix.tree import Integers, Span, common_prefix_length

KEY_ALIGNMENT = 16  # or the GPU's kernel would copy each mask to pad it


class Block(NamedTuple):
    """Consecutive tokens of a step, and the cache slots that any of them sees.

    The step's tokens are in depth-first order, so those that see a slot are consecutive too.
    """

    queries: Integers
    slots: Integers
    first_reader: Integers
    last_reader: Integers
    positions: Integers
    """Of the slots."""


@dataclass
class _Shape:
    queries: int
    keys: int
    blocks: int = 1

    def cost(self, pace: Pace) -> int:
        return self.blocks * self.keys * (self.queries + pace.cost_of_fetching_a_key)


def plan_stacks(spans: Sequence[Span], pace: Pace, window: int | None) -> list[Block]:
    """Each stack is one call of the kernel. It is a `Block` whose arrays have a row for each block."""
    pieces = [piece for span in spans for piece in _cut(span, pace.longest_piece)]
    positions = np.concatenate([span.positions for span in spans])
    blocks: list[Block] = []
    first_query = 0
    for neighbours in _neighbours(pieces, pace):
        block = _join(neighbours, first_query)
        first_query += len(block.queries)
        if window is not None:
            in_sight = block.positions > positions[block.queries].min() - window
            block = Block(block.queries, *(of_slots[in_sight] for of_slots in block[1:]))
        blocks.append(block)
    return [_stack(alike) for alike in _of_like_shape(blocks, pace)]


def _cut(span: Span, longest: int) -> list[Span]:
    edges = [*range(len(span.path) - span.new, len(span.path), longest), len(span.path)]
    return [Span(span.path[:stop], stop - start) for start, stop in pairwise(edges)]


def _neighbours(pieces: Sequence[Span], pace: Pace) -> list[list[tuple[Span, int]]]:
    """The pieces of each block, with the number of slots that each has in common with the one before it.

    A larger block fetches a shared prefix less often, but masks more pairs.
    """
    groups = [[(pieces[0], 0)]]
    shape = _Shape(pieces[0].new, len(pieces[0].path))
    for before, piece in pairwise(pieces):
        shared = common_prefix_length(before.path, piece.path)
        alone = _Shape(piece.new, len(piece.path))
        joined = _Shape(shape.queries + alone.queries, shape.keys + alone.keys - shared)
        if joined.cost(pace) <= shape.cost(pace) + alone.cost(pace):
            groups[-1].append((piece, shared))
            shape = joined
        else:
            groups.append([(piece, 0)])
            shape = alone
    return groups


def _join(neighbours: Sequence[tuple[Span, int]], first_query: int) -> Block:
    """A slot that neighbours share gets a single column."""
    slots = np.concatenate([piece.path[shared:] for piece, shared in neighbours])
    first_reader, last_reader, positions = np.empty((3, len(slots)), dtype=np.int64)
    columns = np.arange(0)  # those of the current piece's path
    query, column = first_query, 0
    for piece, shared in neighbours:
        own = np.arange(column, column + len(piece.path) - shared)
        columns = np.concatenate([columns[:shared], own])
        positions[own] = np.arange(shared, len(piece.path))
        first_reader[own] = query
        first_reader[own[-piece.new :]] += np.arange(piece.new)
        last_reader[columns] = query + piece.new - 1
        query, column = query + piece.new, column + len(own)
    return Block(np.arange(first_query, query), slots, first_reader, last_reader, positions)


def _of_like_shape(blocks: Sequence[Block], pace: Pace) -> list[list[Block]]:
    """Blocks go together for as long as padding them to one shape costs less than another call."""
    groups: list[list[Block]] = []
    shape, unpadded_cost = _Shape(0, 0, 0), 0
    for block in sorted(blocks, key=lambda block: (-len(block.queries).bit_length(), -len(block.slots))):
        alone = _Shape(len(block.queries), len(block.slots))
        stacked = _Shape(max(shape.queries, alone.queries), max(shape.keys, alone.keys), shape.blocks + 1)
        unpadded_cost += alone.cost(pace)
        is_cheap = stacked.cost(pace) - unpadded_cost <= pace.cost_of_a_call
        if groups and is_cheap and stacked.cost(pace) <= pace.largest_call:
            groups[-1].append(block)
            shape = stacked
        else:
            groups.append([block])
            shape, unpadded_cost = alone, alone.cost(pace)
    return groups


def _stack(blocks: Sequence[Block]) -> Block:
    """Padding repeats a block's last query, and its last slot, which then has no reader."""
    queries = max(len(block.queries) for block in blocks)
    keys = -(-max(len(block.slots) for block in blocks) // KEY_ALIGNMENT) * KEY_ALIGNMENT
    widths = [queries, keys, keys, keys, keys]
    stack = Block(*(np.empty((len(blocks), width), dtype=np.int64) for width in widths))
    for row, block in enumerate(blocks):
        for padded, values in zip(stack, block, strict=True):
            padded[row, : len(values)] = values
            padded[row, len(values) :] = values[-1]
        stack.last_reader[row, len(block.slots) :] = -1
    return stack
