"""Has one story written, a step at a time. A step that fails its checks is written again."""

import asyncio
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from tom_tasks.explore.infill.judging import checks_of
from tom_tasks.explore.infill.rules import Fault, fault_by_rules
from tom_tasks.explore.infill.steps import Step

WRITER, JUDGE = "writer", "judge"
RECENT_PASSAGES = 2  # Shown more of the story, a small writer retells earlier events.
INSTRUCTION = """\
Rewrite an event of a story as natural prose, in one or two short sentences. Keep every fact and every name. \
Add no scenery, and no other event, person, object or place.

Examples:
Event: Tom entered the back kitchen.
Prose: A little later, Tom wandered into the back kitchen.
Event: Lucy left the back kitchen.
Prose: With a yawn, Lucy headed out of the back kitchen.
Event: Tom told privately to Lucy about the garden party.
Prose: Tom had a private word with Lucy and told her about the garden party.
Event: Paul oiled the tea tray without leaving any trace.
Prose: Paul oiled the tea tray, and it looked no different afterwards.
Event: Paul told out loud about the spring fair. While this action was happening, Lucy got distracted and did not \
realize what happened, without anyone noticing the brief lack of attention.
Prose: Speaking out loud, Paul brought up the spring fair. Lucy was daydreaming and did not hear a word of it, \
though nobody noticed her lapse.
Event: Lucy moved the tea towel to the bread bin, which is also located in the back kitchen. While this action was \
happening, Paul witnessed this action in secret (and only this action); also, Tom got distracted and did not realize \
what happened, without anyone noticing the brief lack of attention.
Prose: Lucy picked up the tea towel and put it in the bread bin. Unknown to anyone, Paul secretly saw her do it. \
Tom's mind had wandered for a moment, so he did not see it, and nobody noticed that he had."""


class Request(NamedTuple):
    role: str
    prompt: str


Ask = Callable[[Request], Awaitable[str]]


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
            passage = _passage_in(await ask(Request(WRITER, _prompt(step, draft.passages, rejected))))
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
    replies = await asyncio.gather(*(ask(Request(JUDGE, check.prompt(passage))) for check in checks))
    faults = (check.fault_in(reply) for check, reply in zip(checks, replies, strict=True))
    return next(filter(None, faults), None)


def _prompt(step: Step, passages: Sequence[str], rejected: Sequence[Rejection]) -> str:
    """It lists every failed try, so that even a greedy writer writes something new."""
    parts = [INSTRUCTION]
    if passages and not rejected:  # a failed try has often borrowed from the earlier passages
        parts.append(f"The story so far ends: {' '.join(passages[-RECENT_PASSAGES:])}")
    parts.append(f"Reply with the prose for this event only.\nEvent: {step.plain}\nProse:")
    for one in rejected:
        parts[-1] += f" {one.passage}"
        parts.append(
            f"That was rejected. {one.fault.advice} Word it differently.\nEvent: {step.plain}\nProse:"
        )
    return "\n\n".join(parts)


def _passage_in(reply: str) -> str:
    """A base model runs on, and a chat model may add remarks, on further lines."""
    passage = " ".join(reply.strip().removeprefix("Prose:").strip().partition("\n")[0].split())
    is_quoted = passage.startswith('"') and passage.endswith('"') and passage.count('"') == 2
    return passage.strip('"') if is_quoted else passage
