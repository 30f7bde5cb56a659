"""ToMi: its files, our reading, the likelihood form, and SimToM's table."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from tom_tasks.metrics.benchmark import Benchmark, Scored
from tom_tasks.metrics.likelihood import for_likelihood, per_character
from tom_tasks.metrics.question import Question, as_splits, story_of
from tom_tasks.metrics.readers.echo import without_echo, without_story
from tom_tasks.metrics.readers.places import read_place
from tom_tasks.metrics.scorer import Scorer, with_our_reading
from tom_tasks.metrics.statistics import Estimate, Judgement
from tom_tasks.utils.columns import text
from tom_tasks.utils.releases import DataFile
from tom_tasks.yaml.tomi import utils

FOLDER = Path(utils.__file__).parent
COLUMNS = {
    **dict.fromkeys(("story", "question", "answer", "question_type"), text),
    "containers": [text, text],
}
IN_ARCHIVE = {
    utils.STORIES: "7e76981b390c71057736619355ba78afb896dfa93c92547f31a085c69788f3a6",
    utils.TRACE: "a65b8dbee66475ba78389ba7cea8522162a5abb659ffe076d90d60e892858dff",
}
FILES = [DataFile(utils.MENDED, utils.SHA256[utils.MENDED], COLUMNS, url=utils.URLS[utils.MENDED])] + [
    DataFile(
        path, sha256, text, "lines", url=utils.URLS[utils.ARCHIVE], archive_sha256=utils.SHA256[utils.ARCHIVE]
    )
    for path, sha256 in IN_ARCHIVE.items()
]


def load_for_likelihood(**metadata: Any) -> dict[str, Any]:
    return as_splits(list(map(for_likelihood, utils.load(read=metadata["read"])["test"].to_list())))


def verdict(question: Question, answer: str) -> Judgement:
    own_words = without_story(without_echo(answer, question["prompt"]), story_of(question))
    ours = read_place(own_words, question["choices"], question["ask"])
    corrected = {"right_corrected": ours == question["labels"]["corrected"]}
    return with_our_reading(utils.judge(question, answer), ours) | corrected


def place(question: Question, which: int) -> int | None:
    name = utils.places_in(story_of(question))[which]
    return question["choices"].index(name) if name in question["choices"] else None


def breakdowns(run: Scored) -> Iterator[tuple[str, dict[str, Estimate]]]:
    yield ("by order", {f"acc_{order}": score for order, score in run.score_by("order", "acc").items()})


GENERATED = Scorer("tomi", FOLDER / "tomi.yaml", verdict, utils.items, "acc")
ORIGINAL = Scorer("tomi_2019", FOLDER / "tomi_2019.yaml", verdict, utils.items, "acc")
LIKELIHOOD = Scorer("tomi_mc", FOLDER / "tomi_mc.yaml", per_character, utils.items, "acc")
BENCHMARK = Benchmark(
    "tomi",
    FOLDER,
    FILES,
    [GENERATED, ORIGINAL, LIKELIHOOD],
    exported=["tomi", "tomi_2019"],
    columns={
        "acc": "All", "acc_fb": "False belief", "acc_tb": "True belief", "acc_1st_fb": "1st false",
        "acc_1st_tb": "1st true", "acc_2nd_fb": "2nd false", "acc_2nd_tb": "2nd true", "acc_memory": "Memory",
        "acc_reality": "Reality", "acc_joint": "Joint", "acc_corrected": "Corrected",
    },
    published="Wilf et al. 2023, Table 1, zero-shot",
    policies={"First place": lambda q: place(q, 0), "Destination": lambda q: place(q, 1)},
    is_linear=True,
    breakdowns=breakdowns,
)  # fmt: skip
