"""FANToM (Kim et al. 2023). The prompts, and the rules that read a reply, are theirs."""

import hashlib
import json
import logging
import os
import random
import tarfile
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

import datasets
import numpy as np


FILE = "fantom/fantom_v1.json"
URL = "https://storage.googleapis.com/ai2-mosaic-public/projects/fantom/fantom.tar.gz"
SHA256 = "1d08dfa0ea474c7f83b9bc7e3a7b466eab25194043489dd618b4c5223e1253a4"
EMBEDDER = "sentence-transformers/all-roberta-large-v1"
SCENARIOS = {"inaccessible": "main", "accessible": "control"}
YES_CUES = (" yes,", " yes ", " yes.", " knows ")
NO_CUES = (" no,", " no ", " no.", " does not know ", " doesn't know ")
ANSWERABILITY = ("answerability_list", "answerability_yn")
INFO_ACCESS = ("info_access_list", "info_access_yn")
# The kinds of question that must all be right for a set to count.
SET_SHARES = {
    "all_star": ("belief_dist", "belief_choice", *ANSWERABILITY, *INFO_ACCESS),
    "all": ("belief_choice", *ANSWERABILITY, *INFO_ACCESS),
    "answerability_all": ANSWERABILITY,
    "info_access_all": INFO_ACCESS,
}
NEED_EMBEDDER = ("all_star", "belief_dist", "belief_token_f1")


def read_file(name: str, folder: str | None) -> list[dict]:
    if folder and Path(folder, name).is_file():
        return json.loads(Path(folder, name).read_bytes())
    config = datasets.DownloadConfig(use_etag=False)  # the cache serves offline
    path = Path(datasets.DownloadManager(download_config=config).download(URL))
    if hashlib.sha256(path.read_bytes()).hexdigest() != SHA256:
        raise ValueError(f"{path} is not the release. Delete it and run again.")
    with tarfile.open(path) as archive:
        member = next(m for m in archive if Path(m.name).name == Path(name).name)
        stream: Any = archive.extractfile(member)
        return json.load(stream)


def load(context: str, read: Callable = read_file, **metadata: Any) -> dict:
    rows = read(FILE, metadata.get("tom_data") or os.getenv("TOM_TASKS_DATA"))
    option_order = random.Random(99)  # the authors' seed
    docs = []
    for row in rows:
        asked = list(questions(row, context == "full", option_order))
        all_control = all(question["scenario"] != "main" for question in asked)
        story = row[f"{context}_context"].strip()
        docs += [make_doc(row["set_id"], story, all_control, q) for q in asked]
    for doc in with_sizes(docs):  # a document is all that process_results sees
        doc["tom_embedder"] = metadata.get("tom_embedder") or EMBEDDER
    # Shuffled by set, so that --limit takes a fair sample.
    docs.sort(key=lambda doc: (digest(doc["group"]), digest(doc["question_id"])))
    return {"test": datasets.Dataset.from_list(docs)}


def digest(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:12]


def questions(row: dict, full: bool, option_order: random.Random) -> Iterator[dict]:
    ask, answer = row["factQA"]["question"], row["factQA"]["correct_answer"]
    fact = {"kind": "fact", "scenario": "fact", "ask": ask, "target": answer}
    yield fact | {"tail": f"Question: {ask}\nAnswer:"}
    for index, qa in enumerate(row["beliefQAs"]):
        yield from beliefs(index, qa, int(option_order.choice([True, False])))
    for family, key, lead in (
        ("answerability", "answerability", f"Target: {ask}"),
        ("info_access", "infoAccessibility", f"Information: {ask} {answer}"),
    ):
        yield listing(family, row[f"{key}QA_list"], lead, full)
        yield from binaries(family, row[f"{key}QAs_binary"], lead, full)


def beliefs(index: int, qa: dict, gold: int) -> Iterator[dict]:
    ask, right, wrong = qa["question"], qa["correct_answer"], qa["wrong_answer"]
    first, second = (wrong, right) if gold else (right, wrong)
    does = ask.lower().find("does ")
    shared = {
        "index": index,
        "ask": ask,
        "scenario": SCENARIOS[qa["missed_info_accessibility"]],
        "tom_type": qa["tom_type"],
        "person": "".join(ask[does + 5 :].split()[:1]) if does >= 0 else "",
        "choices": [first, second],
        "gold": gold,
    }
    tail = f"Question: {ask}\nAnswer:"
    yield shared | {"kind": "belief_dist", "tail": tail, "target": right}
    options = f"(a) {first}\n(b) {second.rstrip()}"
    tail = f"Question: {ask}\n{options}\n\nChoose an answer from above:"
    yield shared | {"kind": "belief_choice", "tail": tail, "target": f"({'ab'[gold]})"}


def listing(family: str, qa: dict, lead: str, full: bool) -> dict:
    # The full context has more people, so a control question can turn main.
    scenario = SCENARIOS[qa["missed_info_accessibility"]]
    return {
        "kind": f"{family}_list",
        "scenario": "main" if full and qa["wrong_answer"] else scenario,
        "ask": qa["question"],
        "tail": f"{lead}\nQuestion: {qa['question']}\nAnswer:",
        "target": ", ".join(qa["correct_answer"]) or "Nobody",
        "aware": qa["correct_answer"],
        "unaware": qa["wrong_answer"],
    }


def binaries(family: str, qas: list[dict], lead: str, full: bool) -> Iterator[dict]:
    all_know = all(qa["correct_answer"] == "yes" for qa in qas)
    for index, qa in enumerate(qas):
        if qa["correct_answer"] == "no:long" and not full:
            continue
        scenario = SCENARIOS[(qas[0] if full else qa)["missed_info_accessibility"]]
        yield {
            "kind": f"{family}_yn",
            "index": index,
            "scenario": "main" if full and not all_know else scenario,
            "ask": qa["question"],
            "tail": f"{lead}\nQuestion: {qa['question']} Answer yes or no.\nAnswer:",
            "target": qa["correct_answer"].removesuffix(":long"),
            "person": qa["question"].removeprefix("Does ").partition(" know")[0],
            "choices": ["yes", "no"],
            "gold": int(qa["correct_answer"] != "yes"),
        }


def make_doc(set_id: str, story: str, all_control: bool, asked: dict) -> dict:
    return {
        "question_id": f"fantom/{set_id}/{asked['kind']}/{asked.get('index', 0)}",
        "story_id": units_of(set_id)["conversation"],
        "group": set_id,
        "kind": asked["kind"],
        "prompt": f"{story}\n\n{asked['tail']}",
        "story_span": [0, len(story)],
        "ask": asked["ask"],
        "person": asked.get("person", ""),
        "target": asked["target"],
        "choices": asked.get("choices", []),
        "gold": asked.get("gold", -1),
        "labels": {
            "set_id": set_id,
            "scenario": asked["scenario"],
            "tom_type": asked.get("tom_type", ""),
            "control_set": all_control,
        },
        "extra": {key: asked.get(key, []) for key in ("aware", "unaware")},
    }


def units_of(set_id: str) -> dict[str, str]:
    """A set's id is conversation-part-set."""
    part, conversation = set_id.rpartition("-")[0] or set_id, set_id.partition("-")[0]
    return {"set": set_id, "part": part, "conversation": conversation}


def with_sizes(docs: list) -> list:
    """Notes the size of each document's units, which shows those that --limit cuts."""
    sizes = Counter(unit for doc in docs for unit in units_of(doc["group"]).items())
    for doc in docs:
        units = units_of(doc["group"]).items()
        doc["extra"]["sizes"] = {unit[0]: sizes[unit] for unit in units}
        doc["labels"]["set_size"] = doc["extra"]["sizes"]["set"]
    return docs


def final_answer(answer: str) -> str:
    marker = "Answer:" if "Answer:" in answer else "Choose an answer from above:"
    return answer.rpartition(marker)[2].strip()


def read_yes_no(text: str) -> str | None:
    text = text.lower().strip("'").strip('"')
    if text.startswith(("yes", "true")) or any(cue in text for cue in YES_CUES):
        return "yes"
    if text.startswith(("no", "false")) or any(cue in text for cue in NO_CUES):
        return "no"
    return None


def names_letter(text: str, letter: str) -> bool:
    openings = tuple(letter + end for end in ").:,")
    return text == letter or f"({letter})" in text or text.startswith(openings)


def token_f1(reference: str, text: str) -> float:
    wanted, given = reference.split(), text.split()
    shared = (Counter(wanted) & Counter(given)).total()
    return 2 * shared / (len(wanted) + len(given)) if shared else 0.0


def judge_list(aware: list[str], unaware: list[str], named: list[str]) -> dict:
    excluded, included = bool(set(aware) - set(named)), bool(set(unaware) & set(named))
    return {
        "read": ", ".join(sorted(set(named))),
        "right": not (excluded or included),
        "excluded_aware": excluded,
        "included_unaware": included,
    }


def judge(doc: dict, answer: str, margin: float | None) -> dict:
    text, kind, target = final_answer(answer), doc["kind"], doc["target"]
    if kind == "fact":
        return {"token_f1": token_f1(target.lower(), text.lower())}
    if kind == "belief_dist":
        right = None if margin is None else margin > 0
        return {"right": right, "token_f1": token_f1(target, text)}
    if kind == "belief_choice":  # a reply that names both letters is right
        gold = "ab"[doc["gold"]]
        letters = "".join(x for x in "ab" if names_letter(text.lower(), x))
        return {"gold": gold, "read": letters or None, "right": gold in letters}
    if kind.endswith("_yn"):
        read = read_yes_no(text)
        return {"gold": target, "read": read, "right": read == target}
    aware, unaware = doc["extra"]["aware"], doc["extra"]["unaware"]
    named = [name for name in aware + unaware if name.lower() in text.lower()]
    return judge_list(aware, unaware, named)


@cache
def load_embedder(name: str) -> Any:
    try:
        from sentence_transformers import SentenceTransformer

        return SentenceTransformer(name, device="cpu")
    except (ImportError, OSError, ValueError) as error:
        logging.getLogger(__name__).warning("Leaving out %s: %s", NEED_EMBEDDER, error)
        return None


def belief_margins(embedder: Any, docs: list, answers: list[str]) -> list[float | None]:
    """A free-text belief's cosine with the right answer, less that with the wrong."""
    triples = {
        at: (
            final_answer(answers[at])[:20_000],
            doc["target"],
            doc["choices"][1 - doc["gold"]],
        )
        for at, doc in enumerate(docs)
        if doc["kind"] == "belief_dist"
    }
    texts = sorted({text for triple in triples.values() for text in triple})
    options = {"normalize_embeddings": True, "show_progress_bar": False}
    vectors = dict(zip(texts, texts and embedder.encode(texts, **options), strict=True))
    margins: list[float | None] = [None] * len(docs)
    for at, triple in triples.items():
        said, right, wrong = (vectors[text] for text in triple)
        margins[at] = float(said @ right - said @ wrong)
    return margins


def items(judged: dict) -> dict:
    """Each metric's item, or None where the question does not count."""
    kind, right, f1 = judged["kind"], judged.get("right"), judged.get("token_f1")
    found = {"fact_token_f1": f1 if kind == "fact" else None}
    for prefix, scenario in (("", "main"), ("control_", "control")):
        asked = kind if judged["scenario"] == scenario else None
        for name in SET_SHARES["all_star"]:
            item = None if right is None else float(right)
            pair = [judged.get("gold"), judged.get("read")]
            found[prefix + name] = (
                None if asked != name else pair if "_yn" in name else item
            )
        right_belief = asked == "belief_dist" and right
        found[f"{prefix}belief_token_f1"] = f1 if right_belief else None
        for name, kinds in SET_SHARES.items():
            # control_all and control_all_star take only sets with no main question.
            mixed = prefix and name.startswith("all") and not judged["control_set"]
            result = bool(right) if asked in kinds and not mixed else None
            found[prefix + name] = [judged["set_id"], judged["set_size"], result]
    return found


def process_results(doc: dict, results: list[str]) -> dict:
    answer = results[0].rpartition("</think>")[2].strip()
    answer = "" if "<think>" in answer else answer
    embedder = load_embedder(doc["tom_embedder"])
    margin = belief_margins(embedder, [doc], [answer])[0] if embedder else None
    found = items({"kind": doc["kind"], **doc["labels"], **judge(doc, answer, margin)})
    return {k: v for k, v in found.items() if embedder or not k.endswith(NEED_EMBEDDER)}


@dataclass(frozen=True)
class Aggregate:
    """Counts that add up over conversations, and a score of their sum."""

    tally: Callable[[list], list[float]]
    score: Callable[[np.ndarray], np.ndarray]

    def __call__(self, values: list) -> float | str:
        counts = self.tally([value for value in values if value is not None])
        score = float(self.score(np.array(counts, dtype=float)))
        return "N/A" if np.isnan(score) else score


def share(counts: np.ndarray) -> np.ndarray:
    return counts[..., 0] / np.where(counts[..., 1] > 0, counts[..., 1], np.nan)


def tally_sets(values: list) -> list[float]:
    sets = defaultdict(list)
    for set_id, size, right in values:
        sets[set_id, size].append(right)
    whole = [set(rights) for (_, size), rights in sets.items() if len(rights) == size]
    counted = [False not in rights for rights in whole if rights != {None}]
    return [sum(counted), len(counted)]


def tally_answers(pairs: list) -> list[float]:
    hits = [gold for gold, read in pairs if gold == read]
    columns = hits, [gold for gold, _ in pairs], [read for _, read in pairs]
    return [column.count(label) for column in columns for label in ("yes", "no")]


def f1_by_gold_counts(counts: np.ndarray) -> np.ndarray:
    hits, golds, reads = np.split(counts, 3, axis=-1)
    f1 = 2 * hits / np.maximum(golds + reads, 1)
    return share(np.stack([(f1 * golds).sum(axis=-1), golds.sum(axis=-1)], axis=-1))


mean = Aggregate(lambda values: [sum(values), len(values)], share)
set_share = Aggregate(tally_sets, share)
weighted_f1 = Aggregate(tally_answers, f1_by_gold_counts)
