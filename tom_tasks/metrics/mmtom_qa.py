"""MMToM-QA's scores. Plain names follow the authors' rule: the reply's first character."""

from dataclasses import replace
from typing import Any

from tom_tasks.metrics.metric import Judgement, Mean, Metric
from tom_tasks.metrics.readers import read_letter
from tom_tasks.metrics.replies import answer_text, likeliest
from tom_tasks.metrics.scorer import UNANSWERED, Scorer, chosen, with_our_reading
from tom_tasks.questions.mmtom_qa import TYPES
from tom_tasks.questions.question import Question


def published_verdict(question: Question, reply: Any) -> Judgement:
    first = answer_text(reply)[:1].lower()
    read = first if first in ("a", "b") else None
    return {"gold": question["target"], "read": read, "right": read == question["target"]}


def verdict(question: Question, reply: Any) -> Judgement:
    ours = read_letter(answer_text(reply), question["extra"]["statements"])
    return with_our_reading(published_verdict(question, reply), ours)


def cot_verdict(question: Question, reply: Any) -> Judgement:
    """Reasoning never starts with its answer, so here both readings are ours."""
    ours = read_letter(answer_text(reply), question["extra"]["statements"])
    return with_our_reading(published_verdict(question, ours), ours)


def likelihood_verdict(question: Question, log_likelihoods: list[float]) -> Judgement:
    return chosen("ab", question["gold"], likeliest(log_likelihoods))


def paper_metrics(right: str) -> dict[str, Metric]:
    return {
        "acc": Mean(right),
        "acc_belief": Mean(right, kind="belief"),
        "acc_goal": Mean(right, kind="goal"),
        **{f"acc_type_{name.replace('.', '_')}": Mean(right, type=name) for name in TYPES},
    }


PUBLISHED = paper_metrics("right")
ROBUST = paper_metrics("right_robust")

GENERATED = Scorer(
    "mmtom_qa",
    "mmtom_qa",
    verdict,
    {**PUBLISHED, "acc_robust": ROBUST["acc"], "unanswered": UNANSWERED},
    headline="acc",
    robust=ROBUST,
)
CHAIN_OF_THOUGHT = replace(GENERATED, name="mmtom_qa_cot", verdict=cot_verdict)
LIKELIHOOD = Scorer("mmtom_qa_mc", "mmtom_qa", likelihood_verdict, PUBLISHED, headline="acc")
