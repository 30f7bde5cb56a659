"""BigToM (Gandhi et al. 2023): the questions are put together from 200 templates."""

import csv
import hashlib
import os
import random
from collections import defaultdict
from collections.abc import Iterator
from itertools import product
from pathlib import Path
from statistics import fmean
from typing import Any

import datasets


FILE = "bigtom/bigtom.csv"
COMMIT = "fe647d680bddb69f738519313bed625f9e93b549"
URL = f"https://raw.githubusercontent.com/cicl-stanford/procedural-evals-tom/{COMMIT}/data/bigtom/bigtom.csv"
SHA256 = "a14884fbff5b61d3fa194ab166764b553ab795fcb1359e69d1282eadf3011a46"
# The file has no header. `tb` and `fb` name the ending of a true and a false belief.
COLUMNS = (
    "story", "percept_tb", "percept_fb", "action_tb", "action_fb",
    "belief_question", "desire_question", "action_question",
    "belief_aware", "desire_aware", "action_aware",
    "belief_unaware", "desire_unaware", "action_unaware",
    "control_event", "control_tb", "control_fb", "source", "flag",
)  # fmt: skip
INFERENCES = ("forward_belief", "forward_action", "backward_belief")
OPENINGS = ("no_init", "init")
SYSTEM = (
    "Answer the questions based on the context. Keep your answer concise, few words "
    "are enough, maximum one sentence. Answer as 'Answer:<option>)<answer>'."
)
CUE = "\nAnswer:"  # ends a plain prompt; a chat model says it itself
NOTHING_TO_SCORE = (
    "A metric cannot be computed, since no question counts towards it. "
    "Raise --limit, or take the metric out of metric_list."
)


def load(control: bool = False, **metadata: Any) -> dict[str, datasets.Dataset]:
    with fetch(FILE, URL, SHA256, metadata).open(encoding="utf-8", newline="") as file:
        rows = list(csv.DictReader(file, COLUMNS, delimiter=";"))
    return shuffled(make_docs(rows, control))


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


def shuffled(docs: list[dict]) -> dict[str, datasets.Dataset]:
    """In a fixed random order of pairs, so that --limit takes a fair sample."""
    docs.sort(key=lambda doc: (digest(doc["group"]), digest(doc["question_id"])))
    return {"test": datasets.Dataset.from_list(docs)}


def digest(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:12]


def make_docs(rows: list[dict], control: bool) -> list[dict]:
    generator = random.Random(0)  # the authors' seed
    docs = []
    for number, row in enumerate(rows):
        order = [0, 1]
        generator.shuffle(order)
        for condition in conditions(row, number, control):
            docs.append(make_doc(row, number, order[0], control, condition))
    return docs


def conditions(row: dict, number: int, control: bool) -> Iterator[tuple[str, ...]]:
    """Each question's inference, opening, belief and story."""
    sentences = [f"{part}." for part in row["story"].split(".")[:5]]
    if len(sentences) < 5:
        found = f"found {row['story']!r:.60}. The file has no header"
        raise ValueError(f"row {number + 1}: expected five sentences first, {found}")
    event = f" {row['control_event']}" if control else sentences[4]
    for inference, opening, belief in product(INFERENCES, OPENINGS, ("tb", "fb")):
        if inference == "backward_belief":
            ending = row["action_fb" if control else f"action_{belief}"]
        else:
            ending = row[f"{'control' if control else 'percept'}_{belief}"]
        start = "".join(sentences[: 4 if opening == "init" else 3])
        yield inference, opening, belief, f"{start}{event} {ending}"
    if control:
        yield "percept_to_belief", "", "", "".join(sentences[:3])


def make_doc(
    row: dict, number: int, first_at: int, control: bool, condition: tuple
) -> dict:
    """`first_at` is where the authors' shuffle moves the option that they list first."""
    inference, opening, belief, story = condition
    topic = "action" if inference == "forward_action" else "belief"
    aware, unaware = row[f"{topic}_aware"], row[f"{topic}_unaware"]
    if belief:
        is_aware = belief == "tb" and not control
        options, gold = [aware, unaware] if is_aware else [unaware, aware], first_at
    else:
        # Their script lists a percept question's aware answer first, as if it were right.
        options, gold = [aware, unaware], 1 - first_at
    if first_at == 1:
        options.reverse()
    prefix = "bigtom/control" if control else "bigtom"
    pair = f"{prefix}/{number}/{inference}/{opening}".rstrip("/")
    ask = row[f"{topic}_question"]
    listing = f"a){options[0]}\nb){options[1]}"
    return {
        "question_id": f"{pair}/{belief}".rstrip("/"),
        "story_id": str(number),
        "group": pair,
        "control": control,
        "story": story,
        "ask": ask,
        "system": SYSTEM,
        "prompt": f"Story: {story}\nQuestion: {ask}\nChoose one of the following:\n{listing}{CUE}",
        "cue": CUE,
        "target": f"{'ab'[gold]}){options[gold]}",
        "choices": options,
        "gold": gold,
        "labels": {"inference": inference, "opening": opening, "belief": belief},
    }


def judge(doc: dict, answer: str) -> dict:
    """The authors' rule: the reply holds the right letter and its bracket."""
    gold = "ab"[doc["gold"]]
    named = [letter for letter in "ab" if f"{letter})" in answer.lower()]
    read = gold if gold in named else next(iter(named), None)
    return {"gold": gold, "read": read, "right": gold in named}


def items(judged: dict) -> dict:
    """Each metric's item, or None where the question does not count."""
    right, belief = float(judged["right"]), judged["belief"]
    cell = f"{judged['inference']}_{judged['opening']}"
    pair = [f"{judged['story_id']}/{cell}", 2, right] if belief else None
    cells = ("_".join(parts) for parts in product(INFERENCES, OPENINGS))
    return {
        "acc_tb_and_fb": pair,
        **{f"acc_{name}_tb_and_fb": pair if name == cell else None for name in cells},
        "acc": right if belief else None,
        **{f"acc_{name}": right if name == belief else None for name in ("tb", "fb")},
        "acc_percept_to_belief": None if belief else right,
    }


def without_reasoning(reply: str) -> str:
    """What follows the last </think>. A block that never closes leaves nothing."""
    answer = reply.rpartition("</think>")[2].strip()
    return "" if "<think>" in answer else answer


def process_results(doc: dict, results: list[str]) -> dict:
    found = items(doc | doc["labels"] | judge(doc, without_reasoning(results[0])))
    if not doc["control"]:
        del found["acc_percept_to_belief"]
    return found


def counted(values: list) -> list:
    """The items of the questions that count towards a metric."""
    found = [value for value in values if value is not None]
    if not found:
        raise ValueError(NOTHING_TO_SCORE)
    return found


def mean(values: list[float | None]) -> float:
    return fmean(counted(values))


def set_share(values: list) -> float:
    """The share of pairs with every answer right. An item is [name, size, right]."""
    sets = defaultdict(list)
    for name, size, right in counted(values):
        sets[name, size].append(right)
    # If --limit splits a set, it is skipped.
    return mean([all(got) for (_, size), got in sets.items() if len(got) == size])
