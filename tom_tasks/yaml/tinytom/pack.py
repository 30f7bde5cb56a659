"""Tiny ToM: token counts from the model's own tokenizer, and scores by construct and difficulty."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from tom_tasks.metrics.benchmark import Benchmark, Scored
from tom_tasks.metrics.instruments import Instrument, count_tokens
from tom_tasks.metrics.question import Question
from tom_tasks.metrics.scorer import Scorer, gold_probability
from tom_tasks.metrics.statistics import Estimate, Items, Judgement
from tom_tasks.utils.columns import optional_object, text
from tom_tasks.utils.releases import DataFile
from tom_tasks.yaml.tinytom import utils

FOLDER = Path(utils.__file__).parent
BY_DIFFICULTY = {f"acc_token_norm_{level}": level for level in ("easy", "medium")}
FILE = DataFile(
    utils.FILE,
    "58827a0361597ae4d5ffa79ddbab0936d1509cafcfc02cbb731e4d7a7f3584b8",
    {"ctx": text, "endings": [text] * 4, "label": ("0", "1", "2", "3"), "metadata": optional_object},
    hub_repo=utils.REPO,
    hub_revision=utils.REVISION,
    sha256_is_certain=False,
)


def recount_tokens(sample: dict[str, Any]) -> tuple[str, list[int] | None]:
    name, revision = sample["doc"].get("tom_tokenizer", ("", ""))
    if not name or (tokenizer := utils.load_tokenizer(name, revision)) is None:
        return "", None
    return name, [
        utils.count_tokens(tokenizer, *request.values()) for request in sample["arguments"].values()
    ]


def verdict(question: Question, scores: list[float], tokens: list[int] | None) -> Judgement:
    per_character = [score / len(ending) for score, ending in zip(scores, question["choices"], strict=True)]
    return utils.judge(question, scores, tokens) | {
        "gold_prob": gold_probability(per_character, question["gold"])
    }


def items(judgement: Judgement) -> Items:
    found, difficulty = utils.items(judgement), judgement["difficulty"]
    return found | {
        name: found.get("acc_token_norm") for name in BY_DIFFICULTY if BY_DIFFICULTY[name] == difficulty
    }


def breakdowns(run: Scored) -> Iterator[tuple[str, dict[str, Estimate]]]:
    for label in run.questions[0]["labels"] if run.is_measured else ():
        yield (
            f"by {label.removeprefix('metadata.').replace('_', ' ')}",
            run.score_by(label, run.scorer.headline),
        )


TOKENIZER = Instrument("tokenizer", count_tokens, ("acc_token_norm", *BY_DIFFICULTY), recount_tokens)
LIKELIHOOD = Scorer(
    "tinytom",
    FOLDER / "tinytom.yaml",
    verdict,
    items,
    "acc_token_norm",
    instrument=TOKENIZER,
    bare_text=True,
    right_field="right_per_character",  # it needs no tokenizer
)
BENCHMARK = Benchmark(
    "tinytom",
    FOLDER,
    [FILE],
    [LIKELIHOOD],
    exported=["tinytom"],
    columns={"acc_token_norm": "Per token", "acc_norm": "Per character", "acc": "Summed"},
    published="Axiomic Labs 2026, the card of AxiomicLabs/Tiny_Theory_of_Mind",
    breakdowns=breakdowns,
)
