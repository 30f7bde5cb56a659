"""Reasoning blocks: every form that models write them in, and what is left of a reply without them."""

import re
from collections.abc import Sequence

THINK, END_THINK = "<think>", "</think>"
# Closing marker -> opening marker.
FORMS = {
    END_THINK: THINK,  # DeepSeek, Qwen and most others
    "</thinking>": "<thinking>",
    "</seed:think>": "<seed:think>",
    "◁/think▷": "◁think▷",  # Kimi-VL
    "[/THINK]": "[THINK]",  # Magistral
    "<channel|>": "<|channel>thought",  # Gemma 4
    "<|channel|>final<|message|>": "<|channel|>analysis<|message|>",  # gpt-oss
    "assistantfinal": "analysis",  # gpt-oss, with its special tokens dropped
}
CLOSER_OF = {opener: closer for closer, opener in FORMS.items()}
TAGS = [marker for marker in (*FORMS, *CLOSER_OF) if marker != "analysis"]
# `analysis` opens a block only where it starts the reply and runs straight into the reasoning.
MARKER = re.compile("|".join([*map(re.escape, TAGS), r"""^analysis(?=[\w"“(\[])"""]))
CLOSER = re.compile("|".join(map(re.escape, FORMS)))
OPENERS = tuple(opener for opener in CLOSER_OF if opener in TAGS)
UNMARKED_OPENING = "thought\n"  # Gemma 4, with its special tokens dropped: nothing shows where it ends
MAX_LEAD_IN = 200  # characters; more than this before a block is an answer in its own right
MIN_BARE_CLOSERS = 0.05  # of a run's replies; fewer may be a model's slips


def without_reasoning(reply: str) -> str | None:
    """What follows the last block. None if a block never closes."""
    text = reply.strip()
    while marker := MARKER.search(text):
        _, closed, answer = text.rpartition(CLOSER_OF.get(marker[0], marker[0]))
        if not closed:
            return text[: marker.start()].strip() if marker.start() > MAX_LEAD_IN else None
        text = answer.strip()
    return text


def opens_block(prompt: str) -> bool:
    return prompt[-100:].rstrip().endswith(OPENERS)


def with_block_closed(prompt: str) -> str:
    """As a chat template writes it when reasoning is off."""
    opener = next((opener for opener in OPENERS if prompt.rstrip().endswith(opener)), None)
    return f"{prompt}\n{CLOSER_OF[opener]}\n\n" if opener else prompt


def closes_block(reply: str) -> bool:
    return bool(CLOSER.search(reply))


def bare_closers(replies: Sequence[str]) -> int:
    """How many replies end reasoning that they never opened, which a chat template must have done."""
    firsts = (MARKER.search(reply.strip()) for reply in replies)
    return sum(bool(marker and marker[0] in FORMS and marker.start()) for marker in firsts)


def shows_opened_block(replies: Sequence[str]) -> bool:
    return bare_closers(replies) >= max(1, MIN_BARE_CLOSERS * len(replies))


def inside_block(reply: str) -> str:
    """A reply that began inside a block, marked so that it alone shows whether it is unfinished."""
    if closes_block(reply) or not without_reasoning(reply):
        return reply
    return type(reply)(THINK + reply)  # one that was cut off stays so


def with_block_shown(reply: str, opened: bool) -> str:
    """Marks a reply that began inside a block: one that its prompt `opened`, or one with no marker."""
    if opened or reply.lstrip().startswith(UNMARKED_OPENING):
        return inside_block(reply)
    return reply
