"""Works out what `hf` would do with each generation request: its tokens, its end and its logits processors."""

import zlib
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from functools import partial
from typing import Any

import numpy as np
import torch
from lm_eval.models.utils import handle_stop_sequences, has_bos_prefix, normalize_gen_kwargs
from lm_eval.models.utils_hf import stop_sequences_criteria
from transformers import LogitsProcessorList

from tom_tasks.backends.hf_prefix.attention import indices
from tom_tasks.backends.hf_prefix.choosing import is_warper
from tom_tasks.backends.hf_prefix.decoding import Prompt
from tom_tasks.backends.hf_prefix.support import active_settings, generation_obstacle
from tom_tasks.backends.hf_prefix.tree import Integers

ENCODED_AT_ONCE = 256
HF_MAY_RUN_ON = (
    "hf-prefix ended a reply at a stop string that is a special token or comes before think_end_token, as hf "
    "does at batch size 1. In a larger batch hf may run past it and answer differently. If replies are cut "
    "short, set other stop strings with --gen_kwargs until=..."
)


def prompts_for(lm: Any, requests: Sequence[tuple[str, dict[str, Any]]]) -> dict[int, Prompt]:
    """By the request's index. One that is missing must take the stock path."""
    alike: dict[str, list[int]] = defaultdict(list)
    for index, (context, gen_kwargs) in enumerate(requests):
        # `hf` lets a batch's first prompt decide whether all get a BOS token.
        has_bos = has_bos_prefix(context, getattr(lm.tokenizer, "bos_token", None))
        unseeded = {name: value for name, value in gen_kwargs.items() if name != "seed"}
        alike[repr([has_bos, unseeded])].append(index)

    seeds = _Seeds()
    prompts = {}
    for members in alike.values():
        settings = _Settings(lm, requests[members[0]][1])
        if settings.obstacle:
            lm.warn_of_stock_path(settings.obstacle)
            continue
        for index, tokens in zip(members, settings.encode([requests[at][0] for at in members]), strict=True):
            if len(tokens):
                seed = seeds.of(tokens, requests[index][1].get("seed")) if settings.is_sampled else 0
                prompts[index] = settings.prompt(tokens, seed)
            else:
                lm.warn_of_stock_path("a prompt is empty")
    return dict(sorted(prompts.items()))


class _Seeds:
    """A sample follows from its prompt and a seed. Without one of its own, it takes one from torch's generator."""

    def __init__(self) -> None:
        self._of_the_call: int | None = None
        self._repeats: Counter[int] = Counter()

    def of(self, tokens: Integers, given: int | None) -> int:
        prompt = zlib.crc32(tokens.tobytes())
        if given is not None:
            return _mixed(given % 2**64, prompt)
        if self._of_the_call is None:
            self._of_the_call = int(torch.randint(2**62, (), device="cpu"))
        self._repeats[prompt] += 1
        return _mixed(self._of_the_call, prompt, self._repeats[prompt])


def _mixed(*numbers: int) -> int:
    return int(np.random.SeedSequence(numbers).generate_state(1, np.uint64)[0])


class _Settings:
    """What requests with the same generation arguments have in common."""

    def __init__(self, lm: Any, gen_kwargs: dict[str, Any]) -> None:
        self._lm = lm
        self._asked = normalize_gen_kwargs(gen_kwargs, lm.max_gen_toks)
        self._asked.pop("seed", None)
        eos = lm.tok_decode(lm.eot_token_id, skip_special_tokens=False)
        self._stops = handle_stop_sequences(self._asked.pop("until"), eos=eos)
        self._max_gen_toks = self._asked.pop("max_gen_toks")
        if not 0 < self._max_gen_toks < lm.max_length:
            raise ValueError(
                f"max_gen_toks={self._max_gen_toks} must be above 0 and below the model's window of "
                f"{lm.max_length} tokens. Set it with --gen_kwargs max_gen_toks=N."
            )
        # `hf` always passes a `max_length`, so the model's own is never read.
        applied = {**lm.model.generation_config.to_dict(), "max_length": None, **self._asked}
        self.obstacle = generation_obstacle(applied)
        self.is_sampled = bool(applied["do_sample"])
        # In `generate`, a `max_new_tokens` in the model's own settings overrides the limit that `hf` passes.
        self._max_new_tokens = applied.get("max_new_tokens") or self._max_gen_toks
        self._end_tokens = np.ravel(applied["eos_token_id"]).tolist()
        self._has_processors = bool(active_settings(applied))
        self._warpers: tuple[Any, ...] | None = None
        self._stops_by_lookback: dict[int, list[str]] = defaultdict(list)
        for criterion in stop_sequences_criteria(lm.tokenizer, self._stops, 0, 1):
            self._stops_by_lookback[criterion.sequence_id_len].append(criterion.sequence)

    def encode(self, contexts: Sequence[str]) -> Iterator[Integers]:
        room = self._lm.max_length - self._max_gen_toks
        for start in range(0, len(contexts), ENCODED_AT_ONCE):
            batch = list(contexts[start : start + ENCODED_AT_ONCE])
            padded, masks = self._lm.tok_batch_encode(
                batch, left_truncate_len=room, truncation=self._lm.truncation
            )
            for tokens, mask in zip(padded.numpy(), masks.numpy(), strict=True):
                yield tokens[mask == 1].astype(np.int32)

    def prompt(self, tokens: Integers, seed: int) -> Prompt:
        if self.is_sampled and self._warpers is None:
            self._warpers = tuple(filter(is_warper, self._all_processors(tokens)))
        processors = partial(self._own_processors, tokens) if self._has_processors else None
        return Prompt(tokens, self._max_new_tokens, self._ends, self._stops, processors, self._warpers, seed)

    def _own_processors(self, tokens: Integers) -> LogitsProcessorList:
        return LogitsProcessorList(one for one in self._all_processors(tokens) if not is_warper(one))

    def _all_processors(self, tokens: Integers) -> LogitsProcessorList:
        """Returns the logits processors that `generate` would use for this request alone.

        `generate` builds them and passes them to its decoding loop, which we replace with `hand_over`.
        """

        def hand_over(_model: Any, _input_ids: Any, logits_processor: LogitsProcessorList, **_: Any) -> Any:
            return logits_processor

        prompt = indices(tokens, self._lm.device)[None]
        settings = self._asked | {"attention_mask": torch.ones_like(prompt), "cache_implementation": None}
        return self._lm._model_generate(
            prompt, len(tokens) + self._max_gen_toks, [], custom_generate=hand_over, **settings
        )

    def _ends(self, reply: list[int]) -> bool:
        if reply[-1] in self._end_tokens:
            return True
        for lookback, stops in self._stops_by_lookback.items():
            end = self._lm.tokenizer.decode(reply[-lookback:])
            if any(stop in end for stop in stops):
                if self._lm.batch_size != 1 and not self._batched_hf_cuts_here_too(reply):
                    self._lm.warn_once(HF_MAY_RUN_ON)
                return True
        return False

    def _batched_hf_cuts_here_too(self, reply: list[int]) -> bool:
        """Whether `hf` would end the reply at the same stop string in a batch of several requests.

        There it generates until every row has stopped. It then drops special tokens and reasoning, and
        only then looks for the stop strings.
        """
        marker = self._lm.think_end_token
        text = self._lm.tok_decode(reply)
        if isinstance(marker, int) and marker not in reply:
            return False  # it is still reasoning
        if isinstance(marker, str) and marker not in text:
            return False
        return any(stop and stop in text for stop in self._stops)
