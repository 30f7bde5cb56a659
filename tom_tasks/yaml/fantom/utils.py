"""FANToM (Kim et al. 2023). The prompts, and the rules that read a reply, are theirs."""

import hashlib
import json
import os
import random
import tarfile
from collections import Counter, defaultdict
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from statistics import fmean
from typing import Any

import datasets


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
NOTHING_TO_SCORE = (
    "A metric cannot be computed, since no question counts towards it. "
    "Raise --limit, or take the metric out of metric_list."
)


def load(context: str, **metadata: Any) -> dict[str, datasets.Dataset]:
    embedder = metadata.get("tom_embedder") or EMBEDDER
    load_embedder(embedder)  # so that a failure comes before inference
    docs = make_docs(read_rows(metadata), context)
    # A document is all that process_results sees, so it names the embedder.
    return shuffled([doc | {"tom_embedder": embedder} for doc in docs])


def read_rows(metadata: dict) -> list[dict]:
    path = fetch(FILE, URL, SHA256, metadata)
    if not tarfile.is_tarfile(path):
        return json.loads(path.read_bytes())
    with tarfile.open(path) as archive:
        member = next(m for m in archive if Path(m.name).name == Path(FILE).name)
        stream: Any = archive.extractfile(member)
        return json.load(stream)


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
    """In a fixed random order of sets, so that --limit takes a fair sample."""
    docs.sort(
        key=lambda doc: (digest(doc["labels"]["set_id"]), digest(doc["question_id"]))
    )
    return {"test": datasets.Dataset.from_list(docs)}


def digest(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:12]


def make_docs(rows: list[dict], context: str) -> list[dict]:
    option_order = random.Random(99)  # the authors' seed
    docs = []
    for row in rows:
        asked = list(questions(row, context == "full", option_order))
        about_set = {
            "set_id": row["set_id"],
            "set_size": len(asked),
            "control_set": all(question["scenario"] != "main" for question in asked),
        }
        story = row[f"{context}_context"].strip()
        docs += [make_doc(story, question, about_set) for question in asked]
    return docs


def make_doc(story: str, question: dict, about_set: dict) -> dict:
    kind, index = question["kind"], question.get("index", 0)
    return {
        "question_id": f"fantom/{about_set['set_id']}/{kind}/{index}",
        "kind": kind,
        "story": story,
        "ask": question["ask"],
        "prompt": f"{story}\n\n{question['tail']}",
        "target": question["target"],
        "choices": question.get("choices", []),
        "gold": question.get("gold", -1),
        "labels": {
            **about_set,
            "scenario": question["scenario"],
            "tom_type": question.get("tom_type", ""),
        },
        "extra": {side: question.get(side, []) for side in ("aware", "unaware")},
    }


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
    shared = {
        "index": index,
        "ask": ask,
        "scenario": SCENARIOS[qa["missed_info_accessibility"]],
        "tom_type": qa["tom_type"],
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
            "choices": ["yes", "no"],
            "gold": int(qa["correct_answer"] != "yes"),
        }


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
    excluded = bool(set(aware) - set(named))
    included = bool(set(unaware) & set(named))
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
    except ImportError as error:
        advice = "FANToM needs an embedder: pip install sentence-transformers"
        raise ImportError(advice) from error
    return SentenceTransformer(name, device="cpu")


def belief_margins(embedder: Any, docs: list, answers: list[str]) -> list[float | None]:
    """A free-text belief's cosine with the right answer, less that with the wrong."""
    compared = {}
    for at, doc in enumerate(docs):
        if doc["kind"] == "belief_dist":
            said = final_answer(answers[at])[:20_000]
            compared[at] = (said, doc["target"], doc["choices"][1 - doc["gold"]])
    margins: list[float | None] = [None] * len(docs)
    if not compared:
        return margins
    texts = sorted({text for three in compared.values() for text in three})
    encoded = embedder.encode(texts, normalize_embeddings=True, show_progress_bar=False)
    vectors = dict(zip(texts, encoded, strict=True))
    for at, three in compared.items():
        reply, right, wrong = (vectors[text] for text in three)
        margins[at] = float(reply @ right - reply @ wrong)
    return margins


def items(judged: dict) -> dict:
    """Each metric's item, or None where the question does not count."""
    main, control = scenario_items(judged, "main"), scenario_items(judged, "control")
    return {
        **main,
        "fact_token_f1": judged["token_f1"] if judged["kind"] == "fact" else None,
        **{f"control_{name}": item for name, item in control.items()},
    }


def scenario_items(judged: dict, scenario: str) -> dict:
    kind = judged["kind"] if judged["scenario"] == scenario else None
    right = judged.get("right")
    found: dict = dict.fromkeys([*SET_SHARES["all_star"], "belief_token_f1"])
    if kind in ("answerability_yn", "info_access_yn"):
        found[kind] = [judged["gold"], judged["read"]]
    elif kind and right is not None:
        found[kind] = float(right)
    if kind == "belief_dist" and right:
        found["belief_token_f1"] = judged["token_f1"]
    # control_all and control_all_star take only the sets that have no main question.
    is_mixed = scenario == "control" and not judged["control_set"]
    for name, kinds in SET_SHARES.items():
        counts = kind in kinds and not (is_mixed and name in ("all", "all_star"))
        result = bool(right) if counts else None
        found[name] = [judged["set_id"], judged["set_size"], result]
    return found


def without_reasoning(reply: str) -> str:
    """What follows the last </think>. A block that never closes leaves nothing."""
    answer = reply.rpartition("</think>")[2].strip()
    return "" if "<think>" in answer else answer


def process_results(doc: dict, results: list[str]) -> dict:
    answer = without_reasoning(results[0])
    (margin,) = belief_margins(load_embedder(doc["tom_embedder"]), [doc], [answer])
    return items({"kind": doc["kind"], **doc["labels"], **judge(doc, answer, margin)})


def counted(values: list) -> list:
    """The items of the questions that count towards a metric."""
    found = [value for value in values if value is not None]
    if not found:
        raise ValueError(NOTHING_TO_SCORE)
    return found


def mean(values: list[float | None]) -> float:
    return fmean(counted(values))


def set_share(values: list) -> float:
    """The share of sets with every answer right. An item is [set, size, right or None]."""
    sets = defaultdict(list)
    for set_id, size, right in values:
        sets[set_id, size].append(right)
    # If --limit splits a set, it is skipped.
    whole = [set(rights) for (_, size), rights in sets.items() if len(rights) == size]
    return mean([False not in rights for rights in whole if rights != {None}])


def weighted_f1(values: list) -> float:
    """An item is [gold, read]."""
    from sklearn.metrics import f1_score

    golds = [gold for gold, _ in counted(values)]
    reads = [read or "neither" for _, read in counted(values)]
    return float(f1_score(golds, reads, average="weighted", zero_division=0))
