"""The arguments that providers' models reject, as far as their names tell."""

import re

from tom_tasks.errors import TomTasksError
from tom_tasks.metrics.generation import NO_STOP, Generation

# A deployment's name may have a prefix. A bare `o1` counts only at the start, since open models use it too.
OPENAI_REASONING = re.compile(
    r"(?:(?:^|[/:])o[134]|[-_]o[134]-(?:mini|pro|preview)|(?<![a-z0-9])gpt-[5-9])(?![a-z0-9]|.*chat)"
)
CLAUDE_FROM_4_7 = re.compile(
    r"claude-(?:fable|mythos|(?:opus|sonnet|haiku)-(?:4[-.][7-9](?!\d)|[5-9]|latest))"
)
ACCEPT_SAMPLING = "Pass --gen_kwargs temperature=1 to accept that its scores will vary from run to run."


def stops_asked(generation: Generation) -> list[str]:
    until = generation.get("until") or []
    return [stop for stop in ([until] if isinstance(until, str) else until) if stop != NO_STOP]


def require_accepted(where: str, model: str, generation: Generation) -> None:
    """`where` opens the message."""
    asked = generation.get("temperature", 0)
    if asked != 1 and (OPENAI_REASONING.search(model) or CLAUDE_FROM_4_7.search(model)):
        raise TomTasksError(f"{where}: {model} takes only temperature 1, and not {asked}. {ACCEPT_SAMPLING}")
    if stops_asked(generation) and OPENAI_REASONING.search(model):
        raise TomTasksError(f"{where}: {model} takes no stop strings. Drop `until` from --gen_kwargs.")
