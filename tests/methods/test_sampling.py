"""Votes and seeds, under `tom-tasks run` and under stock lm-eval."""

import json
from collections import Counter

import pytest

from tests.methods.support import questions, run
from tests.support import ScriptedLM, evaluate, load_task, scores
from tom_tasks.metrics.replies import CutOff
from tom_tasks.metrics.voting import winner
from tom_tasks.runs.loading import load_runs

SAMPLED = {"do_sample": True, "temperature": 0.7}
VOTED = """
include: {folder}/{task}.yaml
task: voted
tag: []
repeats: 5
generation_kwargs: {{do_sample: true, temperature: 0.7, max_gen_toks: 32}}
filter_list: [{{name: none, filter: [{{function: majority_vote}}, {{function: take_first}}]}}]
"""


def wrong_twice_then_right_in_new_words():
    """As strings, the two wrong replies are the only ones that agree."""
    asked = Counter()

    def reply(request):
        doc = request.doc
        asked[doc["question_id"], request.args[0]] += 1
        turn = (asked[doc["question_id"], request.args[0]] - 1) % 5
        if turn < 2:
            wrong = {"a": "b", "b": "a", "[[A]]": "[[B]]"}.get(doc["target"], "[[A]]")
            return f"The answer is {wrong}."
        return f"{['I see', 'Well', 'Fine'][turn - 2]}. The answer is {doc['target']}."

    return reply


@pytest.mark.parametrize("task", ["mmtom_qa", "tombench"])
def test_vote_counts_answers_and_not_strings(task, loaded, tmp_path):
    loaded.scripts = {"hf": wrong_twice_then_right_in_new_words()}
    assert run("direct", task, "--vote", 5, "--limit", 6, "--output_path", tmp_path, "--log_samples") == 0
    (logged,) = load_runs([tmp_path])
    assert logged.scores()["acc"].value == 1
    assert "|sampling:do_sample=True,temperature=0.7|seed:1234|vote:5" in logged.setup.signature
    assert {call["sample"] for call in logged.questions[0]["calls"]} == set(range(5))


@pytest.mark.parametrize("task", ["mmtom_qa", "tombench"])
def test_lm_evals_majority_vote_counts_answers_too(task, tmp_path):
    (tmp_path / "voted.yaml").write_text(VOTED.format(folder=load_task(task).benchmark.folder, task=task))
    results = evaluate("voted", ScriptedLM(wrong_twice_then_right_in_new_words()), include=tmp_path, limit=6)
    assert scores(results, "voted")["acc"] == 1


@pytest.mark.parametrize(
    ("replies", "place"),
    [
        (["I cannot tell.", "I cannot tell.", "b"], 2),
        (["<think>a", "<think>a", "", "", "b"], 4),
        (["b", "a", "(a)", "(b)"], 0),
        ([CutOff("First, let me see whether (a) or"), "b"], 1),
        (["", "<think>"], 0),
    ],
)
def test_a_reply_without_an_answer_abstains_and_a_tie_goes_to_the_earliest(replies, place):
    task = load_task("mmtom_qa")
    assert winner(task.scorer, task.questions[0], replies) == place


def test_samples_that_abstain_unfinished_show_in_the_row(loaded, capsys):
    loaded.scripts = {"hf": lambda request: "a" if request.doc_id % 3 else "<think>Hm"}
    assert run("direct", "mmtom_qa", "--vote", 3, "--limit", 4) == 0
    assert "(direct, vote of 3, 50% of calls damaged)" in capsys.readouterr().out


def test_open_questions_vote_by_their_words():
    task = load_task("fantom_short")
    for kind in ("fact", "belief_dist"):
        question = next(question for question in task.questions if question["kind"] == kind)
        assert winner(task.scorer, question, ["At six.", "At noon.", "at noon"]) == 1


def on_server(server, method, *flags, backend="local-chat-completions", concurrent=1):
    model = ["--model", backend, "--model_args", f"model=m,base_url={server.url},num_concurrent={concurrent}"]
    return run(method, "mmtom_qa", *model, "--apply_chat_template", "--limit", 4, *flags)


@pytest.mark.parametrize(
    ("backend", "concurrent"), [("local-chat-completions", 1), ("openai-chat-completions", 3)]
)
def test_each_seed_and_sample_is_its_own_request_and_resumes(backend, concurrent, server, tmp_path):
    server.content = lambda body: "ab"[body["seed"] % 2]
    flags = ["--vote", 3, "--use_cache", tmp_path / "cache", "--log_samples", "--output_path"]
    how = {"backend": backend, "concurrent": concurrent}
    assert on_server(server, "direct", "--seeds", "1,2", *flags, tmp_path / "first", **how) == 0
    assert len({body["seed"] for body in server.bodies}) == len(server.bodies) == 2 * 3 * 4
    assert {body["temperature"] for body in server.bodies} == {0.7}
    assert not any("tom_draw" in json.dumps(body) for body in server.bodies)

    assert on_server(server, "direct", "--seeds", "3,2,1", *flags, tmp_path / "second", **how) == 0
    assert len({body["seed"] for body in server.bodies}) == len(server.bodies) == 3 * 3 * 4
    first, second = (
        {run.setup.seed: run.questions for run in load_runs([tmp_path / folder])}
        for folder in ("first", "second")
    )
    assert second.keys() == {"1", "2", "3"}
    assert first == {seed: second[seed] for seed in "12"}
    assert second["1"] != second["2"]


def test_a_killed_vote_keeps_each_sample(loaded, tmp_path):
    def reply(_):
        if len(loaded) == 1 and len(loaded[0].requests) == 8:
            raise KeyboardInterrupt
        return f"a ({sum(len(model.requests) for model in loaded)})"

    loaded.scripts = {"hf": reply}
    flags = ["--vote", 3, "--limit", 4, "--model_args", "model=m", "--use_cache", tmp_path / "cache"]
    assert run("direct", "mmtom_qa", *flags) == 130
    assert run("direct", "mmtom_qa", *flags, "--output_path", tmp_path / "runs", "--log_samples") == 0
    assert len(loaded[1].requests) == 12 - 7
    (logged,) = load_runs([tmp_path / "runs"])
    assert len({call["reply"] for question in logged.questions for call in question["calls"]}) == 12


def test_an_api_without_seeds_is_sent_none(server):
    # This server does not answer in Anthropic's form alone, so only the requests matter.
    on_server(server, "direct", "--vote", 2, backend="anthropic-chat")
    assert server.bodies
    assert not any("seed" in body or "tom_draw" in body for body in server.bodies)


def test_greedy_seeds_load_and_ask_once_and_say_so(loaded, tmp_path, caplog):
    assert (
        run("cot", "tomi", "--seeds", "1,2,3", "--limit", 3, "--output_path", tmp_path, "--log_samples") == 0
    )
    assert [len(model.requests) for model in loaded] == [6]
    assert sorted(run.setup.seed for run in load_runs([tmp_path])) == ["1", "2", "3"]
    assert "No call was sampled" in caplog.text


def stock_run(server, seed, task="mmtom_qa", model_args="", **arguments):
    server.bodies.clear()
    results = evaluate(
        task,
        "local-chat-completions",
        model_args=f"model=m,base_url={server.url}{model_args}",
        apply_chat_template=True,
        limit=3,
        torch_random_seed=seed,
        **arguments,
    )
    return [body["seed"] for body in server.bodies], results["configs"][task]["metadata"]["signature"]


def test_stock_lm_eval_sends_its_seed_to_a_server(server):
    (one, signature), (two, _), (again, _) = (
        stock_run(server, seed, gen_kwargs=SAMPLED) for seed in (1, 2, 1)
    )
    assert len({*one, *two}) == 6
    assert again == one
    assert "|seed:1|" in signature
    assert "|seed:7|" in stock_run(server, 1, model_args=",seed=7", gen_kwargs=SAMPLED)[1]
    assert "=0.7|seed:8|" in stock_run(server, 1, gen_kwargs=SAMPLED | {"seed": 8})[1]

    greedy, signature = stock_run(server, 1)
    assert greedy == [1234] * 3
    assert "seed" not in signature


def test_stock_repeats_are_different_requests(server, tmp_path):
    folder = load_task("mmtom_qa").benchmark.folder
    (tmp_path / "voted.yaml").write_text(VOTED.format(folder=folder, task="mmtom_qa"))
    seeds, _ = stock_run(server, 1, "voted", include=tmp_path)
    assert len(set(seeds)) == len(seeds) == 15


def test_a_temperature_alone_makes_a_local_model_sample():
    model = ScriptedLM()
    evaluate("mmtom_qa", model, limit=2, gen_kwargs={"temperature": 0.7})
    assert [request.args[1]["do_sample"] for request in model.requests] == [True, True]
    assert model.requests[0].args[1].keys() == {"until", "do_sample", "temperature", "max_gen_toks"}


def test_vllm_gets_a_seed_with_each_sample():
    class VLLM(ScriptedLM):
        """It has only the name of lm-eval's class."""

    model = VLLM()
    evaluate("mmtom_qa", model, gen_kwargs=SAMPLED)
    assert len({request.args[1]["seed"] for request in model.requests}) == len(questions("mmtom_qa"))
