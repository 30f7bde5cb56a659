"""What is asked of a model."""

from collections.abc import Mapping
from typing import Any

NO_STOP = "<|no-stop|>"  # never occurs; an empty list would reach some APIs as [null]


def is_sampled(generation: Mapping[str, Any]) -> bool:
    return bool(generation.get("do_sample") or generation.get("temperature"))
