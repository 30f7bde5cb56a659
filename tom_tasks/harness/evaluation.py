"""Runs lm-eval's `evaluate` on our tasks: with a sitting in each one's place, and a proxy in the model's."""

import logging
import secrets
from collections.abc import Mapping, Sequence
from typing import Any

import lm_eval.evaluator
from lm_eval.api.model import LM, CachingLM

from tom_tasks.errors import SpoiledRunError
from tom_tasks.harness import closing, groups, internals
from tom_tasks.harness.prompts import Prompter
from tom_tasks.harness.proxy import ModelProxy
from tom_tasks.harness.results import fault_of, fill_in, leave_blank
from tom_tasks.harness.sitting import Sitting
from tom_tasks.harness.task import TomTask
from tom_tasks.metrics.generation import is_sampled
from tom_tasks.metrics.model_arguments import identity_of
from tom_tasks.metrics.options import read_options
from tom_tasks.models.client import Client
from tom_tasks.models.families import backend_of
from tom_tasks.models.store import ReplyStore, temporary_store
from tom_tasks.runs.departures import seed_setting

logger = logging.getLogger(__name__)

RESAMPLES = 100_000  # lm-eval's default


def our_tasks(task_dict: Mapping[Any, Any]) -> list[TomTask]:
    return [task for task in internals.groups_and_tasks(task_dict)[1].values() if isinstance(task, TomTask)]


def with_our_tasks_copied(item: Any) -> Any:
    """`item` is one of the `tasks` of `simple_evaluate`."""
    return groups.rebuilt(item, TomTask.configured, keeps_scores=True)


def evaluate_live(
    outer_call: Mapping[str, Any],
    lm: LM,
    task_dict: Mapping[Any, Any],
    is_training: bool = False,
    **arguments: Any,
) -> Any:
    """Stands in for `evaluate`. `outer_call` has the arguments of `simple_evaluate`, if that made this call.

    A model `is_training` if it is only in memory. Then no reply is stored, and Ctrl-C is meant for the caller's loop.
    """
    tasks = [task.configured(seed=task.fewshot_seed) for task in our_tasks(task_dict)]
    model = lm.lm if isinstance(lm, CachingLM) else lm
    template = lm.apply_chat_template if arguments.get("apply_chat_template") else None
    model_args = outer_call.get("model_args") or {}
    if isinstance(model_args, str):
        model_args = internals.parse_key_values(model_args)
    # A task's YAML may add to its own metadata, and the caller's own task manager may lack --model_args.
    first, *rest = (task.config.metadata for task in tasks)
    shared = {
        key: value
        for key, value in first.items()
        if all(key in other and other[key] == value for other in rest)
    }
    backend = backend_of(model, read_options(shared | dict(model_args)), template)

    asking = arguments.get("system_instruction"), arguments.get("fewshot_as_multiturn", False)
    prompters = [Prompter(task, backend_of(model, task.options, template), *asking) for task in tasks]
    store = None if is_training else _store_of(lm)
    with Client(lm, backend, outer_call.get("torch_random_seed"), store, is_training=is_training) as client:
        sittings = []
        for prompter in prompters:
            identity = {**prompter.task.setup.model_arguments, **identity_of(model_args)}
            sittings.append(live_sitting(prompter, client, model_arguments=identity))
            if helper := sittings[-1].helper:
                helper.outlives_interrupt = not is_training
        return evaluate_sittings(sittings, ModelProxy(client, sittings), task_dict, **arguments)


def _store_of(lm: LM) -> ReplyStore | None:
    if isinstance(lm, CachingLM):
        return ReplyStore(lm.cache_db)
    number = _of_first_rank(lm, secrets.randbits(48))  # one flag must resume every rank
    return temporary_store(f"{number:012x}", "", lm.rank)


def _of_first_rank(lm: LM, number: int) -> int:
    """Every rank must call this."""
    if lm.world_size == 1:
        return number
    import torch

    return int(lm.all_gather(torch.tensor(number, device=lm.device))[0])


def live_sitting(prompter: Prompter, client: Client, seed: str = "", **signed: Any) -> Sitting:
    """A greedy run is signed with `seed`, and a sampled one with that which it draws by."""
    task, backend = prompter.task, prompter.backend
    if task.benchmark.is_bare_text and (backend.chat_template or backend.adds_bos):
        added, way_out = "a BOS token", "Pass add_bos_token=False in --model_args"
        if backend.chat_template:
            added, way_out = "a chat template", "Drop --apply_chat_template"
        warning = f"This run adds {added} to stories that are meant to be continued as bare text."
        backend.warn_once(
            prompter.name, "bare text", f"{warning} {way_out} to compare with published scores."
        )

    if is_sampled(prompter.generation):
        seed = seed_setting(client.draws.seed_of(prompter.generation))
    return Sitting(prompter, {"seed": seed, **signed}, client)


def evaluate_sittings(
    sittings: Sequence[Sitting], lm: Any, task_dict: Mapping[Any, Any], **arguments: Any
) -> Any:
    """`task_dict` may hold other tasks and groups too. Only the first rank gets results."""
    all_groups, tasks = internals.groups_and_tasks(task_dict)
    stand_ins = {
        "tasks": tasks | {sitting.prompter.name: sitting for sitting in sittings},
        "groups": {
            name: groups.rebuilt(own, lambda task: task, keeps_scores=False)
            for name, own in all_groups.items()
        },
    }
    results = lm_eval.evaluator.evaluate.stock(lm=lm, task_dict=stand_ins, **arguments)
    own_outcomes = {sitting.prompter.name: sitting.outcome for sitting in sittings}
    by_rank = lm.gather_object(own_outcomes, dst=0) if lm.world_size > 1 else [own_outcomes]
    faults = {
        sitting: fault_of([rank[sitting.prompter.name] for rank in by_rank], sitting)
        for sitting in (sittings if results else ())
    }
    if _of_first_rank(lm, sum(map(bool, faults.values()))) and (client := sittings[0].client):
        client.will_be_resumed = True
    if results is None:
        return None

    endings, stops = {}, []
    for sitting in sittings:
        task, name, client = sitting.task, sitting.prompter.name, sitting.client
        outcomes, own_groups = [rank[name] for rank in by_rank], groups.averaging(name, all_groups, results)
        if fault := faults[sitting]:
            stops.append(client.stop(name, fault) if client else SpoiledRunError(f"{name}: {fault}"))
            leave_blank(results, sitting, fault, own_groups)
            told = fault + (client.way_to_resume() if client else "")
            endings[name] = closing.Ending(results["configs"][name], None, [], told)
            continue
        runs = fill_in(results, sitting, outcomes, own_groups, arguments.get("bootstrap_iters", RESAMPLES))
        if task.scorer and not task.is_predict_only:
            endings[name] = closing.Ending(results["configs"][name], task.table_rows, runs)
    if len(stops) == len(tasks):
        raise stops[0]
    for stop in stops:
        logger.error(f"No score for {stop}")
    closing.remember(endings)
    return groups.with_group_scores(results, all_groups)
