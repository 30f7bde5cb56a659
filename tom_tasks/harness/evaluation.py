"""Runs lm-eval's `evaluate` on our tasks: with a sitting in each one's place, and a proxy in the model's."""

from collections.abc import Mapping, Sequence
from typing import Any

import lm_eval.evaluator
from lm_eval.api.model import LM, CachingLM

from tom_tasks.harness import closing, groups, internals
from tom_tasks.harness.prompts import Prompter
from tom_tasks.harness.proxy import ModelProxy
from tom_tasks.harness.results import fill_in
from tom_tasks.harness.sitting import Sitting
from tom_tasks.harness.task import TomTask
from tom_tasks.metrics.generation import is_sampled
from tom_tasks.metrics.model_arguments import identity_of
from tom_tasks.models.client import Client
from tom_tasks.models.families import backend_of
from tom_tasks.runs.departures import seed_setting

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
    outlives_interrupt: bool = True,
    **arguments: Any,
) -> Any:
    """Stands in for `evaluate`. `outer_call` has the arguments of `simple_evaluate`, if that made this call.

    With `outlives_interrupt`, Ctrl-C in the embedder ends only the embedding, so that no reply is lost.
    """
    tasks = [task.configured(seed=task.fewshot_seed) for task in our_tasks(task_dict)]
    model = lm.lm if isinstance(lm, CachingLM) else lm
    template = lm.apply_chat_template if arguments.get("apply_chat_template") else None
    client = Client(lm, backend_of(model, tasks[0].options, template), outer_call.get("torch_random_seed"))

    model_args = outer_call.get("model_args") or {}
    if isinstance(model_args, str):
        model_args = internals.parse_key_values(model_args)
    asking = arguments.get("system_instruction"), arguments.get("fewshot_as_multiturn", False)
    sittings = []
    for task in tasks:
        # A task manager of the caller's own may not have been given --model_args.
        identity = {**task.setup.model_arguments, **identity_of(model_args)}
        sitting = live_sitting(Prompter(task, client.backend, *asking), client, model_arguments=identity)
        if sitting.helper:
            sitting.helper.outlives_interrupt = outlives_interrupt
        sittings.append(sitting)
    return evaluate_sittings(sittings, ModelProxy(client, sittings), task_dict, **arguments)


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
    return Sitting(prompter, {"seed": seed, **signed})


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
    if results is None:
        return None

    endings = {}
    for sitting in sittings:
        task, name = sitting.task, sitting.prompter.name
        own_groups = groups.averaging(name, all_groups, results)
        runs = fill_in(results, sitting, own_groups, arguments.get("bootstrap_iters", RESAMPLES))
        if task.scorer and not task.is_predict_only:
            endings[name] = closing.Ending(results["configs"][name], task.table_rows, runs)
    closing.remember(endings)
    return groups.with_group_scores(results, all_groups)
