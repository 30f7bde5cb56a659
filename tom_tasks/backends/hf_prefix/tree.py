"""Lays token sequences out as a prefix tree, walked depth first."""

from collections.abc import Sequence
from dataclasses import dataclass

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
