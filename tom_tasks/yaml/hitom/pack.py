"""Hi-ToM: its file, our reading, the likelihood form, and the table by order."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from tom_tasks.metrics.benchmark import Benchmark, Scored
from tom_tasks.metrics.likelihood import for_likelihood, per_character
from tom_tasks.metrics.question import Question, as_splits, story_of
from tom_tasks.metrics.readers.choices import read_lettered_place
from tom_tasks.metrics.readers.echo import without_echo, without_story
from tom_tasks.metrics.scorer import Scorer, with_our_reading
from tom_tasks.metrics.statistics import Estimate, Judgement, estimates
from tom_tasks.utils.columns import name, text
from tom_tasks.utils.releases import DataFile
from tom_tasks.yaml.hitom import utils

FOLDER = Path(utils.__file__).parent
COLUMNS = {
    **dict.fromkeys(("story", "question", "choices", "answer"), text),
    "prompting_type": ("CoTP", "VP"),
    "deception": ("true", "false"),
    "story_length": name,
    "question_order": tuple(map(str, utils.ORDERS)),
    "sample_id": name,
}
FILE = DataFile(utils.FILE, utils.SHA256, COLUMNS, unique="sample_id", url=utils.URL, inside="data")


def load_for_likelihood(**metadata: Any) -> dict[str, Any]:
    questions = utils.load(read=metadata["read"])["test"].to_list()
    return as_splits([for_likelihood(question, f"{utils.NOTE}\n\n") for question in questions])


def verdict(question: Question, answer: str) -> Judgement:
    own_words = without_story(without_echo(answer, question["prompt"]), story_of(question))
    at = read_lettered_place(own_words, question["choices"], question["ask"])
    ours = utils.against_labels(question, [] if at is None else [question["choices"][at]])
    return with_our_reading(utils.judge(question, answer), ours["read"]) | ours


def likelihood_verdict(question: Question, log_likelihoods: list[float]) -> Judgement:
    found = per_character(question, log_likelihoods)
    return found | utils.against_labels(question, [found["read"]])


def place(question: Question, which: int) -> int | None:
    """Of the places in which the story puts the object that is asked about."""
    thing = re.search(r"\bthe (\w+) (?:is|really)\b", question["ask"])
    told = rf"(?:The {thing[1]} is in|moved the {thing[1]} to) the (\w+)" if thing else "(?!)"
    places = [name for name in re.findall(told, story_of(question)) if name in question["choices"]]
    return question["choices"].index(places[which]) if places else None


def joint_up_to(run: Scored, highest: int) -> Estimate:
    items = (run.scorer.items(j, run.reading) for j in run.judgements if int(j["order"]) <= highest)
    rows = (row | {"joint": [row["story_id"], highest + 1, row["acc"]]} for row in items)
    return estimates({"joint": utils.set_share}, rows)["joint"]


def breakdowns(run: Scored) -> Iterator[tuple[str, dict[str, Estimate]]]:
    yield (
        "by story length",
        {f"acc_length_{n}": score for n, score in run.score_by("length", "acc").items()},
    )
    yield ("stories right up to an order", {f"acc_joint_order_{n}": joint_up_to(run, n) for n in (1, 2, 3)})


GENERATED = Scorer("hitom", FOLDER / "hitom.yaml", verdict, utils.items, "acc")
CHAIN_OF_THOUGHT = Scorer("hitom_cot", FOLDER / "hitom_cot.yaml", verdict, utils.items, "acc", "cot")
LIKELIHOOD = Scorer("hitom_mc", FOLDER / "hitom_mc.yaml", likelihood_verdict, utils.items, "acc")
BENCHMARK = Benchmark(
    "hitom",
    FOLDER,
    [FILE],
    [GENERATED, CHAIN_OF_THOUGHT, LIKELIHOOD],
    exported=["hitom", "hitom_cot"],
    columns={
        "acc": "All", "acc_no_deception": "No deception", "acc_deception": "Deception",
        **{f"acc_order_{order}": f"Order {order}" for order in utils.ORDERS},
        "acc_joint": "Joint", "acc_corrected": "Corrected", "acc_vp_labels": "VP labels",
    },
    published="not the paper's table, but the logged replies of He et al. 2023, scored by us",
    policies={"True place": lambda q: place(q, -1), "First place": lambda q: place(q, 0)},
    is_linear=True,
    breakdowns=breakdowns,
)  # fmt: skip
