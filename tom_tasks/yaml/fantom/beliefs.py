"""Judges a free-text belief: which of the two references says the same of the person's mind?

Mostly one reference has the person unaware and the other has them know, and the reply's
stance decides. An embedder cannot, since a reply that states the fact is nearest to the
reference that holds it.
"""

import re
from collections.abc import Sequence
from typing import Any

from tom_tasks.metrics.documents import story_of
from tom_tasks.metrics.readers.beliefs import Belief, Stance, names_in, read_belief
from tom_tasks.metrics.readers.echo import without_story
from tom_tasks.metrics.readers.free_text import gives_an_answer
from tom_tasks.metrics.readers.topics import is_on_topic, shares_a_detail
from tom_tasks.metrics.reasoning import answer_in
from tom_tasks.yaml.fantom import authors


MAX_EMBEDDED = 20_000  # characters

# How much nearer a reply is to the right reference than to the wrong one: whole, as
# the authors embed it, and then only in the sentences that tell the belief.
Margins = Sequence[float]


def is_free_text_belief(question: dict) -> bool:
    return question["kind"] == "belief_dist"


def stances(question: dict) -> list[Stance]:
    """Those of its two references."""
    return [
        _belief_in(question, reference).stance or "believes"
        for reference in question["choices"]
    ]


def is_right(question: dict, answer: str, margin: float) -> bool:
    """`margin` is that of the sentences that tell the belief."""
    own_words = without_story(answer, story_of(question))
    if not gives_an_answer(authors.final_answer(own_words), question["ask"]):
        return False
    said = _belief_in(question, own_words)
    if (verdict := _by_stance(question, said)) is not None:
        return verdict
    right, wrong = _right_and_wrong_stances(question)
    if right == "unaware":
        return margin > 0
    # Believing something is not enough: it must be the right thing. The margin alone
    # would not do, since any text at all is nearer to one of the references.
    matter = f"{question['ask']} {question['target']}"
    if not is_on_topic(said.words, matter, _people_asked_about(question)):
        return False
    if said.stance is None or wrong == "believes":
        return margin > 0
    given = f"{question['ask']} {question['choices'][1 - question['gold']]}"
    return margin > 0 or shares_a_detail(said.words, question["target"], given)


def _people_asked_about(question: dict) -> str:
    """Naming them shows nothing, unless the answer is itself a name."""
    asks_who = re.search(r"\bwho\b", question["ask"], re.IGNORECASE)
    return " ".join(
        [question["person"], *([] if asks_who else names_in(question["ask"]))]
    )


def _right_and_wrong_stances(question: dict) -> tuple[Stance, Stance]:
    both = stances(question)
    return both[question["gold"]], both[1 - question["gold"]]


def _by_stance(question: dict, said: Belief) -> bool | None:
    """Whether the reply is right, or None if its stance does not settle that."""
    right, wrong = _right_and_wrong_stances(question)
    if (said.stance or "believes") != right:
        return False
    return True if (right, wrong) == ("unaware", "believes") else None


def margins(
    embedder: Any, questions: list[dict], answers: list[str]
) -> list[Margins | None]:
    """Those of each reply, or None where the question is no free-text belief."""
    whole = list(zip(questions, answers, strict=True))
    told = [narrowed(question, answer) for question, answer in whole]
    compared = [_compared(question, answer) for question, answer in [*whole, *told]]
    texts = sorted({text for three in compared for text in three})
    if not texts:
        return [None] * len(questions)
    encoded = embedder.encode(texts, normalize_embeddings=True, show_progress_bar=False)
    vectors = dict(zip(texts, encoded, strict=True))

    def margin(three: tuple[str, ...]) -> float:
        reply, right, wrong = (vectors[text] for text in three)
        return float(reply @ right - reply @ wrong)

    pairs = zip(compared[: len(whole)], compared[len(whole) :], strict=True)
    return [
        [margin(reply), margin(belief)] if reply else None for reply, belief in pairs
    ]


def _compared(question: dict, answer: str) -> tuple[str, ...]:
    """The reply, the right reference and the wrong one."""
    if not is_free_text_belief(question):
        return ()
    said = authors.final_answer(answer)[:MAX_EMBEDDED]
    return said, question["target"], question["choices"][1 - question["gold"]]


def narrowed(question: dict, answer: str) -> tuple[dict, str]:
    """The references and the reply, each cut to the sentences that tell the belief."""
    if not is_free_text_belief(question):
        return question, answer
    said = _belief_in(question, without_story(answer, story_of(question)))
    if _by_stance(question, said) is not None:  # the margin is not needed
        return question, answer
    references = [
        _belief_in(question, reference).words for reference in question["choices"]
    ]
    words = answer_in(said.words)  # an escape in JSON may have become half a character
    target = references[question["gold"]]
    return question | {"choices": references, "target": target}, words


def _belief_in(question: dict, text: str) -> Belief:
    return read_belief(text.strip(), question["person"], question["ask"])
