"""Providers' results: a failed request is not a wrong answer. Our files are whole, and hold no key."""

import csv
import errno
import json
from pathlib import Path

import pytest

from tests.replay.test_round_trip import SAMPLE, result, write
from tests.support import load_task, log_run, scores
from tom_tasks.cli import main
from tom_tasks.runs.loading import load_runs

KEY = "sk-very-secret"


@pytest.fixture
def lines(tool):
    """Each request of a batch, with its right answer."""
    targets = (question["target"] for question in load_task("tomi").questions)
    return [line | {"right": right} for line, right in zip(tool.batch("tomi", *SAMPLE), targets, strict=True)]


def answered(line, body, status=200):
    return {"custom_id": line["custom_id"], "response": {"status_code": status, "body": body}, "error": None}


def anthropic(line, **outcome):
    return {"custom_id": line["custom_id"], "result": outcome}


def message(content, reason="stop", **more):
    return {"choices": [{"message": {"content": content, **more}, "finish_reason": reason}]}


@pytest.mark.parametrize(
    ("failure", "cause"),
    [
        (lambda line: result(line, "Well", "abort"), "broke it off (finish_reason abort)"),
        (lambda line: result(line, "Well", "error"), "broke it off (finish_reason error)"),
        (lambda line: result(line, None, "content_filter"), "content filter"),
        (lambda line: answered(line, {"error": {"message": "Use top_p."}}, 400), "status 400: Use top_p"),
        (
            lambda line: answered(line, {"status": "failed", "output": [], "error": {"message": "Down."}}),
            "Down",
        ),
        (lambda line: anthropic(line, type="expired"), "the request is expired"),
        (lambda line: anthropic(line, type="errored", error={"error": {"message": "Too busy"}}), "Too busy"),
    ],
)
def test_a_failure_is_named_and_a_later_reply_replaces_it(tool, lines, tmp_path, failure, cause):
    first = write(tmp_path / "first", [failure(lines[0]), *(result(x, x["right"]) for x in lines[1:])])
    assert cause in tool.score("tomi", [first], *SAMPLE, status=1)
    retry = write(tmp_path / "retry", [result(lines[0], lines[0]["right"])])
    assert scores(tool.score("tomi", [first, retry], *SAMPLE), "tomi")["acc"] == 1


@pytest.mark.parametrize(
    "form",
    [
        lambda line, text: anthropic(
            line,
            type="succeeded",
            message={"content": [{"type": "thinking", "thinking": "Hm"}, {"type": "text", "text": text}]},
        ),
        lambda line, text: answered(
            line,
            {
                "output": [
                    {"type": "reasoning"},
                    {"type": "message", "content": [{"type": "output_text", "text": text}]},
                ]
            },
        ),
        lambda line, text: result(line, [{"type": "output_text", "text": text}]),
        lambda line, text: answered(
            line,
            message(
                None, "tool_calls", tool_calls=[{"function": {"arguments": json.dumps({"answer": text})}}]
            ),
        ),
    ],
    ids=["anthropic", "responses", "parts", "tool call"],
)
def test_each_providers_form_is_read(tool, lines, form):
    assert scores(tool.score("tomi", [form(x, x["right"]) for x in lines], *SAMPLE), "tomi")["acc"] == 1


def test_several_choices_and_several_models_are_refused(tool, lines):
    thrice = [answered(line, {"choices": message("jar")["choices"] * 3}) for line in lines]
    assert "holds 3 choices" in tool.score("tomi", thrice, *SAMPLE, status=1)
    mixed = [answered(line, message("jar") | {"model": f"m{at % 2}"}) for at, line in enumerate(lines)]
    assert "2 different models gave them: m0, m1" in tool.score("tomi", mixed, *SAMPLE, status=1)


@pytest.mark.parametrize("reason", ["length", "max_tokens", "MAX_TOKENS"])
def test_a_spent_budget_is_a_cut_under_any_name(tool, tmp_path, caplog, reason):
    rows = [{"question_id": q["question_id"], "reply": q["target"]} for q in load_task("tomi").questions]
    rows[0] |= {"reply": f"At first it was in the {rows[0]['reply']}, and then", "finish_reason": reason}
    assert scores(tool.score("tomi", rows, *SAMPLE), "tomi")["acc"] == 24 / 25
    assert "1 of 25 replies were cut off" in caplog.text
    assert load_runs([tmp_path / "runs"])[0].scores()["acc"].value == 24 / 25


def test_an_empty_cell_waits_for_a_retry_and_a_huge_one_is_scored(tool, tmp_path):
    rows = [[q["question_id"], q["target"]] for q in load_task("tomi").questions]
    retry = write(tmp_path / "retry", [{"question_id": rows[0][0], "reply": rows[0][1]}])
    rows[0][1], rows[1][1] = "", f"<think>{'Hm. ' * 50_000}</think>{rows[1][1]}"
    with (table := tmp_path / "replies.csv").open("w", newline="") as file:
        csv.writer(file).writerows([["question_id", "reply"], *rows])
    assert "a table cannot tell an empty reply from a failed request" in tool.score(
        "tomi", [table], *SAMPLE, status=1
    )
    assert scores(tool.score("tomi", [table, retry], *SAMPLE), "tomi")["acc"] == 1


def test_anthropics_requests_hold_the_system_message_apart(tool):
    rows = tool.prompts("bigtom", *SAMPLE)
    requests = tool.prompts("bigtom", *SAMPLE, "--format", "anthropic-batch", "--model", "m")
    system, user = rows[0]["messages"]
    assert requests[0]["params"] == {
        "model": "m",
        "system": system["content"],
        "messages": [user],
        "temperature": 0,
        "max_tokens": rows[0]["max_gen_toks"],
    }
    replies = [
        anthropic(line, type="succeeded", message={"content": [{"type": "text", "text": "a"}]})
        for line in requests
    ]
    assert scores(tool.score("bigtom", replies, *SAMPLE), "bigtom")["unanswered"] == 0


@pytest.mark.parametrize(
    "command",
    [
        "run --method cot --tasks mmtom_qa --limit 2 --log_samples --output_path {out} {model}",
        "explore --stories 2 --budget 200 --output_path {out} {model}",
        "prompts tomi --output {out}/rows.jsonl",
        "prompts tomi --output {out}/batch.jsonl --format openai-batch --model m",
        "prompts tomi --output {out}/batch.jsonl --format anthropic-batch --model m",
    ],
)
def test_no_key_reaches_a_file(server, command, tmp_path, monkeypatch, capsys):
    monkeypatch.setenv("TOM_TASKS_DATA", "sample")
    model_args = f"model=m,base_url={server.url}/?key={KEY},api_key={KEY},auth_token={KEY}"
    model = f"--model local-chat-completions --apply_chat_template --model_args {model_args}"
    gen_kwargs = json.dumps({"api_key": KEY, "extra_body": {"secret": KEY}, "top_p": 0.5})
    assert main([*command.format(out=tmp_path / "out", model=model).split(), "--gen_kwargs", gen_kwargs]) == 0
    written = "".join(path.read_text() for path in (tmp_path / "out").rglob("*") if path.is_file())
    assert "top_p" in written
    assert KEY not in written + capsys.readouterr().out
    assert all(body["api_key"] == KEY for body in server.bodies)


def test_a_full_disk_leaves_the_old_files_and_no_stub(tool, lines, tmp_path, monkeypatch, capsys):
    replies = [write(tmp_path / "replies.jsonl", [result(line, line["right"]) for line in lines])]
    tool.score("tomi", replies, *SAMPLE)
    (tmp_path / "table.md").write_text("The old table")
    before = {path: path.read_bytes() for path in tmp_path.rglob("*") if path.is_file()}

    def fills_the_disk(path, content):
        with path.open("wb") as file:
            file.write(content[:9])
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(Path, "write_bytes", fills_the_disk)
    assert main(["report", str(tmp_path / "runs"), f"--output={tmp_path / 'table.md'}"]) == 1
    assert main(["prompts", "tomi", *SAMPLE, f"--output={tmp_path / 'prompts.jsonl'}"]) == 1
    assert capsys.readouterr().err.count("No space left on device") == 2
    kept = Path(tool.score("tomi", replies, *SAMPLE, status=1).rpartition("kept in ")[2].strip().rstrip("."))
    assert {path: path.read_bytes() for path in tmp_path.rglob("*") if path.is_file()} == before
    assert load_runs([kept])[0].scores()["acc"].value == 1


@pytest.mark.parametrize("damaged", ["results_*", "samples_*"])
def test_a_damaged_run_leaves_its_neighbours_to_the_report(tmp_path, damaged, caplog):
    for name in ("good", "bad"):
        log_run(tmp_path / name, "tomi", name=name)
    path = next((tmp_path / "bad").rglob(damaged))
    path.write_bytes(path.read_bytes()[:500])
    assert [run.label for run in load_runs([tmp_path])] == ["good"]
    assert f"Left out: {path}" in caplog.text


def test_a_blocked_subfolder_is_found_before_inference(server, tmp_path, monkeypatch, capsys):
    monkeypatch.setenv("TOM_TASKS_DATA", "sample")
    (tmp_path / "org__m").write_text("Not even root can write below a file.")
    model = (
        f"--model local-chat-completions --apply_chat_template --model_args model=org/m,base_url={server.url}"
    )
    assert main(f"run --method cot --tasks mmtom_qa --output_path {tmp_path} {model}".split()) == 1
    assert "org__m" in capsys.readouterr().err
    assert server.bodies == []


@pytest.mark.parametrize(
    "text",
    [
        "Error code: 429 - {'error': {'message': 'Slow down.'}}",
        "ERROR",
        "[error]",
        "$ERROR$",
        "Error: connection reset",
        "openai.APITimeoutError: Request timed out.",
        "503 Server Error: Service Unavailable",
        "Request timed out.",
        "Connection error.",
    ],
)
def test_an_error_that_was_saved_as_a_reply_is_a_failed_request(tool, text):
    questions = load_task("tomi").questions
    rows = [
        {"question_id": q["question_id"], "reply": text if at < 4 else q["target"]}
        for at, q in enumerate(questions)
    ]
    assert "4 failed" in tool.score("tomi", rows, *SAMPLE, status=1)
    assert scores(tool.score("tomi", rows, *SAMPLE, "--partial"), "tomi")["acc"] == 1


@pytest.mark.parametrize("text", ["Errors aside, it is unclear.", "The error is hers.", "No error"])
def test_a_reply_that_speaks_of_an_error_is_the_models_own(tool, text):
    rows = [
        {"question_id": question["question_id"], "reply": text} for question in load_task("tomi").questions
    ]
    assert scores(tool.score("tomi", rows, *SAMPLE), "tomi")["acc"] == 0


@pytest.mark.parametrize("flags", [[], ["--partial"]])
def test_a_refusal_is_wrong_as_in_a_live_run(tool, lines, flags):
    refusals = [answered(line, message(None, refusal="Not this.")) for line in lines[:5]]
    rows = refusals + [result(line, line["right"]) for line in lines[5:]]
    assert scores(tool.score("tomi", rows, *SAMPLE, *flags), "tomi")["acc"] == 0.8


@pytest.mark.parametrize(
    "block",
    [
        lambda line: result(line, None, "content_filter"),
        lambda line: answered(
            line, {"error": {"code": "context_length_exceeded", "message": "Shorten it."}}, 400
        ),
    ],
)
def test_one_blocked_request_in_a_hundred_is_left_out_as_in_a_live_run(tool, block):
    each = list(zip(tool.batch("opentom", *SAMPLE), load_task("opentom").questions, strict=True))

    def rows(blocked):
        return [
            block(line) if at < blocked else result(line, q["target"]) for at, (line, q) in enumerate(each)
        ]

    assert scores(tool.score("opentom", rows(1), *SAMPLE), "opentom")["macro_f1"] == 1
    assert "|left-out:1|replies:outside" in tool.printed.out
    assert "2 failed" in tool.score("opentom", rows(2), *SAMPLE, status=1)


def test_a_partial_score_never_stops_for_blocked_requests(tool):
    questions = load_task("opentom").questions[:100]
    rows = [{"question_id": q["question_id"], "reply": q["target"]} for q in questions[:99]]
    rows[0] |= {"reply": "", "error": "content_filter"}
    assert (
        scores(tool.score("opentom", rows, *SAMPLE, "--limit=100", "--partial"), "opentom")["macro_f1"] == 1
    )


def test_replies_to_a_probe_cannot_pass_for_those_to_the_plain_task(tool):
    probe = "--metadata=" + json.dumps({"tom_data": "sample", "tom_probe": "reordered"})
    each = zip(tool.prompts("hitom", probe), load_task("hitom", tom_probe="reordered").questions, strict=True)
    rows = [{"question_id": row["question_id"], "reply": question["target"]} for row, question in each]
    assert "not among the questions of hitom" in tool.score("hitom", rows, *SAMPLE, status=1)
    as_stored_earlier = [row | {"question_id": row["question_id"].removesuffix("~reordered")} for row in rows]
    for given in (rows, as_stored_earlier):
        assert scores(tool.score("hitom", given, probe), "hitom")["acc"] == 1


def test_rows_that_had_the_tasks_standard_budget_still_score_and_are_signed_with_it(tool):
    each = zip(
        tool.prompts("tomi", *SAMPLE, "--gen_kwargs=max_gen_toks=128"),
        load_task("tomi").questions,
        strict=True,
    )
    rows = [row | {"reply": question["target"]} for row, question in each]
    assert scores(tool.score("tomi", rows, *SAMPLE), "tomi")["acc"] == 1
    assert "budget" not in tool.printed.out
