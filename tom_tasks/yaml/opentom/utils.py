"""OpenToM (Xu et al. 2024). The prompts and rules are theirs, but for fine location."""

import hashlib
import importlib
import json
import os
import re
import sys
from collections.abc import Callable
from difflib import get_close_matches
from pathlib import Path
from statistics import fmean
from types import ModuleType
from typing import Any

import datasets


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
STORY_FILES = {"narrative": "meta_data.json", "long_narrative": "meta_data_long.json"}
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
CLOSINGS = {
    "loc_coarse": "Do not give any explanation.",
    "loc_fine": "Answer the question without any explanation.",
    "fullness": "Answer the question without any explanation.",
    "accessibility": "Answer the question without any explanation.",
    "attitude": "Answer without any explanation.",
}
NOTHING_TO_SCORE = (
    "A metric cannot be computed, since no question counts towards it. "
    "Raise --limit, or check that the replies can be read: the others are dropped."
)


def load(narrative: str = "narrative", **metadata: Any) -> dict[str, datasets.Dataset]:
    files = {}
    for name in (STORY_FILES[narrative], *FAMILIES):
        path = fetch(f"opentom/{name}", URL + name, SHA256[name], metadata)
        files[name] = json.loads(path.read_bytes())
    return shuffled(make_docs(files, narrative))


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
    """In a fixed random order of stories, so that --limit takes a fair sample."""
    docs.sort(key=lambda doc: (digest(doc["story_id"]), digest(doc["question_id"])))
    return {"test": datasets.Dataset.from_list(docs)}


def digest(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:12]


def make_docs(files: dict[str, dict], narrative: str) -> list[dict]:
    """`files` holds the content of each file, by its name."""
    docs = []
    for name, (family, order) in FAMILIES.items():
        for story_id, story in files[STORY_FILES[narrative]].items():
            if story_id not in files[name]:
                raise ValueError(f"{name}, field {story_id!r}: that story is missing")
            for index, qa in enumerate(files[name][story_id]):
                doc = make_doc(story[narrative], story["plot_info"], qa, family, order)
                if doc["gold"] < 0:
                    raise ValueError(
                        f"{name}, {story_id}[{index}], field 'answer': "
                        f"expected one of {doc['choices']}, found {qa['answer']!r:.60}"
                    )
                question_id = f"opentom/{story_id}/{doc['labels']['family']}/{index}"
                docs.append({"question_id": question_id, "story_id": story_id, **doc})
    return docs


def make_doc(story: str, plot: dict, qa: dict, family: str, order: str) -> dict:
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
    question = f"Question: {stem}{INSTRUCTIONS[kind]} {CLOSINGS[kind]}"
    return {
        "kind": kind,
        "story": story,
        "people": {"mover": plot["mover"], "observer": plot["observer"]},
        "ask": ask,
        "prompt": f"{PREAMBLE}\n\n{story}\n\n{question}",
        "target": choices[gold],
        "choices": choices,
        "gold": gold,
        "labels": {"family": f"{family}_{order}".rstrip("_"), "order": order},
    }


def place_name(name: str) -> str:
    return name.replace("_", " ").replace('"', "").strip(" .")


def place_index(gold: str, places: list[str]) -> int:
    """In two stories the gold differs from its place, by an article or by a letter."""
    for ignored in ("^", "^(?:an?|the) "):
        wanted, *names = (re.sub(ignored, "", n.lower()) for n in (gold[:200], *places))
        if wanted in names:
            return names.index(wanted)
        if close := get_close_matches(wanted, names, n=1, cutoff=0.95):
            return names.index(close[0])
    return -1


def read_label(kind: str, text: str) -> str | None:
    text = text.lower()
    if kind in CUES:
        text = text.replace(".", "")
        cued = (label for label, cues in CUES[kind].items() if re.search(cues, text))
        return next(cued, None)
    if kind == "attitude":
        text = text.rpartition("\n\n")[2].rpartition(":")[2].partition(".")[0].strip()
        text = dict(zip("abc", CLASSES[kind], strict=True)).get(text, text)
    found = [label for label in CLASSES[kind] if label in text]
    return found[0] if len(found) == 1 else None


def judge(doc: dict, answer: str, read_place: Callable) -> dict:
    kind = doc["kind"]
    gold = CLASSES[kind][doc["gold"]]
    if kind == "loc_fine":
        # The released scorer gives the gold answers an F1 of 0.49, so it is not used.
        place = read_place(answer, doc["choices"], doc["ask"])
        read = None if place is None else CLASSES[kind][doc["choices"].index(place)]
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


def load_reader(name: str) -> ModuleType:
    """A module of readers/. lm-eval loads this file by path, so it has no package."""
    package = "opentom_readers"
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
    verdict = judge(doc, answer, load_reader("places").read_place)
    return items({"kind": doc["kind"], **doc["labels"], **verdict})


def counted(values: list) -> list:
    """The items of the questions that count towards a metric."""
    found = [value for value in values if value is not None]
    if not found:
        raise ValueError(NOTHING_TO_SCORE)
    return found


def family_f1(values: list) -> float:
    """The macro-F1 of one family of questions. An item is [kind, order, gold, read]."""
    kind, order, _, _ = counted(values)[0]
    return f1_of("multihop" if kind in CUES else kind, order, counted(values))


def macro_f1(values: list) -> float:
    found = counted(values)
    return fmean(f1_of(family, order, found) for family, order in FAMILIES.values())


def f1_of(family: str, order: str, values: list) -> float:
    """The authors average over the labels that are gold or predicted."""
    from sklearn.metrics import f1_score

    scores = []
    for kind in kinds_of(family):
        pairs = counted([item[2:] for item in values if item[:2] == [kind, order]])
        golds = [gold for gold, _ in pairs]
        reads = [read or "neither" for _, read in pairs]
        labels = sorted({*golds, *reads} - {"neither"})
        scores.append(f1_score(golds, reads, labels=labels, average="macro"))
    return fmean(scores)


def kinds_of(family: str) -> list[str]:
    """A multihop score is the mean of those of its two kinds of question."""
    return ["fullness", "accessibility"] if family == "multihop" else [family]
