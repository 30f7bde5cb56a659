"""ToMi (Le et al. 2019), prompted as in SimToM (Wilf et al. 2023)."""

import hashlib
import json
import math
import os
import re
import zipfile
from collections import Counter, defaultdict
from collections.abc import Callable
from pathlib import Path
from typing import Any

import datasets
import numpy as np


HOST = "https://raw.githubusercontent.com"
MENDED, ARCHIVE = "tomi/test_balanced.jsonl", "tomi/tomi_balanced_story_types.zip"
STORIES, TRACE = "tomi/fb_all_test.txt", "tomi/fb_all_test.trace"  # in the archive
URLS = {
    MENDED: f"{HOST}/shawnsihyunlee/simulatedtom/15cfd30b33dcad4fe64ed160eb6eb2417f9c5387/data/fixedtomi/test_balanced.jsonl",
    ARCHIVE: f"{HOST}/facebookresearch/ToMi/dea2bca9b366c41cdab0bd717353cc02453e193e/tomi_balanced_story_types.zip",
}
SHA256 = {
    MENDED: "f6c029c38366fe657123b422fb8e5604ca9cf9b0bba3b49c9fe5a6ad1b10a294",
    ARCHIVE: "d8389ecf09749b4a49c56752a8ce44afac8c3d363391b5c29c8fa7032613ece6",
}
TYPE = re.compile(r"memory|reality|(first|second)_order_[01]_(no_)?tom")
MOVE = re.compile(r"(\S+) moved the (.+) to the (.+)\.")


def fetch(name: str, folder: str | None) -> Path:
    path = Path(folder or "", name)
    if not (folder and path.is_file()):
        url = URLS[name]
        config = datasets.DownloadConfig(use_etag=False)  # the cache serves offline
        path = Path(datasets.DownloadManager(download_config=config).download(url))
        if hashlib.sha256(path.read_bytes()).hexdigest() != SHA256[name]:
            raise ValueError(f"{path} is not the release. Delete it and run again.")
    return path


def read_file(name: str, folder: str | None) -> list:
    if name == MENDED:
        lines = fetch(name, folder).read_bytes().splitlines()
        return [json.loads(line) for line in lines if line.strip()]
    if folder and Path(folder, name).is_file():
        return Path(folder, name).read_text("utf-8").splitlines()
    with zipfile.ZipFile(fetch(ARCHIVE, folder)) as archive:
        member = f"{Path(ARCHIVE).stem}/{Path(name).name}"
        return archive.read(member).decode().splitlines()


def load(original: bool = False, read: Callable = read_file, **metadata: Any) -> dict:
    folder = metadata.get("tom_data") or os.getenv("TOM_TASKS_DATA")
    if original:
        rows = original_rows(read(STORIES, folder), read(TRACE, folder))
    else:
        rows = read(MENDED, folder)
    sizes = Counter(row["story"] for row in rows)
    docs = [
        make_doc(row, number, sizes[row["story"]], original)
        for number, row in enumerate(rows, 1)
    ]
    # Shuffled by story, so that --limit takes a fair sample.
    docs.sort(key=lambda doc: (digest(doc["group"]), digest(doc["question_id"])))
    return {"test": datasets.Dataset.from_list(docs)}


def digest(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:12]


def original_rows(lines: list[str], trace: list[str]) -> list[dict]:
    """Each question repeats its story, and has a line of the trace."""
    rows: list[dict] = []
    told = []
    for line in lines:
        if "\t" not in line.strip():
            told.append(line.strip())
            continue
        if not (asked := re.match(r"\d+ (.+?)\t([^\t]*)", line.strip())):
            wanted = "a number, a space, the question, a tab and the answer"
            raise ValueError(f"question {len(rows) + 1}: expected {wanted}")
        question, answer = asked.groups()
        story, told = "\n".join(told), []
        if not all(places := places_in(story)):
            raise ValueError(f"question {len(rows) + 1}: its story moves no object")
        row = {"story": story, "question": question, "answer": answer.strip()}
        rows.append(row | {"containers": sorted(places)})
    if told or len(rows) != len(trace):
        counts = f"{len(rows)} whole questions, and the trace has {len(trace)} lines"
        raise ValueError(f"it has {counts}; one of the two may be cut short")
    types = [",".join(line.split(",")[-2:-1]) for line in trace]
    return [row | {"question_type": t} for row, t in zip(rows, types, strict=True)]


def places_in(story: str) -> tuple[str, str]:
    """The moved object's first place and its destination, or empty names."""
    move = MOVE.search(story)
    first = move and re.search(rf"The {re.escape(move[2])} is in the (.+)\.", story)
    return (first[1], move[3]) if move and first else ("", "")


def share_the_move(story: str, people: list[str]) -> bool:
    """Whether, from the move on, these people are ever all in the mover's room."""
    rooms: dict[str, str | None] = {}
    scene = None
    for line in story.splitlines():
        if step := re.search(r"(\S+) (entered|exited) the (.+)\.", line):
            rooms[step[1]] = step[3] if step[2] == "entered" else None
        elif move := MOVE.search(line):
            scene = rooms.get(move[1])
        if scene and all(rooms.get(person) == scene for person in people):
            return True
    return False


def make_doc(row: dict, number: int, story_size: int, original: bool) -> dict:
    story, ask, answer = row["story"], row["question"], row["answer"]
    choices, asked = row["containers"], TYPE.fullmatch(row["question_type"])
    if not asked:
        raise ValueError(f"question {number}: no type is {row['question_type']!r:.60}")
    if answer not in choices or len(set(choices)) != 2:
        raise ValueError(f"question {number}: {answer!r:.60} is not one of {choices}")
    order = {"first": "1st", "second": "2nd"}.get(asked[1], "")
    people, corrected = re.findall(r"(?<= )[A-Z]\w*", ask), answer
    if original and order == "2nd" and not share_the_move(story, people):
        corrected = places_in(story)[0]
    return {
        "question_id": f"tomi/{'2019/' * original}{number}",
        "story_id": digest(story),
        "group": digest(story),
        "kind": "belief" if order else asked[0],
        "prompt": f"{story}\n{ask}\nChoose from the following:\n{', '.join(choices)}\n",
        "story_span": [0, len(story)],
        "ask": ask,
        "person": people[0] if people else "",
        "target": answer,
        "choices": choices,
        "gold": choices.index(answer),
        "labels": {
            "order": order,
            "belief": ("tb" if asked[2] else "fb") if order else "",
            "corrected": corrected,
            "story_size": story_size if original else 0,
        },
    }


def judge(doc: dict, answer: str) -> dict:
    """SimToM's rule: the reply holds the right container's name."""
    gold, named = doc["target"], [c for c in doc["choices"] if c in answer.lower()]
    return {
        "gold": gold,
        "read": gold if gold in named else next(iter(named), None),
        "right": gold in named,
        "right_corrected": doc["labels"]["corrected"] in named,
    }


def items(judged: dict) -> dict:
    """Each metric's item, or None where the question does not count."""
    order, belief, right = judged["order"], judged["belief"], float(judged["right"])
    counts = {f"acc_{kind}": judged["kind"] == kind for kind in ("memory", "reality")}
    for asked in ("tb", "fb"):
        counts[f"acc_{asked}"] = belief == asked
        for nth in ("1st", "2nd"):
            counts[f"acc_{nth}_{asked}"] = (order, belief) == (nth, asked)
    found: dict = {name: right if counts[name] else None for name in counts}
    if size := judged["story_size"]:
        found["acc_corrected"] = float(judged["right_corrected"])
        found["acc_joint"] = [judged["story_id"], size, right]
    return found | {"acc": right}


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
