"""Log-likelihoods over a prefix tree. One token's logits serve every request that passes through it."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import torch

from tom_tasks.backends.hf_prefix.packed import PackedModel
from tom_tasks.backends.hf_prefix.scheduler import Scheduler
from tom_tasks.backends.hf_prefix.tree import Branch, Integers, depth_first


@dataclass(frozen=True)
class Continuation:
    """The logits at the last `len(targets)` of `inputs` predict `targets`."""

    inputs: Integers
    targets: Sequence[int]


def score(
    open_model: Callable[[Sequence[Branch]], PackedModel],
    continuations: Sequence[Continuation],
    softmax_dtype: torch.dtype | None,
) -> Iterator[tuple[int, tuple[float, bool]]]:
    """Yields each continuation's index with its log-likelihood and whether it is greedy, as each is finished."""
    branches = depth_first([continuation.inputs for continuation in continuations])
    lengths = [len(continuation.targets) for continuation in continuations]
    # A "read" is one target token. Reads are numbered request by request, and served in tree order.
    output_of_read = _ask_for_outputs(branches, lengths)
    first_read = np.cumsum([0, *lengths])
    request_of_read = np.repeat(np.arange(len(lengths)), lengths)
    targets = np.concatenate([continuation.targets for continuation in continuations])
    serving_order = np.argsort(output_of_read)
    output_in_order = output_of_read[serving_order]

    log_probs = torch.empty(len(targets), dtype=torch.float64)
    greedy = np.empty(len(targets), dtype=bool)
    outputs_seen = 0
    for _, logits in Scheduler(open_model(branches), branches).steps():
        start, stop = np.searchsorted(output_in_order, [outputs_seen, outputs_seen + len(logits)])
        reads = serving_order[start:stop]
        rows = output_of_read[reads] - outputs_seen
        outputs_seen += len(logits)
        distributions = logits.log_softmax(dim=-1, dtype=softmax_dtype)
        log_probs[reads] = distributions[rows, targets[reads]].cpu().double()
        greedy[reads] = distributions.argmax(dim=-1).cpu().numpy()[rows] == targets[reads]
        requests = request_of_read[reads]
        is_last_read = reads == first_read[requests + 1] - 1
        for request in requests[is_last_read].tolist():
            own = slice(first_read[request], first_read[request + 1])
            total = log_probs[own].to(distributions.dtype).sum()  # rounded as stock `hf` rounds it
            yield request, (float(total), bool(greedy[own].all()))


def _ask_for_outputs(branches: Sequence[Branch], lengths: Sequence[int]) -> Integers:
    """Set each branch's `outputs`, and say which of all the tree's outputs each read needs."""
    # A "node" is one token of the tree. Nodes are numbered branch by branch, and shared ones only once.
    first_node = np.cumsum([0, *(len(branch.tokens) - branch.shared for branch in branches)])
    path = np.arange(0)
    nodes_read = {}
    for index, branch in enumerate(branches):
        path = np.concatenate([path[: branch.shared], np.arange(first_node[index], first_node[index + 1])])
        nodes_read[branch.request] = path[-lengths[branch.request] :].copy()
    nodes, output_of_read = np.unique(
        np.concatenate([nodes_read[request] for request in range(len(lengths))]), return_inverse=True
    )
    edges = np.searchsorted(nodes, first_node)
    for index, branch in enumerate(branches):
        own_nodes = nodes[edges[index] : edges[index + 1]]
        branch.outputs = (own_nodes - first_node[index] + branch.shared).tolist()
    return output_of_read
