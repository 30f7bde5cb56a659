"""Tiny Theory of Mind (Axiomic Labs 2026): the likeliest of four endings wins."""

import hashlib
import json
import math
import os
from collections import Counter
from functools import cache
from pathlib import Path
from typing import Any

import datasets
from huggingface_hub import hf_hub_download


FILE = "tinytom/tiny_theory_of_mind_2000.jsonl"
REPO = "AxiomicLabs/Tiny_Theory_of_Mind"
REVISION = "ba4c644ea7ace67e096305fe2c9f87c4cf4879ad"


def load(**metadata: Any) -> dict[str, datasets.Dataset]:
    tokenizer = tokenizer_of(metadata)
    load_tokenizer(*tokenizer)  # so that a failure comes before inference
    docs = make_docs(json_lines(fetch(metadata)))
    # A document is all that process_results sees, so it names the tokenizer.
    return shuffled([doc | {"tom_tokenizer": tokenizer} for doc in docs])


def fetch(metadata: dict) -> Path:
    """The local copy that TOM_TASKS_DATA holds, or else the release."""
    folder = metadata.get("tom_data") or os.getenv("TOM_TASKS_DATA")
    if folder and Path(folder, FILE).is_file():
        return Path(folder, FILE)
    name = Path(FILE).name
    return Path(hf_hub_download(REPO, name, repo_type="dataset", revision=REVISION))


def json_lines(path: Path) -> list[dict]:
    return [json.loads(line) for line in path.read_bytes().splitlines() if line.strip()]


def shuffled(docs: list[dict]) -> dict[str, datasets.Dataset]:
    """In a fixed random order of stories, so that --limit takes a fair sample."""
    docs.sort(
        key=lambda doc: (digest(digest(doc["prompt"])), digest(doc["question_id"]))
    )
    return {"test": datasets.Dataset.from_list(docs)}


def digest(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:12]


def make_docs(rows: list[dict]) -> list[dict]:
    return with_unique_ids([make_doc(row) for row in rows])


def make_doc(row: dict) -> dict:
    # lm-eval puts the one space between context and ending.
    context = row["ctx"].rstrip()
    endings = [ending.lstrip() for ending in row["endings"]]
    return {
        "question_id": f"tinytom/{digest(context + '|'.join(endings))}",
        "prompt": context,
        "choices": endings,
        "gold": int(row["label"]),
        "activity_label": str(row.get("activity_label") or ""),
        "metadata": json.dumps(row.get("metadata")),  # its keys differ between rows
    }


def with_unique_ids(docs: list[dict]) -> list[dict]:
    seen: Counter[str] = Counter()
    for doc in docs:
        name = doc["question_id"]
        seen[name] += 1
        if seen[name] > 1:
            doc["question_id"] = f"{name}#{seen[name]}"
    return docs


def tokenizer_of(metadata: dict) -> list[str]:
    """Its name and revision. lm-eval merges --model_args into the metadata."""
    if metadata.get("tom_tokenizer"):
        return [metadata["tom_tokenizer"], ""]
    for key in ("tokenizer", "pretrained"):
        if isinstance(metadata.get(key), str):
            return [metadata[key], str(metadata.get("revision") or "")]
    raise ValueError(
        "acc_token_norm needs the model's tokenizer. "
        """Name it with --metadata '{"tom_tokenizer": "NAME"}'."""
    )


@cache
def load_tokenizer(name: str, revision: str) -> Any:
    from transformers import AutoTokenizer

    return AutoTokenizer.from_pretrained(name, revision=revision or None)


def count_tokens(tokenizer: Any, context: str, ending: str) -> int:
    """As lm-eval scores them, where the context's trailing space joins the ending."""
    texts = [context + ending, context.rstrip()]
    whole, opening = tokenizer(texts, add_special_tokens=False)["input_ids"]
    return max(1, len(whole) - len(opening))


def judge(doc: dict, scores: list[float], tokens: list[int] | None) -> dict:
    def winner(lengths: list[int]) -> int | None:
        each = [score / length for score, length in zip(scores, lengths, strict=True)]
        usable = max(each) > -math.inf and not any(map(math.isnan, each))
        return each.index(max(each)) if usable else None

    characters = [len(ending) for ending in doc["choices"]]
    best = winner(tokens or characters)
    return {
        "right_summed": winner([1] * len(scores)) == doc["gold"],
        "right_per_character": winner(characters) == doc["gold"],
        "right_per_token": best == doc["gold"] if tokens else None,
        "read": None if best is None else doc["choices"][best][:200],
        "right": best == doc["gold"],
    }


def items(judged: dict) -> dict:
    per_token = judged["right_per_token"]
    return {
        "acc": float(judged["right_summed"]),
        "acc_norm": float(judged["right_per_character"]),
        "acc_token_norm": None if per_token is None else float(per_token),
    }


def process_results(doc: dict, results: list[tuple[float, bool]]) -> dict:
    tokenizer = load_tokenizer(*doc["tom_tokenizer"])
    tokens = [count_tokens(tokenizer, doc["prompt"], f" {x}") for x in doc["choices"]]
    return items(judge(doc, [score for score, _ in results], tokens))
