"""Hi-ToM: its file, our reading, the likelihood form, and the table by order."""

import re
from collections.abc import Iterator
from dataclasses import replace
from functools import lru_cache, partial
from pathlib import Path
from typing import Any

from tom_tasks.metrics.baselines import Baseline
from tom_tasks.metrics.benchmark import Benchmark, Breakdown, exported_metrics
from tom_tasks.metrics.metric import SET_SHARE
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
from tom_tasks.metrics.statistics import Estimate, Judgement, estimates
from tom_tasks.utils.columns import name, text
from tom_tasks.utils.releases import DataFile
from tom_tasks.yaml.hitom import utils

FOLDER = Path(__file__).parent
COLUMNS = {
    **dict.fromkeys(("story", "question", "choices", "answer"), text),
    "prompting_type": ("CoTP", "VP"),
    "deception": ("true", "false"),
    "story_length": name,
    "question_order": tuple(map(str, utils.ORDERS)),
    "sample_id": name,
}
FILE = DataFile(
    utils.FILE,
    utils.SHA256,
    COLUMNS,
    unique="sample_id",
    url=utils.URL,
    inside="data",
    sample=FOLDER / "sample",
)


def load(read: Read, cot: bool = False, **metadata: Any) -> Splits:
    return as_splits(questions_of(utils.make_docs(read(FILE), cot)))


def load_for_likelihood(read: Read, **metadata: Any) -> Splits:
    return as_splits(questions_of(utils.likelihood_docs(read(FILE))))


def questions_of(documents: list[Document]) -> list[Question]:
    questions = []
    for document in documents:
        person = re.search(r"(?<= )[A-Z]\w*", document["ask"])
        people = people_in_template(document["story"])
        questions.append(
            as_question(document, kind="place", person=person[0] if person else "", people=people)
        )
    return questions


def reordered(question: Question, places: int) -> Question | None:
    moved = with_options_moved(question, places)
    old, new = (list(map("{}. {}".format, utils.LETTERS, side["choices"])) for side in (question, moved))
    return relisted(moved, ", ".join(old), ", ".join(new), target=new[moved["gold"]])


def roles(question: Question, judgement: Judgement) -> Roles:
    places = [option for _, option in _places_told(question)]
    named = dict.fromkeys(places, "place between")
    if places:
        named |= {places[0]: "first place", places[-1]: "real place"}
    of_options = [named.get(option, "other") for option in range(len(question["choices"]))]
    return among(f"order {question['labels']['order']}", of_options, question, chosen_in(question, judgement))


def place_of_object(which: int, question: Question) -> int | None:
    """The first (0) or the last (-1) place in which the story puts the object that is asked about."""
    places = _places_told(question)
    return places[which][1] if places else None


def place_at_exit(question: Question) -> int | None:
    """Where the object was when the question's first person last left its room. With no person, its last place."""
    story, places = story_of(question), _places_told(question)
    if not places:
        return None
    room = re.findall(r"entered the (\w+)", story[: places[0][0]])[-1:]
    exits = [
        found.start()
        for found in re.finditer(rf"\b{question['person']} exited the (\w+)", story)
        if [found[1]] == room
    ]
    if not (question["person"] and exits):
        return places[-1][1]
    return next((option for at, option in reversed(places) if at < exits[-1]), places[0][1])


def _places_told(question: Question) -> list[tuple[int, int]]:
    """Where in the story the object that is asked about is put somewhere, and which option that place is."""
    thing = re.search(r"\bthe (\w+) (?:is|really)\b", question["ask"])
    told = _puttings(story_of(question), thing[1]) if thing else []
    choices = question["choices"]
    return [(at, choices.index(place)) for at, place in told if place in choices]


@lru_cache(maxsize=1024)  # every run of a sweep asks again
def _puttings(story: str, thing: str) -> list[tuple[int, str]]:
    told = re.finditer(rf"(?:The {thing} is in|moved the {thing} to) the (\w+)", story)
    return [(place.start(), place[1]) for place in told]


def joint_up_to(run: Scored, highest: int) -> Estimate:
    """The share of stories whose questions are all right up to this order."""
    items = (run.rules.items(judgement) for judgement in run.judgements if int(judgement["order"]) <= highest)
    rows = (row | {"joint": [row["story_id"], highest + 1, row["acc"]]} for row in items)
    return estimates({"joint": SET_SHARE}, rows)["joint"]


def breakdowns(run: Scored) -> Iterator[Breakdown]:
    yield "by story length", {f"acc_length_{n}": score for n, score in run.score_by("length", "acc").items()}
    yield "stories right up to an order", {f"acc_joint_order_{n}": joint_up_to(run, n) for n in (1, 2, 3)}


GENERATED = Scorer(
    "hitom",
    FOLDER / "hitom.yaml",
    utils.verdict,
    utils.items,
    exported_metrics(FOLDER / "_default_template_yaml"),
    headline="acc",
    roles=roles,
    main_metrics=("acc_no_deception", "acc_deception"),
)
CHAIN_OF_THOUGHT = replace(GENERATED, name="hitom_cot", task=FOLDER / "hitom_cot.yaml", method="cot")
LIKELIHOOD = replace(
    GENERATED,
    name="hitom_mc",
    task=FOLDER / "hitom_mc.yaml",
    verdict=utils.likelihood_verdict,
    metrics=exported_metrics(FOLDER / "_likelihood_template_yaml"),
)
BENCHMARK = Benchmark(
    "hitom",
    FOLDER,
    [FILE],
    [GENERATED, CHAIN_OF_THOUGHT, LIKELIHOOD],
    columns={
        "acc": "All",
        "acc_no_deception": "No deception",
        "acc_deception": "Deception",
        **{f"acc_order_{order}": f"Order {order}" for order in utils.ORDERS},
        "acc_joint": "Joint",
        "acc_corrected": "Corrected",
        "acc_vp_labels": "VP labels",
    },
    published="not the paper's table, but the logged replies of He et al. 2023, scored by us",
    baselines=[
        Baseline("True place", partial(place_of_object, -1)),
        Baseline("First place", partial(place_of_object, 0)),
        Baseline(
            "Place at exit",
            place_at_exit,
            is_trivial=False,
            in_words="where the first person last saw the object, ignoring others",
        ),
    ],
    breakdowns=breakdowns,
    questions_of=questions_of,
    exported=("hitom", "hitom_cot", "hitom_mc"),
    title="Hi-ToM",
    licence="Apache-2.0",
    strata=("order", "deception"),
    reordered=reordered,
)
