"""`tom-tasks score`: scores and logs replies that were made elsewhere, as a live run would."""

import argparse
import re
from collections import defaultdict
from functools import partial
from pathlib import Path

from lm_eval.loggers import EvaluationTracker

from tom_tasks.commands.prompts import add_task_arguments, task_of
from tom_tasks.errors import TomTasksError
from tom_tasks.harness.evaluation import evaluate_sittings
from tom_tasks.harness.proxy import NoModel
from tom_tasks.harness.saving import conclude, require_place_for_results
from tom_tasks.harness.sitting import Answered, Sitting
from tom_tasks.methods.method import signed_method
from tom_tasks.metrics.reasoning import shows_opened_block
from tom_tasks.metrics.replies import with_blocks_shown
from tom_tasks.replay.former_prompts import task_as_asked
from tom_tasks.replay.matching import match
from tom_tasks.replay.prompt_rows import PromptRow, outside_prompter, prompt_rows, unasked_ids
from tom_tasks.replay.reply_files import ReplyRow, read_replies
from tom_tasks.replay.usage import Counts, usage_of
from tom_tasks.runs.settings import OUTSIDE, UNKNOWN

METHOD_NAME = re.compile(r"[\w.+-]{1,60}")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_task_arguments(parser)
    parser.add_argument("files", nargs="+", type=Path, metavar="FILE", help="replies, or a batch's results")
    parser.add_argument("--output_path", "-o", metavar="DIR", help="gets lm-eval's result files")
    parser.add_argument("--model", default=OUTSIDE, metavar="NAME", help="for the report's row")
    parser.add_argument(
        "--method", default="direct", metavar="NAME", help="the prompting method that gave them"
    )
    parser.add_argument("--run_seed", type=int, metavar="N", help="the seed that they were sampled under")
    parser.add_argument("--partial", action="store_true", help="score the questions that have their replies")
    parser.add_argument(
        "--apply_chat_template",
        action="store_true",
        help="says that the model got `messages`, as a batch does",
    )


def run(args: argparse.Namespace) -> None:
    if not METHOD_NAME.fullmatch(args.method):
        raise TomTasksError("--method takes a name of up to 60 letters, digits and the signs . _ + -")
    replies = [reply for path in args.files for reply in read_replies(path)]
    rows_of = partial(prompt_rows, limit=args.limit, system_instruction=args.system_instruction)
    task, rows = task_as_asked(task_of(args), rows_of, replies)
    name, model_args = task.config.task, {"model": args.model}
    found = match(name, rows, replies, unasked_ids(task, rows), "" if args.partial else "--partial")
    if args.output_path:
        require_place_for_results(args.output_path, model_args)

    answered = [row for row in rows if row.id in found]
    places, asked = sorted({row.question for row in answered}), rows[-1].question + 1
    is_chat = args.apply_chat_template or all(row.from_batch for row in found.values())
    signed = {
        "method": signed_method(task, args.method),
        "model_arguments": {**task.setup.model_arguments, **model_args},
        "replies": OUTSIDE,
        "chat": "yes" if is_chat else UNKNOWN,
        "limit": str(asked) if asked < len(task.questions) else "",
        "partial": f"{asked - len(places)}-of-{asked}-missing" if len(places) < asked else "",
    }
    if rows[0].chat["max_gen_toks"] != task.terms.standard_budget:  # a row has one budget for both its forms
        signed["budget"] = str(rows[0].chat["max_gen_toks"])
    if args.run_seed is not None:
        signed["seed"] = str(args.run_seed)
    prompter = outside_prompter(task, args.system_instruction, is_chat)
    sitting = Sitting(
        prompter, signed, None, _answered(answered, found, is_chat, is_one_call=args.method == "direct")
    )

    chosen = {"samples": {name: places}} if signed["partial"] else {"limit": args.limit}
    results = evaluate_sittings(
        [sitting], NoModel(), {"tasks": {name: task}}, log_samples=bool(args.output_path), **chosen
    )
    flags = {
        "model": OUTSIDE,
        "model_args": model_args,
        "limit": args.limit,
        "fewshot_seed": args.seed,
        "system_instruction": args.system_instruction,
    }
    conclude(results, EvaluationTracker(output_path=args.output_path), None, flags, "" if is_chat else None)
    print(results["configs"][name]["metadata"]["signature"])


def _answered(
    rows: list[PromptRow], found: dict[str, ReplyRow], is_chat: bool, is_one_call: bool
) -> Answered:
    given = [found[row.id].reply for row in rows]
    server_opens = shows_opened_block([reply.text for reply in given])
    shown = with_blocks_shown(["" if is_chat else row.prompt for row in rows], given, server_opens)
    replies, counts = defaultdict(list), defaultdict(list)
    for row, reply in zip(rows, shown, strict=True):
        replies[row.question_id].append(reply)
        counts[row.question_id].append(found[row.id].counts)
    # Where a plain run's rows say nothing, the report can estimate its cost from the logged prompts.
    usage = {
        question_id: {"usage": usage_of(own, is_one_call)}
        for question_id, own in counts.items()
        if not is_one_call or set(own) != {Counts()}
    }
    return Answered(replies, usage)
