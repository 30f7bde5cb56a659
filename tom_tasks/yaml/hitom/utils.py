"""Hi-ToM (He et al. 2023)."""

import json
import re
from typing import Any

from tom_tasks.metrics.documents import Splits, as_splits, short_hash, story_of
from tom_tasks.metrics.likelihood import for_likelihood, verdict_per_character
from tom_tasks.metrics.readers.choices import read_lettered_place
from tom_tasks.metrics.readers.echo import without_echo, without_story
from tom_tasks.metrics.stock import aggregations
from tom_tasks.metrics.stock.aggregations import with_stderr
from tom_tasks.metrics.stock.files import fetch
from tom_tasks.metrics.stock.judging import judge_likelihoods, judge_reply
from tom_tasks.metrics.verdicts import by_authors, with_our_reading


FILE = "hitom/Hi-ToM_data.json"
COMMIT = "56dda76fbbbcd510d51e91837fe19b7df2108562"
URL = f"https://raw.githubusercontent.com/ying-hui-he/Hi-ToM_dataset/{COMMIT}/Hi-ToM_data.json"
SHA256 = "1c4077bbcdf815b91dbb791b60dbce3920a98bd63317954ebf94a532d43cd573"
LETTERS, ORDERS = "ABCDEFGHIJKLMNO", range(5)
OPENING = "Read the following story and answer the multiple-choice question."
DIRECT = "Please provide answer without explanations."
STEP_BY_STEP = "Think step-by-step. Provide the answer first, and then explain it."
NOTE = (
    "Note: You should assume the following. (1) An agent witnesses everything and "
    "every movements before exiting a location. (2) An agent A can infer another agent "
    "B's mental state only if A and B have been in the same location, or have private "
    "or public interactions. (3) Note that every agent tend to lie. What a character "
    "tells others doesn't affect his actual belief. An agent tend to trust a agent "
    "that exited the room later than himself. The exit order is known to all agents. "
    "(4) Agents in private communications know that others won't hear them, but they "
    "know that anyone can hear any public claims."
)
# Where the authors' own tracker contradicts the label. By sample_id and story.
CORRECTED = {
    (241, "6f673df05f5c"): "blue_treasure_chest",
    (242, "8b566004eb32"): "blue_cupboard",
    (261, "6f673df05f5c"): "blue_treasure_chest",
    (262, "8b566004eb32"): "blue_cupboard",
    (281, "6f673df05f5c"): "blue_treasure_chest",
    (285, "e74c5fed2a18"): "red_basket",
    (292, "21533f1e8ccc"): "green_cupboard",
    (296, "5e6bbf6b5d1a"): "blue_drawer",
    (742, "040bee19d4d9"): "red_bottle",
    (758, "0c41f01ddde3"): "blue_drawer",
    (762, "040bee19d4d9"): "red_bottle",
    (774, "ed2a13a46b4f"): "green_bottle",
    (778, "0c41f01ddde3"): "blue_drawer",
    (782, "040bee19d4d9"): "red_bottle",
    (794, "ed2a13a46b4f"): "green_bottle",
    (857, "c58a49b89c9f"): "green_bucket",
    (881, "7db40a5fdb4a"): "blue_bottle",
}


def load(cot: bool = False, data_dir: str | None = None, **_: Any) -> Splits:
    return as_splits(make_docs(read_rows(data_dir), cot))


def load_for_likelihood(data_dir: str | None = None, **_: Any) -> Splits:
    return as_splits(likelihood_docs(read_rows(data_dir)))


def read_rows(data_dir: str | None) -> list[dict]:
    return json.loads(fetch(FILE, URL, SHA256, data_dir).read_bytes())["data"]


def make_docs(rows: list[dict], cot: bool) -> list[dict]:
    # Each question stands twice, once for each prompt, and not always with one answer.
    twins = {
        (story_in(row), row["question"]): row["answer"]
        for row in rows
        if row["prompting_type"] == "VP"
    }
    docs = [
        make_doc(row, cot, twins.get((story_in(row), row["question"]), ""))
        for row in rows
        if row["prompting_type"] == "CoTP"
    ]
    if not docs:
        raise ValueError("no row has the prompting_type CoTP, whose labels are used")
    return docs


def likelihood_docs(rows: list[dict]) -> list[dict]:
    return [for_likelihood(doc, f"{NOTE}\n\n") for doc in make_docs(rows, cot=False)]


def story_in(row: dict) -> str:
    return "\n".join(line for line in row["story"].splitlines() if line[:1].isdigit())


def make_doc(row: dict, cot: bool, vp_answer: str) -> dict:
    story, ask, answer = story_in(row), row["question"], row["answer"]
    listed = re.findall(r"(?:^|, )([A-Z])\. ([^,]+)", row["choices"])
    choices = [name.strip() for _, name in listed]
    in_order = LETTERS.startswith("".join(letter for letter, _ in listed))
    if answer not in choices or not in_order:
        wanted = f"`A. name, B. name` and so on, with {answer!r:.60} among them"
        raise ValueError(f"sample_id {row['sample_id']}: choices must be {wanted}")
    head = f"{OPENING} {STEP_BY_STEP if cot else DIRECT}\nStory:\n"
    return {
        "question_id": f"hitom/{row['sample_id']}",
        "story_id": short_hash(story),
        "story": story,
        "prompt": f"{head}{story}\nQuestion: {ask}\nChoices: {row['choices']}\n\n{NOTE}",
        "ask": ask,
        "target": f"{LETTERS[choices.index(answer)]}. {answer}",
        "choices": choices,
        "gold": choices.index(answer),
        "labels": {
            "order": str(row["question_order"]),
            "deception": str(row["deception"]).lower() == "true",
            "length": str(row["story_length"]),
            "corrected": CORRECTED.get(
                (int(row["sample_id"]), short_hash(story)), answer
            ),
            "vp_label": vp_answer,
        },
        "extra": {"cot": cot},
    }


def judge(doc: dict, answer: str) -> dict:
    """The authors' notebooks look for the name or, with no colour in sight, the letter."""
    text = answer.partition("\n")[0] if doc["extra"]["cot"] else answer
    text = text.replace("_", " ")
    if re.search("red|blue|green", text):
        lower = text.lower()
        named = [name for name in doc["choices"] if name.replace("_", " ") in lower]
    else:
        named = [name for at, name in enumerate(doc["choices"]) if LETTERS[at] in text]
    return against_labels(doc, named)


def against_labels(doc: dict, named: list[str]) -> dict:
    gold, labels = doc["choices"][doc["gold"]], doc["labels"]
    return {
        "gold": gold,
        "read": gold if gold in named else next(iter(named), None),
        "right": gold in named,
        "right_corrected": labels["corrected"] in named,
        "right_vp": labels["vp_label"] in named,
    }


def verdict(doc: dict, answer: str) -> dict:
    own_words = without_story(without_echo(answer, doc["prompt"]), story_of(doc))
    chosen = read_lettered_place(own_words, doc["choices"], doc["ask"])
    ours = against_labels(doc, [] if chosen is None else [doc["choices"][chosen]])
    return with_our_reading(judge(doc, answer), ours["read"]) | ours


def likelihood_verdict(doc: dict, log_likelihoods: list[float]) -> dict:
    found = verdict_per_character(doc, log_likelihoods)
    return found | against_labels(doc, [found["read"]])


def items(judged: dict) -> dict:
    """Each metric's item, or None where the question does not count."""
    right, lies = float(judged["right"]), judged["deception"]
    counts = {"acc": True, "acc_no_deception": not lies, "acc_deception": lies}
    counts |= {f"acc_order_{order}": judged["order"] == str(order) for order in ORDERS}
    return {
        **{name: right if counts[name] else None for name in counts},
        "acc_joint": [judged["story_id"], len(ORDERS), right],
        "acc_corrected": float(judged["right_corrected"]),
        "acc_vp_labels": float(judged["right_vp"]) if judged["vp_label"] else None,
    }


def results_of(judged: dict) -> dict:
    return with_stderr(items(judged), besides=("acc", "acc_joint", "acc_corrected"))


def process_results(doc: dict, results: list[str]) -> dict:
    judged = judge_reply(doc, results[0], verdict)
    return results_of(judged) | {"acc_authors": items(by_authors(judged))["acc"]}


def process_likelihoods(doc: dict, results: list[tuple]) -> dict:
    return results_of(judge_likelihoods(doc, results, likelihood_verdict))


# The aggregations that the YAML files name.
mean = aggregations.mean
set_share = aggregations.set_share
stderr = aggregations.stderr
