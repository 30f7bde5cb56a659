"""`tom-tasks score --method --run_seed`, and the usage that rows report."""

import json

import pytest

from tests.support import load_task
from tom_tasks.cli import main
from tom_tasks.runs.loading import load_runs


def score(tmp_path, row_for, *flags):
    rows = [row_for(question["question_id"]) for question in load_task("mmtom_qa").questions[:2]]
    (tmp_path / "replies.jsonl").write_text("\n".join(map(json.dumps, rows)))
    command = ["score", "mmtom_qa", tmp_path / "replies.jsonl", '--metadata={"tom_data": "sample"}']
    return main(list(map(str, [*command, "--partial", "--output_path", tmp_path / "runs", *flags])))


def usage(calls, prompt_tokens, reply_tokens):
    return {"calls": calls, "prompt_tokens": prompt_tokens, "reply_tokens": reply_tokens, "estimated": False}


@pytest.mark.parametrize(
    ("fields", "method", "expected"),
    [
        ({}, "direct", None),
        ({}, "mine", usage(None, None, None)),
        ({"usage": {"prompt_tokens": 90, "completion_tokens": 4}}, "direct", usage(1, 90, 4)),
        (
            {"usage": {"prompt_tokens": 90, "completion_tokens": 4, "total_tokens": 794}},
            "direct",
            usage(1, 90, 704),
        ),
        (
            {"usage": {"input_tokens": 9, "cache_read_input_tokens": 80, "output_tokens": 4}},
            "mine",
            usage(None, 89, 4),
        ),
        ({"Prompt_Tokens": "90", "completion_tokens": "", "calls": "3"}, "mine", usage(3, 90, None)),
    ],
)
def test_a_run_keeps_its_method_seed_and_usage(fields, method, expected, tmp_path):
    flags = ["--method", method, "--run_seed", 2]
    assert score(tmp_path, lambda name: {"question_id": name, "reply": "a", **fields}, *flags) == 0
    (run,) = load_runs([tmp_path / "runs"])
    assert f"|method:{method}|" in run.setup.signature
    assert "|seed:2|" in run.setup.signature
    assert [question.get("usage") for question in run.questions] == [expected] * 2


def test_a_batch_keeps_its_usage(tmp_path):
    body = {"choices": [{"message": {"content": "a"}}], "usage": {"prompt_tokens": 7, "completion_tokens": 1}}
    assert score(tmp_path, lambda name: {"custom_id": name, "response": {"body": body}}) == 0
    assert load_runs([tmp_path / "runs"])[0].questions[0]["usage"] == usage(1, 7, 1)


@pytest.mark.parametrize(
    ("fields", "flags", "message"),
    [({"calls": "many"}, [], "calls must be a number"), ({}, ["--method", "a|b"], "--method takes a name")],
)
def test_bad_usage_or_a_bad_name_is_refused(fields, flags, message, tmp_path, capsys):
    assert score(tmp_path, lambda name: {"question_id": name, "reply": "a", **fields}, *flags) == 1
    assert message in capsys.readouterr().err
