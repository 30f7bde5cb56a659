"""Tiny random models, a tokenizer for them, and requests that share prefixes as a story's questions do."""

import random
from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import Any

import pytest
import torch
from lm_eval.api.instance import Instance
from lm_eval.models.huggingface import HFLM
from tokenizers import Tokenizer, decoders, models, processors
from transformers import AutoConfig, AutoModelForCausalLM, AutoModelForSeq2SeqLM, PreTrainedTokenizerFast

from tom_tasks.backends.hf_prefix import pace
from tom_tasks.backends.hf_prefix.model import PrefixHFLM

LETTERS = "abcdefghijklmnopqrst .\n"
VOCABULARY = ["<eos>", "<bos>", *LETTERS]
TINY = {
    "vocab_size": len(VOCABULARY),
    "hidden_size": 32,
    "intermediate_size": 48,
    "num_hidden_layers": 2,
    "num_attention_heads": 4,
    "num_key_value_heads": 2,
    "max_position_embeddings": 1024,
    "initializer_range": 0.3,  # at the default, replies hardly depend on the prompt
    "eos_token_id": 0,
    "bos_token_id": 1,
    "pad_token_id": 0,
}


@pytest.fixture(autouse=True)
def one_thread() -> Iterator[None]:
    """Threads only slow tiny models down, and badly so on a busy machine."""
    threads = torch.get_num_threads()
    torch.set_num_threads(1)
    yield
    torch.set_num_threads(threads)


@pytest.fixture
def set_pace(monkeypatch):
    """The CPU can keep an accelerator's pace too."""
    return lambda name="CPU", **changes: monkeypatch.setattr(
        pace, "CPU", replace(getattr(pace, name), **changes)
    )


@pytest.fixture
def tokenizer() -> PreTrainedTokenizerFast:
    core = Tokenizer(models.BPE({token: index for index, token in enumerate(VOCABULARY)}, merges=[]))
    core.decoder = decoders.Fuse()
    core.post_processor = processors.TemplateProcessing(single="<bos> $A", special_tokens=[("<bos>", 1)])
    return PreTrainedTokenizerFast(
        tokenizer_object=core,
        eos_token="<eos>",
        bos_token="<bos>",
        chat_template="<bos>{% for turn in messages %}{{ turn.role }}\n{{ turn.content }}<eos>{% endfor %}a.",
    )


@pytest.fixture
def tiny_model() -> Callable[..., Any]:
    def build(architecture: str = "llama", **changes: Any) -> Any:
        torch.manual_seed(0)
        config = AutoConfig.for_model(architecture, **TINY | changes)
        loader = AutoModelForSeq2SeqLM if config.is_encoder_decoder else AutoModelForCausalLM
        return loader.from_config(config).eval()

    return build


@pytest.fixture
def backends(tokenizer: PreTrainedTokenizerFast) -> Callable[..., tuple[HFLM, PrefixHFLM]]:
    """Stock `hf` and `hf-prefix` around one model."""

    def build(model: Any, token_budget: int | None = None, **arguments: Any) -> tuple[HFLM, PrefixHFLM]:
        # With its logits cache, stock `hf` misreads one text split in two places, which `to_score` holds.
        arguments = {"tokenizer": tokenizer, "batch_size": 16, "logits_cache": False} | arguments
        return HFLM(model, **arguments), PrefixHFLM(model, token_budget=token_budget, **arguments)

    return build


@pytest.fixture
def prompts() -> list[str]:
    """Shuffled, with nested sharing, a repeat, a prompt that begins others and one that shares nothing."""
    generator = random.Random(0)

    def text(length: int) -> str:
        return "".join(generator.choices(LETTERS[:20], k=length))

    instruction = text(8)
    stories = [instruction + text(length) for length in (90, 30)]
    topics = [story + text(6) for story in stories for _ in range(2)]
    questions = [topic + text(length) for topic in topics for length in (1, 7)]
    everything = [*questions, questions[0], stories[0], text(20)]
    generator.shuffle(everything)
    return everything


@pytest.fixture
def to_generate(prompts: list[str]) -> Callable[..., list[Instance]]:
    def build(contexts: list[str] = prompts, **changes: Any) -> list[Instance]:
        settings = {"until": [], "max_gen_toks": 10} | changes
        return [Instance("generate_until", {}, (context, settings), 0) for context in contexts]

    return build


@pytest.fixture
def to_score(prompts: list[str]) -> list[Instance]:
    """Endings of one token, endings that begin alike, an empty context, and one text split in two places."""
    pairs = [(prompt, ending) for prompt in prompts for ending in ("a", "b", " abc", " abde")]
    pairs += [("", "abc"), ("abc ", "def"), ("ab", "c def")]
    return [Instance("loglikelihood", {}, pair, 0) for pair in pairs]


@pytest.fixture
def assert_same_scores() -> Callable[..., None]:
    def check(stock: HFLM, ours: PrefixHFLM, requests: list[Instance]) -> None:
        expected, found = stock.loglikelihood(requests), ours.loglikelihood(requests)
        assert [value for value, _ in found] == pytest.approx([value for value, _ in expected], abs=1e-4)
        assert [greedy for _, greedy in found] == [greedy for _, greedy in expected]

    return check


@pytest.fixture
def fallback_lines(caplog: pytest.LogCaptureFixture) -> Callable[[], list[str]]:
    return lambda: [line for line in caplog.messages if "stock hf path" in line]


@pytest.fixture
def nothing_falls_back(caplog: pytest.LogCaptureFixture) -> Iterator[None]:
    """On the stock path, a comparison with it would pass for nothing."""
    yield
    assert not [record for record in caplog.get_records("call") if "stock hf path" in record.getMessage()]
