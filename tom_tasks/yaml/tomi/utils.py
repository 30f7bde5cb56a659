"""ToMi (Le et al. 2019), prompted as in SimToM (Wilf et al. 2023)."""

import hashlib
import json
import os
import re
import zipfile
from collections import Counter, defaultdict
from pathlib import Path
from statistics import fmean
from typing import Any

import datasets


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
NOTHING_TO_SCORE = (
    "A metric cannot be computed, since no question counts towards it. "
    "Raise --limit, or take the metric out of metric_list."
)


def load(original: bool = False, **metadata: Any) -> dict[str, datasets.Dataset]:
    if original:
        rows = original_rows(lines_of(STORIES, metadata), lines_of(TRACE, metadata))
    else:
        rows = json_lines(fetch(MENDED, URLS[MENDED], SHA256[MENDED], metadata))
    return shuffled(make_docs(rows, original))


def lines_of(name: str, metadata: dict) -> list[str]:
    """Those of a file of the archive."""
    path = fetch(name, URLS[ARCHIVE], SHA256[ARCHIVE], metadata)
    if not zipfile.is_zipfile(path):
        return path.read_text("utf-8").splitlines()
    with zipfile.ZipFile(path) as archive:
        member = f"{Path(ARCHIVE).stem}/{Path(name).name}"
        return archive.read(member).decode().splitlines()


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
    """In a fixed random order of stories, so that --limit takes a fair sample."""
    docs.sort(key=lambda doc: (digest(doc["story_id"]), digest(doc["question_id"])))
    return {"test": datasets.Dataset.from_list(docs)}


def digest(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:12]


def make_docs(rows: list[dict], original: bool) -> list[dict]:
    sizes = Counter(row["story"] for row in rows)
    return [
        make_doc(row, number, sizes[row["story"]], original)
        for number, row in enumerate(rows, 1)
    ]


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
        story = "\n".join(told)
        told = []
        places = places_in(story)
        if not all(places):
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


def people_in(ask: str) -> list[str]:
    return re.findall(r"(?<= )[A-Z]\w*", ask)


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
    corrected = answer
    if original and order == "2nd" and not share_the_move(story, people_in(ask)):
        corrected = places_in(story)[0]
    return {
        "question_id": f"tomi/2019/{number}" if original else f"tomi/{number}",
        "story_id": digest(story),
        "kind": "belief" if order else asked[0],
        "prompt": f"{story}\n{ask}\nChoose from the following:\n{', '.join(choices)}\n",
        "story": story,
        "ask": ask,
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
    gold = doc["target"]
    named = [choice for choice in doc["choices"] if choice in answer.lower()]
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


def without_reasoning(reply: str) -> str:
    """What follows the last </think>. A block that never closes leaves nothing."""
    answer = reply.rpartition("</think>")[2].strip()
    return "" if "<think>" in answer else answer


def process_results(doc: dict, results: list[str]) -> dict:
    return items(doc | doc["labels"] | judge(doc, without_reasoning(results[0])))


def counted(values: list) -> list:
    """The items of the questions that count towards a metric."""
    found = [value for value in values if value is not None]
    if not found:
        raise ValueError(NOTHING_TO_SCORE)
    return found


def mean(values: list[float | None]) -> float:
    return fmean(counted(values))


def set_share(values: list) -> float:
    """The share of stories with every answer right. An item is [name, size, right]."""
    sets = defaultdict(list)
    for name, size, right in counted(values):
        sets[name, size].append(right)
    # If --limit splits a set, it is skipped.
    return mean([all(got) for (_, size), got in sets.items() if len(got) == size])
