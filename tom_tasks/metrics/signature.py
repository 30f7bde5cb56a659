"""What a task records about how its scores were made, and the one line that sums it up."""

import hashlib
from collections.abc import Iterable
from dataclasses import asdict, dataclass, field
from typing import Any

from tom_tasks import __version__
from tom_tasks.metrics.settings import Settings, in_order

# Of this record, and of the documents and judgements in logged samples. Format 1 has no settings.
# Up to format 2, plain names follow the authors' rule.
# Up to format 3, a method's document holds its second prompt and `first_call`, in place of `calls` and `usage`.
# Up to format 4, it holds a `floor`, and FANToM's `measured` is one margin.
RUN_FORMAT = 5
ORIGIN_MARKS = {
    "release": "release",
    "local": "NOT-THE-RELEASE",
    "sample": "sample,NOT-THE-RELEASE",
    "generated": "generated",
    "exported": "unverified",
}


@dataclass
class Provenance:
    task: str
    version: str
    scorer: str  # empty under the user's own process_results
    data_sha256: str
    data_origin: str
    method: str = "direct"
    stories_left_out: int = 0  # because tuning saw them
    embedder: str | None = None
    tokenizer: str | None = None
    changed: list[str] = field(default_factory=list)  # the hooks that are the user's own
    settings: Settings = field(default_factory=dict)
    cut_prompts: float = 0.0  # the share of questions whose prompt lost its beginning
    cut_replies: float = 0.0  # the share that ran out of tokens, where a server said so
    spoiled_calls: float = (
        0.0  # the share of a method's intermediate calls that were empty, unfinished or cut off
    )
    plain_prompts: str = ""  # under a probe, the setting `prompts` that a plain run has
    pack_version: str = __version__
    format: int = RUN_FORMAT

    @property
    def signature(self) -> str:
        parts = {
            "task": self.task,
            "version": self.version,
            "data": f"{self.data_sha256[:12]}({ORIGIN_MARKS[self.data_origin]})",
            "method": self.method,
            "tuning-stories-left-out": self.stories_left_out,
            "embedder": self.embedder or "none",
            "tokenizer": self.tokenizer,
            "tom-tasks": self.pack_version,
            "changed": ",".join(self.changed),
            **in_order(self.settings),
        }
        return "|".join(f"{key}:{value}" for key, value in parts.items() if value)

    def as_metadata(self) -> dict[str, Any]:
        return {
            "signature": self.signature,
            "provenance": asdict(self) | {"settings": in_order(self.settings)},
        }


def digest(texts: Iterable[str]) -> str:
    return hashlib.sha256("\0".join(texts).encode()).hexdigest()
