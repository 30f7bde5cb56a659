"""Has one story written, a step at a time. A step that fails its checks is written again."""

import asyncio
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from tom_tasks.explore.infill.instruction import writers_prompt
from tom_tasks.explore.infill.judging import checks_of
from tom_tasks.explore.infill.rules import Fault, fault_by_rules
from tom_tasks.explore.infill.steps import Step

WRITER, JUDGE = "writer", "judge"


class Errand(NamedTuple):
    role: str
    prompt: str
    is_retry: bool = False


Ask = Callable[[Errand], Awaitable[str]]


@dataclass
class Rejection:
    step: str
    passage: str
    fault: Fault


@dataclass
class Draft:
    passages: list[str] = field(default_factory=list)  # one for each step that has passed
    rejections: list[Rejection] = field(default_factory=list)
    is_whole: bool = False


async def write_story(steps: Sequence[Step], tries: int, ask: Ask, on_step: Callable[[], object]) -> Draft:
    draft = Draft()
    for step in steps:
        rejected: list[Rejection] = []
        while len(rejected) < tries:
            prompt = writers_prompt(step.plain, draft.passages, [one.fault.advice for one in rejected])
            passage = _passage_in(await ask(Errand(WRITER, prompt, is_retry=bool(rejected))))
            fault = fault_by_rules(passage, step, steps) or await _fault_by_judge(passage, step, ask)
            if fault is None:
                draft.passages.append(passage)
                break
            rejected.append(Rejection(step.plain, passage, fault))
        draft.rejections += rejected
        if len(rejected) == tries:
            return draft
        on_step()
    draft.is_whole = True
    return draft


async def _fault_by_judge(passage: str, step: Step, ask: Ask) -> Fault | None:
    checks = checks_of(step)
    replies = await asyncio.gather(*(ask(Errand(JUDGE, check.prompt(passage))) for check in checks))
    faults = (check.fault_in(reply) for check, reply in zip(checks, replies, strict=True))
    return next(filter(None, faults), None)


def _passage_in(reply: str) -> str:
    """A base model runs on, and a chat model may add remarks, on further lines."""
    passage = " ".join(reply.strip().removeprefix("Prose:").strip().partition("\n")[0].split())
    is_quoted = passage.startswith('"') and passage.endswith('"') and passage.count('"') == 2
    return passage.strip('"') if is_quoted else passage
