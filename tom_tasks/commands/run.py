"""`tom-tasks run`: makes a method's first calls, then lets lm-eval make the second and score them."""

import argparse
import math

import lm_eval
from lm_eval.loggers import EvaluationTracker
from lm_eval.tasks import TaskManager
from lm_eval.utils import make_table

from tom_tasks.commands.model_flags import add_evaluation_arguments, key_values, model_spec
from tom_tasks.errors import TomTasksError
from tom_tasks.harness import internals
from tom_tasks.harness.asker import Asker
from tom_tasks.harness.catalog import task_manager
from tom_tasks.harness.saving import require_place_for_results, save_results
from tom_tasks.harness.task import TomTask
from tom_tasks.methods.two_calls import FITTING_TASKS, METHODS, make_first_calls

SEED_NAMES = ("random_seed", "numpy_random_seed", "torch_random_seed", "fewshot_random_seed")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--method", required=True, choices=METHODS)
    parser.add_argument("--tasks", "-t", required=True, nargs="+", help=", ".join(FITTING_TASKS))
    parser.add_argument(
        "--first_max_gen_toks",
        type=int,
        metavar="N",
        help="the first call's reply budget; default: that of --gen_kwargs, else 256 for cot, 512 for simtom",
    )
    parser.add_argument("--limit", "-L", type=float, help="questions a task, or a fraction below 1")
    parser.add_argument("--output_path", "-o")
    parser.add_argument("--log_samples", "-s", action="store_true")
    parser.add_argument("--predict_only", "-x", action="store_true")
    parser.add_argument("--num_fewshot", "-f", type=int, default=0, help="only 0 fits these methods")
    parser.add_argument("--seed", default="0,1234,1234,1234")
    add_evaluation_arguments(parser)


def run(args: argparse.Namespace) -> None:
    _check(args)
    seeds = _seeds(args.seed)
    spec = model_spec(args)
    manager = task_manager({**spec.arguments, **key_values("metadata", args.metadata)})
    tasks = _load_tasks(manager, args)
    if args.output_path:
        require_place_for_results(args.output_path, spec.arguments)
    asker = Asker(spec)
    if seeds["torch_random_seed"] is not None:
        lm_eval.utils.set_torch_seed(seeds["torch_random_seed"])
    budgets = []
    for task in tasks:  # any task's stop comes before every task's requests
        asker.prepare(task)
        budgets.append(args.first_max_gen_toks or task.budget_for(METHODS[args.method].first_budget))
        asker.prepare(task, budgets[-1])
    for task, budget in zip(tasks, budgets, strict=True):
        make_first_calls(METHODS[args.method], task, asker, budget, args.limit)

    tracker = EvaluationTracker(output_path=args.output_path)
    results = lm_eval.simple_evaluate(
        model=asker.model,
        model_args=spec.arguments,
        tasks=tasks,
        task_manager=manager,
        batch_size=spec.batch_size,
        device=args.device,
        limit=args.limit,
        use_cache=args.use_cache,
        gen_kwargs=spec.gen_kwargs or None,
        apply_chat_template=args.apply_chat_template,
        system_instruction=args.system_instruction,
        predict_only=args.predict_only,
        log_samples=args.log_samples,
        evaluation_tracker=tracker,
        **seeds,
    )
    internals.name_backend(results, tracker, spec.backend)
    print(make_table(results))
    if args.output_path:
        save_results(tracker, results)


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


def _seeds(text: str) -> dict[str, int | None]:
    try:
        seeds = [None if part.strip().lower() == "none" else int(part) for part in text.split(",")]
        return dict(zip(SEED_NAMES, seeds * 4 if len(seeds) == 1 else seeds, strict=True))
    except ValueError as error:
        raise TomTasksError("--seed takes one whole number, or four joined by commas.") from error


def _load_tasks(manager: TaskManager, args: argparse.Namespace) -> list[TomTask]:
    names: list[str] = []
    for name in ",".join(args.tasks).split(","):
        names += internals.tag_members(manager, name) if name in manager.all_tags else [name]
    if misfits := [name for name in names if name not in FITTING_TASKS]:
        raise TomTasksError(
            f"--method {args.method} does not fit {', '.join(misfits)}. Choose from: {', '.join(FITTING_TASKS)}."
        )
    return list(manager.load(list(dict.fromkeys(names)))["tasks"].values())
