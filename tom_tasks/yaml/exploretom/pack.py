"""ExploreToM: its file, the likelihood form of its questions, its shortcuts, and the paper's table."""

import re
from collections.abc import Iterator
from dataclasses import replace
from functools import lru_cache
from operator import itemgetter
from pathlib import Path
from typing import Any

from tom_tasks.metrics.baselines import Baseline
from tom_tasks.metrics.benchmark import Benchmark, Breakdown, exported_metrics
from tom_tasks.metrics.likelihood import likeliest, verdict_per_character
from tom_tasks.metrics.metric import Mean
from tom_tasks.metrics.question import Document, Question, Read, Splits, as_question, as_splits
from tom_tasks.metrics.roles import Roles, among, chosen_in, positions
from tom_tasks.metrics.scorer import Scorer
from tom_tasks.metrics.scoring import Scored
from tom_tasks.metrics.statistics import Items, Judgement
from tom_tasks.utils.columns import name, text
from tom_tasks.utils.releases import DataFile
from tom_tasks.yaml.exploretom import baselines, utils

FOLDER = Path(__file__).parent
VIEWER = re.compile(r"\b(?:[Dd]oes|will) ([A-Z]\w*) (?:think|believe|know|search)\b")
ACTOR = re.compile(r"\b([A-Z]\w*) (?:entered|left|moved|told|witnessed|got distracted)\b")
LISTENER = re.compile(r"\btold privately to ([A-Z]\w*)")
MOMENT = re.compile(r"\b(?:beginning|before|now)\b")
FRESH_FOLDER = FOLDER.with_name("exploretom_fresh")
FILE = DataFile(
    utils.FILE,
    "f8462b1a2199819a2baef5ab321b7b9240249fe229b94c86d8d06c2c47fc448b",
    {
        **dict.fromkeys(("story_structure", "question", "expected_answer"), text),
        "sprop=global_idx": name,
        "qprop=nth_order": tuple(utils.ORDERS),
        "qprop=non_unique_mental_state": ("true", "false"),
    },
    "csv",
    hub_repo=utils.REPO,
    hub_revision=utils.REVISION,
    sample=FOLDER / "sample",
)


def load(read: Read, story: str = "story_structure", **metadata: Any) -> Splits:
    return as_splits(_questions_in(read(FILE), story))


def _questions_in(rows: list[dict[str, Any]], story: str = "story_structure") -> list[Question]:
    """The people are those of the list of events, even where the story is told in prose."""
    questions = questions_of(utils.make_docs(rows, story))
    for question, row in zip(questions, rows, strict=True):
        question["people"] = _people_in(row["story_structure"])
    return questions


@lru_cache(maxsize=1024)
def _people_in(events: str) -> list[str]:
    return sorted(set(ACTOR.findall(events)) | set(LISTENER.findall(events)))


def questions_of(documents: list[Document]) -> list[Question]:
    return [
        as_question(doc, person=person_in(doc), gold=doc["choices"].index(doc["target"])) for doc in documents
    ]


def person_in(document: Document) -> str:
    """Whose view the question asks for. At the second order, that is the outer person."""
    viewer = VIEWER.search(document["ask"])
    return viewer[1] if viewer else ""


def generated_questions(rows: list[dict[str, Any]], likelihood: bool = False) -> list[Question]:
    """From rows with the release's columns."""
    questions = _questions_in(rows)
    if likelihood:
        return [question | {"prompt": question["prompt"] + "\nAnswer:"} for question in questions]
    return questions


def likelihood_verdict(question: Question, log_likelihoods: list[float]) -> Judgement:
    if question["kind"] in utils.LABELS:
        return likeliest(question["choices"], question["gold"], log_likelihoods)
    return verdict_per_character(question, log_likelihoods)


def likelihood_items(judgement: Judgement) -> Items:
    return utils.items(judgement | {"right_authors": judgement["right"]})


def roles(question: Question, judgement: Judgement) -> Roles:
    """Places stand in the order of their first mention, so positions serve for them as for yes and no."""
    order = question["labels"]["order"]
    moment = MOMENT.search(question["ask"]) if order == "factual" else None
    kind = f"{question['kind']}, {moment[0] if moment else order}"
    return among(kind, positions(question), question, chosen_in(question, judgement))


def breakdowns(run: Scored) -> Iterator[Breakdown]:
    yield "by story type", run.score_by("story_type", "acc")
    if run.scorer.headline != "acc":
        yield "interesting questions by story type", run.score_by("story_type", run.scorer.headline)


# On our own stories, only the interesting questions are balanced against shortcuts, and only in a whole story.
BALANCED = {"acc_interesting": Mean(needs_whole_groups=True)}
GENERATED = Scorer(
    "exploretom",
    FOLDER / "exploretom.yaml",
    utils.verdict,
    utils.items,
    exported_metrics(FOLDER / "_default_template_yaml"),
    headline="acc",
    roles=roles,
    main_metrics=("acc_1st", "acc_2nd", "acc_interesting"),
)
FRESH = replace(
    GENERATED,
    name="exploretom_fresh",
    task=FRESH_FOLDER / "exploretom_fresh.yaml",
    metrics={**GENERATED.metrics, **BALANCED},
    headline="acc_interesting",
    headline_in_words="accuracy on the questions that need theory of mind",
    in_tom_score=itemgetter("interesting"),
)
LIKELIHOOD = replace(
    FRESH,
    name="exploretom_mc",
    task=FRESH_FOLDER / "exploretom_fresh_mc.yaml",
    verdict=likelihood_verdict,
    items=likelihood_items,
    metrics={name: metric for name, metric in FRESH.metrics.items() if name != "acc_substring"},
)
BENCHMARK = Benchmark(
    "exploretom",
    FOLDER,
    [FILE],
    [GENERATED, FRESH, LIKELIHOOD],
    columns={
        "acc": "All",
        "acc_1st": "First order",
        "acc_2nd": "Second order",
        "acc_factual": "Factual",
        "acc_interesting": "Interesting",
        "acc_substring": "Substring rule",
    },
    baselines=[
        Baseline("Echo", itemgetter("ask")),
        Baseline("First option", lambda _: 0),
        Baseline("True state", baselines.true_state),
        Baseline("Name matching", baselines.name_matching),
        Baseline("Tracker without modifiers", baselines.without_modifiers, is_trivial=False),
        Baseline("First-order tracker", baselines.first_order, is_trivial=False),
    ],
    breakdowns=breakdowns,
    questions_of=questions_of,
    exported=("exploretom", "exploretom_infilled"),
    title="ExploreToM",
    licence="CC BY-NC 4.0",
    strata=("order", "interesting", "gold"),
)
