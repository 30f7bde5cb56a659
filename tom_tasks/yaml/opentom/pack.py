"""OpenToM: our reading, our variants, and the paper's table."""

import re
from collections.abc import Hashable, Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

from tom_tasks.metrics.baselines import Guesser
from tom_tasks.metrics.benchmark import Benchmark, Breakdown
from tom_tasks.metrics.metric import Metric
from tom_tasks.metrics.options import AUTHORS
from tom_tasks.metrics.question import Document, Question, Read, Splits, as_question, as_splits
from tom_tasks.metrics.roles import Roles, among
from tom_tasks.metrics.scorer import FAULT_RATE, Scorer
from tom_tasks.metrics.scoring import Scored
from tom_tasks.metrics.statistics import Items, Judgement
from tom_tasks.utils.columns import text
from tom_tasks.utils.releases import DataFile
from tom_tasks.yaml.opentom import utils
from tom_tasks.yaml.opentom.metrics import MacroF1

FOLDER = Path(__file__).parent
PLOT = dict.fromkeys(("original_place", "move_to_place", "mover", "observer"), text)
COLUMNS: dict[str, Any] = {
    **{name: {narrative: text, "plot_info": PLOT} for narrative, name in utils.STORY_FILES.items()},
    **{name: [{"question": text, "answer": text}] for name in utils.FAMILIES},
}
FILES = {
    name: DataFile(
        f"opentom/{name}",
        utils.SHA256[name],
        columns,
        "json_by_id",
        url=utils.URL + name,
        sample=FOLDER / "sample",
    )
    for name, columns in COLUMNS.items()
}
STEP_BY_STEP = "Reason step by step before answering. Write the answer in the end."
VIEWER = re.compile(r"From (.+?)'s? perspective|As (.+?),")


def load(read: Read, narrative: str = "narrative", style: str = "direct", **metadata: Any) -> Splits:
    files = {name: read(FILES[name]) for name in (utils.STORY_FILES[narrative], *utils.FAMILIES)}
    questions = questions_of(utils.make_docs(files, narrative))
    for question in questions:
        closing = utils.CLOSINGS[question["kind"]]
        closings = {
            "direct": closing,
            "cot": STEP_BY_STEP,
            "likelihood": closing + utils.ENDINGS["likelihood"],
        }
        question["prompt"] = question["prompt"].removesuffix(closing) + closings[style]
    return as_splits(questions)


def questions_of(documents: list[Document]) -> list[Question]:
    questions = []
    for document in documents:
        question = as_question(document, extra=None)
        roles = {name: role for role, name in question.pop("people").items()}
        question["people"] = list(roles)
        viewer = VIEWER.match(question["ask"])
        person = (viewer[1] or viewer[2]) if viewer else ""
        question["person"] = person if person in roles else ""
        question["labels"] = question["labels"] | {"role": roles.get(person, "narrator")}
        questions.append(question)
    return questions


def cot_verdict(question: Question, answer: str) -> Judgement:
    """The authors' rule reads the last line, or a single line from its last `Therefore`."""
    if question["kind"] == "loc_fine":
        return utils.verdict(question, answer)
    conclusion = answer.rpartition("\n" if "\n" in answer else "Therefore")[2]
    return utils.both_readings(question, answer, utils.judge(question, conclusion))


def items(judgement: Judgement) -> Items:
    """Our reading drops nothing, so `dropped` counts for the authors' rule under both."""
    return utils.items(judgement) | {"dropped": float(judgement["dropped_authors"])}


def roles(question: Question, judgement: Judgement) -> Roles:
    """The labels serve. Their meaning depends on which moment or which container the question names."""
    labels = utils.CLASSES[question["kind"]]
    read = labels.index(judgement["read"]) if judgement["read"] else None
    return among(_what_is_asked(question), labels, question, judgement.get("chosen", read))


def _what_is_asked(question: Question) -> str:
    asked = f"{question['kind']} {question['labels']['order']}"
    if question["labels"]["role"] == "narrator":
        asked += ", at the beginning" if "beginning" in question["ask"] else ", at the end"
    # In the release, a story's first two questions on fullness ask about the object's first place.
    if question["kind"] == "fullness":
        asked += (
            ", of the origin" if question["question_id"].endswith(("/0", "/1")) else ", of the destination"
        )
    return asked


class LabelGuesser(Guesser):
    def likeness(self, question: Question) -> Hashable:
        """A bare label is read alike in any story."""
        return _what_is_asked(question), question["gold"], *question["choices"], *question["labels"].values()


def by_role(run: Scored) -> Iterator[Breakdown]:
    roles = {
        role: run.scores(j for j in run.judgements if j["role"] == role) for role in ("mover", "observer")
    }
    found = {f"{name}, {role}": roles[role][name] for name in utils.METRICS for role in roles}
    yield "by mover and observer", {name: score for name, score in found.items() if score.stories}


class OpenToMScorer(Scorer):
    def metrics_under(self, reading: str) -> dict[str, Metric]:
        """The two readings also differ in the labels that they average over."""
        metrics = super().metrics_under(reading)
        return metrics | AUTHORS_F1 if reading == AUTHORS else metrics


def f1_metrics(by_authors: bool) -> dict[str, Metric]:
    """One for each family, and their mean."""
    families = tuple(utils.FAMILIES.values())
    metrics: dict[str, Metric] = {
        name: MacroF1((family,), by_authors) for name, family in zip(utils.METRICS, families, strict=True)
    }
    return metrics | {"macro_f1": MacroF1(families, by_authors)}


AUTHORS_F1 = f1_metrics(by_authors=True)
METRICS = f1_metrics(by_authors=False) | {"dropped": FAULT_RATE, "macro_f1_authors": AUTHORS_F1["macro_f1"]}
GENERATED = OpenToMScorer(
    "opentom",
    FOLDER / "opentom.yaml",
    utils.verdict,
    items,
    METRICS,
    headline="macro_f1",
    headline_in_words="macro-F1",
    roles=roles,
    main_metrics=("loc_coarse_1st", "loc_coarse_2nd", "attitude"),
)
CHAIN_OF_THOUGHT = replace(
    GENERATED, name="opentom_cot", task=FOLDER / "opentom_cot.yaml", verdict=cot_verdict, method="cot"
)
LIKELIHOOD = replace(
    GENERATED,
    name="opentom_mc",
    task=FOLDER / "opentom_mc.yaml",
    verdict=utils.likelihood_verdict,
    items=utils.items,
    metrics=AUTHORS_F1,
)
BENCHMARK = Benchmark(
    "opentom",
    FOLDER,
    list(FILES.values()),
    [GENERATED, LIKELIHOOD, CHAIN_OF_THOUGHT],
    columns={
        "loc_coarse_1st": "Loc coarse (F)",
        "loc_coarse_2nd": "Loc coarse (S)",
        "loc_fine_1st": "Loc fine (F)",
        "loc_fine_2nd": "Loc fine (S)",
        "multihop_1st": "MHop (F)",
        "multihop_2nd": "MHop (S)",
        "attitude": "Attitude",
        "macro_f1": "Mean",
    },
    # The starred columns of published.csv had older labels and another scorer, or pooled the multihop questions.
    published="Xu et al. 2024, arXiv 2402.06044, Table 2 (means of five samples of 50 stories)",
    breakdowns=by_role,
    guesser=LabelGuesser(),
    questions_of=questions_of,
    exported=("opentom", "opentom_long", "opentom_mc"),
    title="OpenToM",
    licence="CC BY-NC 4.0, not for training",
    strata=("order", "gold"),
)
