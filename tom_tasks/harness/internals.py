"""Every use of what lm-eval does not document. docs/architecture.md says why each is needed.

If a new release of lm-eval breaks the pack, look here first. The start-up hook imports this module, so it
imports nothing of ours.
"""

import functools
import inspect
import logging
import os
import random
import subprocess
from collections.abc import Callable, Iterator, Mapping
from contextlib import AbstractContextManager, ExitStack, contextmanager
from dataclasses import dataclass
from types import FrameType, ModuleType
from typing import Any

import lm_eval.api.model
import lm_eval.api.task
import lm_eval.evaluator_utils
import numpy
from lm_eval.api.instance import Instance
from lm_eval.api.model import LM, CacheHook, CachingLM, hash_args
from lm_eval.utils import simple_parse_args_string
from tqdm import tqdm

logger = logging.getLogger(__name__)

# With any value under `process_results`, lm-eval does not look a task's metrics up in its own registry.
OWN_PROCESS_RESULTS = "process_results"
# The name of the aggregation that does nothing, and of the one metric of a --predict_only run.
BYPASS = "bypass"
REQUEST_TYPES = ("generate_until", "loglikelihood", "loglikelihood_rolling")
KNOWN_PARSERS = ("lm_eval.models.openai_completions", "lm_eval.models.anthropic_llms")

Send = Callable[[list[Instance]], list[Any]]  # a model's method for one type of request
ItemsByMetric = dict[tuple[str, str], list[Any]]  # by metric and filter


@contextmanager
def replaced(owner: object, name: str, value: object) -> Iterator[None]:
    """Sets an attribute of one object for a while."""
    before = vars(owner).copy()
    setattr(owner, name, value)
    try:
        yield
    finally:
        if name in before:
            setattr(owner, name, before[name])
        else:
            delattr(owner, name)


# Finding the tasks


def add_task_folder(manager_module: ModuleType, folder: str) -> None:
    """Makes each `TaskManager` index our folder, before the user's `include_path`, whose later entries win."""
    manager_class = manager_module.TaskManager
    stock_init = manager_class.__init__
    stock_match = manager_class.match_tasks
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
        if ours in indexed and len(indexed) > 1:
            _restore_tags(self, manager_class(include_path=ours, include_defaults=False))

    def match_tasks(self: Any, names: list[str]) -> list[str]:
        matched = stock_match(self, names)
        if (self.metadata or {}).get("tom_probe"):
            _load_quietly(
                manager_class(include_path=ours, include_defaults=False, metadata=self.metadata), matched
            )
        return matched

    manager_class.__init__ = init
    manager_class.match_tasks = match_tasks


def _load_quietly(only_ours: Any, names: list[str]) -> None:
    """lm-eval matches the names before it loads the model, so a task that the probe does not fit is refused then."""
    ours = logging.getLogger("tom_tasks")  # the real load repeats each warning
    with replaced(ours, "handlers", [logging.NullHandler()]), replaced(ours, "propagate", False):
        only_ours.load([name for name in names if name in only_ours.all_tasks])


def _as_list(paths: Any) -> list[Any]:
    if isinstance(paths, list | tuple):
        return list(paths)
    return [paths] if paths else []


def _restore_tags(manager: Any, only_ours: Any) -> None:
    """`include` hands our tags on to a user's task, and lm-eval then lets that task replace their members.

    A tag can stand only in the one indexed file of a task, which is the file that users include.
    """
    for tag in only_ours.all_tags:
        entry, members = manager.task_index[tag], only_ours.task_index[tag].tags
        if entry.yaml_path is not None:  # the user has a task or a group of that name
            continue
        if strangers := ", ".join(sorted(entry.tags - members)):
            logger.warning(
                f"The tag {tag} keeps its members, without {strangers}. Give that a `tag` of its own."
            )
        entry.tags = members


@contextmanager
def bars_only_if_slow() -> Iterator[None]:
    """lm-eval shows a progress bar while it builds or tokenizes requests, even if that takes an instant."""
    late_bar = functools.partial(tqdm, delay=2)
    with replaced(lm_eval.api.task, "tqdm", late_bar), replaced(lm_eval.api.model, "tqdm", late_bar):
        yield


def seed_generators(seed: int) -> None:
    """As `simple_evaluate` does."""
    random.seed(seed)
    numpy.random.seed(seed)
    lm_eval.utils.set_torch_seed(seed)


# Finding the model


@dataclass(frozen=True)
class Evaluation:
    """One call of lm-eval's `evaluate`, which tells a task neither its model nor the backend's name."""

    frame: FrameType

    @property
    def lm(self) -> LM:
        """What it calls: the model, or the cache in front of it."""
        return self.frame.f_locals["lm"]

    @property
    def model(self) -> LM:
        return self.lm.lm if isinstance(self.lm, CachingLM) else self.lm

    @property
    def seed(self) -> int | None:
        """The one that lm-eval gave torch. It gives none unless `simple_evaluate` made this call."""
        caller = _evaluator_frame(self.frame, "simple_evaluate", "torch_random_seed")
        return caller.f_locals["torch_random_seed"] if caller else None

    def mark_groups(self, task: object, mark: str) -> None:
        """Adds the mark to the name that lm-eval's table shows for each group that holds this task."""
        for group in self.frame.f_locals["groups"].values():
            shown = group.alias or group.name
            if any(member is task for member in group.get_all_tasks()) and not shown.endswith(mark):
                group.alias = shown + mark


def running_evaluation() -> Evaluation | None:
    frame = _evaluator_frame(inspect.currentframe(), "evaluate", "lm")
    return Evaluation(frame) if frame else None


def _evaluator_frame(frame: FrameType | None, function: str, variable: str) -> FrameType | None:
    while frame:
        is_evaluators = frame.f_globals.get("__name__") == "lm_eval.evaluator"
        if is_evaluators and frame.f_code.co_name == function and variable in frame.f_locals:
            return frame
        frame = frame.f_back
    return None


def server_seed(model: LM) -> int | None:
    """The `seed` of an API backend's or vLLM's --model_args, or its default."""
    engine_arguments = getattr(model, "model_args", None)
    if isinstance(engine_arguments, dict):
        return engine_arguments.get("seed")
    return getattr(model, "_seed", None)


def was_given_a_window(model: LM) -> bool:
    return bool(getattr(model, "_max_length", None))


# Sending requests


def divert_requests(lm: LM, answer: Callable[[str, list[Instance]], list[Any]]) -> ExitStack:
    """Until the stack is closed, `answer` gets the one call that `evaluate` makes for each type of request."""
    stack = ExitStack()
    for request_type in REQUEST_TYPES:
        stack.enter_context(replaced(lm, request_type, functools.partial(answer, request_type)))
    return stack


@contextmanager
def reasoning_kept(model: LM, closing_marker: str) -> Iterator[None]:
    """With `think_end_token`, a backend removes finished reasoning and gives unfinished reasoning as the answer."""
    token = getattr(model, "think_end_token", None)
    with ExitStack() as stack:
        if token is not None:
            stack.enter_context(replaced(model, "think_end_token", None))
        if isinstance(token, int):
            decode = functools.partial(_decode_with_marker, model.tok_decode, token, closing_marker)
            stack.enter_context(replaced(model, "tok_decode", decode))
        yield


def _decode_with_marker(
    decode: Callable[..., str], token: int, marker: str, tokens: Any, **options: Any
) -> str:
    """Decoding drops a special token, so `marker` is written in its place."""
    if not isinstance(tokens, list) or token not in tokens:
        return decode(tokens, **options)
    after = len(tokens) - tokens[::-1].index(token)
    return decode(tokens[: after - 1], **options) + marker + decode(tokens[after:], **options)


@contextmanager
def responses_parsed_by(model: LM, parse: Callable[..., list[str]]) -> Iterator[None]:
    """An API backend's own parser drops the finish reason. A parser that is not lm-eval's is left alone."""
    with ExitStack() as stack:
        if model.parse_generations.__module__ in KNOWN_PARSERS:
            stack.enter_context(replaced(model, "parse_generations", parse))
        yield


def sampling_kept(model: LM) -> AbstractContextManager[None]:
    """OpenAI's chat backend takes any name with a 5 in it, such as gpt-3.5-turbo, for a reasoning model's."""
    stock_payload = model._create_payload

    def payload(*args: Any, gen_kwargs: dict[str, Any], **kwargs: Any) -> dict[str, Any]:
        asked = {"temperature": gen_kwargs.get("temperature", 0), "stop": gen_kwargs.get("until")}
        made = stock_payload(*args, gen_kwargs=gen_kwargs, **kwargs)
        return made if "stop" in made else made | asked

    return replaced(model, "_create_payload", payload)


def seeds_made_by(model: LM, mix: Callable[[int, Any], int]) -> AbstractContextManager[None]:
    """`mix` gets a request's `seed` and its prompt. An API that takes no seed is sent none."""
    stock_payload = model._create_payload

    def payload(messages: Any, *args: Any, gen_kwargs: dict[str, Any], **kwargs: Any) -> dict[str, Any]:
        others = {key: value for key, value in gen_kwargs.items() if key != "seed"}
        made = stock_payload(messages, *args, gen_kwargs=others, **kwargs)
        if "seed" in made and "seed" in gen_kwargs:
            made["seed"] = mix(gen_kwargs["seed"], messages)
        return made

    return replaced(model, "_create_payload", payload)


# The --use_cache file


def cache_entries(lm: CachingLM) -> Any:
    """A mapping from `cache_key` to response, with a method `commit`."""
    return lm.dbdict


def cache_key(request: Instance) -> str:
    return hash_args(request.request_type, request.args)


def cache_file(prefix: object, rank: int = 0) -> str:
    """The file that `--use_cache PREFIX` means."""
    return f"{prefix}_rank{rank}.db"


def without_caching(lm: CachingLM) -> AbstractContextManager[None]:
    """The model behind a cache writes each response to it by itself."""
    return replaced(lm.lm, "cache_hook", CacheHook(None))


def replies_stored_by(lm: CachingLM, store: Callable[[str, Any], None]) -> AbstractContextManager[None]:
    """`store` gets the `cache_key` and the response, in place of the cache."""

    def add_partial(request_type: str, arguments: Any, response: Any) -> None:
        store(hash_args(request_type, arguments), response)

    return replaced(lm.lm.cache_hook, "add_partial", add_partial)


# Scores and result files

Aggregate = Callable[[ItemsByMetric], dict[str, Any]]


def route_aggregation() -> None:
    """From now on, a task that has the method `aggregate_items` computes its own results.

    lm-eval hands an aggregation one metric's items, without their stories, and lets it report no error bar. A
    metric named `acc_stderr` would fill that column, but adds `acc_stderr_stderr` to every results file, and
    cannot keep the logged judgement out of the table.
    """
    stock = lm_eval.evaluator_utils._compute_task_aggregations

    def aggregate(task: Any, items: ItemsByMetric, *arguments: Any) -> tuple[dict[str, Any], int]:
        if not hasattr(task, "aggregate_items"):
            return stock(task, items, *arguments)
        results = task.aggregate_items(items, lambda some: stock(task, some, *arguments)[0])
        return results, max(map(len, items.values()), default=0)

    lm_eval.evaluator_utils._compute_task_aggregations = aggregate


def route_endings(remember: Callable[[dict[str, Any]], None]) -> None:
    """From now on, once all tasks have their results, `remember` gets what their method `ending` returns."""
    stock = lm_eval.evaluator_utils._collect_results

    def collect(by_task: Mapping[str, Any], *arguments: Any, **keywords: Any) -> Any:
        results = stock(by_task, *arguments, **keywords)
        ours = {name: found["task"] for name, found in by_task.items() if hasattr(found["task"], "ending")}
        endings = {name: task.ending(results.configs[name]) for name, task in ours.items()}
        remember({name: ending for name, ending in endings.items() if ending})
        return results

    lm_eval.evaluator_utils._collect_results = collect


def simple_evaluate(**arguments: Any) -> dict[str, Any]:
    """lm-eval's own, which would let git complain on the terminal outside a repository."""
    import lm_eval.evaluator  # it imports the task manager, whose hook imports this module

    with replaced(lm_eval.evaluator, "get_git_commit_hash", _git_commit):
        return lm_eval.evaluator.simple_evaluate(**arguments)


def _git_commit() -> str | None:
    try:
        return subprocess.check_output(
            ["git", "describe", "--always"], stderr=subprocess.DEVNULL, text=True
        ).strip()
    except (OSError, subprocess.CalledProcessError):
        return None


def questions_within(limit: float | None, task: Any) -> int | None:
    """How many questions a --limit means, which may be a fraction."""
    return lm_eval.evaluator_utils.get_sample_size(task, limit)


def as_task_list(loaded: Mapping[str, Any]) -> list[Any]:
    """From what `TaskManager.load` gave, the groups and the tasks outside them, as `simple_evaluate` takes them."""
    groups = list(loaded["groups"].values())
    grouped = {name for members in loaded["group_map"].values() for name in members}
    ungrouped = [task for name, task in loaded["tasks"].items() if name not in grouped]
    return [*(group for group in groups if group.name not in grouped), *ungrouped]


def parse_key_values(text: str) -> dict[str, Any]:
    """As --model_args is parsed."""
    return simple_parse_args_string(text)


def results_folder_name(tracker: Any, model_args: Mapping[str, Any]) -> str:
    """lm-eval writes into a folder that is named after the model, or at random if that has no name."""
    config = tracker.general_config_tracker
    config.log_experiment_args("", dict(model_args), None, None, False)
    return str(config.model_name_sanitized)


def samples_file_name(tracker: Any, task: str) -> str:
    return f"samples_{task}_{tracker.date_id}.jsonl"


def name_backend(results: dict[str, Any], tracker: Any, backend: str) -> None:
    """Handed a model as an object, lm-eval records its class in place of the backend's name."""
    results["config"]["model"] = backend
    tracker.general_config_tracker.model_source = backend
