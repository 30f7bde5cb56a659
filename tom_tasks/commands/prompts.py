"""`tom-tasks prompts`, and the flags that it shares with `score`."""

import argparse
import json
from pathlib import Path
from typing import Any

from tom_tasks.commands.model_flags import key_values
from tom_tasks.errors import TomTasksError
from tom_tasks.harness.catalog import load_task
from tom_tasks.harness.prompts import require_worked_examples
from tom_tasks.harness.task import FEWSHOT_SEED, TomTask
from tom_tasks.replay import batch
from tom_tasks.replay.prompt_rows import PromptRow, prompt_rows, require_replies
from tom_tasks.utils.writing import write_whole


def add_task_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("task", metavar="TASK", help="one generative task")
    flags = parser.add_argument_group("as for lm_eval; give `prompts` and `score` the same")
    flags.add_argument("--limit", "-L", type=float, help="questions, or a fraction below 1")
    flags.add_argument("--metadata", metavar="JSON")
    flags.add_argument("--num_fewshot", "-f", type=int)
    flags.add_argument("--seed", type=int, default=FEWSHOT_SEED, help="of the few-shot examples")
    flags.add_argument("--system_instruction")
    flags.add_argument("--gen_kwargs", action="append", metavar="KEY=VALUE,...")
    flags.add_argument("--include_path", metavar="DIR", help="a folder with task YAML of your own")


def task_of(args: argparse.Namespace) -> TomTask:
    task = load_task(args.task, key_values("metadata", args.metadata), args.include_path)
    require_replies(task)
    return task.configured(args.num_fewshot, key_values("gen_kwargs", args.gen_kwargs), args.seed)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_task_arguments(parser)
    parser.add_argument("--output", "-o", type=Path, required=True, metavar="FILE")
    parser.add_argument("--format", choices=("jsonl", "openai-batch", "anthropic-batch"), default="jsonl")
    parser.add_argument("--model", metavar="NAME", help="for a batch's requests")


def run(args: argparse.Namespace) -> None:
    is_batch = args.format != "jsonl"
    if is_batch and not args.model:
        raise TomTasksError(f"--format {args.format} needs --model NAME, since each request names its model.")
    task = task_of(args)
    require_worked_examples(task)
    requests = prompt_rows(task, args.limit, args.system_instruction)
    lines = [json.dumps(_row(request, args)).encode() + b"\n" for request in requests]
    parts = list(batch.split(lines)) if is_batch else [lines]
    for number, part in enumerate(parts, 1):
        path = args.output.with_stem(f"{args.output.stem}-{number}") if len(parts) > 1 else args.output
        write_whole(path, b"".join(part))
        print(f"{path}: {len(part)} requests")


def _row(request: PromptRow, args: argparse.Namespace) -> dict[str, Any]:
    if args.format == "jsonl":
        return request.as_row()
    if args.format == "anthropic-batch":
        return batch.anthropic_line(request, args.model)
    # OpenAI's reasoning models take only the newer name, and some other providers only the older.
    is_older = "max_tokens" in key_values("gen_kwargs", args.gen_kwargs)
    return batch.openai_line(request, args.model, "max_tokens" if is_older else "max_completion_tokens")
