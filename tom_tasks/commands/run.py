"""`tom-tasks run`: evaluates a model under a prompting method, seeds or probes, with one load of the model."""

import argparse
import logging
import math
import shlex
from collections.abc import Iterator
from dataclasses import replace
from itertools import product
from typing import Any

from tom_tasks.commands.model_flags import add_evaluation_arguments, key_values, model_spec
from tom_tasks.commands.report import name_list
from tom_tasks.commands.series import Batch, Seeds, Series
from tom_tasks.errors import SpoiledRunError, TomTasksError, unknown_name
from tom_tasks.harness import internals
from tom_tasks.harness.catalog import load_tasks
from tom_tasks.harness.saving import require_place_for_results
from tom_tasks.methods.method import PUBLISHED, method_named, require_fit
from tom_tasks.metrics.options import PROBES
from tom_tasks.models.spec import ModelSpec

logger = logging.getLogger(__name__)

SEED_LIMIT = 2**32  # numpy's
MAX_VOTE = 100
VOTING = {"do_sample": True, "temperature": 0.7}  # unless the user gives a temperature
NOT_SAMPLED = (
    "No call was sampled, so every seed gets the same replies. To sample, add --gen_kwargs temperature=0.7."
)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--method", help=f"{', '.join(PUBLISHED)}, or your own as FILE.py:NAME")
    parser.add_argument(
        "--probes",
        type=name_list,
        default=[],
        metavar="A,B",
        help=f"after the plain run, make one for each of these: {', '.join(PROBES)}",
    )
    parser.add_argument(
        "--tasks", "-t", required=True, nargs="+", help="any of ours; a method needs generative ones"
    )
    parser.add_argument(
        "--first_max_gen_toks",
        type=int,
        metavar="N",
        help="the reply budget of a method's own prompts; default: that of --gen_kwargs, else fitted as the task's is",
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
    parser.add_argument("--include_path", metavar="DIR", help="a folder with task YAML of your own")
    add_evaluation_arguments(parser)


def run(args: argparse.Namespace) -> None:
    if args.method is None and (args.vote != 1 or args.first_max_gen_toks is not None):
        args.method = "direct"
    _check(args)
    seeds_of_runs = _several_seeds(args.seeds) if args.seeds is not None else [_seeds(args.seed)]
    spec = _spec(args)
    method = method_named(args.method) if args.method is not None else None
    metadata = {**spec.arguments, **key_values("metadata", args.metadata)}
    loaded = _loaded(args, metadata)
    plain = Batch(list(loaded["tasks"].values()), args.limit, loaded["groups"])
    if method:
        for task in plain.tasks:
            require_fit(method, task)
    batches = [plain, *_probed_batches(args, metadata, plain)]
    if args.output_path:
        require_place_for_results(args.output_path, spec.arguments)

    series = Series(args, spec, metadata)
    with series.client:
        if method:  # any task's stop comes before every task's requests
            series.use_method(method, [task for batch in batches for task in batch.tasks])
        for seeds, batch in product(seeds_of_runs, batches):
            try:
                series.run(batch, seeds)
            except SpoiledRunError as error:
                if batch is plain:
                    raise
                logger.error(f"No score under the probe {batch.tasks[0].options.probe} for {error}")
    if len(seeds_of_runs) > 1 and not (args.num_fewshot or series.client.has_sampled):
        logger.warning(NOT_SAMPLED)
    if args.probes:
        print(f"For the findings, run: {shlex.join(['tom-tasks', 'audit', args.output_path])}")


def _loaded(args: argparse.Namespace, metadata: dict[str, Any]) -> dict[str, Any]:
    names = [name.strip() for name in ",".join(args.tasks).split(",") if name.strip()]
    return load_tasks(list(dict.fromkeys(names)), metadata, args.include_path)


def _probed_batches(args: argparse.Namespace, metadata: dict[str, Any], plain: Batch) -> Iterator[Batch]:
    """A probe may leave questions out, so each probed task gets the limit that ends where its plain run does."""
    if args.probes and metadata.get("tom_probe"):
        raise TomTasksError("--probes makes the plain run too, so drop tom_probe from --metadata.")
    for probe in dict.fromkeys(args.probes):
        probed = _loaded(args, metadata | {"tom_probe": probe})["tasks"].values()
        for original, task in zip(plain.tasks, probed, strict=True):
            asked = set(
                original.eval_docs["question_id"][: internals.questions_within(plain.limit, original)]
            )
            limit = len(asked.intersection(task.eval_docs["question_id"]))
            if not limit:
                raise TomTasksError(
                    f"The probe {probe} can change none of the first {len(asked)} questions of {task.config.task}. "
                    "Raise --limit."
                )
            yield Batch([task], limit if plain.limit else None, {})


def _check(args: argparse.Namespace) -> None:
    if unknown := [probe for probe in args.probes if probe not in PROBES]:
        raise unknown_name("--probes", "probe", unknown[0], PROBES)
    if args.probes and not (args.output_path and (args.log_samples or args.predict_only)):
        raise TomTasksError(
            "--probes needs --log_samples and an --output_path, since the audit reads logged runs."
        )
    if args.num_fewshot < 0:
        raise TomTasksError("--num_fewshot must be 0 or more.")
    if args.num_fewshot and args.method:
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
        return Seeds(*(seeds * 4 if len(seeds) == 1 else seeds))
    except (ValueError, TypeError) as error:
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
    return [Seeds(seed, seed, seed, seed) for seed in seeds]


def _seed(text: str) -> int:
    if not 0 <= int(text) < SEED_LIMIT:
        raise ValueError(text)
    return int(text)
