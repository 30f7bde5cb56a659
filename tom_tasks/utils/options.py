"""What a task reads from lm-eval's metadata.

lm-eval merges `--model_args` into that metadata, API keys included, so this is the only module
that looks at it, and it copies out named keys alone.
"""

import os
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from tom_tasks.utils.errors import TomTasksError

DATA_VARIABLE = "TOM_TASKS_DATA"
PUBLISHED_EMBEDDER = "sentence-transformers/all-roberta-large-v1"
OPTION_TYPES: dict[str, type] = {
    "tom_data": str,
    "tom_demos": str,
    "tom_embedder": str,
    "tom_seed": int,
    "tom_stories": int,
    "tom_tokenizer": str,
}


@dataclass(frozen=True)
class Checkpoint:
    """Where a tokenizer or a model's config is to be found."""

    name: str
    revision: str | None = None
    subfolder: str = ""
    trust_remote_code: bool = False


@dataclass(frozen=True)
class Options:
    data: str | None = None
    demos: str | None = None
    embedder: str = PUBLISHED_EMBEDDER
    seed: int | None = None
    stories: int | None = None
    tokenizer: Checkpoint | None = None
    model: Checkpoint | None = None
    window: int | None = None
    backend_strips_reasoning: bool = False


def read_options(metadata: Mapping[str, Any]) -> Options:
    ours = {
        key: _checked(key, value) for key, value in metadata.items() if str(key).lower().startswith("tom_")
    }
    windows = [metadata.get(key) for key in ("max_length", "max_model_len")]
    named_tokenizer = ours.get("tom_tokenizer")
    return Options(
        data=ours.get("tom_data") or os.environ.get(DATA_VARIABLE) or None,
        demos=ours.get("tom_demos"),
        embedder=ours.get("tom_embedder") or PUBLISHED_EMBEDDER,
        seed=ours.get("tom_seed"),
        stories=ours.get("tom_stories"),
        tokenizer=Checkpoint(named_tokenizer)
        if named_tokenizer
        else _checkpoint(metadata, ("tokenizer", "pretrained", "model"), ("tokenizer_revision", "revision")),
        model=_checkpoint(metadata, ("pretrained",), ("revision",)),
        window=next((int(str(size)) for size in windows if str(size).isdecimal()), None),
        backend_strips_reasoning=metadata.get("think_end_token") is not None,
    )


def _checked(key: str, value: Any) -> Any:
    if key not in OPTION_TYPES:
        raise TomTasksError(f"Unknown option {key!r}. The tom-tasks options are: {', '.join(OPTION_TYPES)}.")
    if isinstance(value, os.PathLike):
        value = os.fspath(value)
    if value is not None and (type(value) is not OPTION_TYPES[key] or value == ""):
        wanted = "a whole number" if OPTION_TYPES[key] is int else "a name or path, as a non-empty string"
        raise TomTasksError(f"The option {key} must be {wanted}; it is {value!r:.60}.")
    return value


def _checkpoint(
    metadata: Mapping[str, Any], name_keys: tuple[str, ...], revision_keys: tuple[str, ...]
) -> Checkpoint | None:
    names = [metadata[key] for key in name_keys if metadata.get(key)]
    if not names or not isinstance(names[0], str):
        return None
    return Checkpoint(
        name=names[0],
        revision=next((str(metadata[key]) for key in revision_keys if metadata.get(key) is not None), None),
        subfolder=str(metadata.get("subfolder") or ""),
        trust_remote_code=metadata.get("trust_remote_code") is True,
    )
