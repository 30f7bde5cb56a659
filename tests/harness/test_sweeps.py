"""The flags that a user's sweep already has."""

import json
import logging
import shutil

import pytest

from tests.support import SAMPLE_FOLDER, ScriptedLM, chance, evaluate, load_task, scores
from tom_tasks.errors import TomTasksError
from tom_tasks.metrics.question import story_of


@pytest.mark.parametrize("task", ["fantom_short", "opentom", "mmtom_qa_mc", "exploretom", "tinytom"])
def test_examples_come_from_other_stories_with_answers_in_the_form_asked_for(task):
    plain, model = ScriptedLM(), ScriptedLM()
    evaluate(task, plain)
    evaluate(task, model, num_fewshot=2)
    docs = {request.doc["question_id"]: request.doc for request in plain.requests}.values()
    for request in model.requests:
        examples = request.args[0].removesuffix(request.doc["prompt"])
        shown = [doc for doc in docs if f"{doc['prompt']} {doc['target']}\n\n" in examples]
        assert len(shown) == 2
        assert all(doc["story_id"] != request.doc["story_id"] for doc in shown)
        assert all(doc["kind"] == request.doc["kind"] for doc in shown)
        assert story_of(request.doc) not in examples


def test_examples_depend_on_the_seed_and_not_on_the_limit():
    models = [ScriptedLM() for _ in range(3)]
    evaluate("opentom", models[0], num_fewshot=1)
    evaluate("opentom", models[1], num_fewshot=1, limit=9)
    evaluate("opentom", models[2], num_fewshot=1, limit=9, fewshot_random_seed=5)
    assert models[0].prompts[:9] == models[1].prompts != models[2].prompts


def test_more_examples_than_other_stories_hold_is_refused():
    with pytest.raises(TomTasksError, match="Ask for fewer"):
        evaluate("tinytom", num_fewshot=12)


def test_chat_template_system_instruction_and_gen_kwargs_reach_the_model():
    model = ScriptedLM()
    flags = {"apply_chat_template": True, "system_instruction": "Be brief.", "gen_kwargs": "max_gen_toks=7"}
    assert scores(evaluate("mmtom_qa", model, **flags), "mmtom_qa")["acc"] == 1.0
    request = model.requests[0]
    assert request.args[0] == f"<system>Be brief.<user>{request.doc['prompt']}<assistant>"
    assert request.args[1]["max_gen_toks"] == 7
    assert request.args[1]["until"] == ["<|no-stop|>"]


def test_cache_requests_serves_no_stale_prompt(tmp_path, monkeypatch):
    monkeypatch.setattr("lm_eval.caching.cache.PATH", str(tmp_path / "requests"))
    shutil.copytree(SAMPLE_FOLDER, tmp_path / "data")
    evaluate("mmtom_qa", data=tmp_path / "data", cache_requests=True)
    file = tmp_path / "data/mmtom_qa/questions.json"
    file.write_text(file.read_text().replace("small flat", "large flat"))
    model = ScriptedLM()
    evaluate("mmtom_qa", model, data=tmp_path / "data", cache_requests=True)
    assert all("large flat" in prompt for prompt in model.prompts)


def test_a_killed_run_resumes_to_the_same_scores(tmp_path):
    def reply(request):
        return request.doc["target"] if chance(request.args[0]) < 0.7 else "neutral"

    def dying(request):
        if len(killed.requests) > 50:
            raise KeyboardInterrupt
        return reply(request)

    killed, resumed = ScriptedLM(dying), ScriptedLM(reply)
    with pytest.raises(KeyboardInterrupt):
        evaluate("opentom", killed, metadata={"model": "m"}, use_cache=str(tmp_path / "replies"))
    results = evaluate("opentom", resumed, metadata={"model": "m"}, use_cache=str(tmp_path / "replies"))
    assert results["results"] == evaluate("opentom", ScriptedLM(reply))["results"]
    assert len(resumed.requests) == 138 - 50


@pytest.mark.parametrize(
    ("reply", "advice"),
    [
        ("", "--apply_chat_template"),
        ("Answer: b", "disagree on 100%"),
        ("The weather is fine", "100% of closed questions are unanswered"),
    ],
)
def test_odd_replies_get_one_warning_with_the_way_out(reply, advice, caplog):
    evaluate("mmtom_qa", ScriptedLM(lambda _: reply))
    warnings = [r.message for r in caplog.records if r.name == "tom_tasks.metrics.diagnosis"]
    assert len(warnings) == 1
    assert advice in warnings[0]


def test_prompts_that_the_budget_would_cut_are_counted_and_stop_the_run():
    from transformers import AutoTokenizer

    name, model = "distilbert/distilgpt2", ScriptedLM()
    tokenizer = AutoTokenizer.from_pretrained(name)
    too_long = sum(
        len(tokenizer.encode(question["prompt"])) > 210 for question in load_task("mmtom_qa").questions
    )
    assert 0 < too_long < 21
    with pytest.raises(
        TomTasksError, match=f"{too_long} of 21 prompts do not fit the model's window of 1024"
    ):
        evaluate("mmtom_qa", model, metadata={"pretrained": name}, gen_kwargs={"max_gen_toks": 1024 - 210})
    assert model.requests == []


def test_no_model_argument_reaches_our_logs_or_signature(caplog):
    caplog.set_level(logging.DEBUG, "tom_tasks")
    results = evaluate("tinytom", metadata={"api_key": "sk-secret", "token": "sk-secret"})
    metadata = results["configs"]["tinytom"]["metadata"]
    assert "sk-secret" not in json.dumps([metadata["signature"], metadata["provenance"], results["samples"]])
    assert "sk-secret" not in caplog.text
