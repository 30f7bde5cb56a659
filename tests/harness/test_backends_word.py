"""What a backend says outweighs what we guess, and damage travels with the number."""

import json
import re

import pytest
import torch
from lm_eval.loggers import EvaluationTracker
from lm_eval.utils import make_table
from transformers import AutoTokenizer, GPT2Config, GPT2LMHeadModel

import tom_tasks
from tests.harness.test_backends import TOKENIZER, run
from tests.harness.test_spoiled_runs import CHAT, knowing
from tests.support import scores
from tom_tasks.errors import SpoiledRunError
from tom_tasks.runs.loading import load_runs


def logged(server, task, folder, **flags):
    """The live results, and the run as `report` reads it."""
    tracker = EvaluationTracker(output_path=str(folder))
    results = run(server, CHAT, task, evaluation_tracker=tracker, **flags)
    samples = results.pop("samples")
    tracker.save_results_aggregated(results=results, samples=samples)
    tracker.save_results_samples(task_name=task, samples=samples[task])
    return results, load_runs([folder])[0]


def signature_in(results, task):
    return results["configs"][task]["metadata"]["signature"]


def test_stray_closing_markers_do_not_void_replies_that_the_server_says_have_ended(server, tmp_path):
    right = knowing("tomi")
    server.content = lambda body: "Hm</think>" * (len(server.bodies) % 8 == 0) + right(body)
    results, stored = logged(server, "tomi", tmp_path)
    assert scores(results, "tomi")["acc"] == stored.scores()["acc"].value == 1


def test_a_reply_that_was_cut_inside_a_block_which_the_server_opened_still_gives_no_answer(server):
    right = knowing("tomi")
    server.content = lambda body: (
        (f"The answer is {right(body)}.", "length")
        if len(server.bodies) % 5 == 0
        else f"Hm</think>{right(body)}"
    )
    assert scores(run(server, CHAT, "tomi"), "tomi")["acc"] == 0.8


@pytest.mark.parametrize(("reason", "expected"), [("stop", 1), (None, 0)])
def test_a_long_reply_with_no_full_stop_has_ended_if_the_server_says_so(server, reason, expected, tmp_path):
    right, musing = knowing("tomi"), "Let me see who was there at the time, and who was not. Hmm, wait. " * 12
    server.content = lambda body: (f"{musing}It is in the {right(body)} after all", reason)
    results, stored = logged(server, "tomi", tmp_path, limit=12)
    assert scores(results, "tomi")["acc"] == stored.scores()["acc"].value == expected


def test_a_server_that_cuts_prompts_is_found_out_by_its_usage(server, tmp_path):
    def report(limit):
        server.more = lambda body: {
            "usage": {"prompt_tokens": min(limit, len(str(body)) // 4), "completion_tokens": 2}
        }

    report(10**6)
    assert "window" not in signature_in(run(server, CHAT, "fantom_short"), "fantom_short")
    report(64)
    results, stored = logged(server, "fantom_short", tmp_path)
    assert signature_in(results, "fantom_short").endswith("|window:64|damage:cut_prompts=100%")
    assert "100% of prompts were cut to a window of 64 tokens" in make_table(results)
    assert list(stored.damage.values())[-1] == 1


def test_a_server_that_shortens_the_budget_is_signed_with_its_window(server):
    right = knowing("tomi")
    server.more = lambda _: {
        "usage": {"prompt_tokens": 100 + len(server.bodies), "completion_tokens": 412 - len(server.bodies)}
    }
    server.content = lambda body: ("<think>Well", "length") if len(server.bodies) % 5 == 0 else right(body)
    results = run(server, CHAT, "tomi")
    assert "|budget:4096|window:512|damage:cut_replies=20%" in signature_in(results, "tomi")
    assert "20% of replies were cut off by the server's window" in make_table(results)
    server.content = lambda _: ("<think>Well", "length")
    with pytest.raises(SpoiledRunError, match="filled the server's window of 512 tokens"):
        run(server, CHAT, "tomi")


@pytest.mark.parametrize("completion", [704, 4])
def test_hidden_reasoning_counts_towards_the_cost(server, completion):
    """Some servers count it with the reply, and others only in the total."""
    server.content = knowing("tomi")
    server.more = lambda body: {
        "usage": {
            "prompt_tokens": len(str(body)),
            "completion_tokens": completion,
            "total_tokens": len(str(body)) + 704,
        }
    }
    usages = [sample["doc"]["usage"] for sample in run(server, CHAT, "tomi")["samples"]["tomi"]]
    assert {(usage["reply_tokens"], usage["estimated"]) for usage in usages} == {(704, False)}


def test_replies_that_end_at_the_budget_show_in_the_line_and_the_signature(server):
    right = knowing("tomi")
    server.content = lambda body: ("First, the", "length") if len(server.bodies) % 5 < 3 else right(body)
    results = run(server, CHAT, "tomi")
    assert signature_in(results, "tomi").endswith("|damage:cut_replies=60%,unfinished=60%")
    assert re.search(r"\ntomi +acc +0\.400 .*, run is damaged", make_table(results))


def test_a_chat_model_that_explains_itself_finishes_under_the_default_budget(server):
    right, explanation = knowing("hitom"), "We follow each person through the story. " * 60

    def reply(body):
        words = f"{explanation}Answer: {right(body)}".split()
        return " ".join(words[: body["max_tokens"]]), "length" if len(words) > body["max_tokens"] else "stop"

    server.content = reply
    assert scores(run(server, CHAT, "hitom"), "hitom")["acc"] == 1


@pytest.mark.parametrize("is_cached", [False, True])
def test_the_cost_is_the_servers_own_figure(server, is_cached, printed, tmp_path):
    server.more = lambda body: {"usage": {"prompt_tokens": len(str(body)), "completion_tokens": 340}}
    if is_cached:
        run(server, CHAT, "tomi", use_cache=str(tmp_path / "replies"))
    logged(server, "tomi", tmp_path / "runs", use_cache=str(tmp_path / "replies"))
    (table,) = json.loads(printed("report", tmp_path / "runs", "--summary", "--cost", "--format=json"))[
        "tables"
    ]
    cell = table["rows"][0]["cells"]["cost/reply_tokens"]
    assert (cell["value"], cell["mark"], len(server.bodies)) == (340, "", 25)


def untrained(template_ending=""):
    tokenizer = AutoTokenizer.from_pretrained(TOKENIZER)
    tokenizer.chat_template = "{% for m in messages %}{{ m.content }}{% endfor %}" + template_ending
    network = GPT2LMHeadModel(GPT2Config(n_embd=8, n_layer=1, n_head=1))
    torch.nn.init.zeros_(network.lm_head.weight)
    return network, tokenizer


def test_a_checkpoint_whose_output_layer_is_zero_scores_0():
    found = tom_tasks.evaluate(*untrained(), "mmtom_qa_mc", data="sample")
    assert found["mmtom_qa_mc/tom_score"] == pytest.approx(0, abs=0.05)
    assert found["mmtom_qa_mc/damage/tied"] == 1


def test_a_checkpoint_that_never_ends_its_reasoning_scores_0_and_says_why():
    flags = {"apply_chat_template": True, "gen_kwargs": {"max_gen_toks": 1}, "data": "sample", "limit": 6}
    found = tom_tasks.evaluate(*untrained("<think>"), "tomi", **flags)
    assert (found["tomi/acc"], found["tomi/damage/unfinished"], found["tomi/damage/cut_replies"]) == (0, 1, 1)
