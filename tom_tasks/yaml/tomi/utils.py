"""ToMi (Le et al. 2019), prompted as in SimToM (Wilf et al. 2023)."""

import re
import zipfile
from collections import Counter
from pathlib import Path
from typing import Any

from tom_tasks.metrics.documents import Splits, as_splits, short_hash, story_of
from tom_tasks.metrics.likelihood import for_likelihood, verdict_per_character
from tom_tasks.metrics.readers.echo import without_echo, without_story
from tom_tasks.metrics.readers.places import read_place
from tom_tasks.metrics.stock import aggregations
from tom_tasks.metrics.stock.aggregations import with_stderr
from tom_tasks.metrics.stock.files import fetch, json_lines
from tom_tasks.metrics.stock.judging import judge_likelihoods, judge_reply
from tom_tasks.metrics.verdicts import by_authors, with_our_reading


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


def load(original: bool = False, data_dir: str | None = None, **_: Any) -> Splits:
    return as_splits(make_docs(read_rows(original, data_dir), original))


def load_for_likelihood(data_dir: str | None = None, **_: Any) -> Splits:
    return as_splits(likelihood_docs(read_rows(False, data_dir)))


def read_rows(original: bool, data_dir: str | None) -> list[dict]:
    if original:
        return original_rows(lines_of(STORIES, data_dir), lines_of(TRACE, data_dir))
    return json_lines(fetch(MENDED, URLS[MENDED], SHA256[MENDED], data_dir))


def lines_of(name: str, data_dir: str | None) -> list[str]:
    """Those of a file of the archive, which `data_dir` may hold unpacked."""
    if data_dir and Path(data_dir, name).is_file():
        return Path(data_dir, name).read_text("utf-8").splitlines()
    path = fetch(ARCHIVE, URLS[ARCHIVE], SHA256[ARCHIVE], data_dir)
    with zipfile.ZipFile(path) as archive:
        member = f"{Path(ARCHIVE).stem}/{Path(name).name}"
        return archive.read(member).decode().splitlines()


def make_docs(rows: list[dict], original: bool) -> list[dict]:
    sizes = Counter(row["story"] for row in rows)
    return [
        make_doc(row, number, sizes[row["story"]], original)
        for number, row in enumerate(rows, 1)
    ]


def likelihood_docs(rows: list[dict]) -> list[dict]:
    return [for_likelihood(doc) for doc in make_docs(rows, original=False)]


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
        "story_id": short_hash(story),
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


def verdict(doc: dict, answer: str) -> dict:
    own_words = without_story(without_echo(answer, doc["prompt"]), story_of(doc))
    ours = read_place(own_words, doc["choices"], doc["ask"])
    corrected = {"right_corrected": ours == doc["labels"]["corrected"]}
    return with_our_reading(judge(doc, answer), ours) | corrected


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


def results_of(judged: dict) -> dict:
    return with_stderr(items(judged), besides=("acc", "acc_joint", "acc_corrected"))


def process_results(doc: dict, results: list[str]) -> dict:
    judged = judge_reply(doc, results[0], verdict)
    return results_of(judged) | {"acc_authors": items(by_authors(judged))["acc"]}


def process_likelihoods(doc: dict, results: list[tuple]) -> dict:
    return results_of(judge_likelihoods(doc, results, verdict_per_character))


# The aggregations that the YAML files name.
mean = aggregations.mean
set_share = aggregations.set_share
stderr = aggregations.stderr
