"""MuMA-ToM: its files, and the rules that answer it without theory of mind."""

import re
from dataclasses import replace
from pathlib import Path
from typing import Any

from tom_tasks.metrics.baselines import Baseline
from tom_tasks.metrics.benchmark import Benchmark, exported_metrics
from tom_tasks.metrics.question import Document, Question, Read, Splits, as_question, as_splits, story_of
from tom_tasks.metrics.reordering import relisted, rotated
from tom_tasks.metrics.roles import Roles, among, chosen_in
from tom_tasks.metrics.scorer import Scorer
from tom_tasks.metrics.statistics import Judgement
from tom_tasks.utils.columns import Column, text
from tom_tasks.utils.releases import DataFile
from tom_tasks.yaml.muma_tom import utils

FOLDER = Path(__file__).parent
COLUMNS: dict[str, Column] = {
    "questions.json": {
        "questions": dict.fromkeys(utils.NUMBERS, text),
        "answers": dict.fromkeys(utils.NUMBERS, text),
        "labels": dict.fromkeys(utils.NUMBERS, utils.KINDS),
    },
    "texts.json": text,
}
FILES = [
    DataFile(
        f"muma_tom/{name}",
        utils.SHA256[name],
        columns,
        "json_by_id",
        url=utils.URL + name,
        sample=FOLDER / "sample",
    )
    for name, columns in COLUMNS.items()
]
NAME = re.compile(r"\b(?!When\b)[A-Z][a-z]+")
BELIEVED_OBJECT = re.compile(r"there (?:was|is) (?:an? |some )?(.+?) (?:inside|on|in) ")
SELF_CONTRADICTION = re.compile(r"wants to place .* to hinder|desired location.* to help")


def load(read: Read, **metadata: Any) -> Splits:
    episodes, texts = map(read, FILES)
    return as_splits(questions_of(utils.make_docs(episodes, texts)))


def questions_of(documents: list[Document]) -> list[Question]:
    questions = []
    for document in documents:
        # Each statement opens with the person whose mind it describes.
        people = list(dict.fromkeys(NAME.findall(" ".join(document["extra"]["statements"]))))
        questions.append(as_question(document, person=people[0] if people else "", people=people))
    return questions


def reordered(question: Question, places: int) -> Question | None:
    """The statements move. Its `choices` are their letters, which stay."""
    statements = question["extra"]["statements"]
    moved = rotated(statements, places)
    old, new = ("\n".join(utils.listing(side)) for side in (statements, moved))
    gold = (question["gold"] + places) % len(moved)
    return relisted(question, old, new, gold=gold, target=utils.LETTERS[gold], extra={"statements": moved})


def role_of(statement: str, question: Question) -> str:
    """What a statement's own words give away, with no thought of anybody's mind."""
    if question["kind"] == "belief_of_goal":
        return "contradictory" if SELF_CONTRADICTION.search(statement) else "coherent"
    if question["kind"] == "belief":
        spoken = " ".join(re.split('["“”]', story_of(question).lower())[1::2])
        believed = BELIEVED_OBJECT.search(statement.lower())
        return "quoted" if believed and believed[1] in spoken else "unquoted"
    if "indifferent" in statement:
        return "indifferent"
    return "helps" if "to help" in statement else "hinders"


def roles_of_options(question: Question) -> list[str]:
    return [role_of(statement, question) for statement in question["extra"]["statements"]]


def roles(question: Question, judgement: Judgement) -> Roles:
    """With the letters as roles, `by_wording` would seem to know most of the questions."""
    kind = f"{question['kind']}, {question['labels']['polarity']}"
    return among(kind, roles_of_options(question), question, chosen_in(question, judgement))


def by_wording(question: Question) -> int:
    """The first option whose role is usually right. On the social goal, `helps` is a guess between two."""
    is_least = question["labels"]["polarity"] == "least"
    wanted = {"quoted", "helps", "contradictory" if is_least else "coherent"}
    return next((at for at, role in enumerate(roles_of_options(question)) if role in wanted), 0)


def longest(question: Question) -> int:
    statements = question["extra"]["statements"]
    return statements.index(max(statements, key=len))


GENERATED = Scorer(
    "muma_tom",
    FOLDER / "muma_tom.yaml",
    utils.verdict,
    utils.items,
    exported_metrics(FOLDER / "_default_template_yaml"),
    headline="acc",
    roles=roles,
    main_metrics=[f"acc_{kind}" for kind in utils.KINDS],
)
LIKELIHOOD = replace(
    GENERATED, name="muma_tom_mc", task=FOLDER / "muma_tom_mc.yaml", verdict=utils.likelihood_verdict
)
BENCHMARK = Benchmark(
    "muma_tom",
    FOLDER,
    FILES,
    [GENERATED, LIKELIHOOD],
    columns={
        "acc_belief": "Belief",
        "acc_social_goal": "Social goal",
        "acc_belief_of_goal": "Belief of goal",
        "acc": "All",
        "acc_most": "Most likely",
        "acc_least": "Least likely",
    },
    baselines=[Baseline("Wording rules", by_wording), Baseline("Longest option", longest)],
    caveat=(
        "tom_score counts only what the options' wording leaves open, which is mostly the social goal. "
        "The published scores are with video, and do not compare."
    ),
    questions_of=questions_of,
    exported=("muma_tom", "muma_tom_mc"),
    title="MuMA-ToM",
    licence="Apache-2.0",
    strata=("polarity", "gold"),
    reordered=reordered,
)
