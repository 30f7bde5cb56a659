"""Our reading of a free-text belief: which of the two references says the same of the person's mind.

Mostly one reference has the person unaware and the other has them know, and the reply's stance decides. An
embedder cannot, since a reply that states the fact is nearest to the reference that holds it.
"""

from collections.abc import Mapping, Sequence
from typing import Any

from tom_tasks.metrics.baselines import Measured
from tom_tasks.metrics.embedder import Embedder
from tom_tasks.metrics.helper_models import Requests
from tom_tasks.metrics.question import Question, story_of
from tom_tasks.metrics.readers.beliefs import Belief, Stance, read_belief, shares_a_detail
from tom_tasks.metrics.readers.echo import without_story
from tom_tasks.metrics.readers.free_text import gives_an_answer
from tom_tasks.metrics.replies import Response, answer_text
from tom_tasks.yaml.fantom import utils

CONSTANT_SENTENCE = "They do not know, because they were not in the conversation."

# How much nearer a reply is to the right reference than to the wrong one: whole, as the authors embed it, and
# then only in the sentences that tell the belief.
Margins = Sequence[float]


def is_free_text_belief(question: Mapping[str, Any]) -> bool:
    return question["kind"] == "belief_dist"


def stances(question: Question) -> list[Stance]:
    """Those of its two references."""
    return [_belief_in(question, reference).stance or "believes" for reference in question["choices"]]


def is_right(question: Question, answer: str, margin: float) -> bool:
    """`margin` is that of the sentences that tell the belief."""
    own_words = without_story(answer, story_of(question))
    if not gives_an_answer(utils.final_answer(own_words), question["ask"]):
        return False
    said = _belief_in(question, own_words)
    if (verdict := _by_stance(question, said)) is not None:
        return verdict
    # Believing something is not enough: it must be the right thing.
    if said.stance is None or len(set(stances(question))) == 1:
        return margin > 0
    given = f"{question['ask']} {question['choices'][1 - question['gold']]}"
    return margin > 0 or shares_a_detail(said.words, question["target"], given)


def _by_stance(question: Question, said: Belief) -> bool | None:
    """Whether the reply is right, or None if its stance does not settle that."""
    right, wrong = (stances(question)[at] for at in (question["gold"], 1 - question["gold"]))
    if (said.stance or "believes") != right:
        return False
    return True if (right, wrong) == ("unaware", "believes") else None


def measure(
    embedder: Embedder, questions: list[Question], replies: list[Response], requests: list[Requests]
) -> list[Margins | None]:
    answers = [answer_text(reply) for reply in replies]
    narrowed = [_narrowed(question, answer) for question, answer in zip(questions, answers, strict=True)]
    narrow_questions, narrow_answers = [question for question, _ in narrowed], [said for _, said in narrowed]
    for question in filter(is_free_text_belief, [*questions, *narrow_questions]):
        embedder.references.update(question["choices"])
    of_replies = utils.belief_margins(embedder, questions, answers)
    of_beliefs = utils.belief_margins(embedder, narrow_questions, narrow_answers)
    return [
        None if whole is None or belief is None else [whole, belief]
        for whole, belief in zip(of_replies, of_beliefs, strict=True)
    ]


def _narrowed(question: Question, answer: str) -> tuple[Question, str]:
    """The references and the reply, each cut to the sentences that tell the belief."""
    if not is_free_text_belief(question):
        return question, answer
    said = _belief_in(question, without_story(answer, story_of(question)))
    if _by_stance(question, said) is not None:  # then the margin is not used, and costs no more embeddings
        return question, answer
    references = [_belief_in(question, reference).words for reference in question["choices"]]
    words = answer_text(said.words)  # an escape in JSON may have become half a character
    return question | {"choices": references, "target": references[question["gold"]]}, words


def _belief_in(question: Question, text: str) -> Belief:
    return read_belief(text.strip(), question["person"], question["ask"])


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
    """An exported task logs only whether the whole reply was nearer to the right reference."""
    if "belief_dist" not in sample or "tom_embedder" not in sample["doc"]:
        return "", None
    was_nearer = sample["belief_dist"] or sample["control_belief_dist"]
    return sample["doc"]["tom_embedder"], margins_if(was_nearer)
