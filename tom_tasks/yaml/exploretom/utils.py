"""ExploreToM (Sclar et al. 2025): the released sample, or any rows with its columns."""

import csv
import hashlib
import importlib
import os
import re
import sys
from collections import Counter
from collections.abc import Callable
from functools import cache, lru_cache
from pathlib import Path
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
READERS = "exploretom_readers"


def read_file(name: str, folder: str | None) -> list[dict]:
    path = Path(folder or "", name)
    if not (folder and path.is_file()):
        pin: dict = {"repo_type": "dataset", "revision": REVISION}
        path = Path(hf_hub_download(REPO, path.name, **pin))
    with path.open(encoding="utf-8-sig") as file:
        return list(csv.DictReader(file))


def load(
    story: str = "story_structure", read: Callable = read_file, **metadata: Any
) -> dict:
    rows = read(FILE, metadata.get("tom_data") or os.getenv("TOM_TASKS_DATA"))
    docs = make_docs(rows, story)
    # Shuffled by story, so that --limit takes a fair sample.
    docs.sort(key=lambda doc: (digest(doc["group"]), digest(doc["question_id"])))
    return {"test": datasets.Dataset.from_list(docs)}


def digest(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:12]


def make_docs(rows: list[dict], story: str = "story_structure") -> list:
    docs = [make_doc(row, row[story], number) for number, row in enumerate(rows, 1)]
    seen: Counter[str] = Counter()
    for doc in docs:
        seen[doc["question_id"]] += 1
        if (count := seen[doc["question_id"]]) > 1:
            doc["question_id"] += f"#{count}"
    return docs


@lru_cache(maxsize=1024)
def places_in(structure: str) -> dict[str, list[str]]:
    """The rooms and containers that a story names, in order of first mention."""
    rooms = [entered or carried for entered, carried in re.findall(ROOM, structure)]
    puts = (re.match(CONTAINER, sentence) for sentence in structure.split(". "))
    containers = [put[1] for put in puts if put]
    return {"room": [*dict.fromkeys(rooms)], "container": [*dict.fromkeys(containers)]}


def make_doc(row: dict, story: str, number: int) -> dict:
    ask, story_id = row["question"], row["sprop=global_idx"]
    places, order = places_in(row["story_structure"]), ORDERS[row["qprop=nth_order"]]
    asked = re.match(r"In which (room|container)\b", ask)
    kind = asked[1] if asked else "knowledge" if "(knows about it" in ask else "yes_no"
    choices, answer = (places | LABELS)[kind], row["expected_answer"].strip().lower()
    golds = [at for at, choice in enumerate(choices) if choice.lower() == answer]
    if not golds:
        found = f"expected one of {choices}, found {answer!r:.60}"
        raise ValueError(f"row {number}, field 'expected_answer': {found}")
    # The release flags every factual question as interesting.
    flagged = row["qprop=non_unique_mental_state"].lower() == "true"
    return {
        "question_id": f"exploretom/{story_id}/{digest(ask)}",
        "story_id": story_id,
        "group": story_id,
        "kind": kind,
        "prompt": f"{story}\n{ask} Short Answer.",
        "story_span": [0, len(story)],
        "ask": ask,
        "person": "",
        "target": choices[golds[0]],
        "choices": choices,
        "gold": golds[0],
        "labels": {
            "order": order,
            "interesting": flagged and order != "factual",
            "story_type": row.get("param=story_type") or "",
        },
        "extra": {"other_places": places["container" if kind == "room" else "room"]},
    }


@cache
def reader(name: str) -> Any:
    """A module of readers/. lm-eval loads this file by path, so it has no package."""
    if READERS not in sys.modules:
        package = sys.modules[READERS] = ModuleType(READERS)
        package.__path__ = [str(Path(__file__).with_name("readers"))]
    return importlib.import_module(f"{READERS}.{name}")


def judge(doc: dict, answer: str) -> dict:
    """The authors' rule passes most echoes of the question, so a reader stands by it."""
    ask, gold, others = doc["ask"], doc["target"], doc["extra"]["other_places"]
    story = doc["prompt"][slice(*doc["story_span"])]
    own_words = reader("echo").without_story(answer, story)
    if doc["kind"] == "yes_no":
        read = reader("yes_no").read_yes_no(own_words, ask)
    elif doc["kind"] == "knowledge":
        read = reader("labels").read_knowledge(own_words, ask)
    else:
        read = reader("places").read_place(own_words, doc["choices"], ask, others)
    contained = gold.lower() in answer.lower()
    theirs = {"read_authors": gold if contained else None, "right_authors": contained}
    return {"gold": gold, "read": read, "right": read == gold} | theirs


def items(judged: dict) -> dict:
    """Each metric's item, or None where the question does not count."""
    counts = {f"acc_{order}": judged["order"] == order for order in ORDERS.values()}
    counts |= {"acc": True, "acc_interesting": judged["interesting"]}
    right = float(judged["right"])
    found = {name: right if counts[name] else None for name in counts}
    return found | {"acc_substring": float(judged["right_authors"])}


def process_results(doc: dict, results: list[str]) -> dict:
    answer = results[0].rpartition("</think>")[2].strip()
    return items(doc["labels"] | judge(doc, "" if "<think>" in answer else answer))


def mean(values: list[float | None]) -> float | str:
    counted = [value for value in values if value is not None]
    return sum(counted) / len(counted) if counted else "N/A"
