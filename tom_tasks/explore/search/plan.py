"""The command's arguments, checked, as a record of everything that decides a run's result."""

import argparse
from typing import Any

from tom_tasks.errors import TomTasksError
from tom_tasks.models.spec import ModelSpec

BUDGET_PER_STORY = 1000
_MODEL_FLAGS = (
    "model_args", "batch_size", "max_batch_size", "device", "apply_chat_template", "gen_kwargs", "trust_remote_code",
    "scoring", "search", "budget", "transfer_from",
)  # fmt: skip


def model_record(args: argparse.Namespace) -> dict[str, Any]:
    spec: ModelSpec = args.spec
    return spec.record() | {"scoring": args.scoring or "generate"}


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
    if args.balanced and args.model is not None:
        raise TomTasksError(
            "--balanced selects among random stories, and a search keeps every question on its own."
            " Drop --balanced or --model."
        )
    if args.gen_kwargs and args.scoring == "likelihood":
        raise TomTasksError("--gen_kwargs has no effect with --scoring likelihood. Drop one of them.")
    if args.transfer_from and (args.budget is not None or args.search or args.chat_jsonl):
        raise TomTasksError(
            "--transfer_from only scores an earlier search's stories: drop --search, --budget and --chat_jsonl."
        )


def budget_of(args: argparse.Namespace) -> int:
    return BUDGET_PER_STORY * args.stories if args.budget is None else args.budget
