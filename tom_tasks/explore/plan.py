"""The command's arguments, checked, as a record of everything that decides a run's result."""

from __future__ import annotations

import argparse
import json
from dataclasses import dataclass
from typing import Any

from tom_tasks.explore.command import BUDGET_PER_STORY
from tom_tasks.utils.errors import TomTasksError

# The only --model_args that are ever written down. Any other may be a secret.
IDENTIFYING_KEYS = (
    "pretrained",
    "model",
    "revision",
    "subfolder",
    "gguf_file",
    "peft",
    "delta",
    "tokenizer",
    "dtype",
    "max_length",
)
_MODEL_FLAGS = (
    "model_args",
    "batch_size",
    "device",
    "apply_chat_template",
    "gen_kwargs",
    "scoring",
    "budget",
    "transfer_from",
)


@dataclass(frozen=True, repr=False)
class ModelPlan:
    backend: str
    arguments: dict[str, Any]
    likelihood: bool
    chat_template: bool = False
    gen_kwargs: dict[str, Any] | None = None
    batch_size: str | None = None
    device: str | None = None

    def record(self) -> dict[str, Any]:
        return {
            "model": self.backend,
            "model_args": {key: self.arguments[key] for key in IDENTIFYING_KEYS if key in self.arguments},
            "scoring": "likelihood" if self.likelihood else "generate",
            "apply_chat_template": self.chat_template,
            "gen_kwargs": self.gen_kwargs or {},
        }

    def redacted(self, text: str) -> str:
        """The text without the value of any argument that may be a secret."""
        private = [value for key, value in self.arguments.items() if key not in IDENTIFYING_KEYS]
        while private:
            value = private.pop()
            if isinstance(value, dict):
                private += value.values()
            elif not isinstance(value, bool) and len(str(value)) > 4:
                text = text.replace(str(value), "***")
        return text


def check_arguments(args: argparse.Namespace) -> None:
    for flag in ("stories", "checkpoint_every"):
        if getattr(args, flag) < 1:
            raise TomTasksError(f"--{flag} must be at least 1, not {getattr(args, flag)}.")
    if not 0 <= args.validation_share < 1:
        raise TomTasksError(
            f"--validation_share must be at least 0 and below 1, not {args.validation_share}."
        )
    if args.chat_jsonl and args.validation_share and args.stories < 2:
        raise TomTasksError("One story cannot be split. Raise --stories, or give --validation_share 0.")
    if args.model is None:
        for flag in _MODEL_FLAGS:
            if getattr(args, flag) not in (None, "") and getattr(args, flag) is not False:
                raise TomTasksError(f"--{flag} needs --model. Name one, or drop it to sample at random.")
    if args.gen_kwargs and args.scoring == "likelihood":
        raise TomTasksError("--gen_kwargs has no effect with --scoring likelihood. Drop one of them.")
    if args.transfer_from and (args.budget is not None or args.chat_jsonl):
        raise TomTasksError(
            "--transfer_from only scores an earlier search's stories: drop --budget and --chat_jsonl."
        )


def budget_of(args: argparse.Namespace) -> int:
    return BUDGET_PER_STORY * args.stories if args.budget is None else args.budget


def model_plan(args: argparse.Namespace) -> ModelPlan:
    return ModelPlan(
        backend=args.model,
        arguments=_key_values("model_args", args.model_args),
        likelihood=args.scoring == "likelihood",
        chat_template=args.apply_chat_template,
        gen_kwargs=_key_values("gen_kwargs", args.gen_kwargs),
        batch_size=args.batch_size,
        device=args.device,
    )


def _key_values(flag: str, text: str) -> dict[str, Any]:
    """Reads either of lm-eval's two forms. An error never quotes the text."""
    from lm_eval.utils import simple_parse_args_string

    if text.lstrip().startswith("{"):
        try:
            return json.loads(text)
        except json.JSONDecodeError as error:
            raise TomTasksError(f"--{flag} is not valid JSON at character {error.pos}. Mend it.") from None
    if not all("=" in part for part in text.strip().split(",") if part):
        raise TomTasksError(f"--{flag} has a part without '='. Write it as key=value,key=value, or as JSON.")
    return simple_parse_args_string(text)
