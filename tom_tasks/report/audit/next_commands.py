"""The command that repeats a logged run under a probe."""

import json
import shlex
from collections.abc import Mapping
from typing import Any

from tom_tasks.harness.internals import parse_key_values
from tom_tasks.harness.models import public_arguments
from tom_tasks.methods.method import PUBLISHED
from tom_tasks.metrics.options import OPTION_TYPES
from tom_tasks.replay.model import BACKEND
from tom_tasks.report import files
from tom_tasks.report.runs import Run
from tom_tasks.utils.secrets import without_secrets

Flags = dict[str, Any]  # True stands for a switch


def command_for(probe: str, run: Run) -> str:
    """It leaves out any of --model_args that may be a secret, such as a server's address."""
    with files.opened(run.path) as file:
        results = json.load(file)
    config, settings = results["config"], run.provenance.settings
    metadata = results["configs"][run.task]["metadata"]
    options = {key: metadata[key] for key in OPTION_TYPES if key in metadata} | {"tom_probe": probe}
    asking = {
        "metadata": json.dumps(options),
        "limit": settings["limit"] if settings.get("limit", "").isdecimal() else None,
        "num_fewshot": settings.get("shots"),
        "system_instruction": results.get("system_instruction"),
        "gen_kwargs": _key_values(without_secrets(_as_dict(config.get("gen_kwargs")))),
    }
    saving = {"apply_chat_template": settings.get("chat") == "yes", "output_path": str(run.path.parent)}
    method = run.provenance.method.removeprefix(run.scorer.method).removeprefix("+")
    if run.settings["backend"] == BACKEND:
        prompts = _command(["tom-tasks", "prompts", run.task], asking | {"output": f"{probe}.jsonl"})
        scoring = asking | saving | {"model": run.model, "method": method}
        score = _command(["tom-tasks", "score", run.task, f"{probe}-replies.jsonl"], scoring)
        return f"{prompts}\n{score}"

    model = {
        "tasks": run.task,
        "model": run.settings["backend"],
        "model_args": _key_values(public_arguments(_as_dict(config.get("model_args")))),
        "device": config.get("device"),
        "batch_size": config.get("batch_size"),
    }
    flags = model | asking | saving | {"log_samples": True}
    if not (method or "vote" in settings):
        return _command(["lm_eval"], flags)
    if method and method not in PUBLISHED:
        method = f"FILE.py:{method.removeprefix('own-')}"
    own = {
        "method": method or "direct",
        "vote": settings.get("vote"),
        "first_max_gen_toks": settings.get("first-budget"),
    }
    return _command(["tom-tasks", "run"], own | flags)


def _as_dict(arguments: Mapping[str, Any] | str | None) -> dict[str, Any]:
    return parse_key_values(arguments) if isinstance(arguments, str) else dict(arguments or {})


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
