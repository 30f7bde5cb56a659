"""BigToM (Gandhi et al. 2023): the questions are put together from 200 templates."""

import csv
import hashlib
import math
import os
import random
from collections import defaultdict
from collections.abc import Callable, Iterator
from itertools import product
from pathlib import Path
from typing import Any

import datasets
import numpy as np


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


def read_file(name: str, folder: str | None) -> list[dict]:
    path = Path(folder or "", name)
    if not (folder and path.is_file()):
        config = datasets.DownloadConfig(use_etag=False)  # the cache serves offline
        path = Path(datasets.DownloadManager(download_config=config).download(URL))
        if hashlib.sha256(path.read_bytes()).hexdigest() != SHA256:
            raise ValueError(f"{path} is not the release. Delete it and run again.")
    with path.open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file, COLUMNS, delimiter=";"))


def load(control: bool = False, read: Callable = read_file, **metadata: Any) -> dict:
    rows = read(FILE, metadata.get("tom_data") or os.getenv("TOM_TASKS_DATA"))
    generator, docs = random.Random(0), []
    for number, row in enumerate(rows):
        generator.shuffle(order := [0, 1])
        for asked in conditions(row, number, control):
            docs.append(make_doc(row, number, order[0], control, *asked))
    # Shuffled by pair, so that --limit takes a fair sample.
    docs.sort(key=lambda doc: (digest(doc["group"]), digest(doc["question_id"])))
    return {"test": datasets.Dataset.from_list(docs)}


def digest(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:12]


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


def make_doc(row: dict, number: int, swapped: int, control: bool, *asked: str) -> dict:
    inference, opening, belief, story = asked
    topic = "action" if inference == "forward_action" else "belief"
    ask, aware = row[f"{topic}_question"], row[f"{topic}_aware"]
    # The authors' script lists a percept question's aware answer first, as if it were right.
    aware_first = not belief or (belief == "tb" and not control)
    aware_at = swapped if aware_first else 1 - swapped
    options = [aware, row[f"{topic}_unaware"]][:: -1 if aware_at else 1]
    gold = swapped if belief else 1 - aware_at
    pair = f"bigtom/{'control/' * control}{number}/{inference}/{opening}".rstrip("/")
    listing = f"a){options[0]}\nb){options[1]}"
    return {
        "question_id": f"{pair}/{belief}".rstrip("/"),
        "story_id": str(number),
        "group": pair,
        "kind": topic if belief else "percept",
        "system": SYSTEM,
        "prompt": f"Story: {story}\nQuestion: {ask}\nChoose one of the following:\n{listing}{CUE}",
        "cue": CUE,
        "story_span": [len("Story: "), len("Story: ") + len(story)],
        "ask": ask,
        "target": f"{'ab'[gold]}){options[gold]}",
        "choices": options,
        "gold": gold,
        "labels": {"inference": inference, "opening": opening, "belief": belief},
        "extra": {"aware": aware_at},
    }


def judge(doc: dict, answer: str) -> dict:
    """The authors' rule: the reply holds the right letter and its bracket."""
    gold, named = "ab"[doc["gold"]], [x for x in "ab" if f"{x})" in answer.lower()]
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
        **({} if belief else {"acc_percept_to_belief": right}),
    }


def process_results(doc: dict, results: list[str]) -> dict:
    answer = results[0].rpartition("</think>")[2].strip()
    verdict = judge(doc, "" if "<think>" in answer else answer)
    return items(doc | doc["labels"] | verdict)


def mean(values: list[float | None]) -> float | str:
    counted = [value for value in values if value is not None]
    return sum(counted) / len(counted) if counted else "N/A"


class SetShare:
    """The share of whole sets with every answer right. An item is [set, size, right]."""

    def tally(self, values: list) -> list[float]:
        sets = defaultdict(list)
        for name, size, right in values:
            sets[name, size].append(right)
        whole = [math.prod(got) for (_, size), got in sets.items() if len(got) == size]
        return [sum(whole), len(whole)]

    def score(self, counts: np.ndarray) -> np.ndarray:
        return counts[..., 0] / np.where(counts[..., 1] > 0, counts[..., 1], np.nan)

    def __call__(self, values: list) -> float | str:
        right, count = self.tally([value for value in values if value is not None])
        return right / count if count else "N/A"


set_share = SetShare()
