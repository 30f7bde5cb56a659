"""All that we change in lm-eval's modules.

lm-eval has no plugins for tasks, so we wrap `TaskManager`. Its `evaluate` tells a task neither its model nor its
groups, and gives an aggregation no stories. Its `make_table` prints every metric, and nothing after them.

The start-up hook imports this module, and a sweep with none of our tasks must stay as it is. So nothing else of
ours is imported until one of our tasks has been loaded.
"""

import functools
import importlib
import inspect
import logging
import os
import sys
from collections.abc import Mapping
from contextvars import ContextVar
from types import ModuleType
from typing import Any

import lm_eval
import yaml

logger = logging.getLogger(__name__)

# The arguments of the running `simple_evaluate`, which hands `evaluate` neither its seed nor --model_args.
_outer_call: ContextVar[Mapping[str, Any]] = ContextVar("outer_call")


def is_supported() -> bool:
    """pip holds us to these releases, but a checkout of lm-eval can move on without it."""
    return lm_eval.__version__.startswith("0.4.")


def _ours(module: str) -> Any:
    """That module of harness/, or None while none of our tasks has been loaded."""
    if "tom_tasks.harness.task" not in sys.modules:
        return None
    return importlib.import_module(f"tom_tasks.harness.{module}")


def wrap_evaluator(evaluator: Any) -> None:
    """Has our tasks evaluated by harness/evaluation.py."""
    if hasattr(evaluator.evaluate, "stock"):
        return
    stock_evaluate, stock_simple_evaluate = evaluator.evaluate, evaluator.simple_evaluate

    @functools.wraps(stock_evaluate)
    def evaluate(*args: Any, **kwargs: Any) -> Any:
        evaluation = _ours("evaluation")
        call = inspect.signature(stock_evaluate).bind(*args, **kwargs)
        if evaluation is None or not evaluation.our_tasks(call.arguments["task_dict"]):
            return stock_evaluate(*args, **kwargs)
        return evaluation.evaluate_live(_outer_call.get({}), **call.arguments)

    @functools.wraps(stock_simple_evaluate)
    def simple_evaluate(*args: Any, **kwargs: Any) -> Any:
        call = inspect.signature(stock_simple_evaluate).bind(*args, **kwargs)
        if (evaluation := _ours("evaluation")) and isinstance(call.arguments.get("tasks"), list):
            # lm-eval writes its flags into the task objects that it is given.
            copies = [evaluation.with_our_tasks_copied(task) for task in call.arguments["tasks"]]
            args, kwargs = (), {**call.arguments, "tasks": copies}
        given = call.arguments.get("model_args")
        if isinstance(given, dict) and isinstance(own := given.get("chat_template_args"), dict):
            # `vllm` takes enable_thinking out of this dict, which the tasks have yet to read.
            metadata = {"chat_template_args": own, **(call.arguments.get("metadata") or {})}
            apart = {"model_args": given | {"chat_template_args": dict(own)}, "metadata": metadata}
            args, kwargs = (), {**call.arguments, **kwargs, **apart}
        call.apply_defaults()
        token = _outer_call.set(call.arguments)
        try:
            return stock_simple_evaluate(*args, **kwargs)
        finally:
            _outer_call.reset(token)

    vars(evaluate)["stock"] = stock_evaluate
    evaluator.evaluate, evaluator.simple_evaluate = evaluate, simple_evaluate


def wrap_table(utils: Any) -> None:
    """Has the summary follow lm-eval's table."""
    stock = utils.make_table

    @functools.wraps(stock)
    def make_table(result_dict: Any, column: str = "results", *rest: Any, **options: Any) -> str:
        if closing := _ours("closing"):
            return closing.table_and_summary(stock, result_dict, column, *rest, **options)
        return stock(result_dict, column, *rest, **options)

    utils.make_table = make_table


def add_task_folder(manager_module: ModuleType, folder: str) -> None:
    """Makes each `TaskManager` index our folder, before the user's `include_path`, whose later entries win."""
    manager_class = manager_module.TaskManager
    stock_init = manager_class.__init__
    signature = inspect.signature(stock_init)
    ours = os.path.realpath(folder)

    @functools.wraps(stock_init)
    def init(self: Any, *args: Any, **kwargs: Any) -> None:
        call = signature.bind(self, *args, **kwargs)
        given = call.arguments.get("include_path")
        paths = _as_list(given)
        if call.arguments.get("include_defaults", True) and ours not in map(os.path.realpath, paths):
            paths = call.arguments["include_path"] = [ours, *paths]
        stock_init(*call.args, **call.kwargs)
        self.include_path = given
        indexed = set(map(os.path.realpath, paths))
        if ours in indexed and len(indexed) > 1 and is_supported():
            _merge_tags(self.task_index, manager_class(include_path=ours, include_defaults=False))

    manager_class.__init__ = init


def _as_list(paths: Any) -> list[Any]:
    if isinstance(paths, list | tuple):
        return list(paths)
    return [paths] if paths else []


def _merge_tags(index: Mapping[str, Any], only_ours: Any) -> None:
    """lm-eval lets a later folder's tasks replace a tag's members. Here the user's join ours.

    One that has the tag only because it includes a file of ours does not join.
    """
    for tag in only_ours.all_tags:
        entry, members = index[tag], only_ours.task_index[tag].tags
        if entry.yaml_path is not None:  # the user has a task or a group of that name
            continue
        heirs = {name for name in entry.tags - members if _inherits_its_tags(index[name])}
        if heirs:
            names = ", ".join(sorted(heirs))
            logger.warning(f"The tag {tag} keeps its members, without {names}. Give that a `tag` of its own.")
        entry.tags = members | (entry.tags - heirs)


def _inherits_its_tags(entry: Any) -> bool:
    own_keys = yaml.load(entry.yaml_path.read_bytes(), yaml.BaseLoader)
    return "tom_tasks.harness" in str(entry.cfg.get("class")) and "tag" not in own_keys
