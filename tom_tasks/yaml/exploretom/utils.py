"""ExploreToM (Sclar et al. 2025): the released sample, or any rows with its columns."""

import csv
import re
from functools import lru_cache
from typing import Any

from tom_tasks.metrics.documents import (
    Splits,
    as_splits,
    short_hash,
    story_of,
    with_unique_ids,
)
from tom_tasks.metrics.readers.echo import without_story
from tom_tasks.metrics.readers.labels import read_knowledge
from tom_tasks.metrics.readers.places import read_place
from tom_tasks.metrics.readers.yes_no import read_yes_no
from tom_tasks.metrics.stock import aggregations
from tom_tasks.metrics.stock.aggregations import with_stderr
from tom_tasks.metrics.stock.files import fetch_from_hub
from tom_tasks.metrics.stock.judging import judge_reply


FILE = "exploretom/ExploreToM-data-sample.csv"
REPO, REVISION = "facebook/ExploreToM", "a4ac6f257e0034945f829716047ae6306dc625a0"
ORDERS = {"1": "1st", "2": "2nd", "-1": "factual"}
LABELS = {
    "yes_no": ["yes", "no"],
    "knowledge": ["knows about it", "does not know about it"],
}
ROOM = r"(?:\b[A-Z]\w* (?:entered|left)|also located in) the ([^.,]+)|to the ([^.,]+), leaving the"
CONTAINER = r".* to the ([^.,]+), which is also located"


def load(story: str, data_dir: str | None = None, **_: Any) -> Splits:
    path = fetch_from_hub(FILE, REPO, REVISION, data_dir)
    with path.open(encoding="utf-8-sig") as file:
        return as_splits(make_docs(list(csv.DictReader(file)), story))


def make_docs(rows: list[dict], story: str = "story_structure") -> list[dict]:
    """`story` is the column that holds the story's text."""
    docs = [make_doc(row, row[story], number) for number, row in enumerate(rows, 1)]
    return with_unique_ids(docs)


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
        "question_id": f"exploretom/{story_id}/{short_hash(ask)}",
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


def our_reading(doc: dict, answer: str) -> str | None:
    own_words = without_story(answer, story_of(doc))
    if doc["kind"] == "yes_no":
        return read_yes_no(own_words, doc["ask"])
    if doc["kind"] == "knowledge":
        return read_knowledge(own_words, doc["ask"])
    return read_place(
        own_words, doc["choices"], doc["ask"], doc["extra"]["other_places"]
    )


def verdict(doc: dict, answer: str) -> dict:
    """The authors' rule looks for the right answer anywhere, so most echoes pass it."""
    gold, read = doc["target"], our_reading(doc, answer)
    contained = gold.lower() in answer.lower()
    return {
        "gold": gold,
        "read": read,
        "right": read == gold,
        "read_authors": gold if contained else None,
        "right_authors": contained,
        "unanswered": read is None,
        "disputed": (read == gold) != contained,
    }


def items(judged: dict) -> dict:
    """Each metric's item, or None where the question does not count."""
    counts = {f"acc_{order}": judged["order"] == order for order in ORDERS.values()}
    counts |= {"acc": True, "acc_interesting": judged["interesting"]}
    right = float(judged["right"])
    found = {name: right if counts[name] else None for name in counts}
    return found | {"acc_substring": float(judged["right_authors"])}


def process_results(doc: dict, results: list[str]) -> dict:
    judged = judge_reply(doc, results[0], verdict)
    return with_stderr(items(judged), besides=("acc", "acc_substring"))


# The aggregations that the YAML files name.
mean = aggregations.mean
stderr = aggregations.stderr
