"""SimpleToM: its files, and the rules that answer it without theory of mind."""

import re
from dataclasses import replace
from functools import partial
from pathlib import Path
from random import Random
from typing import Any

from tom_tasks.metrics.baselines import Baseline, Guesser
from tom_tasks.metrics.benchmark import Benchmark, exported_metrics
from tom_tasks.metrics.question import Document, Question, Read, Splits, as_question, as_splits
from tom_tasks.metrics.reordering import relisted, with_options_moved
from tom_tasks.metrics.scorer import Scorer
from tom_tasks.utils.columns import text
from tom_tasks.utils.releases import DataFile
from tom_tasks.yaml.simpletom import utils

FOLDER = Path(__file__).parent
LETTER = tuple(utils.LETTERS)
COLUMNS = {
    **dict.fromkeys(("id", "story", "question"), text),
    "choices": {"text": [text, text], "label": [LETTER, LETTER]},
    "answerKey": LETTER,
}
FILES = {
    kind: DataFile(
        f"simpletom/{name}",
        sha256="",
        columns=COLUMNS,
        unique="id",
        hub_repo=utils.REPO,
        hub_revision=utils.REVISION,
        sha256_is_certain=False,
        records=utils.ROWS,
        sample=FOLDER / "sample",
    )
    for kind, name in utils.FILES.items()
}
PERSON = re.compile(r'(?:Is|What will|How will|Next,) (.+?) (?:likely|do |")')


def load(read: Read, cot: bool = False, **metadata: Any) -> Splits:
    documents = [utils.make_doc(row, kind, cot) for kind, file in FILES.items() for row in read(file)]
    return as_splits(questions_of(documents))


def questions_of(documents: list[Document]) -> list[Question]:
    questions = []
    for document in documents:
        person = PERSON.match(document["ask"])
        questions.append(as_question(document, person=person[1] if person else ""))
    return questions


def reordered(question: Question, places: int) -> Question | None:
    moved = with_options_moved(question, places)
    old, new = (utils.listing(side["choices"]) for side in (question, moved))
    return relisted(moved, old, new, target=f"({utils.LETTERS[moved['gold']]})")


def always(option: str, question: Question) -> int | None:
    return question["choices"].index(option) if option in question["choices"] else None


def shorter(question: Question) -> int:
    """Of two that are as long, the first."""
    options = question["choices"]
    return options.index(min(options, key=len))


class LetterGuesser(Guesser):
    def replies(self, question: Question, generator: Random) -> list[tuple[str, Any]]:
        return [("(A)", None), ("(B)", None)]


GENERATED = Scorer(
    "simpletom",
    FOLDER / "simpletom.yaml",
    utils.verdict,
    utils.items,
    exported_metrics(FOLDER / "_default_template_yaml"),
    headline="acc_behavior",
    headline_in_words="accuracy on behaviour",
    # The other two kinds have one right answer throughout, so knowing it shows nothing. The letters serve as
    # roles. With shorter and longer as roles, the score would rest on the few questions whose longer one is right.
    in_tom_score=lambda question: question["kind"] == "behavior",
    main_metrics=("acc_mental_state", "acc_judgment"),
)
CHAIN_OF_THOUGHT = replace(GENERATED, name="simpletom_cot", task=FOLDER / "simpletom_cot.yaml", method="cot")
BENCHMARK = Benchmark(
    "simpletom",
    FOLDER,
    list(FILES.values()),
    [GENERATED, CHAIN_OF_THOUGHT],
    columns={"acc_mental_state": "Mental state", "acc_behavior": "Behaviour", "acc_judgment": "Judgment"},
    published="Gu et al., arXiv 2410.13648, the abstract of version 1",
    baselines=[
        Baseline("Always No", partial(always, "No")),
        Baseline("Shorter option", shorter),
        Baseline("Always Reasonable", partial(always, "Reasonable")),
    ],
    caveat=(
        "tom_score counts only behaviour, and discounts guessing but not a liking for short options. "
        "Nobody in these stories is aware, so no score shows that a model tracks who knows what."
    ),
    why_no_reward="nobody in its stories is aware, so a model would learn to give one answer to all of them",
    guesser=LetterGuesser(),
    questions_of=questions_of,
    exported=("simpletom", "simpletom_cot"),
    title="SimpleToM",
    licence="ODC-BY",
    strata=("gold",),
    reordered=reordered,
)
