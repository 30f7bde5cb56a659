"""`tom-tasks run`, `tune` and the single-call tasks, with a scripted model."""

import json
import re

import pytest

from tests.methods.support import questions, run
from tests.support import (
    ScriptedLM,
    evaluate,
    real_data,
    scores,
    task_manager,
)
from tom_tasks.cli import main
from tom_tasks.errors import TomTasksError
from tom_tasks.metrics.question import story_of
from tom_tasks.runs.loading import load_runs


def test_single_call_chain_of_thought_prompts():
    closing = "Reason step by step before answering. Write the answer in the end."
    for plain, cot in zip(questions("opentom"), questions("opentom_cot"), strict=True):
        assert cot["prompt"] == re.sub(
            r"(Do not give|Answer (the question )?without) any explanation\.$", closing, plain["prompt"]
        )
    model = ScriptedLM(
        lambda request: f"Both (a) and (b) are possible at first.\nAnswer: {request.doc['target']}"
    )
    assert scores(evaluate("mmtom_qa_cot", model), "mmtom_qa_cot")["acc"] == 1.0
    ending = '\nReason step by step before answering. End with "Answer: a" or "Answer: b".'
    assert model.prompts == [q["prompt"].removesuffix("\nAnswer:") + ending for q in questions("mmtom_qa")]


@pytest.mark.parametrize("task", ["fantom_short", "opentom", "mmtom_qa"])
def test_two_call_chain_of_thought(task, loaded, tmp_path):
    assert run("cot", task, "--output_path", tmp_path, "--log_samples", "--model_args", "pretrained=m") == 0
    stems = [
        re.sub(r"(Answer:| (Do not give|Answer (the question )?without) any explanation\.)$", "", q["prompt"])
        for q in questions(task)
    ]
    # FANToM's paper fixes the prompt there.
    starts = [f"{stem} " if task == "fantom_short" else f"{stem.rstrip()}\n" for stem in stems]
    firsts = [f"{start}Let's think step by step." for start in starts]
    seconds = [f"{first} Recall {len(first)}.\n\nTherefore, the answer is:" for first in firsts]
    assert [model.prompts for model in loaded] == [firsts + seconds]
    (logged,) = load_runs([tmp_path])
    assert "|method:cot|" in logged.setup.signature
    assert logged.label == "m + cot"
    assert [(call["prompt"], call["reply"]) for call in logged.questions[0]["calls"]] == [
        (firsts[0], f" Recall {len(firsts[0])}. "),
        (seconds[0], logged.questions[0]["target"]),
    ]
    assert all(judgement.get("right", True) for judgement in logged.judgements)


@pytest.mark.parametrize(("task", "views"), [("fantom_short", 11), ("opentom", 12), ("mmtom_qa", 18)])
def test_simtom_asks_once_for_each_story_and_person(task, views, loaded):
    assert run("simtom", task) == 0
    firsts, seconds = {}, []
    for q in questions(task):
        first = f"The following is a sequence of events:\n\n{story_of(q)}\n\nWhich events does {q['person']} know about?"
        keeps_story = q["kind"] == "fact" or q["kind"].endswith("_list") or "narrator" in q["ask"]
        seconds.append(
            q["prompt"] if keeps_story else q["prompt"].replace(story_of(q), f"Recall {len(first)}.")
        )
        firsts |= {} if keeps_story else {first: None}
    assert len(firsts) == views
    assert sorted(loaded[0].prompts) == sorted([*firsts, *set(seconds)])


def test_flags_reach_both_calls_and_a_second_run_is_served_from_the_cache(loaded, tmp_path):
    flags = [
        "--limit",
        0.1,
        "--apply_chat_template",
        "--system_instruction",
        "Hi",
        "--model_args",
        "model=m",
        "--use_cache",
        tmp_path / "c",
    ]
    assert run("cot", "mmtom_qa", *flags) == run("cot", "mmtom_qa", *flags) == 0
    assert [request.args[1]["max_gen_toks"] for request in loaded[0].requests] == [4096] * 6
    assert all(re.fullmatch("<system>Hi<user>[^<]+<assistant>", prompt) for prompt in loaded[0].prompts)
    assert loaded[1].requests == []


@pytest.mark.parametrize(
    ("task", "flags", "message"),
    [
        ("tom", [], "does not fit tinytom"),
        ("opentom_mc", [], "does not fit opentom_mc"),
        ("opentom_cot", [], "already asks for reasoning, so run opentom"),
        ("tombench", [], "name no person"),
        ("opentmo", [], "nearest are: opentom"),
        ("opentom", ["--seeds", "1,1"], "twice"),
        ("opentom", ["--seeds", "1,-2"], "whole numbers"),
        ("opentom", ["--seeds", "1,2", "--gen_kwargs", "seed=3"], "override --seeds"),
        ("opentom", ["--vote", 0], "from 1 to 100"),
        ("opentom", ["--vote", 3, "--gen_kwargs", "temperature=0"], "samples that can differ"),
        ("opentom", ["--num_fewshot", 2], "zero-shot"),
        ("opentom", ["--log_samples"], "--output_path"),
        ("opentom", ["--seed", "x"], "--seed"),
    ],
)
def test_a_misfit_is_refused_before_the_model_loads(task, flags, message, loaded, capsys):
    assert run("simtom", task, *flags) == 1
    assert message in capsys.readouterr().err
    assert loaded == []


def tune(path, data, *flags):
    command = [
        "tune",
        "--output",
        path,
        "--kinds",
        "attitude",
        "--metadata",
        json.dumps({"tom_data": str(data)}),
        *flags,
    ]
    return main(list(map(str, command)))


@pytest.mark.parametrize("source", ["sample", "real"])
def test_tune_finds_a_planted_example_and_leaks_no_story(source, loaded, tmp_path, capsys):
    data = real_data("opentom") if source == "real" else "sample"
    asked = {q["prompt"]: q for q in questions("opentom_cot", data) if q["kind"] == "attitude"}

    def last_question(request):
        return asked["Read and comprehend" + request.args[0].rpartition("Read and comprehend")[2]]

    def teacher(request):
        planted = len(loaded[0].requests) == min(4, round(len(asked) / 5))
        return f"{'The key idea' if planted else 'An aside'}.\n{last_question(request)['target']}"

    loaded.scripts = {
        "big": teacher,
        "hf": lambda r: last_question(r)["target"] if "key idea" in r.args[0] else "Pass",
    }
    flags = [
        "--teacher_model",
        "big",
        "--train",
        5,
        "--validation",
        6,
        "--test",
        20,
        "--shots",
        1,
        "--candidates",
        12,
    ]
    assert tune(tmp_path / "demos.json", data, *flags) == 0
    printed, demos = capsys.readouterr().out, json.loads((tmp_path / "demos.json").read_text())
    assert [example["reply"].partition(".")[0] for example in demos["examples"]["attitude"]] == [
        "The key idea"
    ]
    assert "attitude: 0.000 -> 1.000, gain +1.000 (95% interval" in printed
    assert sum(len(model.requests) for model in loaded) <= int(
        re.match(r"Budget: at most (\d+) calls", printed)[1]
    )

    held_out = min(20, len(asked) - 2 * round(len(asked) / 5))
    train, validation, test = (
        {last_question(request)["story_id"] for request in requests}
        for requests in (
            loaded[0].requests,
            loaded[1].requests[: -2 * held_out],
            loaded[1].requests[-2 * held_out :],
        )
    )
    assert len(train | validation | test) == len(train) + len(validation) + held_out
    assert set(demos["seen_stories"]) == train | validation

    stock = ScriptedLM()
    results = evaluate(
        "opentom_cot", stock, data, {"tom_demos": str(tmp_path / "demos.json")}, log_samples=False
    )
    assert {r.doc["story_id"] for r in stock.requests} == {
        q["story_id"] for q in asked.values()
    } - train - validation
    assert set(loaded[1].prompts[-held_out:]) <= set(stock.prompts)
    signature = results["configs"]["opentom_cot"]["metadata"]["signature"]
    assert re.search(
        rf"method:cot\+demos-\w+\|tuning-stories-left-out:{len(train | validation)}\|", signature
    )


def test_tune_says_when_no_trace_is_right_and_keeps_an_existing_file(loaded, tmp_path, capsys):
    loaded.scripts = {"hf": lambda _: "Pass"}
    assert tune(tmp_path / "demos.json", "sample", "--model_args", "pretrained=m,api_key=sk-secret") == 0
    assert "no trace right" in capsys.readouterr().out
    assert "sk-secret" not in (tmp_path / "demos.json").read_text()
    assert tune(tmp_path / "demos.json", "sample") == 1
    assert len(loaded) == 1


@pytest.mark.parametrize(
    ("task", "changes", "message"),
    [
        ("opentom_cot", {}, None),
        ("tom", {}, "tuned for opentom_cot and does not fit"),
        ("opentom_cot", {"data_sha256": "0" * 64}, "tuned on other data"),
        ("opentom_cot", {"format": 2}, "a later tom-tasks"),
        ("opentom_cot", {"examples": {"attitude": [{"reply": "x"}]}}, "question_id"),
    ],
)
def test_a_format_1_demos_file_is_checked_as_the_task_loads(task, changes, message, tmp_path, caplog):
    demos = {
        "format": 1,
        "task": "opentom_cot",
        "data_sha256": task_manager().load(["opentom"])["tasks"]["opentom"].setup.data_sha256,
        "seen_stories": ["102"],
        "examples": {"attitude": [{"question_id": "opentom/101/attitude/0", "reply": "negative"}]},
    }
    (tmp_path / "demos.json").write_text(json.dumps(demos | changes))
    manager = task_manager(tom_demos=str(tmp_path / "demos.json"))
    if message:
        with pytest.raises(TomTasksError, match=message):
            manager.load([task])
    else:
        assert list(manager.load([task])["tasks"]) == [task]
        assert "leaving out 2 of 6 stories" in caplog.text


@pytest.mark.parametrize(
    ("opener", "closer"), [("[THINK]", "[/THINK]"), ("analysis", "assistantfinal"), ("", "</think>")]
)
def test_no_reasoning_of_a_first_call_reaches_the_second(opener, closer, loaded, caplog):
    def reply(request):
        if target := request.doc.get("target"):
            return f"{opener}Hm{closer}{target}"
        return f"{opener}Secret" + f"{closer}Recall." * (request.doc_id % 2)

    loaded.scripts = {"hf": reply}
    assert run("cot", "mmtom_qa", "--limit", 4, "--apply_chat_template") == 0
    assert [("Secret" in prompt, "Recall." in prompt) for prompt in loaded[0].prompts[4:]] == [
        (False, False),
        (False, True),
    ] * 2
    assert re.search("50% of the method's intermediate calls .*first_max_gen_toks", caplog.text)
    assert {tuple(request.args[1]["until"]) for request in loaded[0].requests} == {("<|no-stop|>",)}


def test_tune_learns_from_no_unfinished_reasoning(loaded, tmp_path, capsys):
    loaded.scripts = {"hf": lambda _: "<seed:think>Answer: negative"}
    assert tune(tmp_path / "demos.json", "sample") == 1
    assert re.search("reasoning .*max_gen_toks", capsys.readouterr().err)
    assert not (tmp_path / "demos.json").exists()


def test_a_path_that_cannot_be_written_is_refused_before_the_model_loads(loaded, tmp_path, capsys):
    (tmp_path / "file").write_text("")
    assert run("cot", "mmtom_qa", "--output_path", tmp_path / "file") == 1
    assert run("cot", "mmtom_qa", "--output_path", tmp_path / "file/results.json") == 1
    assert run("cot", "mmtom_qa", "--use_cache", tmp_path / "file/replies") == 1
    assert tune(tmp_path / "file/demos.json", "sample") == 1
    assert capsys.readouterr().err.count("nothing can be written") == 4
    assert loaded == []


@pytest.mark.parametrize("output", ["folder", "folder/named.json"])
def test_run_fails_exactly_when_it_cannot_save_and_still_prints_its_scores(output, loaded, tmp_path, capsys):
    flags = [
        "--limit",
        2,
        "--output_path",
        tmp_path / output,
        "--log_samples",
        "--model_args",
        "pretrained=m",
    ]
    assert run("cot", "mmtom_qa", *flags) == 0
    capsys.readouterr()

    def spoil(_):
        if (tmp_path / "folder").is_dir():
            (tmp_path / "folder").rename(tmp_path / "moved")
            (tmp_path / "folder").write_text("")
        return "a"

    loaded.scripts = {"hf": spoil}
    assert run("cot", "mmtom_qa", *flags) == 1
    printed = capsys.readouterr()
    assert "could not be saved" in printed.err
    assert "|acc_belief|" in printed.out


def test_a_killed_tune_resumes_from_any_stage(loaded, tmp_path, capsys):
    def reply(request):
        if len(loaded[-1].requests) == kill_at:
            raise KeyboardInterrupt
        return "negative"

    loaded.scripts, kill_at = {"hf": reply}, None
    assert tune(tmp_path / "whole.json", "sample", "--model_args=model=m") == 0
    calls, gain = len(loaded[0].requests), capsys.readouterr().out.splitlines()[-1]
    for stage in (1, 2, calls):
        flags = (
            tmp_path / f"{stage}.json",
            "sample",
            "--model_args=model=m",
            "--use_cache",
            tmp_path / f"cache{stage}",
        )
        kill_at = stage
        assert tune(*flags) == 130
        kill_at = None
        assert tune(*flags) == 0
        assert len(loaded[-1].requests) <= calls - (stage - 1)
        assert flags[0].read_text() == (tmp_path / "whole.json").read_text()
        assert capsys.readouterr().out.splitlines()[-1] == gain
    assert tune(*flags, "--seed", 1) == 1


@pytest.mark.parametrize("command", ["run", "tune"])
def test_a_stop_keeps_the_replies_that_were_paid_for(command, loaded, tmp_path, capsys, monkeypatch):
    monkeypatch.setattr("tom_tasks.models.sender.RETRY_SECONDS", (0, 0))

    def start(*flags):
        if command == "run":
            return run("cot", "mmtom_qa", "--model_args", "pretrained=m", *flags)
        return tune(tmp_path / "demos.json", "sample", "--model_args", "pretrained=m", *flags)

    # The model fails from its second request on.
    loaded.scripts = {"hf": lambda _: "Pass" if len(loaded[0].requests) <= 1 else None}
    assert start() == 1
    (paid, *_), cache = loaded[0].prompts, re.search(r"--use_cache (\S+) reuses", capsys.readouterr().err)[1]
    loaded.scripts = {"hf": lambda _: "Pass"}
    assert start("--use_cache", cache) == 0
    assert loaded[1].prompts
    assert paid not in loaded[1].prompts
