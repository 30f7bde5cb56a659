"""The settings of a live run, for its signature."""

from typing import Any

from tom_tasks.harness.fitting import FittedTask
from tom_tasks.metrics import settings
from tom_tasks.metrics.question import Question, request_parts
from tom_tasks.metrics.settings import REWORDED, Settings, fingerprint


def prompts_of(task: FittedTask, questions: list[Question]) -> str:
    """A hash of all prompts as the task words them: before shots, a template, a method or a limit."""
    config = task.config.to_dict(keep_callable=True)
    worded = [task.wording(question) for question in questions]
    is_reworded = settings.asks_another_variant(config, task.protocol)
    if settings.rewords(config, task.protocol):  # another key may still give the same words
        is_reworded |= worded != [_standard_wording(task, question) for question in questions]
    return fingerprint(worded) + (REWORDED if is_reworded else "")


def _standard_wording(task: FittedTask, question: Question) -> list[Any]:
    wording = [question["prompt"], *request_parts(question)]
    if task.OUTPUT_TYPE == "multiple_choice":
        wording += [f" {choice}" for choice in question["choices"]]
    return wording


def settings_of(task: FittedTask, arguments: dict[str, Any], fewshot_seed: int | None) -> Settings:
    """`arguments` are those of `build_all_requests`."""
    config = task.config.to_dict(keep_callable=True)
    is_chat = bool(arguments.get("apply_chat_template"))
    in_one_turn = is_chat and not arguments.get("fewshot_as_multiturn")
    system = arguments.get("system_instruction")
    return {
        **settings.of_shots(config, task.protocol, fewshot_seed, in_one_turn),
        **settings.of_replies(config, task.protocol),
        **task.options.as_settings(task.provenance.data_origin, is_chat),
        "system": fingerprint(system) if system else "",
        "chat": "yes" if is_chat else "no",
        "limit": _limit(arguments, len(task.eval_docs)),
    }


def _limit(arguments: dict[str, Any], questions: int) -> str:
    chosen = sorted(set(arguments.get("samples") or ()))
    if 0 < len(chosen) < questions:
        return f"{len(chosen)}-chosen-{fingerprint(chosen)}"
    limit = arguments.get("limit") or questions
    return str(limit) if limit < questions else ""
