"""What the pack does with FANToM's embedder: a run's margins, and the baseline Constant sentence."""

from typing import Any

from tom_tasks.metrics.baselines import Measured
from tom_tasks.metrics.embedder import Embedder
from tom_tasks.metrics.helper_models import Requests
from tom_tasks.metrics.question import Question
from tom_tasks.metrics.replies import Response, answer_text
from tom_tasks.yaml.fantom.beliefs import Margins, is_free_text_belief, margins, narrowed

CONSTANT_SENTENCE = "They do not know, because they were not in the conversation."


def measure(
    embedder: Embedder, questions: list[Question], replies: list[Response], requests: list[Requests]
) -> list[Margins | None]:
    answers = [answer_text(reply) for reply in replies]
    for question, answer in zip(questions, answers, strict=True):
        if is_free_text_belief(question):
            embedder.references.update(question["choices"], narrowed(question, answer)[0]["choices"])
    return margins(embedder, questions, answers)


def constant_choices(embedder: Embedder, questions: list[Question]) -> dict[str, dict[str, Any]]:
    """For each free-text belief question, which of its two references is nearer to the constant sentence."""
    embedder.references.add(CONSTANT_SENTENCE)
    nearer = {}
    for question in filter(is_free_text_belief, questions):
        said, *references = embedder.encode([CONSTANT_SENTENCE, *question["choices"]])
        nearer[question["question_id"]] = {
            "constant_choice": int(said @ references[1] > said @ references[0])
        }
    return nearer


def constant_sentence(question: Question) -> Measured | None:
    if question.get("constant_choice") is None:
        return None
    return Measured(CONSTANT_SENTENCE, margins_if(question["constant_choice"] == question["gold"]))


def margins_if(is_nearer_to_gold: bool) -> Margins:
    """Only a margin's sign counts."""
    return [1.0 if is_nearer_to_gold else -1.0] * 2


def recover_margins(sample: dict[str, Any]) -> tuple[str, Margins | None]:
    """An exported task logs only whether each reading found the belief right, and that gives a sign that serves."""
    if "belief_dist" not in sample or "embedder" not in sample["doc"]:
        return "", None
    were_right = (
        sample[name] or sample[f"control_{name}"] for name in ("belief_dist_authors", "belief_dist")
    )
    return sample["doc"]["embedder"], [1.0 if was_right else -1.0 for was_right in were_right]
