"""BigToM: its file, our reading, the likelihood form, and the table of pairs."""

import re
from collections.abc import Iterator
from dataclasses import replace
from itertools import product
from pathlib import Path
from random import Random
from typing import Any

from tom_tasks.metrics.baselines import Baseline, Guesser
from tom_tasks.metrics.benchmark import Benchmark, Breakdown, exported_metrics
from tom_tasks.metrics.likelihood import verdict_per_character
from tom_tasks.metrics.question import Document, Question, Read, Splits, as_question, as_splits, story_of
from tom_tasks.metrics.reordering import relisted, with_options_moved
from tom_tasks.metrics.roles import Roles, among, by_position, chosen_in
from tom_tasks.metrics.scorer import Scorer
from tom_tasks.metrics.scoring import Scored
from tom_tasks.metrics.statistics import Judgement
from tom_tasks.utils.columns import optional_text, text
from tom_tasks.utils.releases import DataFile
from tom_tasks.yaml.bigtom import utils

FOLDER = Path(__file__).parent
UNUSED = ("desire", "source", "flag")
COLUMNS = {name: optional_text if name.startswith(UNUSED) else text for name in utils.COLUMNS}
FILE = DataFile(utils.FILE, utils.SHA256, COLUMNS, "headerless_csv", url=utils.URL, sample=FOLDER / "sample")
NEGATION = re.compile(r"(?:\bnot|n['’]t|\bunaware|\bwithout)\b")
CONDITIONS = list(product(utils.INFERENCES, utils.OPENINGS))


def load(read: Read, control: bool = False, **metadata: Any) -> Splits:
    return as_splits(questions_of(utils.make_docs(read(FILE), control)))


def load_for_likelihood(read: Read, **metadata: Any) -> Splits:
    return as_splits(questions_of(utils.likelihood_docs(read(FILE))))


def questions_of(documents: list[Document]) -> list[Question]:
    return [_question_of(document) for document in documents]


def _question_of(document: Document) -> Question:
    inference, belief = document["labels"]["inference"], document["labels"]["belief"]
    topic = "action" if inference == "forward_action" else "belief"
    question = as_question(document, kind=topic if belief else "percept")
    question["person"] = story_of(question).split()[0].rstrip(",")  # every story opens with the name
    question["people"] = [question["person"]]
    is_control = question.pop("control")
    is_aware = belief == "tb" and not is_control
    # The option that holds for somebody who noticed the change.
    question["extra"] = {"aware": question["gold"] if is_aware else 1 - question["gold"]}
    return question


def reordered(question: Question, places: int) -> Question | None:
    moved = with_options_moved(question, places)
    old, new = (list(map("{}){}".format, "ab", side["choices"])) for side in (question, moved))
    extra = {"aware": 1 - question["extra"]["aware"]}
    return relisted(moved, "\n".join(old), "\n".join(new), target=new[moved["gold"]], extra=extra)


def by_negation(question: Question) -> int:
    """The answer of somebody who noticed the event, unless the story's last sentence denies something."""
    last_sentence = story_of(question).rstrip(". ").rpartition(". ")[2]
    aware = question["extra"]["aware"]
    return 1 - aware if NEGATION.search(last_sentence) else aware


def roles(question: Question, judgement: Judgement) -> Roles:
    of_options = ["noticed" if option == question["extra"]["aware"] else "missed" for option in (0, 1)]
    return among(question["kind"], of_options, question, chosen_in(question, judgement))


def breakdowns(run: Scored) -> Iterator[Breakdown]:
    by_condition = {}
    for (inference, opening), belief in product(CONDITIONS, ("tb", "fb")):
        score = run.score_where("acc", inference=inference, opening=opening, belief=belief)
        by_condition[f"acc_{inference}_{opening}_{belief}"] = score
    yield "by condition", by_condition

    by_opening = {f"acc_{opening}": score for opening, score in run.score_by("opening", "acc").items()}
    forward = [
        j for j in run.judgements if j["inference"].startswith("forward") and j["opening"] == "no_init"
    ]
    scores = run.scores(forward, ["acc", "acc_fb"])
    by_opening |= {"acc_forward_no_init": scores["acc"], "acc_forward_no_init_fb": scores["acc_fb"]}
    yield "by opening", by_opening


class LetterGuesser(Guesser):
    def replies(self, question: Question, generator: Random) -> list[tuple[str, Any]]:
        return [("a)", None), ("b)", None)]


PAIRS_BY_CONDITION = {
    f"acc_{inference}_{opening}_tb_and_fb": f"{inference}, {opening}".replace("_", " ").capitalize()
    for inference, opening in CONDITIONS
}
GENERATED = Scorer(
    "bigtom",
    FOLDER / "bigtom.yaml",
    utils.verdict,
    utils.items,
    exported_metrics(FOLDER / "_default_template_yaml"),
    headline="acc_tb_and_fb",
    headline_in_words="pairs with both the true and the false belief right",
    roles=roles,
    main_metrics=("acc_tb", "acc_fb"),
)
CONTROL = replace(
    GENERATED,
    name="bigtom_control",
    task=FOLDER / "bigtom_control.yaml",
    metrics=exported_metrics(FOLDER / "_control_template_yaml"),
    roles=by_position,  # its stories have no event to notice
)
LIKELIHOOD = replace(
    GENERATED,
    name="bigtom_mc",
    task=FOLDER / "bigtom_mc.yaml",
    verdict=verdict_per_character,
    metrics=exported_metrics(FOLDER / "_likelihood_template_yaml"),
)
BENCHMARK = Benchmark(
    "bigtom",
    FOLDER,
    [FILE],
    [GENERATED, CONTROL, LIKELIHOOD],
    columns={
        "acc_tb_and_fb": "Pairs",
        **PAIRS_BY_CONDITION,
        "acc": "All",
        "acc_tb": "True belief",
        "acc_fb": "False belief",
        "acc_percept_to_belief": "Percept",
    },
    published="Gandhi et al. 2023, the notebook for Figure 3, zero-shot; SimToM is Wilf et al. 2023, with another prompt",
    baselines=[
        Baseline("Always b)", lambda _: 1),
        Baseline("Always aware", lambda question: question["extra"]["aware"]),
        Baseline(
            "Negation rule",
            by_negation,
            is_trivial=False,
            in_words="the option of somebody who noticed the event, unless the last sentence has a negation",
        ),
    ],
    guesser=LetterGuesser(),
    breakdowns=breakdowns,
    questions_of=questions_of,
    exported=("bigtom", "bigtom_control", "bigtom_mc"),
    title="BigToM",
    licence="MIT",
    strata=("inference", "opening", "gold"),
    reordered=reordered,
)
