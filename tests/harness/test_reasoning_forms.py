"""The forms of reasoning that have headers or wrap their answer, and markers that are special tokens."""

import pytest
import torch
from lm_eval.models.huggingface import HFLM
from transformers import AutoTokenizer, GPT2Config, GPT2LMHeadModel

from tests.harness.test_reasoning import opening
from tests.support import evaluate
from tom_tasks.backends.hf_prefix import model as hf_prefix
from tom_tasks.metrics.open_blocks import opens_block
from tom_tasks.metrics.reasoning import shows_opened_block, with_block_shown, without_reasoning

# What comes before the reasoning, between it and the answer, and after the answer; and the special tokens.
FORMS = {
    "MiniMax M3": ("<mm:think>", "</mm:think>", "", "<mm:think> </mm:think>"),
    "Command A": (
        "<|START_THINKING|>",
        "<|END_THINKING|><|START_RESPONSE|>",
        "<|END_RESPONSE|>",
        "<|START_THINKING|> <|END_THINKING|> <|START_RESPONSE|> <|END_RESPONSE|>",
    ),
    "Kimi K3": (
        "<|open|>think<|sep|>",
        "<|close|>think<|sep|><|open|>response<|sep|>",
        "<|close|>response<|sep|>",
        "<|open|> <|close|> <|sep|>",
    ),
    "Muse": (
        " to=self<|message|>",
        "<|eom|><|start|>assistant to=user<|message|>",
        "",
        "<|message|> <|eom|> <|start|>",
    ),
    "Inkling": (
        "<|content_thinking|>",
        "<|end_message|><|message_model|><|content_text|>",
        "<|end_message|>",
        "<|content_thinking|> <|end_message|> <|message_model|> <|content_text|>",
    ),
    "Qwen": ("<think>", "</think>", "", "<think> </think>"),
    "Magistral": ("[THINK]", "[/THINK]", "", "[THINK] [/THINK]"),
    "Gemma 4": ("<|channel>thought\n", "<channel|>", "", "<|channel> <channel|>"),
    "gpt-oss": (
        "<|channel|>analysis<|message|>",
        "<|end|><|start|>assistant<|channel|>final<|message|>",
        "",
        "<|channel|> <|message|> <|end|> <|start|>",
    ),
}
THOUGHT = "The answer is a."


@pytest.mark.parametrize("family", FORMS)
def test_a_form_leaves_only_its_answer_whoever_opened_it(family):
    before, between, after, _ = FORMS[family]
    rest = f"{THOUGHT}{between}b{after}"
    assert without_reasoning(before + rest) == "b"
    assert without_reasoning(before + THOUGHT) is None
    assert opens_block(f"Which?{before}")
    assert not opens_block(f"Which?{before}{between}")
    assert shows_opened_block([rest])
    assert without_reasoning(with_block_shown(rest, opened=True)) == "b"
    assert without_reasoning(with_block_shown(THOUGHT, opened=True)) is None


@pytest.mark.parametrize(
    ("reply", "answer"),
    [
        ("<|START_RESPONSE|>b<|END_RESPONSE|>", "b"),
        ("b<|close|>response<|sep|><|close|>message<|sep|>", "b"),
        (" to=user<|message|>b", "b"),
        ("<|content_text|>b<|end_message|>", "b"),
        ("<|content_thinking|>It is a.<|end_message|><|message_model|>", None),
        # A server has dropped Muse's special tokens.
        (" to=selfIt is a.assistant to=userb", "b"),
        (" to=selfIt is a.", None),
        (" to=userb", "b"),
    ],
)
def test_replies_with_only_some_of_their_markers(reply, answer):
    assert without_reasoning(reply) == answer
    assert not shows_opened_block([reply])


def scripted(backend, specials, replies, monkeypatch, prompt_end="", think_end=None):
    """A real backend, whose network writes these replies in turn."""
    tokenizer = AutoTokenizer.from_pretrained("distilbert/distilgpt2")
    tokenizer.add_tokens([*specials.split(), "<|other|>"], special_tokens=True)
    tokenizer.chat_template = "{{ messages[-1].content }}{{ " + repr(prompt_end) + " }}"
    written = iter([*tokenizer.encode(reply), tokenizer.eos_token_id] for reply in replies)

    def generate(input_ids, **_):
        return torch.cat([input_ids, torch.tensor([next(written)])], 1)

    monkeypatch.setattr(
        hf_prefix, "decode", lambda _, prompts: zip(range(len(prompts)), written, strict=False)
    )
    config = GPT2Config(vocab_size=len(tokenizer), n_embd=8, n_layer=1, n_head=1, n_positions=4096)
    network = GPT2LMHeadModel(config)
    network.generate = generate
    token = tokenizer.convert_tokens_to_ids(think_end) if think_end else None
    return backend(network, tokenizer=tokenizer, think_end_token=token)


def readings(model, count):
    samples = evaluate("mmtom_qa", model, limit=count, apply_chat_template=True, ranks=1)["samples"][
        "mmtom_qa"
    ]
    assert "<|other|>" not in str([sample["resps"] for sample in samples])
    assert "tok_decode" not in vars(model)
    return sorted(sample["judgement"]["read"] or sample["judgement"]["state"] for sample in samples)


@pytest.mark.parametrize("family", FORMS)
@pytest.mark.parametrize("backend", [HFLM, hf_prefix.PrefixHFLM])
@pytest.mark.parametrize("is_opened", [False, True])
def test_markers_that_are_special_tokens_need_no_option(family, backend, is_opened, monkeypatch):
    before, between, after, specials = FORMS[family]
    unfinished = THOUGHT if is_opened else before + THOUGHT
    finished = f"{unfinished}{between}b<|other|>{after}"
    model = scripted(backend, specials, [finished, unfinished, finished], monkeypatch, before * is_opened)
    assert readings(model, 3) == ["b", "b", "unfinished"]


def test_an_answers_special_end_marker_leaves_no_word_behind(monkeypatch):
    _, between, after, specials = FORMS["Kimi K3"]
    assert readings(scripted(HFLM, specials, [f"b{after}"], monkeypatch, between), 1) == ["b"]


@pytest.mark.parametrize(("opener", "closer"), [("<|channel>thought\n", "<channel|>"), ("<think>", "<done>")])
def test_a_think_end_token_still_works_beside_a_special_opener(opener, closer, monkeypatch):
    replies = [f"{opener}{THOUGHT}{closer}b", opener + THOUGHT]
    model = scripted(HFLM, f"<|channel> <think> {closer}", replies, monkeypatch, think_end=closer)
    assert readings(model, 2) == ["b", "unfinished"]


@pytest.mark.parametrize(
    ("ending", "added"),
    [
        ("<|end|><|start|>assistant", "<|channel|>final<|message|>"),
        ("<|eot|><|start|>assistant", " to=user<|message|>"),
        ("<|end_message|><|message_model|>", "<|content_text|>"),
        ("<|START_THINKING|><|END_THINKING|>", "<|START_RESPONSE|>"),
        ("<mm:think>", "\n</mm:think>\n\n"),
        *(FORMS[family][:2] for family in ("Command A", "Kimi K3", "Muse", "Inkling", "Gemma 4", "gpt-oss")),
        ("<|start|>assistant<|channel|>final<|message|>", ""),
        ("<|im_start|>assistant\n", ""),
    ],
)
def test_options_are_scored_where_the_answer_begins(ending, added):
    model = opening(ending)
    results = evaluate("tomi_mc", model, limit=2, apply_chat_template=True)
    assert all(prompt.endswith(f"<assistant>{ending}{added}") for prompt in model.prompts)
    assert ("thinking:off" in results["configs"]["tomi_mc"]["metadata"]["signature"]) == bool(added)


def test_a_generative_task_leaves_the_header_to_the_model():
    model = opening("<|end|><|start|>assistant")
    evaluate("tomi", model, limit=2, apply_chat_template=True)
    assert all(prompt.endswith("<|start|>assistant") for prompt in model.prompts)
