import importlib.metadata
import sys
from importlib.machinery import ModuleSpec
from types import ModuleType, SimpleNamespace

import pytest
from transformers import AutoTokenizer


class Engine:
    """Stands in for vllm.LLM, and keeps the tokens of each prompt."""

    def __init__(self):
        self.llm_engine = SimpleNamespace(model_config=SimpleNamespace(max_model_len=1024))
        self.prompts, self.text, self.finish_reason = [], "a", "stop"

    def generate(self, prompts, **_):
        self.prompts += [prompt["prompt_token_ids"] for prompt in prompts]
        return [
            SimpleNamespace(
                outputs=[SimpleNamespace(text=self.text, finish_reason=self.finish_reason)],
                prompt_logprobs=[{token: -1 - token / 1e5} for token in prompt["prompt_token_ids"]],
            )
            for prompt in prompts
        ]


@pytest.fixture
def engine(monkeypatch):
    """lm-eval's own `vllm` backend then runs on it."""
    engine = Engine()
    vllm = ModuleType("vllm")
    vllm.__spec__ = ModuleSpec("vllm", None)
    vllm.LLM, vllm.SamplingParams, vllm.TokensPrompt = lambda **_: engine, SimpleNamespace, dict
    vllm.LoRARequest = None
    vllm.resolve_chat_template = lambda tokenizer, **_: tokenizer.chat_template
    vllm.get_tokenizer = lambda name, tokenizer_mode, **options: AutoTokenizer.from_pretrained(
        name, **options
    )
    for name in ("vllm", "vllm.lora.request", "vllm.renderers.hf", "vllm.tokenizers"):
        monkeypatch.setitem(sys.modules, name, vllm)
    version = importlib.metadata.version
    monkeypatch.setattr(
        importlib.metadata, "version", lambda name: "0.32" if name == "vllm" else version(name)
    )
    backend = importlib.import_module("lm_eval.models.vllm_causallms")
    monkeypatch.setattr(backend, "LLM", vllm.LLM)  # an earlier test may have imported it
    return engine
