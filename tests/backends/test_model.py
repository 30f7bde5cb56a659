"""`hf-prefix` against stock `hf`, on the requests that it serves itself."""

import pytest
import torch
from accelerate import dispatch_model
from lm_eval.api.instance import Instance
from lm_eval.api.model import CachingLM
from lm_eval.api.registry import get_model
from peft import LoraConfig, get_peft_model

from tom_tasks.backends.hf_prefix import model as backend
from tom_tasks.backends.hf_prefix import packed
from tom_tasks.backends.hf_prefix.model import PrefixHFLM
from tom_tasks.backends.hf_prefix.prompts import HF_MAY_RUN_ON

pytestmark = pytest.mark.usefixtures("nothing_falls_back")


@pytest.fixture
def steps(monkeypatch):
    """The tokens in each packed forward pass, and the size of its pool."""
    seen = []
    logits = packed.PackedModel.logits

    def watch(self, tokens, spans, outputs):
        seen.append((len(tokens), self.capacity))
        return logits(self, tokens, spans, outputs)

    monkeypatch.setattr(packed.PackedModel, "logits", watch)
    return seen


@pytest.mark.parametrize(
    ("architecture", "changes"),
    [
        ("llama", {}),
        ("llama", {"attn_implementation": "eager"}),
        ("gpt2", {}),
        ("gpt2", {"scale_attn_by_inverse_layer_idx": True}),
        ("gpt_neox", {}),
        ("qwen3", {"head_dim": 16}),
        ("mixtral", {"num_local_experts": 3}),
    ],
)
def test_same_answers_as_stock(
    architecture, changes, tiny_model, backends, to_generate, to_score, assert_same_scores
):
    stock, ours = backends(tiny_model(architecture, **changes))
    replies = ours.generate_until(to_generate())
    assert replies == stock.generate_until(to_generate())
    assert len(set(replies)) > 5
    assert_same_scores(stock, ours, to_score)


@pytest.mark.parametrize("architecture", ["llama", "gpt2"])
@pytest.mark.parametrize(("token_budget", "step_tokens"), [(122, 512), (4096, 5), (200, 64)])
def test_answers_do_not_depend_on_the_schedule(
    architecture, token_budget, step_tokens, request, set_pace, to_generate, to_score, steps
):
    set_pace(step_tokens=step_tokens)
    model = request.getfixturevalue("tiny_model")(architecture)
    stock, ours = request.getfixturevalue("backends")(model, token_budget)
    assert ours.generate_until(to_generate()) == stock.generate_until(to_generate())
    request.getfixturevalue("assert_same_scores")(stock, ours, to_score)
    assert max(capacity for _, capacity in steps) <= token_budget
    assert max(tokens for tokens, _ in steps[2:]) <= step_tokens  # the first two are the trial


def test_a_story_is_read_once_however_many_questions_it_has(tiny_model, backends, to_generate, steps):
    stock, ours = backends(tiny_model(eos_token_id=None), token_budget=230, batch_size=50)
    letters = "abcdef"
    requests = to_generate(["t" * 199 + first + second for first in letters for second in letters])
    expected = stock.generate_until(requests)
    assert ours._verdict.obstacle is None
    steps.clear()
    assert ours.generate_until(requests) == expected
    story, questions, most_fed_back = 200, 6 + 36, 36 * 9
    assert story + questions < sum(tokens for tokens, _ in steps) <= story + questions + most_fed_back
    assert {capacity for _, capacity in steps} == {230}


def test_scoring_computes_each_distinct_token_once(tiny_model, backends, to_score, steps):
    _, ours = backends(tiny_model(), token_budget=120)
    requests = to_score[:-3]
    assert ours._verdict.obstacle is None
    steps.clear()
    ours.loglikelihood(requests)
    inputs = [ours.tok_encode("".join(request.args))[:-1] for request in requests]
    nodes = {tuple(tokens[: end + 1]) for tokens in inputs for end in range(len(tokens))}
    assert sum(tokens for tokens, _ in steps) == len(nodes)


def test_a_greedy_continuation_is_marked(tiny_model, backends, prompts, to_generate, assert_same_scores):
    stock, ours = backends(tiny_model())
    replies = stock.generate_until(to_generate(max_gen_toks=3))
    requests = [
        Instance("loglikelihood", {}, pair, 0) for pair in zip(prompts, replies, strict=True) if pair[1]
    ]
    assert any(greedy for _, greedy in ours.loglikelihood(requests))
    assert_same_scores(stock, ours, requests)


def test_each_request_keeps_its_own_stops_and_limit(tiny_model, backends, to_generate):
    stock, ours = backends(tiny_model())
    whole = stock.generate_until(to_generate())
    stops = [reply[3:5] for reply in whole if len(reply) > 5][:3]
    requests = to_generate(until=stops) + to_generate(until=stops[0][0]) + to_generate(max_gen_toks=1)
    replies = ours.generate_until(requests)
    assert replies == stock.generate_until(requests)
    assert replies[: len(whole)] != whole


@pytest.mark.parametrize(
    "settings",
    [
        {"eos_token_id": [0, 4, 9, 12]},
        {"max_new_tokens": 4},
        {"max_length": 3, "do_sample": True, "temperature": 0.6, "top_p": 0.9, "repetition_penalty": 1.0},
    ],
)
def test_the_models_generation_config_counts_as_in_stock(settings, tiny_model, backends, to_generate):
    model = tiny_model()
    model.generation_config.update(**settings)
    stock, ours = backends(model)
    assert ours.generate_until(to_generate()) == stock.generate_until(to_generate())


@pytest.mark.parametrize("as_token", [True, False])
def test_think_end_token(as_token, tiny_model, backends, tokenizer, to_generate):
    model = tiny_model()
    whole = backends(model)[0].generate_until(to_generate(max_gen_toks=5))
    letter = max(whole, key=len)[2]
    # In a larger batch, stock `hf` runs on past a stop string until the other rows have met it too.
    stock, ours = backends(
        model, batch_size=1, think_end_token=tokenizer.vocab[letter] if as_token else letter
    )
    requests = to_generate(max_gen_toks=5) + to_generate(until=[max(whole, key=len)[1]], max_gen_toks=5)
    replies = ours.generate_until(requests)
    assert replies == stock.generate_until(requests)
    assert replies[: len(whole)] != whole


@pytest.mark.parametrize("as_token", [True, False])
def test_a_stop_inside_the_reasoning_is_reported_once(
    as_token, tiny_model, backends, tokenizer, to_generate, caplog
):
    model = tiny_model()
    whole = backends(model)[0].generate_until(to_generate())
    stop, letter = next(reply[:2] for reply in whole if len(set(reply[:2])) == 2)
    marker = tokenizer.vocab[letter] if as_token else letter
    alone, ours_alone = backends(model, batch_size=1, think_end_token=marker)
    batched, ours = backends(model, think_end_token=marker)
    requests = to_generate(until=[stop])
    ours.generate_until(to_generate())
    ours_alone.generate_until(requests)
    assert HF_MAY_RUN_ON not in caplog.messages
    assert ours.generate_until(requests) == alone.generate_until(requests) != batched.generate_until(requests)
    assert caplog.messages.count(HF_MAY_RUN_ON) == 1


def test_a_special_token_as_stop_string_is_reported_once(tiny_model, backends, to_generate, caplog):
    model = tiny_model()
    alone, (batched, ours) = backends(model, batch_size=1)[0], backends(model)
    ours.generate_until(to_generate(until=list("acd")))
    assert HF_MAY_RUN_ON not in caplog.messages
    requests = to_generate(until=["<bos>"], max_gen_toks=20)
    assert ours.generate_until(requests) == alone.generate_until(requests) != batched.generate_until(requests)
    assert caplog.messages.count(HF_MAY_RUN_ON) == 1


@pytest.mark.parametrize("architecture", ["llama", "gpt2"])
def test_truncation(architecture, tiny_model, backends, to_generate, to_score, assert_same_scores, caplog):
    stock, ours = backends(tiny_model(architecture, max_position_embeddings=60))
    assert ours.generate_until(to_generate()) == stock.generate_until(to_generate())
    assert_same_scores(stock, ours, to_score)
    assert any("24 of 47 requests exceed the model's maximum length (60)" in line for line in caplog.messages)


@pytest.mark.parametrize("add_bos_token", [None, True, False])
def test_chat_templates_and_bos(add_bos_token, tiny_model, backends, prompts, to_generate):
    stock, ours = backends(tiny_model(), add_bos_token=add_bos_token)
    chats = [ours.apply_chat_template([{"role": "user", "content": prompt}]) for prompt in prompts[:4]]
    # Stock `hf` lets a batch's first prompt decide on the BOS token for all, so it gets each kind alone.
    expected = stock.generate_until(to_generate(chats)) + stock.generate_until(to_generate(prompts[:4]))
    assert ours.generate_until(to_generate(chats + prompts[:4])) == expected


def test_a_model_that_accelerate_has_spread_out(
    tiny_model, backends, to_generate, to_score, tmp_path, request
):
    """Its hooks move every tensor among the arguments to the first device, where no later one can use it."""
    places = {"model.layers.1": "disk", "lm_head": "disk"}
    places |= {f"model.{name}": "cpu" for name in ("embed_tokens", "rotary_emb", "layers.0", "norm")}
    model = dispatch_model(tiny_model(), places, offload_dir=tmp_path)
    asked = []
    model.register_forward_pre_hook(
        lambda _, __, kwargs: asked.append(kwargs.get("logits_to_keep")), with_kwargs=True
    )
    stock, ours = backends(model)
    assert ours.generate_until(to_generate()) == stock.generate_until(to_generate())
    request.getfixturevalue("assert_same_scores")(stock, ours, to_score)
    assert asked and not any(map(torch.is_tensor, asked))


def test_lora(tiny_model, backends, to_generate, to_score, assert_same_scores):
    adapter = LoraConfig(task_type="CAUSAL_LM", target_modules=["k_proj", "v_proj"], init_lora_weights=False)
    stock, ours = backends(get_peft_model(tiny_model(), adapter))
    assert ours.generate_until(to_generate()) == stock.generate_until(to_generate())
    assert_same_scores(stock, ours, to_score)


@pytest.mark.parametrize(
    ("weights", "arguments", "tolerance"),
    [
        (torch.float64, {}, 1e-6),
        (torch.bfloat16, {}, 0.05),
        (torch.bfloat16, {"softmax_dtype": "float32"}, 0.05),
        (torch.float32, {"mixed_precision_dtype": "bfloat16"}, 0.05),
    ],
)
def test_follows_the_dtype(weights, arguments, tolerance, tiny_model, backends, to_score):
    stock, ours = backends(tiny_model(initializer_range=0.1).to(weights), **arguments)
    expected, found = (torch.tensor(lm.loglikelihood(to_score), dtype=torch.float64) for lm in (stock, ours))
    torch.testing.assert_close(found[:, 0], expected[:, 0], rtol=tolerance, atol=0)
    assert found.bfloat16().double().equal(found) == expected.bfloat16().double().equal(expected)


@pytest.mark.parametrize("kind", ["generate_until", "loglikelihood"])
def test_an_interrupted_run_has_cached_its_finished_answers(
    kind, tiny_model, backends, to_generate, to_score, tmp_path, steps
):
    model = tiny_model()
    _, ours = backends(model, token_budget=125)
    requests = to_generate() if kind == "generate_until" else to_score
    expected = getattr(ours, kind)(requests)
    steps_in_all = len(steps) - 2
    steps.clear()

    def interrupt(*_):
        if len(steps) == steps_in_all:
            raise KeyboardInterrupt

    hook = model.register_forward_pre_hook(interrupt)
    cached = CachingLM(ours, str(tmp_path / "cache.db"))
    with pytest.raises(KeyboardInterrupt):
        getattr(cached, kind)(requests)
    hook.remove()
    kept = list(cached.dbdict.values())
    assert 0 < len(kept) < len(requests)
    assert all(answer in expected for answer in kept)
    assert model.config._attn_implementation == "sdpa"
    getattr(cached, kind)(requests)
    assert len(cached.dbdict) == len({repr(request.args) for request in requests})  # our keys are lm-eval's


@pytest.mark.parametrize(
    ("rank", "disable", "shown"), [(0, False, True), (0, True, False), (1, False, False)]
)
def test_progress_bar(rank, disable, shown, tiny_model, backends, to_generate, to_score, capsys):
    _, ours = backends(tiny_model())
    ours._rank = rank
    ours.generate_until(to_generate(), disable_tqdm=disable)
    ours.loglikelihood(to_score, disable_tqdm=disable)
    printed = capsys.readouterr().err
    assert ("Running generate_until requests: 100%" in printed) == shown
    assert ("Running loglikelihood requests: 100%" in printed) == shown


def test_auto_batch_size(tiny_model, backends, to_generate, to_score, assert_same_scores):
    stock, ours = backends(tiny_model(), batch_size="auto", max_batch_size=4, max_length=128)
    assert ours.generate_until(to_generate()) == stock.generate_until(to_generate())
    assert_same_scores(stock, ours, to_score)
    assert ours.batch_size == "auto"


def test_the_default_budget_fills_the_spare_memory_and_holds_a_batch(
    tiny_model, backends, steps, monkeypatch
):
    bytes_of_a_token = 2 * 2 * 16 * 4  # layers, keys and values, their width, float32
    monkeypatch.setattr(backend, "spare_bytes", lambda _device, is_fixed: 4500 * bytes_of_a_token)
    requests = [Instance("loglikelihood", {}, (letter * 999, "a"), 0) for letter in "abcdefg"]
    for batch_size, budget in [(1, 4500), (5, 5000)]:
        backends(tiny_model(), batch_size=batch_size)[1].loglikelihood(requests)
        assert steps[-1][1] == budget


def test_a_large_reply_budget_keeps_no_request_waiting(tiny_model, backends, to_generate, steps):
    stock, ours = backends(tiny_model(), token_budget=1000)
    requests = to_generate(until=list("acdfgh"), max_gen_toks=800)
    assert ours.generate_until(requests) == stock.generate_until(requests)
    longest_reply = max(map(len, stock.generate_until(requests)))
    assert len(steps) <= 2 + longest_reply + 4  # the trial, and a few special tokens


def test_no_requests(tiny_model, backends):
    _, ours = backends(tiny_model())
    assert ours.generate_until([]) == ours.loglikelihood([]) == []


def test_lm_eval_builds_it_by_name(tiny_model, tokenizer, to_generate, tmp_path):
    tiny_model().save_pretrained(tmp_path)
    tokenizer.save_pretrained(tmp_path)
    stock = get_model("hf").create_from_arg_string(f"pretrained={tmp_path},device=cpu")
    ours = get_model("hf-prefix").create_from_arg_string(f"pretrained={tmp_path},device=cpu,token_budget=200")
    assert isinstance(ours, PrefixHFLM)
    assert ours.generate_until(to_generate()) == stock.generate_until(to_generate())


@pytest.mark.parametrize("token_budget", [0, -5, "4k", 1.5, True])
def test_a_senseless_budget_is_refused_before_the_model_loads(token_budget):
    with pytest.raises(ValueError, match="token_budget must be a positive whole number"):
        PrefixHFLM("unused", token_budget=token_budget)


def test_bad_requests_name_the_way_out(tiny_model, backends, to_generate):
    _, ours = backends(tiny_model(), token_budget=50)
    with pytest.raises(ValueError, match="Raise it to 121 or more"):
        ours.generate_until(to_generate())
    with pytest.raises(ValueError, match="below the model's window of 1024"):
        ours.generate_until(to_generate(max_gen_toks=1024))
    with pytest.raises(ValueError, match="it has 0 tokens"):
        ours.loglikelihood([Instance("loglikelihood", {}, ("abc", ""), 0)])
