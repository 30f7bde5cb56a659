"""The settings of a live run, for its signature."""

import sys
from typing import Any

from tom_tasks.metrics import settings
from tom_tasks.metrics.question import Question, frame_of
from tom_tasks.metrics.settings import REWORDED, Settings, fingerprint


def prompts_of(task: Any, questions: list[Question]) -> str:
    """A hash of all prompts as the task words them: before shots, a template, a method or a limit."""
    config, is_choice = task.config.to_dict(keep_callable=True), task.OUTPUT_TYPE == "multiple_choice"
    worded = list(map(task.wording, questions))
    reworded = settings.rewords(config, task.protocol) and worded != [
        [q["prompt"], *frame_of(q), *(f" {choice}" for choice in q["choices"] if is_choice)]
        for q in questions
    ]
    return fingerprint(worded) + REWORDED * (reworded or settings.asks_another_variant(config, task.protocol))


def settings_of(task: Any, arguments: dict[str, Any], fewshot_seed: int | None) -> Settings:
    """`arguments` are those of `build_all_requests`."""
    config = task.config.to_dict(keep_callable=True)
    chat, system = arguments.get("apply_chat_template"), arguments.get("system_instruction")
    limit, chosen = arguments.get("limit") or sys.maxsize, sorted(set(arguments.get("samples") or ()))
    return {
        **settings.of_shots(
            config, task.protocol, fewshot_seed, bool(chat and not arguments.get("fewshot_as_multiturn"))
        ),
        **settings.of_replies(config, task.protocol),
        **task.options.as_settings(task.provenance.data_origin, bool(chat)),
        "system": fingerprint(system) if system else "",
        "chat": "yes" if chat else "no",
        "limit": f"{len(chosen)}-chosen-{fingerprint(chosen)}"
        if 0 < len(chosen) < len(task.eval_docs)
        else str(limit) * (limit < len(task.eval_docs)),
    }
