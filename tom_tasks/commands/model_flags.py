"""The flags that name a model, as lm-eval's command line has them."""

import argparse
import json
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from tom_tasks.errors import TomTasksError
from tom_tasks.harness.internals import parse_key_values
from tom_tasks.models.spec import ModelSpec

PLAIN_FLAGS = ("batch_size", "max_batch_size", "device", "system_instruction", "use_cache")


def add_model_arguments(
    parser: argparse.ArgumentParser, default: str | None = "hf"
) -> argparse._ArgumentGroup:
    flags = parser.add_argument_group("as for lm_eval")
    flags.add_argument("--model", "-M", default=default)
    flags.add_argument("--model_args", "-a", nargs="+", metavar="KEY=VALUE,...")
    flags.add_argument("--batch_size", "-b")
    flags.add_argument("--max_batch_size", type=int)
    flags.add_argument("--device")
    flags.add_argument("--apply_chat_template", nargs="?", const=True, default=False, metavar="NAME")
    flags.add_argument("--gen_kwargs", nargs="+", metavar="KEY=VALUE,...")
    flags.add_argument("--trust_remote_code", action="store_true")
    return flags


def add_evaluation_arguments(parser: argparse.ArgumentParser) -> None:
    flags = add_model_arguments(parser)
    flags.add_argument("--system_instruction")
    flags.add_argument("--metadata", nargs="+", metavar="JSON")
    flags.add_argument(
        "--use_cache", "-c", metavar="PATH", help="keeps replies, and reuses those that it holds"
    )


def model_spec(args: argparse.Namespace, arguments_flag: str = "model_args") -> ModelSpec:
    arguments = key_values(arguments_flag, getattr(args, arguments_flag))
    return ModelSpec(
        args.model,
        arguments | ({"trust_remote_code": True} if args.trust_remote_code else {}),
        chat_template=bool(args.apply_chat_template),
        gen_kwargs=key_values("gen_kwargs", args.gen_kwargs),
        **{flag: value for flag, value in vars(args).items() if flag in PLAIN_FLAGS and value is not None},
    )


def add_second_model(flags: argparse._ActionsContainer, role: str, job: str) -> None:
    flags.add_argument(f"--{role}_model", help=f"{job}; default: --model")
    flags.add_argument(f"--{role}_model_args", nargs="+", metavar="KEY=VALUE,...")


def second_model_spec(args: argparse.Namespace, role: str) -> ModelSpec | None:
    """None if no flag names one. It shares the first model's other flags."""
    backend, arguments = getattr(args, f"{role}_model"), getattr(args, f"{role}_model_args")
    if not (backend or arguments):
        return None
    return replace(model_spec(args, f"{role}_model_args"), backend=backend or args.model)


def key_values(flag: str, given: str | Sequence[str] | None) -> dict[str, Any]:
    """Reads JSON or key=value,key=value. An error never quotes the text."""
    text = given if isinstance(given, str) else ",".join(given or ())
    if text.lstrip().startswith("{"):
        try:
            return json.loads(text)
        except json.JSONDecodeError as error:
            raise TomTasksError(f"--{flag} is not valid JSON at character {error.pos}. Mend it.") from None
    if not all("=" in part for part in text.strip().split(",") if part):
        raise TomTasksError(f"--{flag} has a part without '='. Write it as key=value,key=value, or as JSON.")
    return parse_key_values(text)
