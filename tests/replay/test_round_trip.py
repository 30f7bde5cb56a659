"""Prompts out and replies in give what a live run gives."""

import csv
import hashlib
import json
import random
import re

import pytest

from tests.support import (
    EMBEDDER,
    SHARED,
    SHEETS,
    ScriptedLM,
    chance,
    conformance_sheet,
    evaluate,
    needs_shared,
    scores,
)
from tom_tasks import include_path, load
from tom_tasks.cli import main
from tom_tasks.replay import batch
from tom_tasks.runs.loading import load_runs

QUICK = ("mmtom_qa", "opentom_long", "hitom_cot")
SAMPLE = ["--metadata", json.dumps({"tom_data": "sample", "tom_embedder": EMBEDDER})]


def read(path):
    return [json.loads(line) for line in path.read_text().splitlines()]


def write(path, rows):
    random.Random(0).shuffle(rows)
    path.write_text("".join(json.dumps(row) + "\n" for row in rows))
    return path


def result(line, content, reason="stop"):
    choice = {"message": {"role": "assistant", "content": content}, "finish_reason": reason}
    return {
        "id": "r",
        "custom_id": line["custom_id"],
        "response": {"status_code": 200, "body": {"choices": [choice]}},
        "error": None,
    }


def results_in(folder):
    return json.loads(max(folder.rglob("results_*")).read_text())


def coin(prompt):
    return "ab"[chance(prompt) < 0.5]


@pytest.fixture
def rows(tool):
    return [
        {"question_id": row["question_id"], "reply": coin(row["prompt"])}
        for row in tool.prompts("mmtom_qa", *SAMPLE)
    ]


@needs_shared
@pytest.mark.parametrize(
    "task", [pytest.param(t, marks=[pytest.mark.slow] * (t not in QUICK)) for t in SHEETS]
)
def test_both_round_trips_and_python_give_the_sheets_scores(task, tool):
    sheet = conformance_sheet(task)
    options = {"tom_data": str(SHARED / "data"), "tom_embedder": EMBEDDER, "tom_reading": "authors"}
    flags = ["--metadata", json.dumps(options)]
    asked, lines = tool.prompts(task, *flags), tool.batch(task, *flags)
    replies = [sheet["replies"][hashlib.sha256(row["prompt"].encode()).hexdigest()[:16]] for row in asked]
    assert [line["body"]["messages"] for line in lines] == [row["messages"] for row in asked]
    plain = [
        {"question_id": row["question_id"], "reply": reply} for row, reply in zip(asked, replies, strict=True)
    ]
    in_python = load(task, **options).score({row["question_id"]: row["reply"] for row in plain})
    for found in (
        {name: score.value for name, score in in_python.items()},
        scores(tool.score(task, plain, *flags), task),
        scores(tool.score(task, list(map(result, lines, replies)), *flags), task),
    ):
        assert {name: found[name] for name in sheet["expected"]} == pytest.approx(sheet["expected"], abs=1e-5)


def test_the_prompts_scores_and_signature_are_those_of_a_live_run(tool, tmp_path, capsys):
    flags = [
        *SAMPLE,
        "--limit",
        15,
        "--num_fewshot",
        2,
        "--system_instruction",
        "Be brief.",
        "--gen_kwargs",
        "max_gen_toks=99",
    ]
    same = {"limit": 15, "num_fewshot": 2, "system_instruction": "Be brief.", "gen_kwargs": "max_gen_toks=99"}
    asked, base, chat = (
        tool.prompts("mmtom_qa", *flags),
        ScriptedLM(),
        ScriptedLM(lambda r: coin(r.doc["question_id"])),
    )
    evaluate("mmtom_qa", base, **same)
    live = evaluate("mmtom_qa", chat, apply_chat_template=True, **same)
    assert [(row["prompt"], row["until"], row["max_gen_toks"]) for row in asked] == [
        (r.args[0], r.args[1]["until"], 99) for r in base.requests
    ]
    assert [chat.apply_chat_template(row["messages"]) for row in asked] == chat.prompts
    assert not {"target", "gold", "choices", "labels", "extra"} & asked[0].keys()

    replies = [row | {"reply": coin(row["question_id"])} for row in asked]
    scored = tool.score("mmtom_qa", replies, *flags, "--apply_chat_template", "--model", "my/agent")
    assert scored["results"] == live["results"]
    assert re.search(r"\|mmtom_qa\|\s*5\|none\s*\|\s*2\|acc\s", tool.printed.out)
    signature = live["configs"]["mmtom_qa"]["metadata"]["signature"]
    assert scored["configs"]["mmtom_qa"]["metadata"]["signature"] == f"{signature}|replies:outside"
    (run,) = load_runs([tmp_path / "runs"])
    assert (run.label, run.scores()["tom_score"].value) == ("my/agent", scores(live, "mmtom_qa")["tom_score"])


def test_a_batch_file_is_one_that_providers_take(tool, tmp_path, monkeypatch):
    lines = tool.batch("fantom_short", *SAMPLE, "--gen_kwargs", "max_tokens=4096,reasoning_effort=low")
    assert len({line["custom_id"] for line in lines}) == len(lines) == 79
    assert all(re.fullmatch(r"[A-Za-z0-9_-]{1,64}", line["custom_id"]) for line in lines)
    assert (lines[0]["method"], lines[0]["url"]) == ("POST", "/v1/chat/completions")
    assert lines[0]["body"] | {"messages": 0} == {
        "model": "m", "messages": 0, "max_tokens": 4096, "temperature": 0, "reasoning_effort": "low"
    }  # fmt: skip
    whole = tool.batch("fantom_short", *SAMPLE)
    assert whole[0]["body"]["max_completion_tokens"] == 4096
    monkeypatch.setattr(batch, "MAX_REQUESTS", 30)
    tool.batch("fantom_short", *SAMPLE)
    assert [len(read(path)) for path in sorted(tmp_path.glob("prompts-*"))] == [30, 30, 19]
    monkeypatch.setattr(batch, "MAX_BYTES", 12_000)
    tool.batch("fantom_short", *SAMPLE)
    parts = sorted(tmp_path.glob("prompts-*"))
    assert [line for path in parts for line in read(path)] == whole
    assert 3 < len(parts) < 10 and max(path.stat().st_size for path in parts) <= 12_000


def test_what_is_wrong_is_counted_and_named_and_nothing_is_written(tool, rows, tmp_path):
    gone, null, double = (row["question_id"] for row in rows[:3])
    faulty = [
        {"question_id": null, "reply": None},
        *rows[2:],
        {"question_id": double, "reply": "c"},
        {"question_id": "x/1", "reply": "a"},
    ]
    message = tool.score("mmtom_qa", faulty, *SAMPLE, status=1)
    for part in (
        f"1 missing: {gone}",
        f"1 failed, or null: {null}",
        f"replies: {double} (",
        "mmtom_qa: x/1",
        "--partial",
    ):
        assert part in message
    message = tool.score("mmtom_qa", faulty, *SAMPLE, "--partial", status=1)
    assert "x/1" in message and double in message and gone not in message
    assert not (tmp_path / "runs").exists()


def test_a_partial_run_scores_what_it_has_and_is_marked(tool, rows, tmp_path, capsys):
    scored = tool.score("mmtom_qa", rows[5:], *SAMPLE, "--partial")
    live = evaluate(
        "mmtom_qa", ScriptedLM(lambda r: coin(r.args[0])), samples={"mmtom_qa": list(range(5, 21))}
    )
    assert scored["results"] == live["results"]
    assert tool.printed.out.endswith("|chat:unknown|budget:4096|replies:outside|partial:5-of-21-missing\n")
    main(["report", str(tmp_path / "runs")])
    assert "partial: 5-of-21-missing" in capsys.readouterr().out
    assert (
        "partial"
        not in tool.score("mmtom_qa", rows, *SAMPLE, "--partial")["configs"]["mmtom_qa"]["metadata"][
            "signature"
        ]
    )


def test_a_retry_mends_a_failure_and_a_repeated_line_is_harmless(tool, tmp_path):
    lines = tool.batch("mmtom_qa", *SAMPLE)
    errors = [
        {"custom_id": lines[0]["custom_id"], "response": None, "error": {"code": "batch_expired"}},
        {"custom_id": lines[1]["custom_id"], "response": {"status_code": 429, "body": {}}, "error": None},
    ]
    files = [
        write(tmp_path / "out", [result(line, "a") for line in lines[2:]]),
        write(tmp_path / "err", errors),
    ]
    assert "2 failed" in tool.score("mmtom_qa", files, *SAMPLE, status=1)
    retry = write(tmp_path / "retry", [result(line, [{"type": "text", "text": "a"}]) for line in lines[:3]])
    assert scores(tool.score("mmtom_qa", [*files, retry], *SAMPLE), "mmtom_qa")["unanswered"] == 0


def test_replies_to_other_prompts_are_refused(tool):
    replies = [result(line, "a") for line in tool.batch("mmtom_qa", *SAMPLE, "--num_fewshot", 1)]
    assert "21 written for other prompts or settings" in tool.score("mmtom_qa", replies, *SAMPLE, status=1)
    replies = [row | {"reply": "a"} for row in tool.prompts("mmtom_qa_cot", *SAMPLE)]
    assert "21 written for other prompts or settings" in tool.score("mmtom_qa", replies, *SAMPLE, status=1)


def test_replies_beyond_the_limit_are_left_out(tool, caplog):
    replies = [result(line, "a") for line in tool.batch("mmtom_qa", *SAMPLE)]
    assert tool.score("mmtom_qa", replies, *SAMPLE, "--limit", 8)["n-samples"]["mmtom_qa"]["effective"] == 8
    assert "leaving out 13 replies" in caplog.text


def test_replies_that_ran_out_of_tokens_are_counted(tool, tmp_path, caplog, capsys):
    lines = tool.batch("mmtom_qa", *SAMPLE)
    contents = (
        [(None, "length")] * 5 + [("a, since \ud83d", "length")] * 2 + [("", "stop")] + [("b", "stop")] * 13
    )
    tool.score(
        "mmtom_qa", [result(line, *content) for line, content in zip(lines, contents, strict=True)], *SAMPLE
    )
    assert "7 of 21 replies were cut off" in caplog.text
    (run,) = load_runs([tmp_path / "runs"])
    assert [j["state"] for j in run.judgements[:9]] == ["unfinished"] * 5 + ["given"] * 2 + ["empty", "given"]
    main(["report", str(tmp_path / "runs")])
    flags = "33% of replies were cut off by their budget; 24% of replies are unfinished"
    assert flags in capsys.readouterr().out


@pytest.mark.parametrize("saved", ["an array", "utf-16 with blank lines", "csv", "a spreadsheet's"])
def test_files_as_people_save_them(tool, rows, tmp_path, saved):
    rows[0]["reply"], rows[1]["reply"] = "?", 'Well,\n"b"; I think'
    expected, path = tool.score("mmtom_qa", rows, *SAMPLE)["results"], tmp_path / "saved.json"
    if saved == "an array":
        path.write_text(
            json.dumps([{key.title(): value for key, value in row.items()} for row in rows], indent=2)
        )
    elif saved.startswith("utf"):
        path.write_text("\r\n\r\n".join(map(json.dumps, rows)), encoding="utf-16")
    else:
        with (path := tmp_path / "saved.CSV").open("w", newline="", encoding="utf-8-sig") as file:
            opening = (
                [["question_id", "reply"]] if saved == "csv" else [["My run"], [], ["Question_ID", "Reply "]]
            )
            csv.writer(file, delimiter="," if saved == "csv" else ";").writerows(
                [*opening, *(row.values() for row in rows), []]
            )
    assert tool.score("mmtom_qa", [path], *SAMPLE)["results"] == expected


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ({"question_id": "x", "prompt": "?"}, "row 1: expected question_id and reply"),
        ({"custom_id": "x", "body": {}}, "Name the file that holds the replies"),
        ({"question_id": "x", "reply": 3}, "a reply must be text"),
        ({"question_id": "x", "reply": ["a", "b"]}, "a reply must be text"),
        ({"question_id": 3, "reply": "a"}, "expected question_id and reply"),
    ],
)
def test_a_row_that_is_no_reply_is_named(tool, row, message):
    assert message in tool.score("mmtom_qa", [row], *SAMPLE, status=1)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["fantom_full_mc"], "Use its generative form, fantom_full."),
        (["mmtom_qa_bipalm"], "Use its generative form, mmtom_qa."),
        (["tinytom"], "It has no generative form"),
        (["tom_generate"], "Name one at a time: fantom_short, mmtom_qa, opentom"),
        (["opentoom"], "The nearest are: opentom"),
        (["opentom", "--format", "openai-batch"], "needs --model"),
        (["opentom", "--limit", "0"], "limit must be"),
        (["opentom", "--gen_kwargs", "max_gen_toks=many"], "one reply budget"),
    ],
)
def test_what_cannot_be_asked_is_refused(arguments, message, tmp_path, capsys):
    assert main(["prompts", *arguments, "--output", str(tmp_path / "prompts.jsonl"), *SAMPLE]) == 1
    assert message in capsys.readouterr().err


def test_repeats_get_numbered_ids_and_their_filter(tool, tmp_path):
    (tmp_path / "vote.yaml").write_text(
        f"include: {include_path()}/mmtom_qa/mmtom_qa.yaml\ntask: vote\ntag: mine\nrepeats: 3\n"
        "filter_list: [{name: none, filter: [{function: majority_vote}, {function: take_first}]}]\n"
    )
    flags = [*SAMPLE, "--include_path", tmp_path]
    gold = {
        question["question_id"]: question["target"] for question in load("mmtom_qa", data="sample").questions
    }
    ids = [row["question_id"] for row in tool.prompts("vote", *flags)]
    assert ids == [f"{name}@{number}" for name in gold for number in (1, 2, 3)]
    replies = [
        {"question_id": name, "reply": "c" if name.endswith("@1") else gold[name[:-2]]} for name in ids
    ]
    assert scores(tool.score("vote", replies, *flags), "vote")["acc"] == 1
