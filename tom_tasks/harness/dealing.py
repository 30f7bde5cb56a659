"""Shares a task's questions out among ranks."""

from collections import Counter
from collections.abc import Sequence


def ranks_of(stories: Sequence[str], world_size: int) -> list[int]:
    """The rank of each question, given its story. A story stays on one rank, so that only one has to read it."""
    sizes = Counter(stories)
    if len(sizes) < world_size:  # lm-eval needs a question from each rank
        return [number % world_size for number in range(len(stories))]
    loads = [0] * world_size
    rank_of = {}
    for story, size in sizes.items():  # in their own order, so that a larger --limit moves none
        rank = rank_of[story] = loads.index(min(loads))
        loads[rank] += size
    return [rank_of[story] for story in stories]
