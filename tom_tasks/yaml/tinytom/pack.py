"""Tiny ToM: token counts from the model's own tokenizer, and scores by construct and difficulty."""

import json
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from tom_tasks.errors import TomTasksError
from tom_tasks.metrics.benchmark import Benchmark, Breakdown, exported_metrics
from tom_tasks.metrics.helper_models import HelperModel, count_tokens, load_helper_model
from tom_tasks.metrics.likelihood import verdict_per_character
from tom_tasks.metrics.metric import MEAN
from tom_tasks.metrics.options import Checkpoint, Options
from tom_tasks.metrics.question import Document, Question, Read, Splits, as_question, as_splits, short_hash
from tom_tasks.metrics.scorer import Scorer
from tom_tasks.metrics.scoring import Scored
from tom_tasks.metrics.statistics import Items, Judgement
from tom_tasks.utils.columns import optional_object, text
from tom_tasks.utils.releases import DataFile
from tom_tasks.yaml.tinytom import utils

FOLDER = Path(__file__).parent
FILE = DataFile(
    utils.FILE,
    "58827a0361597ae4d5ffa79ddbab0936d1509cafcfc02cbb731e4d7a7f3584b8",
    {"ctx": text, "endings": [text] * 4, "label": ("0", "1", "2", "3"), "metadata": optional_object},
    hub_repo=utils.REPO,
    hub_revision=utils.REVISION,
    sha256_is_certain=False,
    sample=FOLDER / "sample",
)
DIFFICULTIES = ("easy", "medium")
BY_DIFFICULTY = {f"acc_token_norm_{level}": level for level in DIFFICULTIES}
MOST_SLICES, LONGEST_LABEL = 12, 40


def load(read: Read, **metadata: Any) -> Splits:
    return as_splits(questions_of(utils.make_docs(read(FILE))))


def questions_of(documents: list[Document]) -> list[Question]:
    parsed = [json.loads(document["metadata"]) for document in documents]
    metadata = [about if isinstance(about, dict) else {} for about in parsed]
    slices = _few_valued_keys(metadata)
    return [
        _question_of(document, about, slices) for document, about in zip(documents, metadata, strict=True)
    ]


def _few_valued_keys(metadata: list[dict[str, Any]]) -> list[str]:
    """The keys to slice scores by. That of the grade band is not documented, so they are found by their values."""
    values = defaultdict(set)
    for about in metadata:
        for key, value in about.items():
            if isinstance(value, str | int | float) and len(str(value)) <= LONGEST_LABEL:
                values[key].add(str(value))
    most = min(MOST_SLICES, len(metadata) // 2)
    return [key for key in sorted(values.keys() - {"topic", "difficulty"}) if 1 < len(values[key]) <= most]


def _question_of(document: Document, about: dict[str, Any], slices: list[str]) -> Question:
    parts = [part.strip() for part in document["activity_label"].split("::")]
    construct, difficulty = (parts[1], parts[-1]) if len(parts) > 1 else ("", "")
    if difficulty.lower() not in DIFFICULTIES:
        difficulty = str(about.get("difficulty") or difficulty)
    labels = {"construct": str(about.get("topic") or construct), "difficulty": difficulty.lower()}
    labels |= {f"metadata.{key}": str(about.get(key, ""))[:LONGEST_LABEL] for key in slices}
    return as_question(
        {field: document[field] for field in ("question_id", "prompt", "choices", "gold")},
        story=document["prompt"],
        story_id=short_hash(document["prompt"]),
        kind="ending",
        ask="",
        person="",
        target=document["choices"][document["gold"]],
        labels=labels,
        extra=None,
    )


def recount_tokens(sample: dict[str, Any]) -> tuple[str, list[int] | None]:
    """An exported task logs its tokenizer's name, but no counts."""
    name, revision = sample["doc"].get("tokenizer", ("", ""))
    if not name:
        return "", None
    try:
        _, tokenizer = load_helper_model("tokenizer", Options(tokenizer=Checkpoint(name, revision or None)))
    except TomTasksError:
        return "", None
    return name, [
        utils.count_tokens(tokenizer, *request.values()) for request in sample["arguments"].values()
    ]


def verdict(question: Question, log_likelihoods: list[float], tokens: list[int] | None) -> Judgement:
    """`tom_score` and `gold_prob` go by characters, so that they need no tokenizer."""
    per_character = verdict_per_character(question, log_likelihoods)
    ours = {field: per_character[field] for field in ("chosen", "gold_prob")}
    return utils.judge(question, log_likelihoods, tokens) | ours


def items(judgement: Judgement) -> Items:
    found = utils.items(judgement)
    for metric, difficulty in BY_DIFFICULTY.items():
        found[metric] = found["acc_token_norm"] if judgement["difficulty"] == difficulty else None
    return found


def breakdowns(run: Scored) -> Iterator[Breakdown]:
    if not run.rules.is_measured:
        return
    for label in run.questions[0]["labels"]:
        title = label.removeprefix("metadata.").replace("_", " ")
        yield f"by {title}", run.score_by(label, run.scorer.headline)


LIKELIHOOD = Scorer(
    "tinytom",
    FOLDER / "tinytom.yaml",
    verdict,
    items,
    exported_metrics(FOLDER / "_default_template_yaml") | dict.fromkeys(BY_DIFFICULTY, MEAN),
    headline="acc_token_norm",
    headline_in_words="accuracy by likelihood per token",
    main_metrics=("acc_norm",),
    helper_model=HelperModel("tokenizer", count_tokens, ("acc_token_norm", *BY_DIFFICULTY), recount_tokens),
)
BENCHMARK = Benchmark(
    "tinytom",
    FOLDER,
    [FILE],
    [LIKELIHOOD],
    columns={"acc_token_norm": "Per token", "acc_norm": "Per character", "acc": "Summed"},
    published="Axiomic Labs 2026, the card of AxiomicLabs/Tiny_Theory_of_Mind",
    breakdowns=breakdowns,
    questions_of=questions_of,
    exported=("tinytom",),
    title="Tiny ToM",
    licence="Apache-2.0",
    strata=("difficulty",),
)
