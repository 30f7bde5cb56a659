"""MMToM-QA, text only (Jin et al. 2024)."""

import hashlib
import json
import os
from collections import Counter
from pathlib import Path
from statistics import fmean
from typing import Any

import datasets


FILE = "mmtom_qa/questions.json"
COMMIT = "cba94f39369828bf6f6173d3b8fd36f128fa0926"
URL = f"https://raw.githubusercontent.com/chuanyangjin/MMToM-QA/{COMMIT}/Benchmark/questions.json"
SHA256 = "54a6b908f793f660554f31bc60ae04d58c289f057229f50f74ed696589c45ede"
TYPES = ("1.1", "1.2", "1.3", "2.1", "2.2", "2.3", "2.4")
CUE = "\nAnswer:"  # the authors end with a space, which spoils a base model's tokens
NOTHING_TO_SCORE = (
    "A metric cannot be computed, since no question counts towards it. "
    "Raise --limit, or take the metric out of metric_list."
)


def load(**metadata: Any) -> dict[str, datasets.Dataset]:
    return shuffled(make_docs(json_lines(fetch(FILE, URL, SHA256, metadata))))


def fetch(name: str, url: str, sha256: str, metadata: dict) -> Path:
    """The local copy that TOM_TASKS_DATA holds, or else the checked release."""
    folder = metadata.get("tom_data") or os.getenv("TOM_TASKS_DATA")
    if folder and Path(folder, name).is_file():
        return Path(folder, name)
    config = datasets.DownloadConfig(use_etag=False)  # the cache serves offline
    path = Path(datasets.DownloadManager(download_config=config).download(url))
    if hashlib.sha256(path.read_bytes()).hexdigest() != sha256:
        raise ValueError(f"{path} is not the release. Delete it and run again.")
    return path


def json_lines(path: Path) -> list[dict]:
    return [json.loads(line) for line in path.read_bytes().splitlines() if line.strip()]


def shuffled(docs: list[dict]) -> dict[str, datasets.Dataset]:
    """In a fixed random order of episodes, so that --limit takes a fair sample."""
    docs.sort(key=lambda doc: (digest(doc["story_id"]), digest(doc["question_id"])))
    return {"test": datasets.Dataset.from_list(docs)}


def digest(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:12]


def make_docs(rows: list[dict]) -> list[dict]:
    return with_unique_ids([make_doc(row) for row in rows])


def make_doc(row: dict) -> dict:
    return {
        "question_id": f"mmtom_qa/{row['episode']}/{digest(row['question'])}",
        "story_id": str(row["episode"]),
        "kind": "belief" if float(row["question_type"]) < 2 else "goal",
        "prompt": row["question"] + CUE,
        "target": row["answer"],
        "labels": {"type": str(row["question_type"])},
    }


def with_unique_ids(docs: list[dict]) -> list[dict]:
    seen: Counter[str] = Counter()
    for doc in docs:
        name = doc["question_id"]
        seen[name] += 1
        if seen[name] > 1:
            doc["question_id"] = f"{name}#{seen[name]}"
    return docs


def judge(doc: dict, answer: str) -> dict:
    """The authors' rule reads the first character."""
    read = answer[0].lower() if answer.startswith(tuple("abAB")) else None
    return {"gold": doc["target"], "read": read, "right": read == doc["target"]}


def items(judged: dict) -> dict:
    """Each metric's item, or None where the question does not count."""
    counts = {
        "acc": True,
        "acc_belief": judged["kind"] == "belief",
        "acc_goal": judged["kind"] == "goal",
        **{f"acc_type_{t.replace('.', '_')}": judged["type"] == t for t in TYPES},
    }
    return {name: float(judged["right"]) if counts[name] else None for name in counts}


def without_reasoning(reply: str) -> str:
    """What follows the last </think>. A block that never closes leaves nothing."""
    answer = reply.rpartition("</think>")[2].strip()
    return "" if "<think>" in answer else answer


def process_results(doc: dict, results: list[str]) -> dict:
    verdict = judge(doc, without_reasoning(results[0]))
    return items({"kind": doc["kind"], **doc["labels"], **verdict})


def counted(values: list) -> list:
    """The items of the questions that count towards a metric."""
    found = [value for value in values if value is not None]
    if not found:
        raise ValueError(NOTHING_TO_SCORE)
    return found


def mean(values: list[float | None]) -> float:
    return fmean(counted(values))
