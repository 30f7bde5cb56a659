"""Reasoning blocks: every form that models write them in, and what is left of a reply without them."""

import re
from collections.abc import Sequence
from functools import lru_cache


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
    "</mm:think>": "<mm:think>",  # MiniMax M3
    "<|END_THINKING|>": "<|START_THINKING|>",  # Command A
    "<|close|>think<|sep|>": "<|open|>think<|sep|>",  # Kimi K3
    "assistant to=user<|message|>": "to=self<|message|>",  # Muse
    "<|content_text|>": "<|content_thinking|>",  # Inkling
    "assistantfinal": "analysis",  # gpt-oss, with its special tokens dropped
    "assistant to=user": "to=self",  # Muse, likewise
}
CLOSER_OF = {opener: closer for closer, opener in FORMS.items()}
# Plain words open a block only where they start the reply, and `analysis` must run
# straight into the reasoning. They look behind for the start, since a search is several
# times faster if every alternative begins literally.
PLAIN_OPENERS = {
    "analysis": r"""analysis(?<=^analysis)(?=[\w"“(\[])""",
    "to=self": "to=self(?<=^to=self)",
}
OPENERS = tuple(opener for opener in CLOSER_OF if opener not in PLAIN_OPENERS)
MARKER = re.compile(
    "|".join([*map(re.escape, (*FORMS, *OPENERS)), *PLAIN_OPENERS.values()])
)
CLOSER = re.compile("|".join(map(re.escape, FORMS)))

# Some forms wrap the answer in markers of its own.
ANSWER_STARTS = (
    "<|START_RESPONSE|>",  # Command A
    "<|open|>response<|sep|>",  # Kimi K3
    "to=user<|message|>",  # Muse, where it does not reason
    "to=user",  # the same, with its special tokens dropped
)
ANSWER_ENDS = (
    "<|END_RESPONSE|>",  # Command A
    "<|close|>",  # Kimi K3
    "<|end_message|>",  # Inkling
)
ANSWER_START = re.compile("^(?:" + "|".join(map(re.escape, ANSWER_STARTS)) + ")")
ANSWER_END = re.compile("|".join(map(re.escape, ANSWER_ENDS)))

# Gemma 4, with its special tokens dropped: nothing shows where it ends.
UNMARKED_OPENING = "thought\n"
# In characters. More than this before a block is an answer in its own right.
MAX_LEAD_IN = 200
MIN_BARE_CLOSERS = 0.05  # of a run's replies; fewer may be a model's slips


@lru_cache(maxsize=8)  # judging asks several times in a row
def without_reasoning(reply: str) -> str | None:
    """What follows the last block, without any markers around it. None if a block never closes."""
    text = reply.strip()
    while marker := MARKER.search(text):
        _, closed, answer = text.rpartition(CLOSER_OF.get(marker[0], marker[0]))
        if not closed:
            return (
                _unwrapped(text[: marker.start()])
                if marker.start() > MAX_LEAD_IN
                else None
            )
        text = answer.strip()
    return _unwrapped(text)


def answer_in(reply: str) -> str:
    """The reply without its reasoning. A block that never closes leaves nothing."""
    # Half a character would crash a tokenizer.
    return without_reasoning(reply.encode("utf-8", "replace").decode()) or ""


def _unwrapped(answer: str) -> str:
    return ANSWER_END.split(ANSWER_START.sub("", answer))[0].strip()


def closes_block(reply: str) -> bool:
    return bool(CLOSER.search(reply))


def bare_closers(replies: Sequence[str]) -> int:
    """How many replies end reasoning that they never opened, which a chat template must have done."""
    firsts = (MARKER.search(reply.strip()) for reply in replies)
    return sum(
        bool(marker and marker[0] in FORMS and marker.start()) for marker in firsts
    )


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
