"""The prompts and completions that TRL hands to a reward function."""

import logging
from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import Any

from tom_tasks.api.policy import Policy, policy_of_trainer
from tom_tasks.errors import TomTasksError
from tom_tasks.metrics.helper_models import load_helper_model
from tom_tasks.metrics.open_blocks import opens_block
from tom_tasks.metrics.options import Options
from tom_tasks.metrics.reasoning import closes_block, inside_block
from tom_tasks.metrics.replies import CutOff
from tom_tasks.replay.reply_files import as_reply

logger = logging.getLogger(__name__)

SEPARATE_REASONING = ("reasoning_content", "reasoning", "thinking")  # a message's fields
NAME_TOKENIZER = 'Name the model\'s tokenizer, as in tom_tasks.load(..., tokenizer="org/model")'
NONE_CLOSES = (
    "No completion closes the reasoning block that its prompt opened, so none can be rewarded. Either all ran out "
    "of tokens, or the trainer drops the closing marker as a special token."
)
NO_TOKENIZER = (
    "reward cannot find this trainer's tokenizer. So it cannot see whether the chat template opens a reasoning "
    f"block or a completion was cut off, and may reward unfinished reasoning. {NAME_TOKENIZER}."
)


class CompletionReader:
    """Turns completions into replies, each of which shows by itself whether it is unfinished."""

    def __init__(self, options: Options, opened: bool) -> None:
        self._options = options
        self._opened = opened
        self._has_seen_block_closed = False
        self._warnings_given: set[str] = set()

    def replies(
        self,
        names: Sequence[str],
        prompts: Sequence[Any],
        completions: Sequence[Any],
        more: Mapping[str, Any],
    ) -> list[str]:
        """`more` has the trainer's other arguments."""
        all_tokens = more.get("completion_ids")
        if all_tokens is not None and len(all_tokens) != len(completions):
            raise TomTasksError("reward takes one list of tokens in completion_ids for each completion.")
        policy = policy_of_trainer(more) or self._named_policy
        if policy and all_tokens is not None:
            each = zip(names, prompts, completions, all_tokens, strict=True)
            return [self._reply_by_tokens(policy, *parts) for parts in each]
        return self._replies_by_text(names, prompts, completions, has_tokens=all_tokens is not None)

    @cached_property
    def _named_policy(self) -> Policy | None:
        if self._options.tokenizer is None:
            return None
        return Policy(load_helper_model("tokenizer", self._options)[1])

    def _reply_by_tokens(self, policy: Policy, name: str, prompt: Any, completion: Any, tokens: Any) -> str:
        """The trainer's text has no special tokens, and does not say whether it was cut off."""
        tokens = [int(token) for token in tokens]
        text, is_parsed = _text_of(name, completion)
        if not is_parsed:
            # The tokens of several turns hold what the tools said too.
            if not _is_chat(completion) or len(completion) == 1:
                text = policy.text_with_markers(tokens) or text
            if self._opened or opens_block(policy.rendered(prompt)):
                text = inside_block(text)
        # As in a live run: a base model runs on until its budget ends, so only a chat model is cut off by it.
        return CutOff(text) if _is_chat(prompt) and not policy.has_ended(tokens) else text

    def _replies_by_text(
        self, names: Sequence[str], prompts: Sequence[Any], completions: Sequence[Any], has_tokens: bool
    ) -> list[str]:
        replies, is_any_opened = [], False
        for name, prompt, completion in zip(names, prompts, completions, strict=True):
            text, is_parsed = _text_of(name, completion)
            is_opened = self._opened or (isinstance(prompt, str) and opens_block(prompt))
            is_any_opened |= is_opened
            self._has_seen_block_closed |= is_parsed or closes_block(text)
            replies.append(inside_block(text) if is_opened and not is_parsed else text)

        if is_any_opened and not self._has_seen_block_closed:
            if has_tokens:  # a trainer's first batch, and a tokenizer would settle it
                raise TomTasksError(f"{NONE_CLOSES} {NAME_TOKENIZER}, and reward will read completion_ids.")
            self._warn_once(f"{NONE_CLOSES} In that case, keep the marker when you decode them.")
        elif has_tokens and not is_any_opened and any(map(_is_chat, prompts)):
            self._warn_once(NO_TOKENIZER)
        return replies

    def _warn_once(self, warning: str) -> None:
        if warning not in self._warnings_given:
            self._warnings_given.add(warning)
            logger.warning(warning)


def _is_chat(turns: Any) -> bool:
    return isinstance(turns, list) and all(isinstance(turn, dict) and "role" in turn for turn in turns)


def _text_of(name: str, completion: Any) -> tuple[str, bool]:
    """Its text, and whether the trainer has parsed the reasoning out of it. Of messages, the assistant's last counts."""
    if not _is_chat(completion):
        return as_reply(completion, name).text, False
    own_turns = [turn for turn in completion if turn["role"] == "assistant"]
    message = own_turns[-1] if own_turns else {}
    return as_reply(message.get("content"), name).text, any(map(message.get, SEPARATE_REASONING))
