"""ExploreToM (Sclar et al. 2025): the released sample, or any rows with its columns."""

import csv
import hashlib
import importlib
import os
import re
import sys
from collections import Counter
from functools import lru_cache
from pathlib import Path
from statistics import fmean
from types import ModuleType
from typing import Any

import datasets
from huggingface_hub import hf_hub_download


FILE = "exploretom/ExploreToM-data-sample.csv"
REPO, REVISION = "facebook/ExploreToM", "a4ac6f257e0034945f829716047ae6306dc625a0"
ORDERS = {"1": "1st", "2": "2nd", "-1": "factual"}
LABELS = {
    "yes_no": ["yes", "no"],
    "knowledge": ["knows about it", "does not know about it"],
}
ROOM = r"(?:\b[A-Z]\w* (?:entered|left)|also located in) the ([^.,]+)|to the ([^.,]+), leaving the"
CONTAINER = r".* to the ([^.,]+), which is also located"
NOTHING_TO_SCORE = (
    "A metric cannot be computed, since no question counts towards it. "
    "Raise --limit, or take the metric out of metric_list."
)


def load(story: str = "story_structure", **metadata: Any) -> dict:
    with fetch(metadata).open(encoding="utf-8-sig") as file:
        return shuffled(make_docs(list(csv.DictReader(file)), story))


def fetch(metadata: dict) -> Path:
    """The local copy that TOM_TASKS_DATA holds, or else the release."""
    folder = metadata.get("tom_data") or os.getenv("TOM_TASKS_DATA")
    if folder and Path(folder, FILE).is_file():
        return Path(folder, FILE)
    name = Path(FILE).name
    return Path(hf_hub_download(REPO, name, repo_type="dataset", revision=REVISION))


def shuffled(docs: list[dict]) -> dict[str, datasets.Dataset]:
    """In a fixed random order of stories, so that --limit takes a fair sample."""
    docs.sort(key=lambda doc: (digest(doc["story_id"]), digest(doc["question_id"])))
    return {"test": datasets.Dataset.from_list(docs)}


def digest(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:12]


def make_docs(rows: list[dict], story: str = "story_structure") -> list[dict]:
    """`story` is the column that holds the story's text."""
    docs = [make_doc(row, row[story], number) for number, row in enumerate(rows, 1)]
    return with_unique_ids(docs)


def with_unique_ids(docs: list[dict]) -> list[dict]:
    seen: Counter[str] = Counter()
    for doc in docs:
        name = doc["question_id"]
        seen[name] += 1
        if seen[name] > 1:
            doc["question_id"] = f"{name}#{seen[name]}"
    return docs


@lru_cache(maxsize=1024)
def places_in(structure: str) -> dict[str, list[str]]:
    """The rooms and containers that a story names, in order of first mention."""
    rooms = [entered or carried for entered, carried in re.findall(ROOM, structure)]
    puts = (re.match(CONTAINER, sentence) for sentence in structure.split(". "))
    containers = [put[1] for put in puts if put]
    return {"room": [*dict.fromkeys(rooms)], "container": [*dict.fromkeys(containers)]}


def kind_of(ask: str) -> str:
    if place := re.match(r"In which (room|container)\b", ask):
        return place[1]
    return "knowledge" if "(knows about it" in ask else "yes_no"


def make_doc(row: dict, story: str, number: int) -> dict:
    ask, story_id = row["question"], row["sprop=global_idx"]
    kind = kind_of(ask)
    places = places_in(row["story_structure"])
    choices = (places | LABELS)[kind]
    answer = row["expected_answer"].strip().lower()
    golds = [choice for choice in choices if choice.lower() == answer]
    if not golds:
        found = f"expected one of {choices}, found {answer!r:.60}"
        raise ValueError(f"row {number}, field 'expected_answer': {found}")
    order = ORDERS[row["qprop=nth_order"]]
    # The release flags every factual question as interesting.
    flagged = row["qprop=non_unique_mental_state"].lower() == "true"
    return {
        "question_id": f"exploretom/{story_id}/{digest(ask)}",
        "story_id": story_id,
        "kind": kind,
        "story": story,
        "ask": ask,
        "prompt": f"{story}\n{ask} Short Answer.",
        "target": golds[0],
        "choices": choices,
        "labels": {
            "order": order,
            "interesting": flagged and order != "factual",
            "story_type": (row.get("param=story_type") or "").strip().lower(),
        },
        "extra": {"other_places": places["container" if kind == "room" else "room"]},
    }


def judge(doc: dict, answer: str, read: str | None) -> dict:
    """The authors' rule passes most echoes of the question, so `read` stands beside it."""
    gold = doc["target"]
    contained = gold.lower() in answer.lower()
    return {
        "gold": gold,
        "read": read,
        "right": read == gold,
        "read_authors": gold if contained else None,
        "right_authors": contained,
    }


def items(judged: dict) -> dict:
    """Each metric's item, or None where the question does not count."""
    counts = {f"acc_{order}": judged["order"] == order for order in ORDERS.values()}
    counts |= {"acc": True, "acc_interesting": judged["interesting"]}
    right = float(judged["right"])
    found = {name: right if counts[name] else None for name in counts}
    return found | {"acc_substring": float(judged["right_authors"])}


def load_reader(name: str) -> ModuleType:
    """A module of readers/. lm-eval loads this file by path, so it has no package."""
    package = "exploretom_readers"
    if package not in sys.modules:
        sys.modules[package] = ModuleType(package)
        sys.modules[package].__path__ = [str(Path(__file__).with_name("readers"))]
    return importlib.import_module(f"{package}.{name}")


def without_reasoning(reply: str) -> str:
    """What follows the last </think>. A block that never closes leaves nothing."""
    answer = reply.rpartition("</think>")[2].strip()
    return "" if "<think>" in answer else answer


def process_results(doc: dict, results: list[str]) -> dict:
    answer = without_reasoning(results[0])
    own_words = load_reader("echo").without_story(answer, doc["story"])
    if doc["kind"] == "yes_no":
        read = load_reader("yes_no").read_yes_no(own_words, doc["ask"])
    elif doc["kind"] == "knowledge":
        read = load_reader("labels").read_knowledge(own_words, doc["ask"])
    else:
        read_place, others = (
            load_reader("places").read_place,
            doc["extra"]["other_places"],
        )
        read = read_place(own_words, doc["choices"], doc["ask"], others)
    return items(doc["labels"] | judge(doc, answer, read))


def counted(values: list) -> list:
    """The items of the questions that count towards a metric."""
    found = [value for value in values if value is not None]
    if not found:
        raise ValueError(NOTHING_TO_SCORE)
    return found


def mean(values: list[float | None]) -> float:
    return fmean(counted(values))
