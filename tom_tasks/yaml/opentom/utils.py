"""OpenToM (Xu et al. 2024). The prompts and rules are theirs, but for fine location."""

import hashlib
import importlib
import json
import os
import re
import sys
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from difflib import get_close_matches
from functools import cache, partial
from pathlib import Path
from types import ModuleType
from typing import Any

import datasets
import numpy as np


# This commit corrected 1,330 fine-location labels; the repository's opentom.json is older.
COMMIT = "3f22b66276b2d7ca5fe573c28c79cc0d077aafc5"
URL = f"https://raw.githubusercontent.com/seacowx/OpenToM/{COMMIT}/data/opentom_data/"
SHA256 = {
    "meta_data.json": "db3a568059c665fcf924f67af00d77bcce8a6a587b034fa0476b954a66e259c8",
    "meta_data_long.json": "6008fed8ef8f195a20a239356425278d50a7e2a54cab6b4685730c2140f199d4",
    "location_cg_fo.json": "4486b3a7dcc029c3e2c05a242d9e6f2e8175a08590253c4ebecc228fe4b394da",
    "location_cg_so.json": "ef3a711096b660a3a23bf9103d1a2b9babf9b57ed516f233d46f65fd8079f2b3",
    "location_fg_fo_new.json": "957b153a8dd55aa1495a82bda59397004bbf83c87c1039bd917ee6d02f7f29c2",
    "location_fg_so_new.json": "cddb5437c2697be99ce3642240b96af513f69ee06be7fe975b5ce02f8bfcfeb8",
    "multihop_fo.json": "fcd394c8aa4d080d0d5a8298dd62504dea7435935db7c7887792cd623f6dc121",
    "multihop_so.json": "f7fdc822dc5cc806b07735013a89a2e1879484010661523defbdcd8ef13d9561",
    "attitude.json": "8c1d0cdd68d60ea6534700ae3d67436fb9a5b6c9cfab84c0d70185c9222e4047",
}
FAMILIES = {
    "location_cg_fo.json": ("loc_coarse", "1st"),
    "location_cg_so.json": ("loc_coarse", "2nd"),
    "location_fg_fo_new.json": ("loc_fine", "1st"),
    "location_fg_so_new.json": ("loc_fine", "2nd"),
    "multihop_fo.json": ("multihop", "1st"),
    "multihop_so.json": ("multihop", "2nd"),
    "attitude.json": ("attitude", ""),
}
METRICS = [f"{family}_{order}".rstrip("_") for family, order in FAMILIES.values()]
CLASSES = {
    "loc_coarse": ["yes", "no"],
    "loc_fine": ["original_place", "move_to_place"],
    "fullness": ["more full", "equally full", "less full"],
    "accessibility": ["more accessible", "equally accessible", "less accessible"],
    "attitude": ["positive", "neutral", "negative"],
}
# In the order that the authors' rule tries them.
CUES = {
    "fullness": {
        "less full": "less full|emptier|more empty",
        "more full": "more full|fuller",
        "equally full": "equally full",
    },
    "accessibility": {
        f"{x} accessible": f"{x} accessible" for x in ("more", "less", "equally")
    },
}
PREAMBLE = "Read and comprehend the following short story. Then, answer the question that follows."
INSTRUCTIONS = {
    "loc_coarse": ' Answer the question with "Yes" or "No".',
    "loc_fine": "",
    "fullness": ' Answer with "more full", "equally full", or "less full".',
    "accessibility": ' Answer with "more accessible", "equally accessible", or "less accessible".',
    "attitude": ', assuming that you observed the action? Answer with "positive", "neutral", or "negative".',
}
NO_EXPLANATION = "Answer the question without any explanation."
CLOSINGS = {
    "loc_coarse": "Do not give any explanation.",
    "attitude": "Answer without any explanation.",
}
STEP_BY_STEP = "Reason step by step before answering. Write the answer in the end."
READERS = "opentom_readers"


def read_file(name: str, folder: str | None) -> dict:
    path = Path(folder or "", name)
    if not (folder and path.is_file()):
        url, sha256 = URL + path.name, SHA256[path.name]
        config = datasets.DownloadConfig(use_etag=False)  # the cache serves offline
        path = Path(datasets.DownloadManager(download_config=config).download(url))
        if hashlib.sha256(path.read_bytes()).hexdigest() != sha256:
            raise ValueError(f"{path} is not the release. Delete it and run again.")
    return json.loads(path.read_bytes())


def load(
    narrative: str = "narrative",
    style: str = "direct",
    stories: str = "meta_data.json",
    read: Callable = read_file,
    **metadata: Any,
) -> dict[str, datasets.Dataset]:
    folder = metadata.get("tom_data") or os.getenv("TOM_TASKS_DATA")
    plots, docs = read(f"opentom/{stories}", folder), []
    for name, family in FAMILIES.items():
        asked = read(f"opentom/{name}", folder)
        for story_id, story in plots.items():
            if story_id not in asked:
                raise ValueError(f"{name}, field {story_id!r}: that story is missing")
            for index, qa in enumerate(asked[story_id]):
                doc = make_doc(story[narrative], story["plot_info"], qa, *family, style)
                if doc["gold"] < 0:
                    found = (
                        f"expected one of {doc['choices']}, found {qa['answer']!r:.60}"
                    )
                    raise ValueError(
                        f"{name}, {story_id}[{index}], field 'answer': {found}"
                    )
                key = f"opentom/{story_id}/{doc['labels']['family']}/{index}"
                docs.append(
                    {"question_id": key, "story_id": story_id, "group": story_id, **doc}
                )
    # Shuffled by story, so that --limit takes a fair sample.
    docs.sort(key=lambda doc: (digest(doc["group"]), digest(doc["question_id"])))
    return {"test": datasets.Dataset.from_list(docs)}


load_long = partial(load, stories="meta_data_long.json")


def digest(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:12]


def make_doc(
    story: str, plot: dict, qa: dict, family: str, order: str, style: str
) -> dict:
    ask, kind = qa["question"], family
    if family == "multihop":
        kind = "fullness" if "fullness" in ask else "accessibility"
    if kind == "loc_fine":
        choices = [place_name(plot[key]) for key in CLASSES[kind]]
        gold = place_index(place_name(qa["answer"]), choices)
    else:
        choices = ["Yes", "No"] if kind == "loc_coarse" else CLASSES[kind]
        answer = qa["answer"].strip().lower()
        gold = CLASSES[kind].index(answer) if answer in CLASSES[kind] else -1

    stem = ask.partition("?")[0].strip() if kind == "attitude" else ask
    direct = CLOSINGS.get(kind, NO_EXPLANATION)
    closings = {
        "direct": direct,
        "cot": STEP_BY_STEP,
        "likelihood": f"{direct}\nAnswer:",
    }
    question = f"Question: {stem}{INSTRUCTIONS[kind]} {closings[style]}"
    roles = {plot["mover"]: "mover", plot["observer"]: "observer"}
    viewer = re.match(r"From (.+?)'s? perspective|As (.+?),", ask)
    person = (viewer[1] or viewer[2]) if viewer else ""
    return {
        "kind": kind,
        "prompt": f"{PREAMBLE}\n\n{story}\n\n{question}",
        "story_span": [len(PREAMBLE) + 2, len(PREAMBLE) + 2 + len(story)],
        "ask": ask,
        "person": person if person in roles else "",
        "target": choices[gold],
        "choices": choices,
        "gold": gold,
        "labels": {
            "family": f"{family}_{order}".rstrip("_"),
            "order": order,
            "role": roles.get(person, "narrator"),
        },
        "extra": None,
    }


def place_name(name: str) -> str:
    return name.replace("_", " ").replace('"', "").strip(" .")


def place_index(gold: str, places: list[str]) -> int:
    """In two stories the gold differs from its place, by an article or by a letter."""
    for ignored in ("^", "^(?:an?|the) "):
        wanted, *names = (re.sub(ignored, "", n.lower()) for n in (gold[:200], *places))
        if close := {wanted} & {*names} or get_close_matches(wanted, names, 1, 0.95):
            return names.index(min(close))
    return -1


@cache
def reader(name: str) -> Any:
    """A module of readers/. lm-eval loads this file by path, so it has no package."""
    if READERS not in sys.modules:
        package = sys.modules[READERS] = ModuleType(READERS)
        package.__path__ = [str(Path(__file__).with_name("readers"))]
    return importlib.import_module(f"{READERS}.{name}")


def read_label(kind: str, text: str) -> str | None:
    text = text.lower()
    if kind in CUES:
        text = text.replace(".", "")
        return next(
            (k for k, cues in CUES[kind].items() if re.search(cues, text)), None
        )
    if kind == "attitude":
        text = text.rpartition("\n\n")[2].rpartition(":")[2].partition(".")[0].strip()
        text = dict(zip("abc", CLASSES[kind], strict=True)).get(text, text)
    found = [label for label in CLASSES[kind] if label in text]
    return found[0] if len(found) == 1 else None


def judge(doc: dict, answer: str) -> dict:
    kind, gold = doc["kind"], CLASSES[doc["kind"]][doc["gold"]]
    if kind == "loc_fine":
        # The released scorer gives the gold answers an F1 of 0.49, so it is not used.
        place = reader("places").read_place(answer, doc["choices"], doc["ask"])
        read = place and CLASSES[kind][doc["choices"].index(place)]
    else:
        read = read_label(kind, answer)
    dropped = read is None and kind != "loc_fine"
    return {"gold": gold, "read": read, "right": read == gold, "dropped": dropped}


def items(judged: dict) -> dict:
    """Each metric's item, or None where the question does not count."""
    fields = [judged[key] for key in ("kind", "order", "gold", "read")]
    item = None if judged["dropped"] else fields
    found = {name: item if name == judged["family"] else None for name in METRICS}
    return found | {"macro_f1": item, "dropped": float(judged["dropped"])}


def process_results(doc: dict, results: list[str]) -> dict:
    answer = results[0].rpartition("</think>")[2].strip()
    verdict = judge(doc, "" if "<think>" in answer else answer)
    return items({"kind": doc["kind"], **doc["labels"], **verdict})


@dataclass(eq=False)
class MacroF1:
    """The mean over groups of the mean macro-F1 of their (kind, order) parts."""

    groups: list[list[tuple[str, str]]]
    gold_labels_only: bool = False  # the authors average over predicted labels too

    def tally(self, values: list) -> list[float]:
        """Each label's hits, golds and predictions, which add up over stories."""
        hits = Counter((k, o, gold) for k, o, gold, read in values if gold == read)
        golds = Counter((k, o, gold) for k, o, gold, _ in values)
        reads = Counter((k, o, read) for k, o, _, read in values)
        parts = [part for group in self.groups for part in group]
        keys = [(k, o, label) for k, o in parts for label in [*CLASSES[k], ""][:3]]
        return [counts[key] for counts in (hits, golds, reads) for key in keys]

    def score(self, totals: np.ndarray) -> np.ndarray:
        shape = *totals.shape[:-1], 3, totals.shape[-1] // 9, 3
        hits, golds, reads = np.moveaxis(totals.reshape(shape), -3, 0)
        labels = ((golds if self.gold_labels_only else golds + reads) > 0).sum(axis=-1)
        f1 = (2 * hits / np.maximum(golds + reads, 1)).sum(axis=-1)
        bounds = np.cumsum([len(group) for group in self.groups])[:-1]
        groups = np.split(f1 / np.where(labels, labels, np.nan), bounds, axis=-1)
        return np.mean([group.mean(axis=-1) for group in groups], axis=0)

    def __call__(self, values: list) -> float | str:
        counts = self.tally([value for value in values if value is not None])
        score = float(self.score(np.array(counts, dtype=float)))
        return "N/A" if np.isnan(score) else score


GROUPS = [
    [("fullness", order), ("accessibility", order)] if f == "multihop" else [(f, order)]
    for f, order in FAMILIES.values()
]
coarse_1st, coarse_2nd, fine_1st, fine_2nd, multihop_1st, multihop_2nd, attitude = (
    MacroF1([group]) for group in GROUPS
)
macro_f1 = MacroF1(GROUPS)
