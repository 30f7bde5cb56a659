"""No reply is lost, and a spoiled task costs only its own score."""

import json
import math
import os
import re
import signal
import subprocess
import sys
from collections import Counter
from pathlib import Path
from random import Random
from types import SimpleNamespace

import pytest
from lm_eval.utils import make_table

from tests.harness.test_backends import COMPLETIONS, run
from tests.harness.test_seam import write_other_task
from tests.harness.test_spoiled_runs import CHAT, kept_in, knowing
from tests.server import Fault
from tests.support import ScriptedLM, chance, evaluate, guesser, load_task, log_run, real_data, scores
from tom_tasks.cli import main
from tom_tasks.errors import SpoiledRunError, TomTasksError
from tom_tasks.harness.results import fault_of
from tom_tasks.harness.sitting import Outcome
from tom_tasks.report.marks import flags_of
from tom_tasks.runs.loading import load_runs
from tom_tasks.utils.download import cache_folder

ONE_TRY = {"max_retries": 1, "timeout": 1}
FILTERS = [Fault(400, "The prompt triggered our content management policy."), (None, "content_filter")]
TOO_LONG = Fault(400, "This model's maximum context length is 4096 tokens.")
NAMED = {"metadata": {"model": "m"}}


def prompt_in(body):
    return body["messages"][-1]["content"]


def stores():
    return list(cache_folder().glob("replies/*"))


def flag_in(text):
    return re.search(r"repeat it with --use_cache (\S+) ", text)[1]


@pytest.mark.parametrize("concurrent", [1, 3])
@pytest.mark.parametrize("kind", [400, 429, 500, "cut", "slow"])
def test_one_request_that_keeps_failing_loses_no_other(server, kind, concurrent):
    right, doomed = knowing("tomi"), load_task("tomi").questions[20]["prompt"]
    server.content = lambda body: Fault(kind) if prompt_in(body) == doomed else right(body)
    model_args = ONE_TRY | {"num_concurrent": concurrent}
    cause = f"status {kind}: Something broke" if isinstance(kind, int) else "no whole response came"
    with pytest.raises(SpoiledRunError, match=f"1 of 25 requests failed: {cause}") as error:
        run(server, CHAT, "tomi", model_args)
    assert server.url not in str(error.value)
    server.content, server.bodies = right, []
    assert scores(run(server, CHAT, "tomi", model_args, use_cache=kept_in(error)), "tomi")["acc"] == 1
    assert list(map(prompt_in, server.bodies)) == [doomed]


def test_lm_evals_own_retries_still_happen(server):
    right = knowing("tomi")
    server.content = lambda body: Fault(429) if len(server.bodies) == 1 else right(body)
    assert scores(run(server, CHAT, "tomi", {"max_retries": 2}, limit=3), "tomi")["acc"] == 1
    assert server.bodies[0] == server.bodies[1]


@pytest.mark.parametrize("concurrent", [1, 3])
def test_an_outage_gives_no_score_and_is_not_hammered(server, concurrent):
    right = knowing("opentom")
    server.content = lambda body: right(body) if len(server.bodies) <= 30 else Fault(503)
    with pytest.raises(SpoiledRunError, match="108 of 138 requests failed: status 503"):
        run(server, CHAT, "opentom", ONE_TRY | {"num_concurrent": concurrent})
    assert len(server.bodies) <= 30 + 8 + concurrent + 2  # each later round tries one


@pytest.mark.parametrize("tasks", ["hitom,tomi", "tomi,hitom"])
@pytest.mark.parametrize(("status", "after"), [(400, 0), (500, 0), (500, 18)])
def test_one_tasks_errors_are_not_taken_for_an_outage(server, tasks, status, after):
    replies = {question["prompt"]: question["target"] for question in load_task("tomi").questions}
    server.content = lambda body: replies.get(
        prompt_in(body), Fault(status) if len(server.bodies) > after else "A"
    )
    results = run(server, CHAT, tasks, ONE_TRY)
    assert (scores(results, "hitom"), scores(results, "tomi")["acc"]) == ({}, 1)


def test_errors_that_pass_cost_nothing_however_many_they_are(server):
    right, asked = knowing("opentom"), Counter()

    def reply(body):
        asked[prompt_in(body)] += 1
        return Fault(429) if asked[prompt_in(body)] == 1 and len(asked) % 4 else right(body)

    server.content = reply
    assert scores(run(server, CHAT, "opentom", ONE_TRY), "opentom")["macro_f1"] == 1


@pytest.mark.parametrize("concurrent", [1, 2])
@pytest.mark.parametrize("wrong", [{"choices": [], "error": "Busy"}, {}], ids=["error", "too few"])
def test_a_batch_with_another_number_of_replies_is_asked_again(server, concurrent, wrong):
    targets = {question["prompt"]: question["target"] for question in load_task("tomi").questions}

    def choices(body):
        prompts = [body["prompt"]] if isinstance(body["prompt"], str) else body["prompt"]
        right = {"choices": [{"index": at, "text": targets[prompt]} for at, prompt in enumerate(prompts)]}
        return wrong if [body] == server.bodies[:1] and server.bodies.count(body) == 1 else right

    server.more = choices
    model_args = {"tokenizer_backend": None, "num_concurrent": concurrent}
    assert scores(run(server, "local-completions", "tomi", model_args, batch_size=4), "tomi")["acc"] == 1
    assert len(server.bodies) == 4 + 1 + 3


@pytest.mark.parametrize("argument", ["n", "num_return_sequences"])
def test_several_replies_to_one_request_are_refused(argument):
    with pytest.raises(TomTasksError, match=f"drop {argument} from"):
        evaluate("tomi", gen_kwargs={argument: 2})


def test_the_reason_for_no_score_repeats_no_secret(server, monkeypatch):
    monkeypatch.setenv("OTHER_API_KEY", "hush-1")
    quoting = Fault(403, "Denied: hush-1, hush-2 and hush-3 at /hush-4/completions?sig=hush-5")
    replies = {question["prompt"]: question["target"] for question in load_task("tomi").questions}
    server.content = lambda body: replies.get(prompt_in(body), quoting)
    address = f"{server.url}/hush-4/completions?sig=hush-5"
    model_args = ONE_TRY | {"base_url": address, "header": {"Authorization": "Bearer hush-2"}}
    results = run(server, CHAT, "hitom,tomi", model_args, gen_kwargs={"api_key": "hush-3"})
    reason = results["configs"]["hitom"]["metadata"]["no_score"]
    assert "status 403: Denied: ***, *** and *** at /***/completions?sig=***" in reason


def test_one_story_that_the_model_cannot_finish_does_not_fail_the_trial():
    model = ScriptedLM(lambda r: "<think>Well" if r.doc_id < 6 else r.doc["target"])
    results = evaluate(["hitom", "tomi", "bigtom"], model, gen_kwargs={"max_gen_toks": 500})
    assert scores(results, "tomi")["acc"] == 19 / 25


def test_one_story_that_is_blocked_does_not_fail_the_trial(server):
    data = real_data("mmtom_qa")
    doomed = {question["prompt"] for question in load_task("mmtom_qa", data=data).questions[:4]}
    server.content = lambda body: FILTERS[0] if prompt_in(body) in doomed else "a"
    results = run(server, CHAT, "mmtom_qa,mmtom_qa_cot,hitom", {"tom_data": data})
    assert "|left-out:4" in results["configs"]["mmtom_qa"]["metadata"]["signature"]


def test_no_rank_removes_its_replies_while_a_task_has_no_score(caplog, monkeypatch):
    monkeypatch.setattr("tom_tasks.models.sender.RETRY_SECONDS", ())
    with pytest.raises(SpoiledRunError):
        evaluate("tomi", ScriptedLM(lambda r: None if r.doc_id == 0 else "box"), ranks=2, **NAMED)
    assert sorted(path.name[-8:] for path in stores() if path.suffix == ".db") == ["rank0.db", "rank1.db"]


def test_a_probe_with_no_score_does_not_end_the_others(server, printed, tmp_path, caplog):
    probed = {question["prompt"] for question in load_task("hitom", tom_probe="no_story").questions}
    server.content = lambda body: Fault(400) if prompt_in(body) in probed else "A"
    model = [
        f"--model={CHAT}",
        f"--model_args=model=m,base_url={server.url},max_retries=1",
        "--apply_chat_template",
    ]
    saving = ["--log_samples", f"--output_path={tmp_path / 'runs'}", '--metadata={"tom_data": "sample"}']
    printed("run", "--tasks=hitom,tomi", "--probes=no_story", *model, *saving)
    assert sorted(logged.task for logged in load_runs([tmp_path / "runs"])) == ["hitom", "tomi", "tomi"]
    assert "No score under the probe no_story for hitom" in caplog.text


def test_a_methods_calls_must_all_come_from_one_model(server, capsys):
    server.more = lambda _: {"model": "big" if len(server.bodies) <= 3 else "small"}
    model = [f"--model={CHAT}", f"--model_args=model=m,base_url={server.url}", "--apply_chat_template"]
    assert (
        main(
            ["run", "--method=cot", "--tasks=tomi", "--limit=3", *model, '--metadata={"tom_data": "sample"}']
        )
        == 1
    )
    assert "several models: big, small" in capsys.readouterr().err


def test_all_ranks_must_be_served_by_one_model():
    outcomes = [Outcome("", [], {name}, None) for name in ("big", "small")]
    assert "several models: big, small" in fault_of(outcomes, SimpleNamespace(asked=2))


def test_a_wrong_key_is_not_quoted(server):
    server.content = lambda _: Fault(401, "Incorrect API key: sk-hush")
    with pytest.raises(SpoiledRunError, match="credentials were not accepted") as error:
        run(server, CHAT, "tomi", ONE_TRY)
    assert "hush" not in str(error.value)
    assert stores() == []


def test_a_likelihood_request_that_keeps_failing_loses_no_other(server):
    server.logprobs = {"token_logprobs": [-1.0] * 900, "top_logprobs": [{"a": -1.0}] * 900}
    server.content = lambda body: Fault(500) if [body] == server.bodies[20:21] else "a"
    with pytest.raises(SpoiledRunError, match="1 of 42 requests failed") as error:
        run(server, "local-completions", "mmtom_qa_mc", COMPLETIONS | ONE_TRY)
    server.content, server.bodies = lambda _: "a", []
    run(server, "local-completions", "mmtom_qa_mc", COMPLETIONS | ONE_TRY, use_cache=kept_in(error))
    assert len(server.bodies) == 1


@pytest.mark.parametrize(
    ("concurrent", "block"), [(1, FILTERS[0]), (3, FILTERS[0]), (1, FILTERS[1]), (3, TOO_LONG)]
)
def test_a_request_that_will_never_be_answered_is_left_out_and_counted(server, concurrent, block):
    right, questions = knowing("opentom"), load_task("opentom").questions
    doomed = questions[50]["prompt"]
    server.content = lambda body: block if prompt_in(body) == doomed else right(body)
    results = run(server, CHAT, "opentom", {"num_concurrent": concurrent})
    assert (scores(results, "opentom")["macro_f1"], len(server.bodies)) == (1, 138)
    assert results["n-samples"]["opentom"]["effective"] == len(results["samples"]["opentom"]) == 137
    assert results["configs"]["opentom"]["metadata"]["signature"].endswith("|left-out:1")
    assert "1 questions are left out, since the provider will never answer them." in make_table(results)
    assert stores() == []


def test_more_than_one_in_a_hundred_is_too_many_but_costs_no_other_task(server):
    replies = {question["prompt"]: question["target"] for question in load_task("tomi").questions}
    replies |= {question["prompt"]: FILTERS[0] for question in load_task("opentom").questions[50:52]}
    server.content = lambda body: replies.get(prompt_in(body), "Yes")
    results = run(server, CHAT, "opentom,tomi")
    assert (scores(results, "opentom"), scores(results, "tomi")["acc"]) == ({}, 1)
    assert "never answer 2 of 138 questions" in results["configs"]["opentom"]["metadata"]["no_score"]


def test_a_method_leaves_out_a_question_of_which_one_call_is_blocked(server, printed, tmp_path):
    doomed = load_task("opentom").questions[50]["prompt"]
    server.content = lambda body: FILTERS[0] if prompt_in(body).startswith(doomed) else "Yes"
    model = ["--model", CHAT, f"--model_args=model=m,base_url={server.url}", "--apply_chat_template"]
    saving = ["--log_samples", f"--output_path={tmp_path / 'runs'}", '--metadata={"tom_data": "sample"}']
    printed("run", "--method=direct", "--tasks=opentom", *model, *saving)
    (logged,) = load_runs([tmp_path / "runs"])
    assert logged.asked == 137
    assert "1 questions left out, which the provider will never answer" in flags_of(logged)


@pytest.mark.parametrize("ranks", [1, 2])
def test_one_nan_spoils_its_task_and_group_and_the_others_are_saved(ranks, tmp_path, caplog, printed):
    write_other_task(tmp_path)

    def likelihood(request):
        return (
            math.nan
            if (request.task_name, request.doc_id, request.idx) == ("opentom_mc", 41, 0)
            else -1 - request.idx
        )

    tasks = ["theory_of_mind_likelihood", "other"]
    results = log_run(
        tmp_path / "runs", tasks, ScriptedLM(likelihood=likelihood), include=tmp_path, ranks=ranks
    )
    has_scores = {name: bool(scores(results, name)) for name in results["results"]}
    assert {name for name, has in has_scores.items() if not has} == {
        "opentom_mc",
        "theory_of_mind_likelihood",
    }
    saved = json.loads(next(tmp_path.rglob("results_*.json")).read_text())
    assert saved["results"]["other"]["acc,none"] == 1
    assert "log-likelihoods are NaN" in saved["configs"]["opentom_mc"]["metadata"]["no_score"]
    assert "signature" not in saved["configs"]["opentom_mc"]["metadata"]
    assert re.search(
        "opentom_mc has no score.* NaN.*--use_cache", make_table(results) + make_table(results, "groups")
    )

    report = printed("report", tmp_path / "runs", "--summary")
    assert "MMToM-QA" in report and "OpenToM" not in report and "theory_of_mind" not in report
    assert re.search("Left out: opentom_mc .* has no score: .*NaN", caplog.text)


def test_ties_on_the_first_questions_are_scored():
    model = ScriptedLM(likelihood=lambda r: -1.0 if r.doc_id < 5 else -1.0 - (r.idx != r.doc["gold"]))
    assert scores(evaluate("mmtom_qa_mc", model), "mmtom_qa_mc")["acc"] >= 16 / 21


def test_a_model_that_ties_on_everything_scores_0():
    results = evaluate("mmtom_qa_mc", ScriptedLM(likelihood=lambda _: -10.8), data=real_data("mmtom_qa"))
    assert scores(results, "mmtom_qa_mc")["tom_score"] == pytest.approx(0, abs=0.01)
    assert results["configs"]["mmtom_qa_mc"]["metadata"]["signature"].endswith("|damage:tied=100%")


def test_the_store_is_removed_once_the_run_has_results_and_is_never_reused_unasked(caplog):
    def dying(request):
        if len(first.requests) == 20:
            raise KeyboardInterrupt
        return request.doc["target"]

    first, second = ScriptedLM(dying), ScriptedLM()
    with pytest.raises(KeyboardInterrupt):
        evaluate("tomi", first, **NAMED)
    assert f"--use_cache {flag_in(caplog.text)} reuses them" in caplog.text
    kept = stores()
    evaluate("tomi", second, **NAMED)
    assert (len(second.requests), stores()) == (25, kept)


KILLED = """
import os, signal, sys
from tests.support import ScriptedLM, evaluate
def reply(request):
    if len(model.requests) == 60:
        os.kill(os.getpid(), signal.SIGKILL)
    return request.doc["target"]
model = ScriptedLM(reply)
evaluate("opentom", model, metadata={"model": "m"})
"""


def test_a_run_that_is_killed_has_said_how_to_resume():
    environment = os.environ | {"PYTHONPATH": str(Path(__file__).parents[2])}
    done = subprocess.run([sys.executable, "-c", KILLED], env=environment, capture_output=True, text=True)
    assert done.returncode == -signal.SIGKILL
    model = ScriptedLM()
    assert (
        scores(evaluate("opentom", model, use_cache=flag_in(done.stderr), **NAMED), "opentom")["macro_f1"]
        == 1
    )
    assert len(model.requests) == 138 - 59


def test_other_tasks_replies_are_kept_too(tmp_path, caplog):
    write_other_task(tmp_path)

    def dying(request):
        if request.doc_id == 20:
            raise KeyboardInterrupt
        return "Hm."

    model = ScriptedLM(dying, lambda request: -1.0 - request.idx)
    with pytest.raises(KeyboardInterrupt):
        evaluate(["other", "tomi"], model, include=tmp_path, **NAMED)
    model = ScriptedLM()
    evaluate(["other", "tomi"], model, include=tmp_path, use_cache=flag_in(caplog.text), **NAMED)
    assert Counter(request.task_name for request in model.requests) == {"tomi": 5}


class Flaky(ScriptedLM):
    """Requests fail or crash it at random. Each that it finishes is noted in a file, which both ranks share."""

    def __init__(self, log, generator, rate):
        steady = guesser(0.6)
        super().__init__(lambda r: self.maybe(r, steady.reply), lambda r: self.maybe(r, steady.likelihood))
        self.log, self.salt, self.rate = log, generator.random(), rate

    def maybe(self, request, script):
        name = f"{request.task_name} {request.doc_id} {request.idx}"
        luck = chance(self.salt, name)
        if luck < self.rate / 8:
            raise ConnectionResetError
        if luck < self.rate and request.request_type == "generate_until":
            return None
        with self.log.open("a") as file:
            file.write(name + "\n")
        return script(request)


@pytest.mark.parametrize("ranks", [1, 2])
@pytest.mark.parametrize("seed", range(4))
def test_a_run_that_fails_at_random_points_resumes_to_the_same_scores(
    seed, ranks, tmp_path, caplog, monkeypatch
):
    monkeypatch.setattr("tom_tasks.models.sender.RETRY_SECONDS", (0, 0))
    tasks, generator, log = ["tomi", "tombench", "mmtom_qa_mc"], Random(seed), tmp_path / "finished"
    flags = NAMED | {"ranks": ranks, "gen_kwargs": "temperature=0.7" if seed % 2 else None}
    undisturbed = evaluate(tasks, Flaky(tmp_path / "undisturbed", generator, 0), **flags)["results"]
    caplog.clear()

    results, runs, cache = None, 0, None
    while results != undisturbed:
        runs += 1
        assert runs <= 12
        try:
            model = Flaky(log, generator, 0.15 if runs < 10 else 0)
            results = evaluate(tasks, model, use_cache=cache, **flags)["results"]
        except (
            ConnectionResetError,
            EOFError,
            BrokenPipeError,
            SpoiledRunError,
        ):  # or the other rank crashed
            pass
        else:  # a task has its true scores or none
            assert all(
                results[task] == undisturbed[task] or not results[task]["sample_len"] for task in tasks
            )
        cache = cache or flag_in(caplog.text)
    assert runs > 1
    assert sorted(log.read_text().splitlines()) == sorted((tmp_path / "undisturbed").read_text().splitlines())
