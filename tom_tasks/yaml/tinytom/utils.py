"""Tiny Theory of Mind (Axiomic Labs 2026): the likeliest of four endings wins."""

import hashlib
import json
import logging
import math
import os
from collections import Counter
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any

import datasets
from huggingface_hub import hf_hub_download


FILE = "tinytom/tiny_theory_of_mind_2000.jsonl"
REPO = "AxiomicLabs/Tiny_Theory_of_Mind"
REVISION = "ba4c644ea7ace67e096305fe2c9f87c4cf4879ad"


def read_file(name: str, folder: str | None) -> list[dict]:
    path = Path(folder or "", name)
    if not (folder and path.is_file()):
        pin: dict = {"repo_type": "dataset", "revision": REVISION}
        path = Path(hf_hub_download(REPO, path.name, **pin))
    return [json.loads(line) for line in path.read_bytes().splitlines() if line.strip()]


def load(read: Callable = read_file, **metadata: Any) -> dict[str, datasets.Dataset]:
    rows = read(FILE, metadata.get("tom_data") or os.getenv("TOM_TASKS_DATA"))
    # A document is all that process_results sees, so it names the tokenizer.
    names = map(metadata.get, ("tom_tokenizer", "tokenizer", "pretrained"))
    name = next((name for name in names if isinstance(name, str)), "")
    revision = None if "tom_tokenizer" in metadata else metadata.get("revision")
    abouts = [row.get("metadata") for row in rows]
    abouts = [about if isinstance(about, dict) else {} for about in abouts]
    slices = few_valued(abouts)
    docs = [make_doc(*pair, slices) for pair in zip(rows, abouts, strict=True)]
    seen: Counter[str] = Counter()
    for doc in docs:
        doc["tom_tokenizer"] = [name, str(revision or "")]
        seen[doc["question_id"]] += 1
        if (count := seen[doc["question_id"]]) > 1:
            doc["question_id"] += f"#{count}"
    # Shuffled, so that --limit takes a fair sample.
    docs.sort(key=lambda doc: (digest(doc["group"]), digest(doc["question_id"])))
    return {"test": datasets.Dataset.from_list(docs)}


def digest(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:12]


def few_valued(abouts: list[dict]) -> list[str]:
    """The metadata to slice scores by. The grade band's key is not documented."""
    values: dict[str, set[str]] = {}
    for key, value in (pair for about in abouts for pair in about.items()):
        if isinstance(value, str | int | float) and len(str(value)) <= 40:
            values.setdefault(key, set()).add(str(value))
    keys = sorted(values.keys() - {"topic", "difficulty"})
    return [key for key in keys if 1 < len(values[key]) <= min(12, len(abouts) // 2)]


def make_doc(row: dict, about: dict, slices: list[str]) -> dict:
    # lm-eval puts the one space between context and ending.
    context, endings = row["ctx"].rstrip(), [end.lstrip() for end in row["endings"]]
    parts = [part.strip() for part in str(row.get("activity_label") or "").split("::")]
    construct, difficulty = (parts[1], parts[-1]) if len(parts) > 1 else ("", "")
    if difficulty.lower() not in ("easy", "medium"):
        difficulty = str(about.get("difficulty") or difficulty)
    construct = str(about.get("topic") or construct)
    labels = {f"metadata.{key}": str(about.get(key, ""))[:40] for key in slices}
    return {
        "question_id": f"tinytom/{digest(context + '|'.join(endings))}",
        "story_id": digest(context),
        "group": digest(context),
        "kind": "ending",
        "prompt": context,
        "story_span": [0, len(context)],
        "ask": "",
        "person": "",
        "target": endings[int(row["label"])],
        "choices": endings,
        "gold": int(row["label"]),
        "labels": {"construct": construct, "difficulty": difficulty.lower(), **labels},
        "extra": None,
    }


@cache
def load_tokenizer(name: str, revision: str) -> Any:
    try:
        from transformers import AutoTokenizer

        return AutoTokenizer.from_pretrained(name, revision=revision or None)
    except (ImportError, OSError, ValueError) as error:
        advice = "Leaving out acc_token_norm; name a tom_tokenizer in --metadata (%s)"
        logging.getLogger(__name__).warning(advice, error)
        return None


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
    found = {"acc": judged["right_summed"], "acc_norm": judged["right_per_character"]}
    found["acc_token_norm"] = judged["right_per_token"]
    return {name: float(right) for name, right in found.items() if right is not None}


def process_results(doc: dict, results: list[tuple[float, bool]]) -> dict:
    tokens = None
    if (tokenizer := load_tokenizer(*doc["tom_tokenizer"])) is not None:
        endings = [f" {ending}" for ending in doc["choices"]]
        tokens = [count_tokens(tokenizer, doc["prompt"], end) for end in endings]
    return items(judge(doc, [score for score, _ in results], tokens))
