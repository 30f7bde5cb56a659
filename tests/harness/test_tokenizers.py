"""Tokenizers that append a token to each text, or leave an option none."""

import pytest
import torch
from lm_eval.api.model import TemplateLM
from lm_eval.models.huggingface import HFLM
from tokenizers.processors import TemplateProcessing
from transformers import AutoTokenizer, LlamaConfig, LlamaForCausalLM, T5Config, T5ForConditionalGeneration

import tom_tasks
from tests.support import REAL_MODEL, evaluate
from tom_tasks.backends.hf_prefix.model import PrefixHFLM
from tom_tasks.errors import TomTasksError

BOS, EOS = "<|im_start|>", "<|endoftext|>"
TASKS = ["tomi", "tomi_mc", "tinytom"]
SHORT = {"limit": 3, "gen_kwargs": {"max_gen_toks": 3}}
BACKENDS = pytest.mark.parametrize("backend", [HFLM, PrefixHFLM])


def tokenizer_with(form="$A"):
    tokenizer = AutoTokenizer.from_pretrained(REAL_MODEL)
    specials = [(token, tokenizer.convert_tokens_to_ids(token)) for token in (BOS, EOS)]
    tokenizer.backend_tokenizer.post_processor = TemplateProcessing(single=form, special_tokens=specials)
    return tokenizer


def network():
    torch.manual_seed(0)
    sizes = {"hidden_size": 16, "intermediate_size": 16, "num_hidden_layers": 1, "num_attention_heads": 2}
    return LlamaForCausalLM(LlamaConfig(vocab_size=49160, initializer_range=0.5, **sizes)).eval()


def responses(model, **arguments):
    samples = evaluate(TASKS, model, **SHORT, **arguments)["samples"]
    return [sample["resps"] for task in TASKS for sample in samples[task]]


@BACKENDS
@pytest.mark.parametrize(
    ("form", "arguments"),
    [("$A", {}), (f"{BOS} $A", {}), ("$A", {"max_length": 40}), ("$A", {"add_bos_token": False})],
)
def test_an_appended_eos_changes_no_response(backend, form, arguments):
    plain, appending = tokenizer_with(form), tokenizer_with(f"{form} {EOS}")
    expected = responses(backend(network(), tokenizer=plain, batch_size=2, **arguments))
    model = backend(network(), tokenizer=appending, batch_size=2, **arguments)
    assert responses(model) == expected
    assert appending.encode("Hello")[-1] == appending.eos_token_id
    assert not {"tok_encode", "tok_batch_encode"} & vars(model).keys()


@pytest.mark.parametrize("start", ["", EOS], ids=["hf asks for special tokens", "it does not"])
def test_an_eos_that_the_template_writes_stays(start):
    found = []
    for form in ("$A", f"$A {EOS}"):
        tokenizer = tokenizer_with(form)
        tokenizer.chat_template = start + "{{ messages[-1].content }}" + EOS
        found.append(responses(HFLM(network(), tokenizer=tokenizer), apply_chat_template=True))
    assert found[0] == found[1]


def test_evaluate_gives_the_same_scores_and_names_the_token(caplog):
    plain, appending = tokenizer_with(), tokenizer_with(f"$A {EOS}")
    before = appending.backend_tokenizer.to_str()
    expected = tom_tasks.evaluate(network(), plain, TASKS, data="sample", **SHORT)
    assert tom_tasks.evaluate(network(), appending, TASKS, data="sample", **SHORT) == expected
    assert f"ends each text with {EOS}" in caplog.text
    assert appending.backend_tokenizer.to_str() == before


def test_an_encoder_keeps_its_eos():
    tokenizer, last_tokens = tokenizer_with(f"$A {EOS}"), set()
    config = T5Config(vocab_size=len(tokenizer), d_model=8, d_ff=8, num_layers=1, decoder_start_token_id=0)
    t5 = T5ForConditionalGeneration(config)
    t5.encoder.embed_tokens.register_forward_pre_hook(
        lambda _, inputs: last_tokens.add(int(inputs[0][0, -1]))
    )
    evaluate("tomi_mc", HFLM(t5, tokenizer=tokenizer, backend="seq2seq"), limit=1, ranks=1)
    assert tokenizer.eos_token_id in last_tokens


class Engine(TemplateLM):
    """It tokenizes as `vllm` does, and must never be asked."""

    tokenizer = eot_token_id = _loglikelihood_tokens = generate_until = loglikelihood_rolling = None

    def tok_encode(self, string, add_special_tokens=True):
        return self.tokenizer.encode(string, add_special_tokens=add_special_tokens)


@pytest.mark.parametrize("task", ["tomi", "tomi_mc"])
def test_another_backend_stops_and_names_the_token(task):
    engine = Engine()
    engine.tokenizer = tokenizer_with(f"$A {EOS}")
    with pytest.raises(TomTasksError, match=r"ends each text with <\|endoftext\|>.*tokenizer="):
        evaluate(task, engine, limit=2)


@BACKENDS
@pytest.mark.parametrize("form", ["$A", f"$A {EOS}"])
def test_an_option_with_no_token_stops_a_sweep_before_any_request(backend, form):
    tokenizer, model, calls = tokenizer_with(form), network(), []
    tokenizer.add_tokens([": a"])
    model.model.embed_tokens.register_forward_hook(lambda *_: calls.append(1))
    with pytest.raises(TomTasksError, match="mmtom_qa_mc: Cannot score the ending ' a': it has 0 tokens"):
        evaluate(["tomi", "mmtom_qa_mc"], backend(model, tokenizer=tokenizer), **SHORT)
    assert not calls
