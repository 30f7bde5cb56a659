"""ExploreToM's scores. The authors' rule passes most echoed questions, so plain names use our reading."""

from typing import Any

from tom_tasks.metrics.metric import Judgement, Mean, Metric
from tom_tasks.metrics.readers import read_knowledge, read_place, read_yes_no
from tom_tasks.metrics.replies import answer_text, likeliest
from tom_tasks.metrics.scorer import UNANSWERED, Scorer, chosen
from tom_tasks.questions.question import Question

PLACE_KINDS = ("room", "container")


def published_verdict(question: Question, reply: Any) -> Judgement:
    text, ask, gold = answer_text(reply), question["ask"], question["target"]
    if question["kind"] in PLACE_KINDS:
        ours = read_place(text, question["choices"], ask, question["extra"]["other_places"])
    else:
        ours = read_yes_no(text, ask) if question["kind"] == "yes_no" else read_knowledge(text, ask)
    contained = gold.lower() in text.lower()
    return {
        "gold": gold,
        "read": gold if contained else None,
        "right": contained,
        "read_robust": ours,
        "right_robust": ours == gold,
        "unanswered": ours is None,
        "disputed": contained != (ours == gold),
    }


def likelihood_verdict(question: Question, log_likelihoods: list[float]) -> Judgement:
    choices = question["choices"]
    lengths = [len(place) for place in choices] if question["kind"] in PLACE_KINDS else None
    return chosen(choices, question["gold"], likeliest(log_likelihoods, lengths))


def accuracies(right: str) -> dict[str, Metric]:
    return {
        "acc": Mean(right),
        **{f"acc_{order}": Mean(right, order=order) for order in ("1st", "2nd", "factual")},
        "acc_interesting": Mean(right, interesting=True),
    }


PUBLISHED = {**accuracies("right_robust"), "acc_substring": Mean("right")}

GENERATED = Scorer(
    "exploretom", "exploretom", published_verdict, {**PUBLISHED, "unanswered": UNANSWERED}, headline="acc"
)
LIKELIHOOD = Scorer("exploretom_mc", "exploretom", likelihood_verdict, accuracies("right"), headline="acc")
