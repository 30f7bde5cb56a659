"""MMToM-QA, text only (Jin et al. 2024)."""

import hashlib
import json
import os
import re
from collections import Counter
from collections.abc import Callable
from pathlib import Path
from typing import Any

import datasets


FILE = "mmtom_qa/questions.json"
COMMIT = "cba94f39369828bf6f6173d3b8fd36f128fa0926"
URL = f"https://raw.githubusercontent.com/chuanyangjin/MMToM-QA/{COMMIT}/Benchmark/questions.json"
SHA256 = "54a6b908f793f660554f31bc60ae04d58c289f057229f50f74ed696589c45ede"
TYPES = ("1.1", "1.2", "1.3", "2.1", "2.2", "2.3", "2.4")


def read_file(name: str, folder: str | None) -> list[dict]:
    path = Path(folder or "", name)
    if not (folder and path.is_file()):
        config = datasets.DownloadConfig(use_etag=False)  # the cache serves offline
        path = Path(datasets.DownloadManager(download_config=config).download(URL))
        if hashlib.sha256(path.read_bytes()).hexdigest() != SHA256:
            raise ValueError(f"{path} is not the release. Delete it and run again.")
    return [json.loads(line) for line in path.read_bytes().splitlines() if line.strip()]


def load(read: Callable = read_file, **metadata: Any) -> dict[str, datasets.Dataset]:
    rows = read(FILE, metadata.get("tom_data") or os.getenv("TOM_TASKS_DATA"))
    docs = [make_doc(row) for row in rows]
    seen: Counter[str] = Counter()
    for doc in docs:
        seen[doc["question_id"]] += 1
        if (count := seen[doc["question_id"]]) > 1:
            doc["question_id"] += f"#{count}"
    # Shuffled by episode, so that --limit takes a fair sample.
    docs.sort(key=lambda doc: (digest(doc["group"]), digest(doc["question_id"])))
    return {"test": datasets.Dataset.from_list(docs)}


def digest(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:12]


def make_doc(row: dict) -> dict:
    text, episode = row["question"], str(row["episode"])
    story, marker, ask = text.rpartition("Question:")
    first, _, second = ask.partition("(a)")[2].partition("(b)")
    statements = [first.strip(), second.partition("Please respond")[0].strip()]
    actor = re.search(r"Actions taken by (\w+)", text)
    return {
        "question_id": f"mmtom_qa/{episode}/{digest(text)}",
        "story_id": episode,
        "group": episode,
        "kind": "belief" if float(row["question_type"]) < 2 else "goal",
        # The authors end with a space, which spoils a base model's tokenization.
        "prompt": f"{text}\nAnswer:",
        "story_span": [0, len(story.rstrip() if marker else text)],
        "ask": ask.strip(),
        "person": actor[1] if actor else "",
        "target": row["answer"],
        "choices": ["a", "b"],
        "gold": "ab".index(row["answer"]),
        "labels": {"type": str(row["question_type"])},
        "extra": {"statements": statements},
    }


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


def process_results(doc: dict, results: list[str]) -> dict:
    answer = results[0].rpartition("</think>")[2].strip()
    verdict = judge(doc, "" if "<think>" in answer else answer)
    return items({"kind": doc["kind"], **doc["labels"], **verdict})


def mean(values: list[float | None]) -> float | str:
    counted = [value for value in values if value is not None]
    return sum(counted) / len(counted) if counted else "N/A"
