"""Finds the method that --method names, and says which tasks it fits."""

import hashlib
import inspect
import sys
import traceback
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from pathlib import Path
from types import ModuleType

from tom_tasks.errors import TomTasksError, unknown_name
from tom_tasks.harness.task import TomTask
from tom_tasks.methods import published
from tom_tasks.methods.question import Question
from tom_tasks.runs.settings import REWORDED
from tom_tasks.utils.hashes import fingerprint

FORM = "`async def NAME(question, ask)`"


@dataclass(frozen=True)
class Method:
    name: str
    function: Callable[[Question, published.Ask], Awaitable[str]]
    text_budget: int = 512  # of a call that sends text or messages in place of a question
    file_hash: str = ""  # of a user's file


PUBLISHED = {
    "direct": Method("direct", published.direct),
    "cot": Method("cot", published.cot, text_budget=256),
    "simtom": Method("simtom", published.simtom),
}


def method_named(given: str) -> Method:
    if given in PUBLISHED:
        return PUBLISHED[given]
    file, _, name = given.rpartition(":")
    if not file:
        raise TomTasksError(f"--method takes {', '.join(PUBLISHED)} or FILE.py:NAME, and got {given!r}.")
    path = Path(file).expanduser()
    if not path.is_file():
        raise TomTasksError(f"--method: {path} is no file. Name the file that holds {FORM}.")
    source = path.read_bytes()
    functions = {key: value for key, value in vars(_imported(path, source)).items() if callable(value)}
    if name not in functions:
        raise unknown_name(f"--method: in {path}", "function", name, functions or ["none"])
    if not _is_a_method(functions[name]):
        raise TomTasksError(f"--method: {name} in {path} must be written as {FORM}, and await each `ask`.")
    if name in PUBLISHED:  # it must not pass for ours
        return Method(f"own-{name}", functions[name], file_hash=_hash(source))
    return Method(name, functions[name], file_hash=_hash(source))


def require_fit(method: Method, task: TomTask) -> None:
    name, original = task.config.task, task.protocol["task"]  # they differ for a user's variant
    if not task.is_generative:
        why = "a method needs a task whose answers are generated, and this one compares likelihoods"
    elif task.options.demos:
        why = "methods are zero-shot, so drop tom_demos"
    elif task.config.num_fewshot:
        why = "methods are zero-shot, so drop num_fewshot from its YAML"
    elif method.function in (published.cot, published.simtom) and task.setup.method != "direct":
        why = f"its prompt already asks for reasoning, so run {original.removesuffix('_cot')}"
    elif method.function is published.cot and (task.config.dataset_kwargs or {}).get("language") == "zh":
        why = "its prompts are Chinese, so run tombench_zh_cot with --method direct"
    elif method.function is published.simtom and not any(q.get("person") for q in task.questions):
        why = "its questions name no person whose view could be taken"
    else:
        return
    raise TomTasksError(f"--method {method.name} does not fit {name}: {why}.")


def signed_method(task: TomTask, method: str) -> str:
    """A task such as hitom_cot has a method in its prompt already."""
    own = task.setup.method
    if method in (own, "direct"):
        return own
    return method if own == "direct" else f"{own}+{method}"


def signed_prompts(task: TomTask, method: Method) -> dict[str, str]:
    """Up to version 0.7.0, `cot` went on in the prompt's last line. Such a run must not pass for today's."""
    if method.function is not published.cot or task.benchmark.name == published.COT_PAPER:
        return {}
    hashes = {"prompts": task.setup.prompts, "plain_prompts": task.setup.plain_prompts}
    return {
        key: fingerprint([own, published.STEP_BY_STEP]) + (REWORDED if own.endswith(REWORDED) else "")
        for key, own in hashes.items()
        if own
    }


def described(error: BaseException) -> str:
    """An error in a user's code, with the last line of theirs that it passed through."""
    package = Path(__file__).parents[1]
    frames = traceback.extract_tb(error.__traceback__)
    theirs = [frame for frame in frames if not Path(frame.filename).is_relative_to(package)]
    text = f"{type(error).__name__}: {error}"
    if not theirs:
        return text
    last = [frame for frame in theirs if frame.filename == theirs[0].filename][-1]
    return f"{text} ({last.filename}, line {last.lineno})"


def _imported(path: Path, source: bytes) -> ModuleType:
    """It runs the very bytes that were hashed. As in a script, the files beside it can be imported."""
    module = ModuleType(f"tom_method_{_hash(source)}")
    module.__file__ = str(path)
    sys.modules[module.__name__] = module  # dataclasses look their module up
    sys.path.append(str(path.resolve().parent))
    try:
        exec(compile(source, path, "exec"), vars(module))
    except Exception as error:
        raise TomTasksError(f"--method: {path} cannot be imported. {described(error)}") from error
    return module


def _is_a_method(function: Callable[..., object]) -> bool:
    try:
        inspect.signature(function).bind("question", "ask")
    except (TypeError, ValueError):
        return False
    return inspect.iscoroutinefunction(function)


def _hash(source: bytes) -> str:
    return hashlib.sha256(source).hexdigest()[:8]
