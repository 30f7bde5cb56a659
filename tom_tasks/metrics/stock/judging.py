"""From a document and lm-eval's results to a judgement: its labels and the verdict."""

from collections.abc import Callable
from functools import partial

from tom_tasks.metrics.reasoning import answer_in, shows_opened_block, with_block_shown
from tom_tasks.metrics.unfinished import breaks_off_unanswered
from tom_tasks.metrics.verdicts import authors_fields


def mark_reasoning(resps: list[list[str]], docs: list[dict]) -> list[str]:
    """A filter that takes each first reply, and marks those that never stop reasoning.

    A chat template may open a reasoning block itself. A task cannot see that, but the
    other replies show it, since they close a block that they never opened.
    """
    replies = [first for first, *_ in resps]
    opened = shows_opened_block(replies)
    return [with_block_shown(reply, opened) for reply in replies]


def judge_reply(doc: dict, reply: str, verdict: Callable[[dict, str], dict]) -> dict:
    return judge_replies(doc, [reply], lambda doc, answers: verdict(doc, answers[0]))


def judge_replies(doc: dict, replies: list[str], verdict: Callable) -> dict:
    """A reply that breaks off before its answer counts as empty, except by the authors' rule."""
    answers = [answer_in(reply) for reply in replies]

    def read(place: int, text: str) -> object:
        alone = [answer_in(text) if at == place else None for at in range(len(answers))]
        # An open question has no `read`, since any text answers it.
        return verdict(doc, alone).get("read", text)

    finished = [
        "" if breaks_off_unanswered(answer, partial(read, place)) else answer
        for place, answer in enumerate(answers)
    ]
    found = verdict(doc, answers)
    if finished != answers:
        found = verdict(doc, finished) | authors_fields(found)
    return doc | doc["labels"] | found


def judge_likelihoods(doc: dict, results: list[tuple], verdict: Callable) -> dict:
    return doc | doc["labels"] | verdict(doc, [score for score, _ in results])
