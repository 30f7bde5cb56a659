"""What a task reads from lm-eval's metadata.

lm-eval merges `--model_args` into that metadata, API keys included, so this is the only module
that looks at it, and it copies out only named keys and digests.
"""

import os
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

import datasets

from tom_tasks.errors import TomTasksError
from tom_tasks.metrics.model_arguments import arguments_among, identity_of
from tom_tasks.utils.secrets import without_secrets

DATA_VARIABLE = "TOM_TASKS_DATA"
PUBLISHED_EMBEDDER = "sentence-transformers/all-roberta-large-v1"
ROBUST, AUTHORS = "robust", "authors"  # how replies are read: our way, or by the authors' rule
READINGS = (ROBUST, AUTHORS)
NO_STORY, RENAMED, REORDERED = "no_story", "renamed", "reordered"
PROBES = (NO_STORY, RENAMED, REORDERED)
CHOICES = {"tom_metrics": ("all", "headline"), "tom_reading": READINGS, "tom_probe": PROBES}
DEFAULT_STORIES, MAX_STORIES = 360, 50_000  # by default, twenty of each type
OPTION_TYPES: dict[str, type] = {
    "tom_data": str,
    "tom_demos": str,
    "tom_embedder": str,
    "tom_embedder_device": str,
    "tom_metrics": str,
    "tom_probe": str,
    "tom_questions": int,
    "tom_reading": str,
    "tom_same_model": str,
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

    @property
    def arguments(self) -> dict[str, Any]:
        """For transformers' `from_pretrained`."""
        return {
            "revision": self.revision,
            "subfolder": self.subfolder,
            "trust_remote_code": self.trust_remote_code,
        }


@dataclass(frozen=True)
class Options:
    data: str | None = None
    demos: str | None = None
    embedder: str = PUBLISHED_EMBEDDER
    embedder_device: str = "cpu"  # the model under test may hold all GPU memory
    metrics: str = ""  # "all" or "headline". By default the results have all, and the table a few.
    probe: str = ""
    questions: int | None = None
    reading: str = ROBUST
    seed: int = 0
    stories: int = DEFAULT_STORIES
    tokenizer: Checkpoint | None = None
    model: Checkpoint | None = None
    window: int | None = None
    reply_budget: int | None = None  # from --model_args
    model_arguments: Mapping[str, str] = field(default_factory=dict)  # from `identity_of`
    same_model: str = ""  # the code by which the user confirms that a --use_cache file is this model's
    add_bos_token: bool | None = None
    backend_strips_reasoning: bool = False
    thinking: bool | None = None  # enable_thinking
    template_arguments: Mapping[str, Any] = field(default_factory=dict, hash=False)  # chat_template_args

    @property
    def asked_thinking(self) -> bool | None:
        """In either place. As on `hf`, the argument of its own comes first."""
        return self.template_arguments.get("enable_thinking") if self.thinking is None else self.thinking


def read_options(metadata: Mapping[str, Any]) -> Options:
    ours = {
        key: _checked(key, value) for key, value in metadata.items() if str(key).lower().startswith("tom_")
    }
    if ours.get("tom_tokenizer"):
        tokenizer: Checkpoint | None = Checkpoint(
            ours["tom_tokenizer"], trust_remote_code=_trusts_remote_code(metadata)
        )
    else:
        tokenizer = _checkpoint(
            metadata, ("tokenizer", "pretrained", "model"), ("tokenizer_revision", "revision")
        )
    return Options(
        data=ours.get("tom_data") or os.environ.get(DATA_VARIABLE) or None,
        demos=ours.get("tom_demos"),
        embedder=ours.get("tom_embedder") or PUBLISHED_EMBEDDER,
        embedder_device=ours.get("tom_embedder_device") or Options.embedder_device,
        metrics=ours.get("tom_metrics") or "",
        probe=ours.get("tom_probe") or "",
        questions=ours.get("tom_questions"),
        reading=ours.get("tom_reading") or ROBUST,
        seed=ours.get("tom_seed") or 0,
        stories=ours.get("tom_stories") or DEFAULT_STORIES,
        tokenizer=tokenizer,
        model=_checkpoint(metadata, ("pretrained",), ("revision",)),
        window=_first_number(metadata, "max_length", "max_model_len", "context_length"),
        reply_budget=_first_number(metadata, "max_gen_toks"),
        model_arguments=identity_of(arguments_among(metadata)),
        same_model=ours.get("tom_same_model") or "",
        add_bos_token=metadata.get("add_bos_token"),
        backend_strips_reasoning=metadata.get("think_end_token") is not None,
        thinking=metadata.get("enable_thinking"),
        template_arguments=_template_arguments(metadata),
    )


def as_metadata(keywords: Mapping[str, Any]) -> dict[str, Any]:
    """Options that were given in Python, with or without their prefix."""
    named = {f"tom_{key.removeprefix('tom_')}": value for key, value in keywords.items()}
    return {key: _checked(key, value) for key, value in named.items()}


def _checked(key: str, value: Any) -> Any:
    if key not in OPTION_TYPES:
        raise TomTasksError(f"Unknown option {key!r}. The tom-tasks options are: {', '.join(OPTION_TYPES)}.")
    if key in CHOICES and value not in (None, *CHOICES[key]):
        allowed = " or ".join(f'"{choice}"' for choice in CHOICES[key])
        raise TomTasksError(f"The option {key} must be {allowed}; it is {value!r:.60}.")
    if isinstance(value, os.PathLike):
        value = os.fspath(value)
    if value is not None and (type(value) is not OPTION_TYPES[key] or value == ""):
        wanted = "a whole number" if OPTION_TYPES[key] is int else "a name or path, as a non-empty string"
        raise TomTasksError(f"The option {key} must be {wanted}; it is {value!r:.60}.")
    if key == "tom_questions" and isinstance(value, int) and value < 1:
        raise TomTasksError(
            f"The option tom_questions must be at least 1; it is {value}. To ask all, leave it out."
        )
    if key == "tom_stories" and isinstance(value, int) and not 1 <= value <= MAX_STORIES:
        raise TomTasksError(
            f"The option tom_stories must be at least 1 and at most {MAX_STORIES:,}; it is {value}. "
            "For more stories, repeat the run with another tom_seed."
        )
    return value


def _first_number(metadata: Mapping[str, Any], *keys: str) -> int | None:
    return next((int(metadata[key]) for key in keys if str(metadata.get(key)).isdecimal()), None)


def _template_arguments(metadata: Mapping[str, Any]) -> dict[str, Any]:
    given = metadata.get("chat_template_args")
    return without_secrets(given) if isinstance(given, Mapping) else {}


def _trusts_remote_code(metadata: Mapping[str, Any]) -> bool:
    """lm-eval's --trust_remote_code does not reach the metadata; it leaves this mark on `datasets`."""
    flag = getattr(datasets.config, "HF_DATASETS_TRUST_REMOTE_CODE", None)
    return flag is True or metadata.get("trust_remote_code") is True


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
        trust_remote_code=_trusts_remote_code(metadata),
    )
