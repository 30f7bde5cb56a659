"""The backend: turns lm-eval's requests into token sequences, and the results into what `hf` returns."""

import logging
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import cache, cached_property, partial
from typing import Any, TypeVar

import numpy as np
import torch
from lm_eval.api.instance import Instance
from lm_eval.models.huggingface import HFLM
from lm_eval.models.utils import handle_stop_sequences, normalize_gen_kwargs, postprocess_generated_text
from lm_eval.models.utils_hf import stop_sequences_criteria
from tqdm import tqdm
from transformers import LogitsProcessorList, PreTrainedModel, StoppingCriteriaList

from tom_tasks.backends.hf_prefix.attention import PackedModel
from tom_tasks.backends.hf_prefix.decoding import Prompt, decode
from tom_tasks.backends.hf_prefix.scoring import Continuation, score
from tom_tasks.backends.hf_prefix.support import active_settings, generation_obstacle, model_obstacle
from tom_tasks.backends.hf_prefix.tree import Branch, Integers

logger = logging.getLogger(__name__)

# lm-eval's default batch size is 1, which would leave no room to decode a story's questions together.
SMALLEST_DEFAULT_BUDGET = 4096
HF_MAY_RUN_ON = (
    "hf-prefix ended a reply at a stop string that is a special token or comes before think_end_token, as hf "
    "does at batch size 1. In a larger batch hf may run past it and answer differently. If replies are cut "
    "short, set other stop strings with --gen_kwargs until=..."
)

EncodedPair = tuple[tuple[str, str] | None, list[int], list[int]]
Result = TypeVar("Result")


class PrefixHFLM(HFLM):
    """`HFLM`, computing each prefix that requests share once.

    It takes `HFLM`'s arguments, and `token_budget`: the most tokens whose keys and values are held at a
    time. The default is what `hf` holds, `batch_size` times the longest request, and at least 4,096.
    """

    batch_size_per_gpu: int | str

    def __init__(self, *args: Any, token_budget: int | None = None, **kwargs: Any) -> None:
        if token_budget is not None and (type(token_budget) is not int or token_budget < 1):
            raise ValueError(
                f"token_budget must be a positive whole number of tokens, not {token_budget!r}. "
                "Leave it out to have it follow --batch_size."
            )
        super().__init__(*args, **kwargs)
        self.token_budget = token_budget
        self._warnings_given: set[str] = set()

    def generate_until(self, requests: list[Instance], disable_tqdm: bool = False) -> list[str]:
        if not requests or self._takes_stock_path(self._model_obstacle):
            return super().generate_until(requests, disable_tqdm)
        prompts: dict[int, Prompt] = {}
        stops: dict[int, list[str]] = {}
        for index, request in enumerate(requests):
            if prepared := self._prepare_generation(*request.args):
                prompts[index], stops[index] = prepared
        ours = list(prompts)
        others = [index for index in range(len(requests)) if index not in prompts]
        replies: dict[int, str] = {}
        with self._settled_batch_size():
            if ours:
                decoded = decode(self._open_model, list(prompts.values()))
                for place, tokens in self._progress(decoded, len(ours), "generate_until", disable_tqdm):
                    index = ours[place]
                    replies[index] = self._reply_text(tokens, stops[index])
                    self.cache_hook.add_partial("generate_until", requests[index].args, replies[index])
            if others:
                stock_replies = super().generate_until([requests[index] for index in others], disable_tqdm)
                replies.update(zip(others, stock_replies, strict=True))
        return [replies[index] for index in range(len(requests))]

    def _loglikelihood_tokens(
        self, requests: list[EncodedPair], disable_tqdm: bool = False, override_bs: int | None = None
    ) -> list[tuple[float, bool]]:
        # Only `loglikelihood_rolling` passes `override_bs`, and its windows share nothing.
        if not requests or override_bs or self._takes_stock_path(self._model_obstacle):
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
    def _model_obstacle(self) -> str | None:
        return model_obstacle(self)

    def _takes_stock_path(self, obstacle: str | None) -> bool:
        if obstacle:
            self._warn_of_stock_path(obstacle)
        return obstacle is not None

    def _warn_of_stock_path(self, obstacle: str) -> None:
        self._warn_once(f"hf-prefix takes the stock hf path, sharing no prefixes: {obstacle}.")

    def _warn_once(self, warning: str) -> None:
        if warning not in self._warnings_given:
            self._warnings_given.add(warning)
            logger.warning(warning)

    def _prepare_generation(
        self, context: str, gen_kwargs: dict[str, Any]
    ) -> tuple[Prompt, list[str]] | None:
        """The prompt and its stop strings, or None for the stock path."""
        asked = normalize_gen_kwargs(gen_kwargs, self.max_gen_toks)
        eos = self.tok_decode(self.eot_token_id, skip_special_tokens=False)
        stops = handle_stop_sequences(asked.pop("until"), eos=eos)
        max_gen_toks = asked.pop("max_gen_toks")
        if not 0 < max_gen_toks < self.max_length:
            raise ValueError(
                f"max_gen_toks={max_gen_toks} must be above 0 and below the model's window of "
                f"{self.max_length} tokens. Set it with --gen_kwargs max_gen_toks=N."
            )
        # `hf` always passes a `max_length`, so the model's own is never read.
        settings = {**self.model.generation_config.to_dict(), "max_length": None, **asked}
        if self._takes_stock_path(generation_obstacle(settings)):
            return None
        encoded, _ = self.tok_batch_encode(
            [context], left_truncate_len=self.max_length - max_gen_toks, truncation=self.truncation
        )
        if not encoded.numel():
            self._warn_of_stock_path("a prompt is empty")
            return None
        end_tokens = np.ravel(settings["eos_token_id"]).tolist()

        @cache
        def criteria() -> StoppingCriteriaList:
            return stop_sequences_criteria(self.tokenizer, stops, 0, 1)

        def ends(reply: list[int]) -> bool:
            if reply[-1] in end_tokens:
                return True
            batch = torch.tensor([reply])
            stopped = any(criterion(batch, None) for criterion in criteria())
            if stopped and self.batch_size != 1 and not self._batched_hf_cuts_here_too(reply, stops):
                self._warn_once(HF_MAY_RUN_ON)
            return stopped

        # In `generate`, a `max_new_tokens` in the model's own settings overrides the limit that `hf` passes.
        max_new_tokens = settings.get("max_new_tokens") or max_gen_toks
        tokens = encoded[0].numpy().astype(np.int32)
        processors = None
        if active_settings(settings):
            processors = partial(self._processors, tokens, max_gen_toks, asked)
        return Prompt(tokens, max_new_tokens, ends, processors), stops

    def _processors(self, tokens: Integers, max_gen_toks: int, asked: dict[str, Any]) -> LogitsProcessorList:
        """Returns the logits processors that `generate` would use for this request alone.

        `generate` builds them and passes them to its decoding loop, which we replace with `hand_over`.
        """

        def hand_over(
            _model: PreTrainedModel,
            _input_ids: torch.Tensor,
            logits_processor: LogitsProcessorList,
            **_: object,
        ) -> LogitsProcessorList:
            return logits_processor

        prompt = torch.as_tensor(tokens, dtype=torch.long, device=self.device)[None]
        settings = asked | {"attention_mask": torch.ones_like(prompt), "cache_implementation": None}
        return self._model_generate(
            prompt, len(tokens) + max_gen_toks, [], custom_generate=hand_over, **settings
        )

    def _batched_hf_cuts_here_too(self, reply: list[int], stops: list[str]) -> bool:
        """Whether `hf` would end the reply at the same stop string in a batch of several requests.

        There it generates until every row has stopped. It then drops special tokens and reasoning, and
        only then looks for the stop strings.
        """
        marker = self.think_end_token
        text = self.tok_decode(reply)
        if isinstance(marker, int) and marker not in reply:
            return False  # it is still reasoning
        if isinstance(marker, str) and marker not in text:
            return False
        return any(stop and stop in text for stop in stops)

    def _reply_text(self, tokens: list[int], stops: list[str]) -> str:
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
        """Detect an `auto` batch size exactly once a call, because all ranks must take part."""
        given = self.batch_size_per_gpu
        if given == "auto":
            self.batch_size_per_gpu = self._detect_batch_size(longest)
        try:
            yield
        finally:
            self.batch_size_per_gpu = given

    def _open_model(self, branches: Sequence[Branch]) -> PackedModel:
        longest = max(branch.size for branch in branches)
        budget = self.token_budget or max(self.batch_size * longest, SMALLEST_DEFAULT_BUDGET)
        if budget < longest:
            raise ValueError(
                f"token_budget={budget} cannot hold the longest request, which takes {longest} tokens. "
                f"Raise it to {longest} or more, or leave it out."
            )
        whole_tree = sum(branch.size - branch.shared for branch in branches)
        return PackedModel(self.model, self.device, self.mixed_precision_dtype, min(budget, whole_tree))

    def _progress(self, results: Iterator[Result], total: int, kind: str, disable: bool) -> Iterator[Result]:
        return tqdm(results, total=total, disable=disable or self.rank != 0, desc=f"Running {kind} requests")
