"""ToMBench: its files, our reading of each shuffle's reply, the likelihood form, and the paper's two tables."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import Path
from random import Random
from typing import Any
from urllib.parse import quote

from tom_tasks.metrics.baselines import Baseline, Guesser
from tom_tasks.metrics.benchmark import Benchmark, Breakdown, exported_metrics
from tom_tasks.metrics.likelihood import verdict_per_character
from tom_tasks.metrics.question import Document, Question, Read, Splits, as_question, as_splits
from tom_tasks.metrics.reordering import relisted, rotated, with_options_moved
from tom_tasks.metrics.roles import Roles, among, chosen_in, positions
from tom_tasks.metrics.scorer import Scorer
from tom_tasks.metrics.scoring import Scored
from tom_tasks.metrics.statistics import Judgement
from tom_tasks.utils.columns import name, optional_text, text
from tom_tasks.utils.releases import DataFile
from tom_tasks.yaml.tombench import utils

FOLDER = Path(__file__).parent
COLUMNS = {utils.ANSWER: text, utils.ABILITY: text, utils.INDEX: name} | {
    field: optional_text if field[-1] in "CD" else text  # some questions have only two options
    for story, question, option in utils.FIELDS.values()
    for field in (story, question, *(option + letter for letter in utils.LETTERS))
}
FILES = {
    stem: DataFile(
        f"tombench/{stem}.jsonl",
        sha256,
        COLUMNS,
        url=utils.URL + quote(f"{stem}.jsonl"),
        sample=FOLDER / "sample",
    )
    for stem, sha256 in utils.SHA256.items()
}
DENIAL = re.compile(r"\bnot?\b|n['’]t\b|[不否没]", re.IGNORECASE)


def load(read: Read, language: str = "en", cot: bool = False, **metadata: Any) -> Splits:
    return as_splits(questions_of(_read_documents(read, language, cot)))


def load_for_likelihood(read: Read, **metadata: Any) -> Splits:
    documents = _read_documents(read, "en", cot=False)
    return as_splits(questions_of([utils.likelihood_doc(document) for document in documents]))


def _read_documents(read: Read, language: str, cot: bool) -> list[Document]:
    documents: list[Document] = []
    for stem, file in FILES.items():
        documents += utils.make_docs(stem, read(file), language, cot)
    return documents


def questions_of(documents: list[Document]) -> list[Question]:
    story_ids = real_stories(
        (doc["group"], doc[field]) for doc in documents for field in ("story", "translation")
    )
    questions = []
    for document in documents:
        kind = f"{len(document['choices'])}_options"
        question = as_question(document, story_id=story_ids[document["group"]], kind=kind)
        del question["translation"]
        questions.append(question)
    return questions


def real_stories(tellings: Iterable[tuple[str, str]]) -> dict[str, str]:
    """The files repeat some stories. From pairs of a group and its text, one id for all groups that share a text."""
    merged: dict[str, set[str]] = {}
    first_group_with: dict[str, str] = {}
    for group, story in tellings:
        merged.setdefault(group, {group})
        both = merged[group] | merged[first_group_with.setdefault(story.strip(), group)]
        merged |= dict.fromkeys(both, both)
    return {group: min(groups) for group, groups in merged.items()}


def reordered(question: Question, places: int) -> Question | None:
    """The options move in each of the five shuffles."""
    if not question.get("orders"):
        return None
    moved = with_options_moved(question, places)
    choices, answer = question["choices"], question["choices"][question["gold"]]
    shuffles = ([choices[option] for option in order["options"]] for order in question["orders"])
    orders = [utils.order_of(rotated(shown, places), moved["choices"], answer) for shown in shuffles]
    old, new = question["orders"][0], orders[0]
    return relisted(moved, old["listing"], new["listing"], orders=orders, target=new["target"])


def longest(question: Question) -> int:
    """A tie goes by the alphabet, which no shuffle changes."""
    return question["choices"].index(max(sorted(question["choices"]), key=len))


def roles(question: Question, judgement: Judgement) -> Roles:
    """The letters serve. Leaning to the longest option or to `No` must not pay, so their places divide the kinds."""
    choices = question["choices"]
    kind = f"longest at {longest(question) + 1}"
    denials = [at for at, option in enumerate(choices) if DENIAL.search(option)]
    if len(choices) == 2 and len(denials) == 1:
        # Its opening tells `No` from `No one ...` and `Does not know`, which are right at other rates.
        kind += f", {choices[denials[0]][:6]!r} at {denials[0] + 1}"
    return among(kind, positions(question), question, chosen_in(question, judgement))


def breakdowns(run: Scored) -> Iterator[Breakdown]:
    dimensions = run.score_by("dimension", "acc_dimension_avg")
    yield "by dimension", {f"acc_{name}": dimensions[name] for name in utils.DIMENSIONS if name in dimensions}
    abilities = run.score_by("ability", "acc")
    in_order = (name for names in utils.DIMENSIONS.values() for name in names if name in abilities)
    yield "by ability", {f"acc_ability_{name}": abilities[name] for name in in_order}


class LetterGuesser(Guesser):
    def replies(self, question: Question, generator: Random) -> list[tuple[str, Any]]:
        """It answers only the first shuffle, whose order `choices` has."""
        return [(f"[[{letter}]]", None) for letter in utils.LETTERS[: len(question["choices"])]]


BY_TASK = {f"acc_task_{task}": task.replace("_", " ").capitalize() for task in utils.TASKS.values()}
AVERAGES = {"task_average": utils.TASK_AVERAGE, "dimension_average": utils.DIMENSION_AVERAGE}
GENERATED = Scorer(
    "tombench",
    FOLDER / "tombench.yaml",
    utils.verdict,
    utils.items,
    exported_metrics(FOLDER / "_default_template_yaml", **AVERAGES),
    headline="acc_task_avg",
    headline_in_words="mean accuracy over its eight tasks",
    roles=roles,
    main_metrics=("acc_dimension_avg",),
)
CHAIN_OF_THOUGHT = replace(GENERATED, name="tombench_cot", task=FOLDER / "tombench_cot.yaml", method="cot")
LIKELIHOOD = replace(
    GENERATED,
    name="tombench_mc",
    task=FOLDER / "tombench_mc.yaml",
    verdict=verdict_per_character,
    metrics=exported_metrics(FOLDER / "_likelihood_template_yaml", **AVERAGES),
)
BENCHMARK = Benchmark(
    "tombench",
    FOLDER,
    list(FILES.values()),
    [GENERATED, CHAIN_OF_THOUGHT, LIKELIHOOD],
    columns={**BY_TASK, "acc_task_avg": "Task mean", "acc_dimension_avg": "Dimension mean"},
    published="Chen et al. 2024, Tables 2 and 3",
    baselines=[Baseline("Longest option", longest)],
    guesser=LetterGuesser(),
    breakdowns=breakdowns,
    questions_of=questions_of,
    exported=("tombench", "tombench_cot", "tombench_mc", "tombench_zh", "tombench_zh_cot"),
    title="ToMBench",
    licence="MIT, evaluation only",
    strata=("task", "gold"),
    reordered=reordered,
)
