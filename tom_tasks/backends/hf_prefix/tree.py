"""Lays token sequences out as a prefix tree, walked depth first."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

Integers = NDArray[np.integer]


@dataclass
class Branch:
    """One request's path from the root. Its first `shared` tokens are those of the branch before it."""

    request: int
    tokens: Integers
    shared: int
    outputs: Sequence[int] = ()
    """The positions, rising from `shared`, whose logits somebody reads."""
    room: int = 0
    """How many generated tokens may be fed back after `tokens`."""

    @property
    def size(self) -> int:
        return len(self.tokens) + self.room


@dataclass(frozen=True)
class Span:
    """Consecutive new tokens of one branch: the last `new` of the cache slots in `path`."""

    path: Integers
    new: int
    forks: Sequence[int] = ()
    """The lengths of the path at which other branches meet or leave it, rising."""

    @property
    def positions(self) -> Integers:
        return np.arange(len(self.path) - self.new, len(self.path))


def common_prefix_length(first: Integers, second: Integers) -> int:
    length = min(len(first), len(second))
    differences = np.flatnonzero(first[:length] != second[:length])
    return int(differences[0]) if len(differences) else length


def depth_first(sequences: Sequence[Sequence[int] | Integers]) -> list[Branch]:
    """Returns a branch for each sequence, in depth-first order.

    Sorting gives that order: of all earlier sequences, the one just before shares the longest prefix.
    """
    arrays = [np.asarray(sequence, dtype=np.int32) for sequence in sequences]
    branches: list[Branch] = []
    for request in sorted(range(len(arrays)), key=lambda index: arrays[index].tobytes()):
        shared = common_prefix_length(branches[-1].tokens, arrays[request]) if branches else 0
        branches.append(Branch(request, arrays[request], shared))
    return branches


def forks_of(branches: Sequence[Branch]) -> dict[int, list[int]]:
    """For each request, the lengths of its path at which later branches leave it."""
    forks: dict[int, list[int]] = {branch.request: [] for branch in branches}
    for later, branch in pairwise(reversed(branches)):
        nearer_the_root = [fork for fork in forks[later.request] if fork < later.shared]
        forks[branch.request] = [*nearer_the_root, later.shared]
    return forks
