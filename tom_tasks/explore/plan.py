"""The command's arguments, checked, as a record of everything that decides a run's result."""

from __future__ import annotations

import argparse
from dataclasses import dataclass
from typing import Any

from tom_tasks.explore.command import BUDGET_PER_STORY
from tom_tasks.harness.models import ModelSpec, key_values
from tom_tasks.utils.errors import TomTasksError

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


@dataclass(frozen=True)
class ModelPlan:
    spec: ModelSpec
    likelihood: bool
    chat_template: bool
    gen_kwargs: dict[str, Any]

    def record(self) -> dict[str, Any]:
        return {
            **self.spec.identity(),
            "model_settings": self.spec.settings(),
            "scoring": "likelihood" if self.likelihood else "generate",
            "apply_chat_template": self.chat_template,
            "gen_kwargs": self.gen_kwargs,
        }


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
            if getattr(args, flag) is not None and getattr(args, flag) is not False:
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
        spec=ModelSpec(args.model, key_values("model_args", args.model_args), args.batch_size, args.device),
        likelihood=args.scoring == "likelihood",
        chat_template=args.apply_chat_template,
        gen_kwargs=key_values("gen_kwargs", args.gen_kwargs),
    )
