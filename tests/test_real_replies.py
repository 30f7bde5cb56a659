"""Our reading of what capable models really replied, against model-labelled readings and published scores."""

import hashlib
import json
from collections import Counter
from functools import cache
from pathlib import Path

import pytest

import tom_tasks
from tests.support import EMBEDDER, SHARED, needs_shared, scores
from tom_tasks.cli import main
from tom_tasks.metrics.readers.labels import read_label
from tom_tasks.metrics.readers.letters import read_letter
from tom_tasks.metrics.readers.names import read_names
from tom_tasks.metrics.readers.places import read_place
from tom_tasks.metrics.readers.yes_no import read_yes_no
from tom_tasks.metrics.replies import answer_text
from tom_tasks.metrics.unfinished import breaks_off_unanswered
from tom_tasks.yaml.opentom import pack as opentom

pytestmark = needs_shared
ROOT = Path(__file__).parents[1]
PUBLISHED = {"gpt-4o": 69.0, "qwen2.5-7b": 52.2, "qwen2.5-0.5b": 30.3, "qwen2.5-7b-rl": 83.3}


def rows_of(name):
    return [json.loads(line) for line in (SHARED / f"replies/{name}.jsonl").read_text().splitlines()]


@cache
def real_task(name, folder="data"):
    return tom_tasks.load(name, data=SHARED / folder, embedder=EMBEDDER)


def assert_documented(page, *cells):
    row = f"| {' | '.join(map(str, cells))} |"
    assert row in (ROOT / page).read_text(), f"{page} lacks the row {row}"


def assert_agreement(rows, readings, expected):
    """`readings` has (ours, labelled) for each row. The last figure counts wrong options."""
    asked = Counter(row["sample"] for row in rows)
    right = Counter(row["sample"] for row, pair in zip(rows, readings, strict=True) if pair[0] == pair[1])
    wrong = sum(bool(ours) and ours != labelled for ours, labelled in readings)
    assert (*(f"{right[sample]} of {asked[sample]}" for sample in ("random", "hard")), wrong) == expected
    assert_documented("benchmarks/README.md", *expected)


def our_reading(row, text):
    options, question = row["options"], row["question"]
    if row["kind"] == "place":
        place = read_place(text, options, question, row.get("rooms") or ())
        return place if place in options else None  # a room is no option
    if row["kind"] == "names":
        return sorted(read_names(text, options))
    if row["kind"] == "letter":
        return read_letter(text, options)
    return read_label(text, options, question) if row["kind"] == "label" else read_yes_no(text, question)


def test_replies_to_several_benchmarks_are_read_as_labelled():
    rows, readings = rows_of("real_replies"), []
    for row in rows:
        text = answer_text(row["reply"])
        labelled = sorted(row["reading"] or []) if row["kind"] == "names" else row["reading"]
        readings.append((our_reading(row, text), labelled))
        if labelled:
            assert not breaks_off_unanswered(text, lambda part, row=row: our_reading(row, part))
    assert_agreement(rows, readings, ("349 of 350", "85 of 86", 1))


def test_replies_to_opentom_are_read_as_labelled():
    task, rows, readings = real_task("opentom"), rows_of("opentom_more"), []
    by_key = {hashlib.sha256(q["prompt"].encode()).hexdigest()[:16]: q for q in task.questions}
    for row in rows:
        question = by_key[row["key"]]
        judgement = task.judge(question["question_id"], row["reply"])
        ours = judgement["read"]
        if ours and question["kind"] == "loc_fine":  # its labels are the places' names
            ours = question["choices"][opentom.utils.CLASSES["loc_fine"].index(ours)]
        readings.append((ours, row["reading"]))
        assert judgement["state"] == "given" or not row["reading"]
    assert_agreement(rows, readings, ("101 of 102", "81 of 83", 1))


def test_replies_to_tombench_are_read_as_labelled():
    rows, readings = rows_of("tombench_replies"), []
    for row in rows:
        task, name = real_task(row["task"]), row["question_id"]
        judgement = task.judge(name, row["reply"])
        readings.append((judgement["read"], row["letter"] and task.judge(name, row["letter"])["read"]))
        assert judgement["state"] == "given" or not row["letter"]
    assert_agreement(rows, readings, ("59 of 59", "36 of 37", 1))


def is_read_as_labelled(row):
    task = real_task(row["task"], f"replies/{row['data']}" if "data" in row else "data")
    judgement = task.judge(row["question_id"], row.get("reply"))
    if row["kind"] == "belief_dist":
        return judgement["right"] == row["right"]
    read, says = judgement["read"], row["says"]
    if row["kind"].endswith("_list"):
        says = ", ".join(sorted(says))
    elif says and row["task"] == "tombench":  # the label is a letter of that request's order
        says = task.judge(row["question_id"], says)["read"]
    elif says and row["kind"] == "loc_fine":
        (question,) = (q for q in task.questions if q["question_id"] == row["question_id"])
        says = opentom.utils.CLASSES["loc_fine"][question["choices"].index(says)]
    return str(read).lower() == str(says).lower()


def test_replies_of_every_kind_are_read_as_labelled():
    rows = rows_of("blind")
    agreed = f"{sum(map(is_read_as_labelled, rows))} of {len(rows)}"
    assert agreed == "395 of 401"
    assert agreed in (ROOT / "benchmarks/README.md").read_text()


@pytest.mark.parametrize("run", PUBLISHED)
def test_a_published_run_gets_its_score_to_within_a_point(run, tmp_path):
    options = json.dumps({"tom_data": str(SHARED / "data")})
    replies = SHARED / f"replies/hitom_runs/{run}.jsonl"
    assert main(["score", "hitom", str(replies), f"--metadata={options}", f"--output_path={tmp_path}"]) == 0
    found = scores(json.loads(next(tmp_path.rglob("results_*")).read_text()), "hitom")
    assert 100 * found["acc"] == pytest.approx(PUBLISHED[run], abs=1)
    if run == "gpt-4o":
        assert round(found["acc_authors"], 3) == 0.978
    ours = (f"{100 * found[metric]:.1f}" for metric in ("acc", "acc_authors"))
    assert_documented("README.md", PUBLISHED[run], *ours)


def test_the_judge_finds_unfinished_reasoning_with_no_marker_to_go_by():
    task, rewarded, unfinished = real_task("hitom"), 0, 0
    for row in rows_of("hitom_runs/qwen2.5-7b-rl"):
        untold, told = (
            task.judge(row["question_id"], row["reply"], opened=opened) for opened in (None, True)
        )
        if "</think>" in row["reply"]:
            assert untold == told
        else:
            assert told["state"] == "unfinished"
            unfinished += 1
            rewarded += untold["right"]
    assert (rewarded, unfinished) == (2, 20)
    assert "2 of the 20" in (ROOT / "benchmarks/README.md").read_text()


def test_chinese_forms_of_choosing_and_rejecting():
    task = real_task("tombench_zh")
    for row in map(json.loads, (SHARED / "faults/chinese-forms.jsonl").read_text().splitlines()):
        expected = row["expected"] and task.judge(row["question_id"], row["expected"])["read"]
        assert task.judge(row["question_id"], row["reply"])["read"] == expected, row["reply"]
