"""MMToM-QA: our reading, our variants, and the paper's table."""

import re
from dataclasses import replace
from pathlib import Path
from typing import Any

from tom_tasks.metrics.baselines import Baseline
from tom_tasks.metrics.benchmark import Benchmark, exported_metrics
from tom_tasks.metrics.helper_models import HelperModel, count_tokens
from tom_tasks.metrics.question import Document, Question, Read, Splits, as_question, as_splits
from tom_tasks.metrics.reordering import relisted
from tom_tasks.metrics.roles import Roles, among, by_position, chosen_in
from tom_tasks.metrics.scorer import Scorer, as_read
from tom_tasks.metrics.statistics import Judgement
from tom_tasks.utils.columns import name, text
from tom_tasks.utils.releases import DataFile
from tom_tasks.yaml.mmtom_qa import bipalm, utils

FOLDER = Path(__file__).parent
COLUMNS = {"question": text, "question_type": utils.TYPES, "episode": name, "answer": ("a", "b")}
FILE = DataFile(utils.FILE, utils.SHA256, COLUMNS, url=utils.URL, sample=FOLDER / "sample")
ENDINGS = {
    "direct": utils.CUE,
    "cot": '\nReason step by step before answering. End with "Answer: a" or "Answer: b".',
}


def load(read: Read, style: str = "direct", **metadata: Any) -> Splits:
    questions = questions_of(utils.make_docs(read(FILE)))
    for question in questions:
        question["prompt"] = question["prompt"].removesuffix(utils.CUE) + ENDINGS[style]
    return as_splits(questions)


def questions_of(documents: list[Document]) -> list[Question]:
    return [_question_of(document) for document in documents]


def _question_of(document: Document) -> Question:
    actor = re.search(r"Actions taken by (\w+)", document["prompt"])
    people = [actor[1]] if actor else []
    return as_question(document | utils.parts_of(document), person=actor[1] if actor else "", people=people)


def reordered(question: Question, _places: int) -> Question | None:
    """The two statements change places. Its `choices` are their letters, which stay."""
    first, second = question["extra"]["statements"]
    old, new = f"(a) {first} (b) {second}", f"(a) {second} (b) {first}"
    gold = 1 - question["gold"]
    ask, extra = question["ask"].replace(old, new), {"statements": [second, first]}
    return relisted(question, old, new, ask=ask, gold=gold, target="ab"[gold], extra=extra)


def cot_verdict(question: Question, answer: str) -> Judgement:
    """Reasoning never starts with its answer, so the authors' rule is of no use here."""
    return as_read(question["target"], utils.our_reading(question, answer))


def affirmative(question: Question) -> int | None:
    """The statement of a belief question that has no `not`."""
    if question["kind"] != "belief":
        return None
    return int(" not " in question["extra"]["statements"][0])


def roles(question: Question, judgement: Judgement) -> Roles:
    if question["kind"] != "belief":
        return by_position(question, judgement)
    of_options = ["inside" if option == affirmative(question) else "not inside" for option in (0, 1)]
    return among("belief", of_options, question, chosen_in(question, judgement))


BY_TYPE = {f"acc_type_{number.replace('.', '_')}": number for number in utils.TYPES}
METRICS = exported_metrics(FOLDER / "_likelihood_template_yaml")  # those of every task with one reading
GENERATED = Scorer(
    "mmtom_qa",
    FOLDER / "mmtom_qa.yaml",
    utils.verdict,
    utils.items,
    exported_metrics(FOLDER / "_default_template_yaml"),
    headline="acc",
    roles=roles,
    main_metrics=("acc_belief", "acc_goal"),
)
LIKELIHOOD = replace(
    GENERATED,
    name="mmtom_qa_mc",
    task=FOLDER / "mmtom_qa_mc.yaml",
    verdict=utils.likelihood_verdict,
    metrics=METRICS,
)
CHAIN_OF_THOUGHT = replace(
    GENERATED,
    name="mmtom_qa_cot",
    task=FOLDER / "mmtom_qa_cot.yaml",
    verdict=cot_verdict,
    metrics=METRICS,
    method="cot",
)
INVERSE_PLANNING = replace(
    GENERATED,
    name="mmtom_qa_bipalm",
    task=FOLDER / "mmtom_qa_bipalm.yaml",
    verdict=bipalm.verdict,
    metrics=METRICS,
    method="bipalm",
    helper_model=HelperModel("tokenizer", count_tokens, metrics=(), fallback="per-word"),
)
BENCHMARK = Benchmark(
    "mmtom_qa",
    FOLDER,
    [FILE],
    [GENERATED, LIKELIHOOD, CHAIN_OF_THOUGHT, INVERSE_PLANNING],
    columns={
        **{metric: number for metric, number in BY_TYPE.items() if number.startswith("1")},
        "acc_belief": "Belief",
        **{metric: number for metric, number in BY_TYPE.items() if number.startswith("2")},
        "acc_goal": "Goal",
        "acc": "All",
    },
    published="Jin et al. 2024, the authors' text-only leaderboard",
    baselines=[
        Baseline("Affirmative", affirmative),
        Baseline("BIP-ALM with no model", bipalm.belief_list_policy, method="bipalm"),
    ],
    questions_of=questions_of,
    exported=("mmtom_qa", "mmtom_qa_mc"),
    title="MMToM-QA",
    licence="MIT",
    strata=("type", "gold"),
    reordered=reordered,
)
