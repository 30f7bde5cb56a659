"""FANToM (Kim et al. 2023): its questions in the authors' prompts, and their scoring."""

import json
import random
import tarfile
from collections import Counter
from collections.abc import Iterator
from functools import cache, partial
from pathlib import Path
from typing import Any

from tom_tasks.metrics.documents import Splits, as_splits, story_of
from tom_tasks.metrics.likelihood import likeliest, per_character
from tom_tasks.metrics.readers.echo import without_story
from tom_tasks.metrics.readers.free_text import gives_an_answer
from tom_tasks.metrics.readers.letters import read_letter
from tom_tasks.metrics.readers.names import read_names
from tom_tasks.metrics.readers.yes_no import read_yes_no
from tom_tasks.metrics.reasoning import answer_in
from tom_tasks.metrics.stock import aggregations
from tom_tasks.metrics.stock.aggregations import aggregation, with_stderr
from tom_tasks.metrics.stock.files import fetch
from tom_tasks.metrics.stock.judging import judge_likelihoods, judge_reply
from tom_tasks.metrics.verdicts import as_authors, by_authors, with_our_reading
from tom_tasks.yaml.fantom import authors, beliefs
from tom_tasks.yaml.fantom.metrics import SET_SHARE, WEIGHTED_F1


FILE = "fantom/fantom_v1.json"
URL = "https://storage.googleapis.com/ai2-mosaic-public/projects/fantom/fantom.tar.gz"
SHA256 = "1d08dfa0ea474c7f83b9bc7e3a7b466eab25194043489dd618b4c5223e1253a4"
EMBEDDER = "sentence-transformers/all-roberta-large-v1"
SCENARIOS = {"inaccessible": "main", "accessible": "control"}
ANSWERABILITY = ("answerability_list", "answerability_yn")
INFO_ACCESS = ("info_access_list", "info_access_yn")
# The kinds of question that must all be right for a set to count.
SET_SHARES = {
    "all_star": ("belief_dist", "belief_choice", *ANSWERABILITY, *INFO_ACCESS),
    "all": ("belief_choice", *ANSWERABILITY, *INFO_ACCESS),
    "answerability_all": ANSWERABILITY,
    "info_access_all": INFO_ACCESS,
}
# The metrics that are also reported by the authors' rule.
BY_AUTHORS = ("all_star", "all", "belief_dist", "control_belief_dist")
BY_LIKELIHOOD = ("belief_choice", "answerability_yn", "info_access_yn")


def load(
    context: str, data_dir: str | None = None, embedder: str = EMBEDDER, **_: Any
) -> Splits:
    docs = make_docs(read_rows(data_dir), context)
    # A document is all that process_results sees, so it names the embedder.
    docs = [doc | {"person": person_in(doc), "embedder": embedder} for doc in docs]
    return shuffled(docs)


def load_for_likelihood(context: str, data_dir: str | None = None, **_: Any) -> Splits:
    return shuffled(likelihood_docs(read_rows(data_dir), context))


def shuffled(docs: list[dict]) -> Splits:
    return as_splits([doc | {"group": doc["labels"]["set_id"]} for doc in docs])


def read_rows(data_dir: str | None) -> list[dict]:
    path = fetch(FILE, URL, SHA256, data_dir)
    if not tarfile.is_tarfile(path):
        return json.loads(path.read_bytes())
    with tarfile.open(path) as archive:
        member = next(m for m in archive if Path(m.name).name == Path(FILE).name)
        stream: Any = archive.extractfile(member)
        return json.load(stream)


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


def likelihood_docs(rows: list[dict], context: str) -> list[dict]:
    """The belief and yes/no questions, each with its two allowed answers."""
    docs = [
        doc
        for doc in make_docs(rows, context)
        if doc["kind"].endswith(("_choice", "_yn"))
    ]
    sizes = Counter(doc["labels"]["set_id"] for doc in docs)
    for doc in docs:
        doc["labels"]["set_size"] = sizes[doc["labels"]["set_id"]]
        if doc["kind"] == "belief_choice":
            doc["prompt"] = f"{doc['story']}\n\nQuestion: {doc['ask']}\nAnswer:"
            doc["choices"] = [sentence.strip() for sentence in doc["choices"]]
            doc["target"] = doc["choices"][doc["gold"]]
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
        yield from belief_questions(index, qa, int(option_order.choice([True, False])))
    for family, key, lead in (
        ("answerability", "answerability", f"Target: {ask}"),
        ("info_access", "infoAccessibility", f"Information: {ask} {answer}"),
    ):
        yield listing(family, row[f"{key}QA_list"], lead, full)
        yield from binaries(family, row[f"{key}QAs_binary"], lead, full)


def belief_questions(index: int, qa: dict, gold: int) -> Iterator[dict]:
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


def person_in(doc: dict) -> str:
    """Whose knowledge or belief the question asks about."""
    ask, kind = doc["ask"], doc["kind"]
    if kind.endswith("_yn"):
        return ask.removeprefix("Does ").partition(" know")[0]
    does = ask.lower().find("does ")
    if not kind.startswith("belief") or does < 0:
        return ""
    return next(iter(ask[does + len("does ") :].split()), "")


def sides(doc: dict) -> tuple[list[str], list[str]]:
    """Who is aware, and who is not.

    One released list has `and Cindy` as aware and `Cindy` as unaware, which no reply could satisfy.
    """
    aware = [person.strip().removeprefix("and ") for person in doc["extra"]["aware"]]
    unaware = [
        person.strip()
        for person in doc["extra"]["unaware"]
        if person.strip() not in aware
    ]
    return aware, unaware


def people_shown(doc: dict) -> list[str]:
    """A list's labels also name the people whom only the full conversation has."""
    aware, unaware = sides(doc)
    return sorted({*aware, *(person for person in unaware if person in story_of(doc))})


def verdict(doc: dict, answer: str, margins: beliefs.Margins | None) -> dict:
    """What the readers find in the answer, and what the authors' rule does."""
    kind = doc["kind"]
    published = authors.judge(doc, answer, margins[0] if margins else None)
    if kind == "fact":
        return published | as_authors(published)
    own_words = without_story(answer, story_of(doc))
    if kind == "belief_dist":
        right = None if margins is None else beliefs.is_right(doc, answer, margins[1])
        return published | as_authors(published) | {"right": right}
    if kind == "belief_choice":
        return with_our_reading(published, read_letter(own_words, doc["choices"]))
    if kind.endswith("_yn"):
        return with_our_reading(published, read_yes_no(own_words, doc["ask"]))
    aware, unaware = sides(doc)
    named = read_names(own_words, sorted({*aware, *unaware}), people_shown(doc))
    ours = authors.judge_list(aware, unaware, named)
    right = ours["right"] and gives_an_answer(own_words, doc["ask"])
    disputed = ours["read"] != published["read"]
    return as_authors(published) | ours | {"right": right, "disputed": disputed}


def likelihood_verdict(doc: dict, log_likelihoods: list[float]) -> dict:
    if doc["kind"] == "belief_choice":
        return likeliest("ab", doc["gold"], per_character(doc, log_likelihoods))
    return likeliest(doc["choices"], doc["gold"], log_likelihoods)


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


@cache
def load_embedder(name: str) -> Any:
    try:
        from sentence_transformers import SentenceTransformer
    except ImportError as error:
        raise ImportError(
            "FANToM scores free-text beliefs with an embedder. "
            "Run: pip install sentence-transformers"
        ) from error
    return SentenceTransformer(name, device="cpu")


def process_results(doc: dict, results: list[str]) -> dict:
    embedder = load_embedder(doc["embedder"])
    (margins,) = beliefs.margins(embedder, [doc], [answer_in(results[0])])
    judged = judge_reply(doc, results[0], partial(verdict, margins=margins))
    theirs = items(by_authors(judged))
    beside = {f"{name}_authors": theirs[name] for name in BY_AUTHORS}
    return results_of(items(judged) | beside)


def process_likelihoods(doc: dict, results: list[tuple]) -> dict:
    judged = judge_likelihoods(doc, results, likelihood_verdict)
    found = {}
    for prefix, scenario in (("", "main"), ("control_", "control")):
        own = scenario_items(judged, scenario)
        found[f"{prefix}all_closed"] = own["all"]
        found |= {prefix + kind: own[kind] for kind in BY_LIKELIHOOD}
    return results_of(found)


def results_of(found: dict) -> dict:
    """The metrics of whole sets and the yes/no F1 scores are not means."""
    no_means = [name for name in found if {"all", "yn"} & set(name.split("_"))]
    return with_stderr(found, besides=no_means)


# The aggregations that the YAML files name.
mean = aggregations.mean
stderr = aggregations.stderr
set_share = aggregation(SET_SHARE)
weighted_f1 = aggregation(WEIGHTED_F1)
