"""`tom-tasks run`: evaluates a model under a prompting method, with one load of the model for all seeds."""

import argparse
import logging
import math
from dataclasses import replace

from lm_eval.loggers import EvaluationTracker
from lm_eval.utils import make_table

from tom_tasks.commands.model_flags import add_evaluation_arguments, key_values, model_spec
from tom_tasks.errors import TomTasksError
from tom_tasks.harness import internals
from tom_tasks.harness.asker import Asker
from tom_tasks.harness.catalog import load_tasks, task_manager
from tom_tasks.harness.models import ModelSpec
from tom_tasks.harness.saving import require_place_for_results, save_results
from tom_tasks.methods.evaluation import MethodEvaluation
from tom_tasks.methods.method import PUBLISHED, method_named, require_fit

logger = logging.getLogger(__name__)

SEED_NAMES = ("random_seed", "numpy_random_seed", "torch_random_seed", "fewshot_random_seed")
SEED_LIMIT = 2**32  # numpy's
MAX_VOTE = 100
VOTING = {"do_sample": True, "temperature": 0.7}  # unless the user gives a temperature
NOT_SAMPLED = (
    "No call was sampled, so every seed gets the same replies. To sample, add --gen_kwargs temperature=0.7."
)

Seeds = dict[str, int | None]


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--method", required=True, help=f"{', '.join(PUBLISHED)}, or your own as FILE.py:NAME"
    )
    parser.add_argument("--tasks", "-t", required=True, nargs="+", help="any of our generative tasks")
    parser.add_argument(
        "--first_max_gen_toks",
        type=int,
        metavar="N",
        help="the reply budget of a method's own prompts; default: that of --gen_kwargs, else 512, or 256 for cot",
    )
    parser.add_argument("--vote", type=int, default=1, metavar="N", help="take the commonest of N answers")
    seeding = parser.add_mutually_exclusive_group()
    seeding.add_argument("--seeds", metavar="1,2,3", help="make a run for each")
    seeding.add_argument("--seed", default="0,1234,1234,1234", help="as for lm_eval")
    parser.add_argument("--limit", "-L", type=float, help="questions a task, or a fraction below 1")
    parser.add_argument("--output_path", "-o")
    parser.add_argument("--log_samples", "-s", action="store_true")
    parser.add_argument("--predict_only", "-x", action="store_true")
    parser.add_argument("--num_fewshot", "-f", type=int, default=0, help="only 0 fits a method")
    add_evaluation_arguments(parser)


def run(args: argparse.Namespace) -> None:
    _check(args)
    seeds_of_runs = _several_seeds(args.seeds) if args.seeds is not None else [_seeds(args.seed)]
    spec = _spec(args)
    method = method_named(args.method)
    metadata = {**spec.arguments, **key_values("metadata", args.metadata)}
    names = [name.strip() for name in ",".join(args.tasks).split(",") if name.strip()]
    tasks = list(load_tasks(list(dict.fromkeys(names)), metadata)["tasks"].values())
    for task in tasks:
        require_fit(method, task)
    if args.output_path:
        require_place_for_results(args.output_path, spec.arguments)

    evaluation = MethodEvaluation(method, tasks, Asker(spec), args.first_max_gen_toks, args.vote)
    for seeds in seeds_of_runs:
        tracker = EvaluationTracker(output_path=args.output_path)
        results = evaluation.run(
            seeds["torch_random_seed"],
            names_seed=args.seeds is not None,
            model_args=spec.arguments,
            task_manager=task_manager(metadata),
            batch_size=spec.batch_size,
            device=args.device,
            limit=args.limit,
            gen_kwargs=spec.gen_kwargs or None,
            apply_chat_template=args.apply_chat_template,
            system_instruction=args.system_instruction,
            predict_only=args.predict_only,
            log_samples=args.log_samples or args.predict_only,
            evaluation_tracker=tracker,
            **seeds,
        )
        internals.name_backend(results, tracker, spec.backend)
        if args.seeds is not None:
            print(f"Seed {seeds['torch_random_seed']}")
        print(make_table(results))
        if args.output_path:
            save_results(tracker, results)
    if len(seeds_of_runs) > 1 and not evaluation.has_sampled:
        logger.warning(NOT_SAMPLED)


def _check(args: argparse.Namespace) -> None:
    if args.num_fewshot:
        raise TomTasksError(
            f"--method {args.method} is zero-shot. Drop --num_fewshot, or use `tom-tasks tune`."
        )
    if (args.log_samples or args.predict_only) and not args.output_path:
        raise TomTasksError("--log_samples and --predict_only need an --output_path to write to.")
    for flag in ("limit", "first_max_gen_toks"):
        if getattr(args, flag) is not None and not 0 < getattr(args, flag) < math.inf:
            raise TomTasksError(f"--{flag} must be a number above 0.")
    if not 1 <= args.vote <= MAX_VOTE:
        raise TomTasksError(f"--vote takes a number of samples from 1 to {MAX_VOTE}.")


def _spec(args: argparse.Namespace) -> ModelSpec:
    spec = model_spec(args)
    if args.seeds is not None and "seed" in {**spec.arguments, **spec.gen_kwargs}:
        raise TomTasksError(
            "A seed in --model_args or --gen_kwargs would override --seeds. Drop one of them."
        )
    if args.vote == 1:
        return spec
    generation = VOTING | spec.gen_kwargs
    if not (generation["do_sample"] and generation["temperature"]):
        raise TomTasksError("--vote needs samples that can differ. Give --gen_kwargs a temperature above 0.")
    return replace(spec, gen_kwargs=generation)


def _seeds(text: str) -> Seeds:
    try:
        seeds = [None if part.strip().lower() == "none" else _seed(part) for part in text.split(",")]
        return dict(zip(SEED_NAMES, seeds * 4 if len(seeds) == 1 else seeds, strict=True))
    except ValueError as error:
        raise TomTasksError(
            "--seed takes one whole number, or four joined by commas. For several runs, use --seeds."
        ) from error


def _several_seeds(text: str) -> list[Seeds]:
    try:
        seeds = [_seed(part) for part in text.split(",")]
    except ValueError as error:
        raise TomTasksError("--seeds takes whole numbers from 0, joined by commas, as in 1,2,3.") from error
    if len(set(seeds)) < len(seeds):
        raise TomTasksError("--seeds names a seed twice, which would repeat its run. Give each once.")
    return [dict.fromkeys(SEED_NAMES, seed) for seed in seeds]


def _seed(text: str) -> int:
    if not 0 <= int(text) < SEED_LIMIT:
        raise ValueError(text)
    return int(text)
