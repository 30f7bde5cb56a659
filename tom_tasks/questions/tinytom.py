"""Tiny Theory of Mind (Axiomic Labs 2026): stories that stop mid-sentence, with four endings."""

import json
from typing import Any

from tom_tasks.questions.question import Question, make_question, number_repeats, short_hash
from tom_tasks.utils.records import Record
from tom_tasks.utils.releases import DataFile

FILES = (
    DataFile(
        "tinytom",
        "tiny_theory_of_mind_2000.jsonl",
        sha256="58827a0361597ae4d5ffa79ddbab0936d1509cafcfc02cbb731e4d7a7f3584b8",
        hub_repo="AxiomicLabs/Tiny_Theory_of_Mind",
        hub_revision="ba4c644ea7ace67e096305fe2c9f87c4cf4879ad",
        sha256_is_certain=False,
    ),
)
MAX_VALUES_OF_A_BREAKDOWN = 12


def build(rows: list[Record]) -> list[Question]:
    breakdowns = _breakdown_keys([_metadata(row) for row in rows])
    return number_repeats([_question(row, breakdowns) for row in rows])


def _metadata(row: Record) -> dict[str, Any]:
    metadata = row.fields.get("metadata")
    if isinstance(metadata, str) and metadata.lstrip().startswith("{"):
        try:
            return json.loads(metadata)
        except (ValueError, RecursionError) as error:
            raise row.error("metadata", "an object, or one written as valid JSON") from error
    return metadata if isinstance(metadata, dict) else {}


def _breakdown_keys(metadata: list[dict[str, Any]]) -> list[str]:
    """Scalar fields with few values. The grade band is one, under a key that is not documented."""
    values: dict[str, set[str]] = {}
    for fields in metadata:
        for key, value in fields.items():
            if isinstance(value, str | int | float) and len(str(value)) <= 40:
                values.setdefault(key, set()).add(str(value))
    most = min(MAX_VALUES_OF_A_BREAKDOWN, len(metadata) // 2)
    return sorted(k for k, v in values.items() if 1 < len(v) <= most and k not in ("topic", "difficulty"))


def _question(row: Record, breakdowns: list[str]) -> Question:
    # lm-eval puts the one space between context and ending.
    context, endings = row.text("ctx").rstrip(), [ending.lstrip() for ending in row.texts("endings")]
    if len(endings) != 4:
        raise row.error("endings", "four endings")
    gold = int(row.one_of("label", ("0", "1", "2", "3")))
    metadata = _metadata(row)
    activity = [part.strip() for part in str(row.fields.get("activity_label") or "").split("::")]
    construct, difficulty = (activity[1], activity[-1]) if len(activity) > 1 else ("", "")
    if difficulty.lower() not in ("easy", "medium"):
        difficulty = str(metadata.get("difficulty") or difficulty)
    return make_question(
        f"tinytom/{short_hash(context + '|'.join(endings))}",
        short_hash(context),
        "ending",
        story=context,
        prompt=context,
        ask="",
        target=endings[gold],
        choices=endings,
        gold=gold,
        labels={
            "construct": str(metadata.get("topic") or construct),
            "difficulty": difficulty.lower(),
            **{f"metadata.{key}": str(metadata.get(key, ""))[:40] for key in breakdowns},
        },
    )
