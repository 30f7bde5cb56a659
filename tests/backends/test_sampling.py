"""A sample comes from the stock distribution, repeats under a seed, and does not depend on other requests."""

from collections import Counter

import pytest
import torch
from lm_eval.api.instance import Instance
from scipy.stats import chisquare
from transformers import TopKLogitsWarper

from tests.support import evaluate
from tom_tasks.backends.hf_prefix.choosing import sample

DRAWS = 1000


@pytest.mark.usefixtures("nothing_falls_back")
@pytest.mark.parametrize(
    "settings",
    [
        {"temperature": 1.5},
        {"temperature": 2.0, "top_k": 8, "top_p": 0.8},
        {"temperature": 2.0, "top_k": 0, "min_p": 0.2},
        {"temperature": 2.0, "top_k": 12, "typical_p": 0.7, "repetition_penalty": 3.0},
    ],
    ids=str,
)
def test_tokens_follow_the_distribution_that_generate_samples_from(
    settings, tiny_model, backends, to_generate
):
    model = tiny_model()
    _, ours = backends(model)
    prompt = torch.tensor([ours.tok_encode("abcab")])
    output = model.generate(
        prompt, do_sample=True, max_new_tokens=1, output_scores=True, return_dict_in_generate=True, **settings
    )
    expected = Counter()
    for token, probability in enumerate(output.scores[0][0].double().softmax(0).tolist()):
        expected[ours.tok_decode([token])] += probability * DRAWS
    expected = +expected

    found = Counter(ours.generate_until(to_generate(["abcab"] * DRAWS, max_gen_toks=1, **settings)))
    assert len(found) > 2 and found.keys() <= expected.keys()
    assert chisquare([found[text] for text in expected], list(expected.values())).pvalue > 0.001


@pytest.mark.usefixtures("nothing_falls_back")
def test_a_sample_follows_from_the_seed_and_not_from_its_neighbours(
    tiny_model, backends, to_generate, prompts
):
    model = tiny_model()
    roomy, cramped = backends(model)[1], backends(model, token_budget=160)[1]
    distinct = list(dict.fromkeys(prompts))

    def sampled(lm, contexts, seed=1):
        torch.manual_seed(seed)
        return lm.generate_until(to_generate(contexts, temperature=1.5, top_k=10, top_p=0.9, max_gen_toks=45))

    replies = sampled(roomy, distinct)
    assert sampled(cramped, distinct[::-1])[::-1] == replies != sampled(roomy, distinct, seed=2)
    assert sampled(roomy, distinct[3:4]) == replies[3:4]
    assert len(set(sampled(roomy, distinct[:1] * 5))) == 5
    again = to_generate(distinct, temperature=1.5)
    assert roomy.generate_until(again) != roomy.generate_until(again)


@pytest.mark.parametrize("stock_setting", [{}, {"min_length": 6}])
def test_a_requests_own_seed_comes_before_torchs(stock_setting, tiny_model, backends):
    _, ours = backends(tiny_model())
    settings = {"until": [], "max_gen_toks": 12, "temperature": 1.5} | stock_setting
    requests = [Instance("generate_until", {}, ("abc", settings | {"seed": seed}), 0) for seed in (7, 8, 9)]
    replies = ours.generate_until(requests)
    assert len(set(replies)) == 3
    assert ours.generate_until(requests[2:]) == replies[2:]


def test_tokens_that_tie_with_the_kth_stay_in_the_draw():
    logits = torch.tensor([[0.0, 1.0, 1.0, 1.0], [3.0, 0.0, 0.0, 2.0]]).repeat(3, 1)
    assert sample(logits, (TopKLogitsWarper(2),), [1e-9, 1e-9, 0.5, 0.5, 1, 1]) == [1, 0, 2, 0, 3, 3]


def test_broken_logits_are_an_error():
    with pytest.raises(ValueError, match="hold NaN"):
        sample(torch.tensor([[0.0, torch.nan]]), (), [0.5])


@pytest.mark.usefixtures("nothing_falls_back")
def test_a_tasks_samples_are_the_same_under_any_limit(tiny_model, backends):
    def replies(limit, seed):
        _, ours = backends(tiny_model(max_position_embeddings=2048))
        sampled = {"temperature": 1.5, "max_gen_toks": 20}
        results = evaluate("tomi", ours, limit=limit, torch_random_seed=seed, gen_kwargs=sampled, ranks=1)
        return [sample["resps"] for sample in results["samples"]["tomi"]]

    assert replies(5, seed=1)[:2] == replies(2, seed=1) != replies(2, seed=2)
