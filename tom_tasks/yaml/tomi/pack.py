"""ToMi: its files, our reading, the likelihood form, and SimToM's table."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from tom_tasks.metrics.baselines import Baseline
from tom_tasks.metrics.benchmark import Benchmark, Breakdown, exported_metrics
from tom_tasks.metrics.likelihood import verdict_per_character
from tom_tasks.metrics.question import (
    Document,
    Question,
    Read,
    Splits,
    as_question,
    as_splits,
    people_in_template,
    story_of,
)
from tom_tasks.metrics.reordering import relisted, with_options_moved
from tom_tasks.metrics.roles import Roles, among, chosen_in
from tom_tasks.metrics.scorer import Scorer
from tom_tasks.metrics.scoring import Scored
from tom_tasks.metrics.statistics import Judgement
from tom_tasks.utils.columns import text
from tom_tasks.utils.releases import DataFile
from tom_tasks.yaml.tomi import utils

FOLDER = Path(__file__).parent
MENDED = DataFile(
    utils.MENDED,
    utils.SHA256[utils.MENDED],
    {**dict.fromkeys(("story", "question", "answer", "question_type"), text), "containers": [text, text]},
    url=utils.URLS[utils.MENDED],
    sample=FOLDER / "sample",
)
STORIES = DataFile(
    utils.STORIES,
    "7e76981b390c71057736619355ba78afb896dfa93c92547f31a085c69788f3a6",
    text,
    "lines",
    url=utils.URLS[utils.ARCHIVE],
    archive_sha256=utils.SHA256[utils.ARCHIVE],
    sample=FOLDER / "sample",
)
TRACE = STORIES._replace(
    path=utils.TRACE, sha256="a65b8dbee66475ba78389ba7cea8522162a5abb659ffe076d90d60e892858dff"
)


def load(read: Read, original: bool = False, **metadata: Any) -> Splits:
    rows = utils.original_rows(read(STORIES), read(TRACE)) if original else read(MENDED)
    return as_splits(questions_of(utils.make_docs(rows, original)))


def load_for_likelihood(read: Read, **metadata: Any) -> Splits:
    return as_splits(questions_of(utils.likelihood_docs(read(MENDED))))


def questions_of(documents: list[Document]) -> list[Question]:
    questions = []
    for document in documents:
        person = next(iter(utils.people_in(document["ask"])), "")
        people = people_in_template(document["story"])
        questions.append(as_question(document, person=person, people=people))
    return questions


def reordered(question: Question, places: int) -> Question | None:
    moved = with_options_moved(question, places)
    return relisted(moved, ", ".join(question["choices"]), ", ".join(moved["choices"]))


def roles(question: Question, judgement: Judgement) -> Roles:
    first, destination = utils.places_in(story_of(question))
    named = {first: "first place", destination: "real place"}
    of_options = [named.get(place, "other") for place in question["choices"]]
    kind = question["labels"]["order"] or question["kind"]
    return among(kind, of_options, question, chosen_in(question, judgement))


def place_of_object(which: int, question: Question) -> int | None:
    """The moved object's first place (0), or its destination (1)."""
    place = utils.places_in(story_of(question))[which]
    return question["choices"].index(place) if place in question["choices"] else None


def by_who_left(question: Question) -> int | None:
    """The first place if it asks for the beginning, or names somebody who left before the move. Else the last."""
    before_move = utils.MOVE.split(story_of(question))[0]
    has_left = any(f"{person} exited" in before_move for person in utils.people_in(question["ask"]))
    return place_of_object(0 if has_left or "beginning" in question["ask"] else 1, question)


def breakdowns(run: Scored) -> Iterator[Breakdown]:
    yield "by order", {f"acc_{order}": score for order, score in run.score_by("order", "acc").items()}


GENERATED = Scorer(
    "tomi",
    FOLDER / "tomi.yaml",
    utils.verdict,
    utils.items,
    exported_metrics(FOLDER / "_default_template_yaml"),
    headline="acc",
    roles=roles,
    main_metrics=("acc_tb", "acc_fb"),
)
ORIGINAL = replace(
    GENERATED,
    name="tomi_2019",
    task=FOLDER / "tomi_2019.yaml",
    metrics=exported_metrics(FOLDER / "_2019_template_yaml"),
)
LIKELIHOOD = replace(
    GENERATED,
    name="tomi_mc",
    task=FOLDER / "tomi_mc.yaml",
    verdict=verdict_per_character,
    metrics=exported_metrics(FOLDER / "_likelihood_template_yaml"),
)
BENCHMARK = Benchmark(
    "tomi",
    FOLDER,
    [MENDED, STORIES, TRACE],
    [GENERATED, ORIGINAL, LIKELIHOOD],
    columns={
        "acc": "All",
        "acc_fb": "False belief",
        "acc_tb": "True belief",
        "acc_1st_fb": "1st false",
        "acc_1st_tb": "1st true",
        "acc_2nd_fb": "2nd false",
        "acc_2nd_tb": "2nd true",
        "acc_memory": "Memory",
        "acc_reality": "Reality",
        "acc_joint": "Joint",
        "acc_corrected": "Corrected",
    },
    published="Wilf et al. 2023, Table 1, zero-shot",
    baselines=[
        Baseline("First place", partial(place_of_object, 0)),
        Baseline("Destination", partial(place_of_object, 1)),
        Baseline(
            "Who left",
            by_who_left,
            is_trivial=False,
            in_words="the first place if somebody who is named left before the move, and otherwise the last",
        ),
    ],
    breakdowns=breakdowns,
    questions_of=questions_of,
    exported=("tomi", "tomi_2019", "tomi_mc"),
    title="ToMi",
    licence="CC BY-NC 4.0",
    strata=("order", "belief", "gold"),
    reordered=reordered,
)
