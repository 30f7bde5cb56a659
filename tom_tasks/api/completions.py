"""The prompts and completions that TRL hands to a reward function."""

from typing import Any

from tom_tasks.metrics.reasoning import inside_block, opens_block
from tom_tasks.replay.reply_files import as_reply

SEPARATE_REASONING = ("reasoning_content", "reasoning", "thinking")  # a message's fields


def reply_in(name: str, prompt: Any, completion: Any, opened: bool) -> str:
    """A completion is text, or messages of which the assistant's last is the reply."""
    opened = opened or (isinstance(prompt, str) and opens_block(prompt))
    if isinstance(completion, list) and all(isinstance(turn, dict) and "role" in turn for turn in completion):
        own_turns = [turn for turn in completion if turn["role"] == "assistant"]
        message = own_turns[-1] if own_turns else {}
        completion = message.get("content")
        if any(message.get(field) for field in SEPARATE_REASONING):
            opened = False  # the block is gone from the content
    text = as_reply(completion, name).text
    return inside_block(text) if opened else text
