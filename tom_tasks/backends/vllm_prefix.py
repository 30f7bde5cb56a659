"""`--model vllm-prefix`: lm-eval's `vllm` backend, with vLLM's prefix cache in use for likelihoods too.

vLLM gives no log-probabilities for the tokens that it finds in its cache, so by default it skips the cache when a
request asks for them. We let it read the cache, keep what it did compute, and ask again for the rest.
"""

import logging
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from lm_eval.models.vllm_causallms import VLLM
from tqdm import tqdm
from vllm import SamplingParams, TokensPrompt
from vllm.platforms import current_platform

from tom_tasks.backends.encoding import EncodedPair, EncodesInThreads

logger = logging.getLogger(__name__)

# Few enough that a story is still cached when the next round asks about it, and enough to keep a GPU busy.
REQUESTS_AT_ONCE = 1024
MOST_NEXT_TOKENS = 128  # vLLM's limit on `logprob_token_ids`
# The cache holds whole blocks, and a request computes the last one again. A CPU's default is 128, and a GPU's 16.
CPU_BLOCK_SIZE = 32


@dataclass
class _Ending:
    """A request in progress. At first, its continuation is the last `unscored` of its tokens."""

    index: int
    tokens: tuple[int, ...]
    unscored: int
    log_likelihood: float = 0.0
    is_greedy: bool = True


@dataclass
class _Stretch:
    """The tokens of an ending, from `start` up to `end`, that have yet to be scored."""

    ending: _Ending
    start: int
    end: int

    @property
    def prompt(self) -> tuple[int, ...]:
        return self.ending.tokens[: self.end - 1]

    @property
    def last_token(self) -> int:
        return self.ending.tokens[self.end - 1]

    def take(self, output: Any) -> None:
        """vLLM leaves out the rows of cached tokens, or fills them with leftovers. So we read from the end."""
        self._score_last(output.outputs[0].logprobs[0])
        for candidates in reversed(output.prompt_logprobs or ()):
            is_computed = self.end - 1 > output.num_cached_tokens and self.last_token in (candidates or ())
            if self.end == self.start or not is_computed:
                break
            self._score_last(candidates)

    def _score_last(self, candidates: dict[int, Any]) -> None:
        """`candidates` holds the log-probability of the last token, and that of the likeliest one."""
        own = candidates[self.last_token].logprob
        self.ending.log_likelihood += own
        self.ending.is_greedy &= own == max(candidate.logprob for candidate in candidates.values())
        self.ending.unscored -= 1
        self.end -= 1


class PrefixVLLM(EncodesInThreads, VLLM):
    def __init__(self, *args: Any, **kwargs: Any) -> None:
        defaults = {"block_size": CPU_BLOCK_SIZE} if current_platform.is_cpu() else {}
        super().__init__(*args, **defaults | kwargs)

    @cached_property
    def _shares_prefixes(self) -> bool:
        if self.data_parallel_size > 1:
            obstacle = "under data_parallel_size, lm-eval starts the engines anew for each call"
        elif not hasattr(SamplingParams, "num_logprobs"):  # before this, `logprob_token_ids` gave nothing
            obstacle = "this release of vLLM is too old, so upgrade it"
        else:
            return True
        logger.warning(f"vllm-prefix takes the stock vllm path for likelihoods: {obstacle}.")
        return False

    def _loglikelihood_tokens(
        self, requests: list[EncodedPair], disable_tqdm: bool = False
    ) -> list[tuple[float, bool]]:
        # Only `loglikelihood_rolling` gives no texts, and its windows share nothing.
        if not requests or requests[0][0] is None or not self._shares_prefixes:
            return super()._loglikelihood_tokens(requests, disable_tqdm)
        endings = sorted(self._endings(requests), key=lambda ending: ending.tokens)
        answers = {}
        with tqdm(
            total=len(requests), disable=disable_tqdm, desc="Running loglikelihood requests"
        ) as progress:
            for start in range(0, len(endings), REQUESTS_AT_ONCE):
                for ending in self._scored(endings[start : start + REQUESTS_AT_ONCE]):
                    answers[ending.index] = ending.log_likelihood, ending.is_greedy
                    self.cache_hook.add_partial(
                        "loglikelihood", requests[ending.index][0], answers[ending.index]
                    )
                    progress.update()
        return [answers[index] for index in range(len(requests))]

    def _endings(self, requests: Sequence[EncodedPair]) -> list[_Ending]:
        window = self.max_length - 1  # as in `vllm`, which must leave room for a generated token
        endings = []
        for index, (texts, context, targets) in enumerate(requests):
            if not context or not 0 < len(targets) < window:
                raise ValueError(
                    f"Cannot score the ending {texts and texts[1][:60]!r}: it has {len(targets)} tokens "
                    f"and its context {len(context)}. Each needs at least one, and the ending must fit "
                    f"the model's window of {window}. Check the task's choices and max_length."
                )
            tokens = tuple((context + targets)[-window:])
            endings.append(_Ending(index, tokens, len(targets)))
        if truncated := sum(len(context) + len(targets) > window for _, context, targets in requests):
            logger.warning(
                f"{truncated} of {len(requests)} requests exceed the model's maximum length ({window}) "
                "and are truncated from the left."
            )
        return endings

    def _scored(self, endings: list[_Ending]) -> Iterator[_Ending]:
        stretches = []
        for ending in endings:
            # The first token goes apart, so that a context is cached by a request that needs no logits for it.
            first = len(ending.tokens) - ending.unscored
            stretches += [_Stretch(ending, first, first + 1), _Stretch(ending, first + 1, len(ending.tokens))]
        while stretches := [stretch for stretch in stretches if stretch.end > stretch.start]:
            self._ask(stretches)
            yield from (ending for ending in endings if not ending.unscored)
            endings = [ending for ending in endings if ending.unscored]

    def _ask(self, stretches: Sequence[_Stretch]) -> None:
        """This scores a stretch's last token at least, since vLLM always computes the end of a prompt."""
        by_prompt: dict[tuple[int, ...], list[_Stretch]] = defaultdict(list)
        for stretch in stretches:
            by_prompt[stretch.prompt].append(stretch)
        groups = [by_prompt[prompt][:MOST_NEXT_TOKENS] for prompt in sorted(by_prompt)]
        outputs = self.model.generate(
            [TokensPrompt(prompt_token_ids=list(group[0].prompt)) for group in groups],
            sampling_params=[_parameters(group) for group in groups],
            use_tqdm=False,
            lora_request=self.lora_request,
        )
        for group, output in zip(groups, outputs, strict=True):
            for stretch in group:
                stretch.take(output)


def _parameters(stretches: Sequence[_Stretch]) -> SamplingParams:
    """For stretches that have the same prompt."""
    return SamplingParams(
        temperature=0,
        max_tokens=1,
        detokenize=False,
        logprob_token_ids=sorted({stretch.last_token for stretch in stretches}),
        prompt_logprobs=1 if any(stretch.end - stretch.start > 1 for stretch in stretches) else None,
        skip_reading_prefix_cache=False,
    )
