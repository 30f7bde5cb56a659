"""A run that does not measure the model gives no score, and loses no reply."""

import math
import re
import sqlite3

import pytest
from lm_eval.models.huggingface import HFLM
from transformers import AutoModelForSeq2SeqLM, AutoTokenizer, GPT2Config, GPT2LMHeadModel

import tom_tasks
from tests.harness.test_backends import COMPLETIONS, TOKENIZER, run
from tests.harness.test_seam import write_other_task
from tests.support import ScriptedLM, evaluate, load_task, log_run, our_warnings, scores
from tom_tasks.errors import TomTasksError
from tom_tasks.harness.prompts import Prompter
from tom_tasks.metrics.replies import CutOff
from tom_tasks.models.families import backend_of
from tom_tasks.report.marks import flags_of
from tom_tasks.runs.loading import load_runs

CHAT = "local-chat-completions"


def knowing(task):
    """A request's body -> its right answer."""
    targets = {question["prompt"]: question["target"] for question in load_task(task).questions}
    return lambda body: targets[body["messages"][-1]["content"]]


def kept_in(error):
    return re.search(r"--use_cache (\S+) reuses", str(error.value))[1]


@pytest.mark.parametrize(
    "reply",
    [
        ("<think>First I should", "length"),
        ({"content": None, "reasoning_content": "First I should"}, "length"),
        ({"content": "", "reasoning_content": "First I should"}, "length"),
    ],
    ids=["in the reply", "set apart", "set apart and blank"],
)
def test_a_reasoning_server_under_default_flags_stops_within_twenty_requests(server, reply):
    server.content = lambda _: reply
    with pytest.raises(TomTasksError, match="max_gen_toks=16384"):
        run(server, CHAT, "tom_generate")
    assert len(server.bodies) <= 20


def test_reasoning_that_fits_one_tasks_budget_does_not_vouch_for_the_others():
    model = ScriptedLM(lambda r: r.doc["target"] if r.task_name == "bigtom" else "<think>First I should")
    results = evaluate(["tomi", "bigtom", "opentom"], model)
    assert [bool(scores(results, task)) for task in ("tomi", "bigtom", "opentom")] == [False, True, False]
    assert sum(request.task_name != "bigtom" for request in model.requests) <= 12


@pytest.mark.parametrize(("window", "budget"), [(None, 4096), (32768, 4096), (4096, 2048)])
def test_a_template_that_reasons_gets_a_budget_for_it_unasked(window, budget):
    class Reasoner(ScriptedLM):
        max_length = window

        def apply_chat_template(self, *args, **kwargs):
            return super().apply_chat_template(*args, **kwargs) + "<think>\n"

    model = Reasoner(lambda r: f"Hm.</think>{r.doc['target']}" if r.args[1]["max_gen_toks"] > 999 else "Hm")
    results = evaluate("mmtom_qa", model, apply_chat_template=True)
    assert scores(results, "mmtom_qa")["acc"] == 1
    assert results["configs"]["mmtom_qa"]["metadata"]["signature"].endswith(f"|budget:{budget}")


@pytest.mark.parametrize(("ending", "budget"), [("", 4096), ("<think>\n\n</think>\n", 2250)])
def test_a_template_with_a_switch_reasons_unless_it_closes_the_block_itself(ending, budget):
    model = HFLM(
        GPT2LMHeadModel(GPT2Config(n_embd=8, n_layer=1, n_head=1)), tokenizer=TOKENIZER, max_length=9000
    )
    model.tokenizer.chat_template = "{% set enable_thinking = true %}{{ messages[0].content }}" + ending
    task = load_task("mmtom_qa")
    prompter = Prompter(task, backend_of(model, task.options, model.apply_chat_template))
    assert prompter.generation["max_gen_toks"] == budget


def test_replies_that_a_server_cut_off_are_unfinished_live_and_in_the_report(server, tmp_path, caplog):
    right = knowing("tomi")

    def reply(body):
        if len(server.bodies) % 5 < 2:
            return f"It was put in the {right(body)} at some point, but then", "length"
        return (
            (f"{right(body)}, because that is where", "length")
            if len(server.bodies) % 5 == 2
            else right(body)
        )

    server.content = reply
    results = run(server, CHAT, "tomi")
    assert (scores(results, "tomi")["acc"], scores(results, "tomi")["unanswered"]) == (0.6, 0.4)
    assert "40% of replies are unfinished" in our_warnings(caplog)[0]
    replies = {sample["doc"]["question_id"]: sample["resps"][0][0] for sample in results["samples"]["tomi"]}
    assert sum(isinstance(reply, CutOff) for reply in replies.values()) == 15

    marked = {
        name: text + "<|tom-tasks:cut-off|>" * isinstance(text, CutOff) for name, text in replies.items()
    }
    log_run(tmp_path, "tomi", ScriptedLM(lambda r: marked[r.doc["question_id"]]), apply_chat_template=True)
    (logged,) = load_runs([tmp_path])
    assert logged.scores()["acc"].value == 0.6
    assert "60% of replies were cut off by their budget" in flags_of(logged)


@pytest.mark.parametrize("failure", [None, ("Let me", "abort"), (None, "content_filter")])
@pytest.mark.parametrize("concurrent", [1, 2])
@pytest.mark.parametrize("has_cache", [True, False])
def test_failed_requests_stop_the_run_and_only_they_are_asked_again(
    server, tmp_path, failure, concurrent, has_cache
):
    right, questions = knowing("tomi"), load_task("tomi").questions
    failing = {question["prompt"] for question in questions[20:]}
    server.content = lambda body: failure if body["messages"][-1]["content"] in failing else right(body)
    cache, model_args = str(tmp_path / "replies") if has_cache else None, {"num_concurrent": concurrent}
    with pytest.raises(TomTasksError, match=r"5 of 25 (requests failed|questions)") as error:
        run(server, CHAT, "tomi", model_args, use_cache=cache)
    server.content, server.bodies = right, []
    assert (
        scores(run(server, CHAT, "tomi", model_args, use_cache=cache or kept_in(error)), "tomi")["acc"] == 1
    )
    assert len(server.bodies) == 5


def test_a_request_that_fails_once_is_asked_again_at_once(server):
    right = knowing("tomi")
    server.content = lambda body: None if len(server.bodies) in (3, 20) else right(body)
    assert scores(run(server, CHAT, "tomi"), "tomi")["acc"] == 1


def test_a_refusal_is_the_models_own_and_counts_as_wrong(server):
    right = knowing("tomi")
    server.content = lambda body: (
        {"content": None, "refusal": "No."} if len(server.bodies) == 1 else right(body)
    )
    assert scores(run(server, CHAT, "tomi"), "tomi")["acc"] == 24 / 25


@pytest.mark.parametrize(
    ("backend", "first", "second", "cause"),
    [
        (CHAT, {"model": "one"}, {"model": "two"}, "model"),
        ("local-completions", COMPLETIONS, COMPLETIONS | {"max_length": 32768}, "max_length and window"),
    ],
)
def test_a_cache_that_was_filled_under_another_model_or_window_stops(
    server, tmp_path, backend, first, second, cause
):
    cache = str(tmp_path / "replies")
    for _ in range(2):
        run(server, backend, "mmtom_qa", first, use_cache=cache)
    with pytest.raises(TomTasksError, match=f"differs in {cause},"):
        run(server, backend, "mmtom_qa", second, use_cache=cache)
    assert len(server.bodies) == 21


def test_a_repeated_run_of_several_tasks_sends_nothing(server, tmp_path):
    for concurrent in (1, 2):
        run(
            server, CHAT, "tomi,mmtom_qa", {"num_concurrent": concurrent}, use_cache=str(tmp_path / "replies")
        )
    assert len(server.bodies) == 25 + 21


def test_a_budget_that_cuts_prompts_stops_and_leaves_its_cache_free_for_the_way_out(server, tmp_path):
    flags = {"gen_kwargs": {"max_gen_toks": 1837}, "use_cache": str(tmp_path / "replies")}
    with pytest.raises(TomTasksError, match=r"window of 2047 tokens.*max_length=32768"):
        run(server, "local-completions", "mmtom_qa", COMPLETIONS, **flags)
    assert server.bodies == []
    run(server, "local-completions", "mmtom_qa", COMPLETIONS | {"max_length": 32768}, **flags)
    assert len(server.bodies) == 21


def test_other_weights_under_the_same_name_do_not_share_a_cache(tmp_path):
    def evaluated(network):
        return evaluate(
            "mmtom_qa_mc", HFLM(network, tokenizer=TOKENIZER), use_cache=str(tmp_path / "c"), limit=2
        )

    first, second = (GPT2LMHeadModel(GPT2Config(n_embd=8, n_layer=1, n_head=1)) for _ in range(2))
    assert evaluated(first)["results"] == evaluated(first)["results"]
    with pytest.raises(TomTasksError, match="differs in weights"):
        evaluated(second)


def test_a_server_that_ignores_echo_stops_and_its_ties_are_not_cached(server, tmp_path):
    with pytest.raises(TomTasksError, match=r"every log-likelihood is 0.*`echo`"):
        run(server, "local-completions", "bigtom_mc", COMPLETIONS, use_cache=str(tmp_path / "c"))
    assert len(server.bodies) <= 20
    with sqlite3.connect(tmp_path / "c_rank0.db") as cache:
        assert cache.execute("SELECT key FROM unnamed").fetchall() == []


@pytest.mark.parametrize(("backend", "model_args"), [("local-completions", COMPLETIONS), ("gguf", {})])
def test_log_probabilities_in_llama_cpps_form_stop_with_a_way_that_works(server, backend, model_args):
    server.logprobs = {"content": [{"token": "a", "logprob": -1.0, "top_logprobs": []}]}
    with pytest.raises(TomTasksError, match=r"cannot read this server's log-probabilities.*gguf_file=NAME"):
        run(server, backend, "tomi_mc", model_args)


def test_a_late_nan_stops_the_run_and_the_other_responses_are_kept():
    flags = {"metadata": {"model": "m"}}
    with pytest.raises(TomTasksError, match="2 of 42 log-likelihoods are NaN") as error:
        evaluate(
            "mmtom_qa_mc",
            ScriptedLM(likelihood=lambda r: math.nan if r.doc_id == 20 else -1 - r.idx),
            **flags,
        )
    model = ScriptedLM()
    evaluate("mmtom_qa_mc", model, use_cache=kept_in(error), **flags)
    assert {request.doc_id for request in model.requests} == {20}


def test_a_spoiled_task_costs_only_its_trial_and_leaves_the_model_as_it_was(tmp_path):
    write_other_task(tmp_path)
    model = ScriptedLM(lambda _: "<think>So", lambda request: -1.0 - request.idx)
    before = dict(vars(model))
    results = evaluate(["other", "mmtom_qa"], model, include=tmp_path)
    assert (scores(results, "other"), scores(results, "mmtom_qa")) == ({"acc": 1}, {})
    assert sum(request.task_name == "mmtom_qa" for request in model.requests) == 16
    assert vars(model) == before


def test_flan_t5_stops_where_lm_eval_overwrote_its_head_and_runs_by_the_way_out():
    name = "google/flan-t5-small"
    with pytest.raises(TomTasksError, match="overwritten the model's output layer"):
        run(None, "hf", "mmtom_qa_mc", {"pretrained": name}, device="cpu", limit=1)
    network, tokenizer = AutoModelForSeq2SeqLM.from_pretrained(name), AutoTokenizer.from_pretrained(name)
    unanswered = tom_tasks.evaluate(network, tokenizer, "tomi", limit=4, data="sample")["tomi/unanswered"]
    network.tie_weights = lambda: None
    assert (
        scores(evaluate("tomi", HFLM(network, backend="seq2seq"), limit=4), "tomi")["unanswered"]
        == unanswered
        < 1
    )


@pytest.mark.parametrize("is_special", [True, False])
def test_think_end_token_hides_no_unfinished_reasoning(is_special):
    class Scripted(HFLM):
        def _model_generate(self, context, **_):
            self.calls = getattr(self, "calls", 0) + 1
            reply = self.tok_encode("The answer is a" + "<end>b" * (self.calls % 4 > 0))
            return context.new_tensor([context[0].tolist() + reply])

    tokenizer = AutoTokenizer.from_pretrained(TOKENIZER)
    tokenizer.add_tokens("<end>", special_tokens=is_special)
    marker = tokenizer.convert_tokens_to_ids("<end>") if is_special else "<end>"
    model = Scripted(
        GPT2LMHeadModel(GPT2Config(n_embd=8, n_layer=1, n_head=1)),
        tokenizer=tokenizer,
        think_end_token=marker,
    )
    samples = evaluate("mmtom_qa", model, limit=8)["samples"]["mmtom_qa"]
    assert sorted(str(sample["judgement"]["read"]) for sample in samples) == ["None"] * 2 + ["b"] * 6
    assert model.think_end_token == marker


def test_a_chinese_task_drops_its_stop_strings_under_a_chat_template():
    def reply(request):
        text = f"<think>再读一遍：\n\n[故事]\n……</think>{request.doc['target']}"
        return min((text.partition(stop)[0] for stop in request.args[1]["until"]), key=len)

    for task in ("tombench_zh", "tombench_zh_cot"):
        assert scores(evaluate(task, ScriptedLM(reply), apply_chat_template=True), task)["acc"] == 1


def test_a_standard_budget_shrinks_to_leave_a_small_window_to_the_prompt():
    model = ScriptedLM()
    results = evaluate("tombench_cot", model, metadata={"pretrained": TOKENIZER})
    assert {request.args[1]["max_gen_toks"] for request in model.requests} == {256}
    assert results["configs"]["tombench_cot"]["metadata"]["signature"].endswith("|budget:256")


def test_a_groups_error_is_that_of_a_mean_of_independent_scores():
    results = evaluate("theory_of_mind", ScriptedLM(lambda r: r.doc["target"] if r.doc_id % 3 else "Pass"))
    errors = [
        scores(results, task, True)["tom_score"] for task in results["group_subtasks"]["theory_of_mind"]
    ]
    assert scores(results, "theory_of_mind", True)["tom_score"] == pytest.approx(math.hypot(*errors) / 3)
