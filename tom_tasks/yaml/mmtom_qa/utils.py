"""MMToM-QA, text only (Jin et al. 2024)."""

from typing import Any

from tom_tasks.metrics.documents import (
    Splits,
    as_splits,
    short_hash,
    story_of,
    with_unique_ids,
)
from tom_tasks.metrics.likelihood import likeliest
from tom_tasks.metrics.readers.echo import without_story
from tom_tasks.metrics.readers.letters import read_letter
from tom_tasks.metrics.stock import aggregations
from tom_tasks.metrics.stock.aggregations import with_stderr
from tom_tasks.metrics.stock.files import fetch, json_lines
from tom_tasks.metrics.stock.judging import judge_likelihoods, judge_reply
from tom_tasks.metrics.verdicts import by_authors, with_our_reading


FILE = "mmtom_qa/questions.json"
COMMIT = "cba94f39369828bf6f6173d3b8fd36f128fa0926"
URL = f"https://raw.githubusercontent.com/chuanyangjin/MMToM-QA/{COMMIT}/Benchmark/questions.json"
SHA256 = "54a6b908f793f660554f31bc60ae04d58c289f057229f50f74ed696589c45ede"
TYPES = ("1.1", "1.2", "1.3", "2.1", "2.2", "2.3", "2.4")
CUE = "\nAnswer:"  # the authors end with a space, which spoils a base model's tokens


def load(data_dir: str | None = None, **_: Any) -> Splits:
    docs = make_docs(json_lines(fetch(FILE, URL, SHA256, data_dir)))
    return as_splits([doc | parts_of(doc) for doc in docs])


def make_docs(rows: list[dict]) -> list[dict]:
    return with_unique_ids([make_doc(row) for row in rows])


def make_doc(row: dict) -> dict:
    return {
        "question_id": f"mmtom_qa/{row['episode']}/{short_hash(row['question'])}",
        "story_id": str(row["episode"]),
        "kind": "belief" if float(row["question_type"]) < 2 else "goal",
        "prompt": row["question"] + CUE,
        "target": row["answer"],
        "labels": {"type": str(row["question_type"])},
    }


def parts_of(doc: dict) -> dict:
    """The release has the story, the question and its two statements in one text."""
    whole = doc["prompt"].removesuffix(CUE)
    story, marker, ask = whole.rpartition("Question:")
    first, _, second = ask.partition("(a)")[2].partition("(b)")
    statements = [first.strip(), second.partition("Please respond")[0].strip()]
    return {
        "story": story.rstrip() if marker else whole,
        "ask": ask.strip(),
        "choices": ["a", "b"],
        "gold": "ab".index(doc["target"]),
        "extra": {"statements": statements},
    }


def judge(doc: dict, answer: str) -> dict:
    """The authors' rule reads the first character."""
    read = answer[0].lower() if answer.startswith(tuple("abAB")) else None
    return {"gold": doc["target"], "read": read, "right": read == doc["target"]}


def our_reading(doc: dict, answer: str) -> str | None:
    return read_letter(without_story(answer, story_of(doc)), doc["extra"]["statements"])


def verdict(doc: dict, answer: str) -> dict:
    return with_our_reading(judge(doc, answer), our_reading(doc, answer))


def likelihood_verdict(doc: dict, log_likelihoods: list[float]) -> dict:
    return likeliest("ab", doc["gold"], log_likelihoods)


def items(judged: dict) -> dict:
    """Each metric's item, or None where the question does not count."""
    counts = {
        "acc": True,
        "acc_belief": judged["kind"] == "belief",
        "acc_goal": judged["kind"] == "goal",
        **{f"acc_type_{t.replace('.', '_')}": judged["type"] == t for t in TYPES},
    }
    return {name: float(judged["right"]) if counts[name] else None for name in counts}


def process_results(doc: dict, results: list[str]) -> dict:
    judged = judge_reply(doc, results[0], verdict)
    found = with_stderr(items(judged), besides=["acc"])
    return found | {"acc_authors": items(by_authors(judged))["acc"]}


def process_likelihoods(doc: dict, results: list[tuple]) -> dict:
    judged = judge_likelihoods(doc, results, likelihood_verdict)
    return with_stderr(items(judged), besides=["acc"])


# The aggregations that the YAML files name.
mean = aggregations.mean
stderr = aggregations.stderr
