"""OpenToM (Xu et al. 2024). `judge` is their rule, but for fine location."""

import json
import re
from difflib import get_close_matches
from functools import partial
from typing import Any

from tom_tasks.metrics.documents import Splits, as_splits, story_of
from tom_tasks.metrics.likelihood import likeliest, per_character
from tom_tasks.metrics.readers import labels
from tom_tasks.metrics.readers.echo import without_story
from tom_tasks.metrics.readers.places import read_place
from tom_tasks.metrics.readers.yes_no import read_yes_no
from tom_tasks.metrics.stock import aggregations
from tom_tasks.metrics.stock.aggregations import aggregation, counted
from tom_tasks.metrics.stock.files import fetch
from tom_tasks.metrics.stock.judging import judge_likelihoods, judge_reply
from tom_tasks.metrics.verdicts import by_authors, with_our_reading
from tom_tasks.yaml.opentom.metrics import CLASSES, MacroF1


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
ENDINGS = {"direct": "", "likelihood": "\nAnswer:"}  # of a prompt, by its style


def load(
    narrative: str = "narrative",
    style: str = "direct",
    data_dir: str | None = None,
    **_: Any,
) -> Splits:
    files = {}
    for name in (STORY_FILES[narrative], *FAMILIES):
        path = fetch(f"opentom/{name}", URL + name, SHA256[name], data_dir)
        files[name] = json.loads(path.read_bytes())
    docs = make_docs(files, narrative)
    return as_splits([doc | {"prompt": doc["prompt"] + ENDINGS[style]} for doc in docs])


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


def judge(doc: dict, answer: str) -> dict:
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


def our_reading(doc: dict, answer: str, published: dict) -> str | None:
    kind = doc["kind"]
    own_words = without_story(answer, story_of(doc))
    if kind == "loc_coarse":
        return read_yes_no(own_words, doc["ask"])
    if kind != "loc_fine":
        return labels.read_label(own_words, CLASSES[kind], doc["ask"])
    if own_words == answer:  # both readings use this reader, so it has been read
        return published["read"]
    return judge(doc, own_words)["read"]


def verdict(doc: dict, answer: str) -> dict:
    return both_readings(doc, answer, judge(doc, answer))


def both_readings(doc: dict, answer: str, published: dict) -> dict:
    ours = our_reading(doc, answer, published)
    return with_our_reading(published, ours) | {"dropped": False}


def likelihood_verdict(doc: dict, log_likelihoods: list[float]) -> dict:
    kind = doc["kind"]
    scores = (
        per_character(doc, log_likelihoods) if kind == "loc_fine" else log_likelihoods
    )
    return likeliest(CLASSES[kind], doc["gold"], scores) | {"dropped": False}


def items(judged: dict) -> dict:
    """Each metric's item, or None where the question does not count."""
    fields = [judged[key] for key in ("kind", "order", "gold", "read")]
    item = None if judged["dropped"] else fields
    found = {name: item if name == judged["family"] else None for name in METRICS}
    return found | {"macro_f1": item, "dropped": float(judged["dropped"])}


def process_results(doc: dict, results: list[str]) -> dict:
    judged = judge_reply(doc, results[0], verdict)
    theirs = items(by_authors(judged))
    return items(judged) | {
        "dropped": theirs["dropped"],
        "macro_f1_authors": theirs["macro_f1"],
    }


def process_likelihoods(doc: dict, results: list[tuple]) -> dict:
    found = items(judge_likelihoods(doc, results, likelihood_verdict))
    del found["dropped"]
    return found


def family_f1(values: list, counts_predicted_labels: bool = False) -> float | str:
    """The macro-F1 of the one family that these items belong to."""
    if not counted(values):
        return aggregations.NO_SCORE
    kind, order, _, _ = counted(values)[0]
    family = "multihop" if kind in CUES else kind
    return aggregation(MacroF1(((family, order),), counts_predicted_labels))(values)


family_f1_authors = partial(family_f1, counts_predicted_labels=True)
macro_f1 = aggregation(MacroF1(tuple(FAMILIES.values())))
macro_f1_authors = aggregation(
    MacroF1(tuple(FAMILIES.values()), counts_predicted_labels=True)
)
