"""Tells from a task's responses that they do not measure the model."""

import math
from collections import defaultdict
from collections.abc import Sequence

from tom_tasks.metrics.generation import REASONING_BUDGET, budget_in
from tom_tasks.metrics.reasoning import UNMARKED_OPENING, closes_block
from tom_tasks.metrics.replies import Reply
from tom_tasks.metrics.request import Request
from tom_tasks.models.backend import Backend

MOST, NEARLY_ALL = 0.5, 0.9
FEW_REPLIES, MOST_OF_FEW = 12, 0.75  # among fewer, a bare majority may be chance
MIN_TIED_QUESTIONS = 4  # one tie may be chance
LIKELIHOODS_ELSEWHERE = (
    "Run generative tasks on this server, as in --tasks tom_generate. For likelihoods use vLLM's server, or "
    "load the model with --model hf-prefix, which takes a GGUF file too: pretrained=FOLDER,gguf_file=NAME."
)


def fault_in_likelihoods(requests: Sequence[Request], replies: Sequence[Reply]) -> str | None:
    values = [reply.likelihood[0] for reply in replies]
    if lost := sum(map(math.isnan, values)):
        return (
            f"{lost} of {len(values)} log-likelihoods are NaN, so the model's arithmetic has overflowed. "
            "Pass dtype=bfloat16 or float32 in --model_args."
        )
    by_question, has_options = _by_question(requests, replies), requests[0].terms.has_options
    tied = sum(len(options) > 1 and len(set(options)) == 1 for options in by_question.values())
    if not any(values) or (has_options and tied >= MIN_TIED_QUESTIONS and tied > MOST * len(by_question)):
        return (
            f"all options tie on {tied} of {len(by_question)} questions, so the first would always win. "
            f"A server that ignores `echo` does this. {LIKELIHOODS_ELSEWHERE}"
        )
    return None


def fault_in_replies(backend: Backend, requests: Sequence[Request], replies: Sequence[Reply]) -> str | None:
    """A score under a budget that the user chose stands, unless no reply at all gets past its reasoning."""
    terms, budget = requests[0].terms, budget_in(requests[0].generation)
    is_chosen = terms.given_budget is not None or budget >= REASONING_BUDGET
    larger = f"--gen_kwargs max_gen_toks={max(REASONING_BUDGET, 4 * budget)}"
    unfinished = [reply for reply in replies if reply.state == "unfinished"]
    most = MOST if len(replies) >= FEW_REPLIES else MOST_OF_FEW
    if len(unfinished) == len(replies) or (len(unfinished) > most * len(replies) and not is_chosen):
        return (
            f"{len(unfinished)} of {len(replies)} replies were still reasoning when their budget of {budget} "
            f"tokens ran out. Raise it, as in {larger}, or turn the model's reasoning off.{_marker_hint(replies)}"
        )
    pairs = zip((request.question for request in requests), replies, strict=True)
    # A method's own prompt is no question, and has no answer to look for.
    cut = [
        (question, reply) for question, reply in pairs if reply.end == "cut_off" and "question_id" in question
    ]
    if (
        terms.scorer is None
        or is_chosen
        or not backend.takes_messages
        or len(cut) < NEARLY_ALL * len(replies)
    ):
        return None
    # A server's template may open the reasoning, and then only the cut shows it.
    unanswered = sum(
        terms.scorer.judge(question, reply.result)["state"] == "unfinished" for question, reply in cut
    )
    if unanswered >= NEARLY_ALL * len(replies):
        return (
            f"the server cut off {unanswered} of {len(replies)} replies before their answer, at the task's budget "
            f"of {budget} tokens. Choose a budget, as in {larger}."
        )
    return None


def _marker_hint(replies: Sequence[Reply]) -> str:
    """A backend may drop the closing marker, as a special token."""
    may_have_ended = any(reply.end != "cut_off" or UNMARKED_OPENING in reply.text[:20] for reply in replies)
    if may_have_ended and not any(closes_block(reply.text) for reply in replies):
        return (
            " If the replies did finish, the backend has dropped their closing marker: give that token's number "
            "as think_end_token in --model_args."
        )
    return ""


def spoiled(requests: Sequence[Request], replies: Sequence[Reply]) -> list[Request]:
    """The likelihood requests whose values must not be kept: those of a question with a NaN or a tie."""
    values = _by_question(requests, replies)
    bad = {number for number, found in values.items() if len(set(found)) == 1 or any(map(math.isnan, found))}
    return [request for request in requests if request.number in bad]


def _by_question(requests: Sequence[Request], replies: Sequence[Reply]) -> dict[int, list[float]]:
    values = defaultdict(list)
    for request, reply in zip(requests, replies, strict=True):
        values[request.number].append(reply.likelihood[0])
    return values
