"""The backend: turns lm-eval's requests into token sequences, and the results into what `hf` returns."""

import logging
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import cached_property, partial
from typing import Any, TypeVar

import numpy as np
import torch
from lm_eval.api.instance import Instance
from lm_eval.models.huggingface import HFLM
from lm_eval.models.utils import postprocess_generated_text
from tqdm import tqdm

from tom_tasks.backends.encoding import EncodedPair, EncodesInThreads
from tom_tasks.backends.hf_prefix.decoding import decode
from tom_tasks.backends.hf_prefix.pace import pace_of, spare_bytes
from tom_tasks.backends.hf_prefix.packed import PackedModel
from tom_tasks.backends.hf_prefix.prompts import prompts_for
from tom_tasks.backends.hf_prefix.scoring import Continuation, score
from tom_tasks.backends.hf_prefix.support import Verdict, examine
from tom_tasks.backends.hf_prefix.tree import Branch

logger = logging.getLogger(__name__)

SMALLEST_DEFAULT_BUDGET = 4096  # a large model must still be able to decode a story's questions together
Result = TypeVar("Result")


class PrefixHFLM(EncodesInThreads, HFLM):
    """`HFLM`, computing each prefix that requests share once.

    It takes `HFLM`'s arguments, and `token_budget`: the most tokens whose keys and values are held at a
    time. The default is what fits into spare memory, and at least what `hf` would hold.
    """

    batch_size_per_gpu: int | str

    def __init__(self, *args: Any, token_budget: int | None = None, **kwargs: Any) -> None:
        if token_budget is not None and (type(token_budget) is not int or token_budget < 1):
            raise ValueError(
                f"token_budget must be a positive whole number of tokens, not {token_budget!r}. "
                "Leave it out to have it follow the free memory."
            )
        super().__init__(*args, **kwargs)
        self.token_budget = token_budget
        self._warnings_given: set[str] = set()

    def generate_until(self, requests: list[Instance], disable_tqdm: bool = False) -> list[str]:
        if not requests or self._takes_stock_path():
            return super().generate_until(requests, disable_tqdm)
        prompts = prompts_for(self, [request.args for request in requests])
        ours = list(prompts)
        others = [index for index in range(len(requests)) if index not in prompts]
        replies: dict[int, str] = {}
        with self._settled_batch_size():
            if ours:
                decoded = decode(self._open_model, list(prompts.values()))
                for place, tokens in self._progress(decoded, len(ours), "generate_until", disable_tqdm):
                    index = ours[place]
                    replies[index] = self._reply_text(tokens, prompts[index].stops)
                    self.cache_hook.add_partial("generate_until", requests[index].args, replies[index])
            if others:
                stock_replies = super().generate_until([requests[index] for index in others], disable_tqdm)
                replies.update(zip(others, stock_replies, strict=True))
        return [replies[index] for index in range(len(requests))]

    def _model_generate(self, *args: Any, **settings: Any) -> Any:
        """A request may have a seed, and still need the stock path for one of its settings."""
        if self.takes_seeds and (seed := settings.pop("seed", None)) is not None:
            torch.manual_seed(seed)
        return super()._model_generate(*args, **settings)

    def _loglikelihood_tokens(
        self, requests: list[EncodedPair], disable_tqdm: bool = False, override_bs: int | None = None
    ) -> list[tuple[float, bool]]:
        # Only `loglikelihood_rolling` passes `override_bs`, and its windows share nothing.
        if not requests or override_bs or self._takes_stock_path():
            return super()._loglikelihood_tokens(requests, disable_tqdm, override_bs)
        continuations = self._prepare_scoring(requests)
        answers = {}
        longest = max(requests, key=lambda pair: len(pair[1]) + len(pair[2]))
        with self._settled_batch_size([longest]):
            scored = score(self._open_model, continuations, self.softmax_dtype)
            for index, answer in self._progress(scored, len(requests), "loglikelihood", disable_tqdm):
                answers[index] = answer
                if requests[index][0] is not None:
                    self.cache_hook.add_partial("loglikelihood", requests[index][0], answer)
        return [answers[index] for index in range(len(requests))]

    @cached_property
    def _verdict(self) -> Verdict:
        return examine(self)

    @property
    def takes_seeds(self) -> bool:
        """Whether a request may give the `seed` of its own sample."""
        return self._verdict.obstacle is None

    def _takes_stock_path(self) -> bool:
        if obstacle := self._verdict.obstacle:
            self.warn_of_stock_path(obstacle)
        return obstacle is not None

    def warn_of_stock_path(self, obstacle: str) -> None:
        self.warn_once(f"hf-prefix takes the stock hf path, sharing no prefixes: {obstacle}.")

    def warn_once(self, warning: str) -> None:
        if warning not in self._warnings_given:
            self._warnings_given.add(warning)
            logger.warning(warning)

    def _reply_text(self, tokens: list[int], stops: Sequence[str]) -> str:
        marker = self.think_end_token
        if not isinstance(marker, int):
            return postprocess_generated_text(self.tok_decode(tokens), stops, marker)
        if marker in tokens:
            after_last_marker = len(tokens) - tokens[::-1].index(marker)
            tokens = tokens[after_last_marker:]
        return postprocess_generated_text(self.tok_decode(tokens).lstrip(), stops, None)

    def _prepare_scoring(self, requests: Sequence[EncodedPair]) -> list[Continuation]:
        window = self.max_length
        continuations = []
        truncated = 0
        for texts, context, targets in requests:
            if not context or not 0 < len(targets) <= window:
                raise ValueError(
                    f"Cannot score the ending {texts and texts[1][:60]!r}: it has {len(targets)} tokens "
                    f"and its context {len(context)}. Each needs at least one, and the ending must fit "
                    f"the model's window of {window}. Check the task's choices and max_length."
                )
            inputs = (context + targets)[:-1]
            if len(inputs) > window:
                truncated += 1
            continuations.append(Continuation(np.array(inputs[-window:], dtype=np.int32), targets))
        if truncated:
            logger.warning(
                "%d of %d requests exceed the model's maximum length (%d) and are truncated from the left.",
                truncated,
                len(requests),
                window,
            )
        return continuations

    @contextmanager
    def _settled_batch_size(self, longest: list[EncodedPair] | None = None) -> Iterator[None]:
        """Only the stock path needs an `auto` batch size. Ranks detect it together, so each does so once a call."""
        given = self.batch_size_per_gpu
        if given == "auto" and self.world_size > 1:
            self.batch_size_per_gpu = self._detect_batch_size(longest)
        try:
            yield
        finally:
            self.batch_size_per_gpu = given

    def _open_model(self, branches: Sequence[Branch]) -> PackedModel:
        longest = max(branch.size for branch in branches)
        if self.token_budget and self.token_budget < longest:
            raise ValueError(
                f"token_budget={self.token_budget} cannot hold the longest request, which takes {longest} tokens. "
                f"Raise it to {longest} or more, or leave it out."
            )
        batch_size = 1 if self.batch_size == "auto" else self.batch_size
        # Processes that shard one model must take the same steps, whatever memory each has free.
        in_step = (
            torch.distributed.is_available() and torch.distributed.is_initialized() and self.world_size == 1
        )
        spare = partial(spare_bytes, is_fixed=in_step)
        tokens, rows = self._verdict.footprint.fitting(spare)
        budget = self.token_budget or max(tokens, batch_size * longest, SMALLEST_DEFAULT_BUDGET)
        whole_tree = sum(branch.size - branch.shared for branch in branches)
        longest_prompt = max(len(branch.tokens) for branch in branches)
        pace = pace_of(self.device).within(
            spare(self.device), self.vocab_size, max(rows, batch_size), longest_prompt
        )
        return PackedModel(self.model, self.device, self.mixed_precision_dtype, min(budget, whole_tree), pace)

    def _progress(self, results: Iterator[Result], total: int, kind: str, disable: bool) -> Iterator[Result]:
        return tqdm(results, total=total, disable=disable or self.rank != 0, desc=f"Running {kind} requests")
