"""`tom-tasks score`: lm-eval's own loop, with a model that replays the replies."""

import argparse
import re
from collections import defaultdict
from functools import partial
from pathlib import Path
from typing import Any

from lm_eval.loggers import EvaluationTracker

from tom_tasks.commands.prompts import add_task_arguments, task_of
from tom_tasks.errors import TomTasksError
from tom_tasks.harness import closing, internals
from tom_tasks.harness.catalog import task_manager
from tom_tasks.harness.saving import require_place_for_results, save_results
from tom_tasks.metrics.settings import UNKNOWN
from tom_tasks.replay.former_prompts import requests_as_asked
from tom_tasks.replay.matching import match
from tom_tasks.replay.model import BACKEND, Replay
from tom_tasks.replay.reply_files import Reply, read_replies
from tom_tasks.replay.requests import Request, requests_of, unasked_ids
from tom_tasks.replay.usage import Counts, usage_of

METHOD_NAME = re.compile(r"[\w.+-]{1,60}")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_task_arguments(parser)
    parser.add_argument("files", nargs="+", type=Path, metavar="FILE", help="replies, or a batch's results")
    parser.add_argument("--output_path", "-o", metavar="DIR", help="gets lm-eval's result files")
    parser.add_argument("--model", default=BACKEND, metavar="NAME", help="for the report's row")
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
    task = task_of(args, model=args.model)
    name = task.config.task
    requests = requests_as_asked(
        task, partial(requests_of, task, args.limit, args.system_instruction), replies
    )
    found = match(name, requests, replies, unasked_ids(task, requests), "" if args.partial else "--partial")
    if args.output_path:
        require_place_for_results(args.output_path, {"model": args.model})
    answered = [request for request in requests if request.id in found]
    chat = args.apply_chat_template or all(reply.from_batch for reply in found.values())
    told = {
        "replies": BACKEND,
        "chat": "yes" if chat else UNKNOWN,
        "limit": task.provenance.settings["limit"],
    }
    places = sorted({request.question for request in answered})
    is_partial = len(answered) < len(requests)
    if is_partial:
        asked = requests[-1].question + 1
        told["partial"] = f"{asked - len(places)}-of-{asked}-missing"
    if args.run_seed is not None:
        told["seed"] = str(args.run_seed)
    task.use_no_model(told)
    task.sign_method(args.method)
    task.logged_fields = _usage_fields(answered, found, is_one_call=args.method == "direct")

    tracker = EvaluationTracker(output_path=args.output_path)
    results = internals.simple_evaluate(
        model=Replay(
            [request.question_id for request in answered], [found[r.id].text or "" for r in answered]
        ),
        model_args={"model": args.model},
        tasks=[task],
        task_manager=task_manager(),
        samples={name: places} if is_partial else None,
        limit=None if is_partial else args.limit,
        apply_chat_template=chat,
        system_instruction=args.system_instruction,
        fewshot_random_seed=args.seed,
        torch_random_seed=None,
        log_samples=bool(args.output_path),
        evaluation_tracker=tracker,
    )
    internals.name_backend(results, tracker, BACKEND)
    print(closing.short_table(results))
    if args.output_path:
        save_results(tracker, results)
    print(closing.summary_of(results), task.provenance.signature, sep="\n")


def _usage_fields(
    requests: list[Request], replies: dict[str, Reply], is_one_call: bool
) -> dict[str, dict[str, Any]]:
    counts = defaultdict(list)
    for request in requests:
        counts[request.question_id].append(replies[request.id].counts)
    # Where a plain run's rows say nothing, the report can estimate its cost from the logged prompts.
    return {
        question_id: {"usage": usage_of(own, is_one_call)}
        for question_id, own in counts.items()
        if not is_one_call or set(own) != {Counts()}
    }
