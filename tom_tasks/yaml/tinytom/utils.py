"""Tiny Theory of Mind (Axiomic Labs 2026): the likeliest of four endings wins."""

import json
import math
from functools import cache
from typing import Any

from tom_tasks.metrics.documents import Splits, as_splits, short_hash, with_unique_ids
from tom_tasks.metrics.stock.files import fetch_from_hub, json_lines


FILE = "tinytom/tiny_theory_of_mind_2000.jsonl"
REPO = "AxiomicLabs/Tiny_Theory_of_Mind"
REVISION = "ba4c644ea7ace67e096305fe2c9f87c4cf4879ad"


def load(data_dir: str | None = None, **metadata: Any) -> Splits:
    docs = make_docs(json_lines(fetch_from_hub(FILE, REPO, REVISION, data_dir)))
    for doc in docs:
        doc["story_id"] = short_hash(doc["prompt"])
        # process_results sees only a document.
        doc["tokenizer"] = tokenizer_of(metadata)
    return as_splits(docs)


def make_docs(rows: list[dict]) -> list[dict]:
    return with_unique_ids([make_doc(row) for row in rows])


def make_doc(row: dict) -> dict:
    # lm-eval puts the one space between context and ending.
    context = row["ctx"].rstrip()
    endings = [ending.lstrip() for ending in row["endings"]]
    return {
        "question_id": f"tinytom/{short_hash(context + '|'.join(endings))}",
        "prompt": context,
        "choices": endings,
        "gold": int(row["label"]),
        "activity_label": str(row.get("activity_label") or ""),
        "metadata": json.dumps(row.get("metadata")),  # its keys differ between rows
    }


def tokenizer_of(metadata: dict) -> list[str]:
    """Its name and revision. lm-eval merges --model_args into the metadata."""
    for key in ("tokenizer", "pretrained"):
        if isinstance(metadata.get(key), str):
            return [metadata[key], str(metadata.get("revision") or "")]
    return ["", ""]


@cache
def load_tokenizer(name: str, revision: str) -> Any:
    if not name:
        raise ValueError(
            "acc_token_norm needs the model's tokenizer. "
            """Name it with --metadata '{"tokenizer": "NAME"}'."""
        )
    try:
        from transformers import AutoTokenizer
    except ImportError as error:
        advice = 'acc_token_norm needs a tokenizer. Run: pip install "lm_eval[hf]"'
        raise ImportError(advice) from error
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
    tokenizer = load_tokenizer(*doc["tokenizer"])
    tokens = [count_tokens(tokenizer, doc["prompt"], f" {x}") for x in doc["choices"]]
    return items(judge(doc, [score for score, _ in results], tokens))
