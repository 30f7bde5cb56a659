"""How the work is cut up on each kind of device. This steers speed and memory only, and never an answer."""

from dataclasses import dataclass, replace

import torch

SMALLEST_STEP = 512
LARGEST_MASK = 2**25  # query-key pairs in one step
BYTES_OF_A_LOGIT = 16  # with its copies, and a share for the activations


@dataclass(frozen=True)
class Pace:
    """A cost is counted in the query-key pairs that attention could have scored in the same time."""

    step_tokens: int
    """Bounds the activations, masks and logits of one forward pass."""
    most_rows: int
    """Of the branches in progress."""
    longest_piece: int
    """A longer run of tokens is cut, so that its early tokens need not be scored against its late ones."""
    cost_of_fetching_a_key: int
    cost_of_a_call: int
    largest_call: int
    """Its cost, which also bounds its memory."""
    cuts_recurrence: bool
    """Whether to cut runs of tokens to one length, so that a recurrent layer takes them in one call."""

    def within(self, spare: int, vocabulary: int, rows: int, longest_prompt: int) -> "Pace":
        """A step's own tensors must fit into `spare` bytes, beside the caches."""
        affordable = max(
            SMALLEST_STEP, min(spare // (BYTES_OF_A_LOGIT * vocabulary), LARGEST_MASK // longest_prompt)
        )
        return replace(
            self, step_tokens=min(self.step_tokens, affordable), most_rows=min(self.most_rows, rows)
        )


CPU = Pace(
    step_tokens=512,
    most_rows=512,
    longest_piece=64,
    cost_of_fetching_a_key=8,
    cost_of_a_call=3_000,
    largest_call=2**16,
    cuts_recurrence=False,
)
# Here Python's time for each call outweighs most arithmetic.
ACCELERATOR = Pace(
    step_tokens=8192,
    most_rows=1024,
    longest_piece=256,
    cost_of_fetching_a_key=64,
    cost_of_a_call=1_000_000,
    largest_call=2**22,
    cuts_recurrence=True,
)


def pace_of(device: torch.device) -> Pace:
    return CPU if device.type == "cpu" else ACCELERATOR


def spare_bytes(device: torch.device, is_fixed: bool) -> int:
    """The memory that the caches may take unasked. The rest is left for a step's own tensors."""
    if is_fixed or device.type != "cuda":
        return 2**30
    free, _ = torch.cuda.mem_get_info(device)
    unused = torch.cuda.memory_reserved(device) - torch.cuda.memory_allocated(device)
    # A power of two seldom differs between two runs, and so neither does their rounding.
    return 2 ** ((free + unused) // 2).bit_length() // 2
