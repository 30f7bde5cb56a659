"""`vllm-prefix` against lm-eval's own `vllm`, both on a stand-in for the engine."""

import importlib
import sys
from importlib.machinery import ModuleSpec

import pytest
from lm_eval.api import registry
from lm_eval.api.instance import Instance
from lm_eval.api.model import CachingLM

from tests.backends import vllm_stand_in
from tests.support import evaluate, scores

MODULES = ("vllm", "vllm.lora.request", "vllm.platforms", "vllm.renderers.hf", "vllm.tokenizers")
USERS = ("lm_eval.models.vllm_causallms", "tom_tasks.backends.vllm_prefix")


@pytest.fixture
def engines(tiny_model, tokenizer, tmp_path, monkeypatch):
    (tmp_path / "vllm-0.32.0.dist-info").mkdir()
    (tmp_path / "vllm-0.32.0.dist-info/METADATA").write_text("Name: vllm\nVersion: 0.32.0\n")
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(vllm_stand_in, "__spec__", ModuleSpec("vllm", None))
    for name in MODULES:
        monkeypatch.setitem(sys.modules, name, vllm_stand_in)
    monkeypatch.setattr(registry, "register_model", lambda *_: lambda backend: backend)
    stock, ours = (importlib.import_module(name) for name in USERS)
    tiny_model(max_position_embeddings=2048).save_pretrained(tmp_path)
    tokenizer.save_pretrained(tmp_path)
    yield lambda **arguments: (
        stock.VLLM(str(tmp_path), **arguments),
        ours.PrefixVLLM(str(tmp_path), **arguments),
    )
    for name in USERS:
        del sys.modules[name]


@pytest.mark.parametrize("leftovers", [True, False])
@pytest.mark.parametrize("block_size", [1, 3, 32])
def test_the_same_scores_wherever_the_cache_ends(
    block_size, leftovers, engines, to_score, assert_same_scores
):
    stock, ours = engines(block_size=block_size, leftovers=leftovers)
    assert_same_scores(stock, ours, to_score)
    assert 2 * ours.model.computed < stock.model.computed
    assert_same_scores(stock, ours, to_score[::3])  # now whole endings are cached too


def test_a_greedy_ending_is_marked(engines, prompts, tiny_model, backends, to_generate, assert_same_scores):
    replies = backends(tiny_model())[0].generate_until(to_generate(max_gen_toks=4))
    pairs = [pair for pair in zip(prompts, replies, strict=True) if pair[1]]
    pairs += [(prompt, "t" + reply) for prompt, reply in pairs]
    requests = [Instance("loglikelihood", {}, pair, 0) for pair in pairs]
    stock, ours = engines(block_size=3)
    assert {greedy for _, greedy in ours.loglikelihood(requests)} == {True, False}
    assert_same_scores(stock, ours, requests)


def test_long_requests_are_cut_as_stock_cuts_them(engines, to_score, assert_same_scores, caplog):
    assert_same_scores(*engines(max_length=60), to_score)
    assert any("24 of 47 requests exceed the model's maximum length (59)" in line for line in caplog.messages)


def test_more_options_than_one_request_can_name(engines, monkeypatch, assert_same_scores):
    stock, ours = engines()
    monkeypatch.setattr(sys.modules[USERS[1]], "MOST_NEXT_TOKENS", 2)
    assert_same_scores(stock, ours, [Instance("loglikelihood", {}, ("abc", end), 0) for end in "abcde"])


def test_answers_reach_the_cache_as_they_come(engines, to_score, tmp_path, monkeypatch):
    _, ours = engines()
    monkeypatch.setattr(sys.modules[USERS[1]], "REQUESTS_AT_ONCE", 5)
    generate, calls = ours.model.generate, iter(range(3))
    monkeypatch.setattr(
        ours.model, "generate", lambda *args, **kwargs: (next(calls), generate(*args, **kwargs))[1]
    )
    cached = CachingLM(ours, str(tmp_path / "cache.db"))
    with pytest.raises(RuntimeError, match="StopIteration"):
        cached.loglikelihood(to_score)
    assert 0 < len(cached.dbdict) < len(to_score)


def test_an_older_vllm_takes_the_stock_path(engines, to_score, monkeypatch, caplog):
    stock, ours = engines()
    monkeypatch.setattr(sys.modules[USERS[1]], "SamplingParams", object)
    assert ours.loglikelihood(to_score[:4]) == stock.loglikelihood(to_score[:4])
    assert "this release of vLLM is too old" in caplog.text


def test_an_empty_ending_is_refused(engines):
    with pytest.raises(ValueError, match="it has 0 tokens"):
        engines()[1].loglikelihood([Instance("loglikelihood", {}, ("abc", ""), 0)])


def test_only_a_run_on_stock_vllm_is_told_of_it_and_only_once(engines, caplog):
    found = []
    for model, mentions in zip(engines(max_length=1500), (1, 0), strict=True):
        caplog.clear()
        found.append(scores(evaluate(["tomi_mc", "hitom_mc"], model, limit=2, ranks=1), "tomi_mc"))
        assert caplog.text.count("--model vllm-prefix") == mentions
    assert found[0]["gold_prob"] == pytest.approx(found[1]["gold_prob"])
