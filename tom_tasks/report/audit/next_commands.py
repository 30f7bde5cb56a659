"""The command that repeats a logged run under a probe."""

import json
import shlex
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from tom_tasks.metrics.model_arguments import public_arguments
from tom_tasks.metrics.options import OPTION_TYPES
from tom_tasks.runs import files
from tom_tasks.runs.run import Run
from tom_tasks.runs.settings import OUTSIDE
from tom_tasks.runs.upgrade import model_arguments_in
from tom_tasks.utils.secrets import without_secrets

Flags = dict[str, Any]  # True stands for a switch


def command_for(probe: str, run: Run) -> str:
    """It leaves out any of --model_args that may be a secret, such as a server's address."""
    with files.opened(run.path) as file:
        results = json.load(file)
    config, setup = results["config"], run.setup
    metadata = results["configs"][run.task]["metadata"]
    options = {key: metadata[key] for key in OPTION_TYPES if key in metadata} | {"tom_probe": probe}
    asking = {
        "include_path": _include_path(run, metadata.get("config_source", "")),
        "metadata": json.dumps(options),
        "limit": setup.limit if setup.limit.isdecimal() else None,
        "num_fewshot": setup.shots,
        "system_instruction": results.get("system_instruction"),
        "gen_kwargs": _key_values(without_secrets(config.get("gen_kwargs") or {})),
    }
    saving = {"apply_chat_template": setup.chat == "yes", "output_path": str(run.path.parent)}
    method = run.setup.method.removeprefix(run.scorer.method).removeprefix("+")
    if setup.backend == OUTSIDE:
        prompts = _command(["tom-tasks", "prompts", run.task], asking | {"output": f"{probe}.jsonl"})
        scoring = asking | saving | {"model": run.setup.model, "method": method}
        score = _command(["tom-tasks", "score", run.task, f"{probe}-replies.jsonl"], scoring)
        return f"{prompts}\n{score}"

    model = {
        "tasks": run.task,
        "model": setup.backend,
        "model_args": _key_values(public_arguments(model_arguments_in(results, run.task))),
        "device": config.get("device"),
        "batch_size": config.get("batch_size"),
    }
    flags = model | asking | saving | {"log_samples": True}
    if not (method or setup.vote):
        return _command(["lm_eval"], flags)
    if setup.method_file:
        method = f"FILE.py:{method.removeprefix('own-')}"
    own = {
        "method": method or "direct",
        "vote": setup.vote,
        "first_max_gen_toks": setup.first_budget,
    }
    return _command(["tom-tasks", "run"], own | flags)


def _include_path(run: Run, source: str) -> str | None:
    """The folder of the task's YAML, if that is the user's own. An export is probed by our task of its name."""
    folder = Path(source).parent
    # Only the ends are compared, since the run may come from another installation.
    is_installed = folder.parent.parts[-2:] == run.benchmark.folder.parent.parts[-2:]
    is_ours = run.task in run.benchmark.definitions and (is_installed or run.setup.data_origin == "exported")
    return None if is_ours or not source.endswith(".yaml") else str(folder)


def _key_values(arguments: Mapping[str, Any]) -> str:
    if any(isinstance(value, list | dict) or "," in str(value) for value in arguments.values()):
        return json.dumps(arguments)
    return ",".join(f"{key}={value}" for key, value in arguments.items())


def _command(words: list[str], flags: Flags) -> str:
    for flag, value in flags.items():
        if value is True:
            words.append(f"--{flag}")
        elif value:
            words += [f"--{flag}", str(value)]
    return shlex.join(words)
