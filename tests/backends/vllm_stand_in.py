"""What lm-eval and `vllm-prefix` use of vLLM, with its rules for the prefix cache, around a transformers model."""

from dataclasses import dataclass
from types import SimpleNamespace

import torch
from transformers import AutoModelForCausalLM, AutoTokenizer

TokensPrompt = dict
LoRARequest = object
current_platform = SimpleNamespace(is_cpu=lambda: True)


def get_tokenizer(name, **_):
    return AutoTokenizer.from_pretrained(name)


def resolve_chat_template(**_):
    return None


@dataclass
class SamplingParams:
    temperature: float = 1
    max_tokens: int = 16
    detokenize: bool = True
    prompt_logprobs: int | None = None
    logprob_token_ids: list[int] | None = None
    skip_reading_prefix_cache: bool | None = None
    num_logprobs = None


class LLM:
    """For cached tokens, one of vLLM's runners gives rows of `leftovers`, and the other gives no rows."""

    def __init__(self, model, max_model_len, block_size=16, leftovers=True, **_):
        self.network = AutoModelForCausalLM.from_pretrained(model)
        self.llm_engine = SimpleNamespace(model_config=SimpleNamespace(max_model_len=max_model_len or 1024))
        self.block_size, self.leftovers = block_size, leftovers
        self.blocks = set()
        self.computed = 0

    def generate(self, prompts, sampling_params, **_):
        pairs = zip(prompts, sampling_params, strict=True)
        return [self._answer(prompt["prompt_token_ids"], asked) for prompt, asked in pairs]

    @torch.no_grad()
    def _answer(self, tokens, asked):
        assert len(asked.logprob_token_ids or ()) <= 128
        skips = asked.skip_reading_prefix_cache
        if skips is None:
            skips = asked.prompt_logprobs is not None
        ends = range(self.block_size, len(tokens) + 1, self.block_size)
        hits = [end for end in ends if end < len(tokens) and tuple(tokens[:end]) in self.blocks]
        cached = 0 if skips else max(hits, default=0)
        self.blocks |= {tuple(tokens[:end]) for end in ends}
        self.computed += len(tokens) - cached

        table = self.network(torch.tensor([tokens])).logits[0].log_softmax(-1)
        likeliest, table = table.argmax(-1).tolist(), table.tolist()

        def row(position, wanted):
            return {
                token: SimpleNamespace(logprob=table[position][token])
                for token in [*wanted, likeliest[position]]
            }

        stale = [{token: SimpleNamespace(logprob=-99.0)} for token in tokens[1 : cached + 1]]
        computed = [row(position, [tokens[position + 1]]) for position in range(cached, len(tokens) - 1)]
        return SimpleNamespace(
            num_cached_tokens=cached,
            prompt_logprobs=[None, *(stale if self.leftovers else []), *computed]
            if asked.prompt_logprobs
            else None,
            outputs=[SimpleNamespace(logprobs=[row(-1, asked.logprob_token_ids or [])])],
        )
