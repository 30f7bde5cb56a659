"""Tells from a task's responses that they do not measure the model."""

import math
from collections import defaultdict
from collections.abc import Sequence

from lm_eval.api.instance import Instance

from tom_tasks.harness.budget import REASONING_BUDGET, budget_in
from tom_tasks.harness.fitting import FittedTask
from tom_tasks.metrics.reasoning import UNMARKED_OPENING, closes_block
from tom_tasks.metrics.replies import CutOff, reply_state

MOST, NEARLY_ALL = 0.5, 0.9
FEW_REPLIES, MOST_OF_FEW = 12, 0.75  # among fewer, a bare majority may be chance
MIN_TIED_QUESTIONS = 4  # one tie may be chance
LIKELIHOODS_ELSEWHERE = (
    "Run generative tasks on this server, as in --tasks tom_generate. For likelihoods use vLLM's server, or "
    "load the model with --model hf-prefix, which takes a GGUF file too: pretrained=FOLDER,gguf_file=NAME."
)

Likelihood = tuple[float, bool]  # the log-likelihood, and whether the continuation is the greedy one


def fault_in_likelihoods(
    requests: Sequence[Instance], responses: Sequence[Likelihood], has_options: bool
) -> str | None:
    values = [response[0] for response in responses]
    if lost := sum(map(math.isnan, values)):
        return (
            f"{lost} of {len(values)} log-likelihoods are NaN, so the model's arithmetic has overflowed. "
            "Pass dtype=bfloat16 or float32 in --model_args."
        )
    by_question = defaultdict(list)
    for request, value in zip(requests, values, strict=True):
        by_question[request.doc_id].append(value)
    tied = sum(len(options) > 1 and len(set(options)) == 1 for options in by_question.values())
    if not any(values) or (has_options and tied >= MIN_TIED_QUESTIONS and tied > MOST * len(by_question)):
        return (
            f"all options tie on {tied} of {len(by_question)} questions, so the first would always win. "
            f"A server that ignores `echo` does this. {LIKELIHOODS_ELSEWHERE}"
        )
    return None


def fault_in_replies(task: FittedTask, requests: Sequence[Instance], replies: Sequence[str]) -> str | None:
    """A score under a budget that the user chose stands, unless no reply at all gets past its reasoning."""
    budget = budget_in(requests[0].args[1])
    is_chosen = task.has_given_budget or budget >= REASONING_BUDGET
    larger = f"--gen_kwargs max_gen_toks={max(REASONING_BUDGET, 4 * budget)}"
    unfinished = [reply for reply in replies if reply_state(reply) == "unfinished"]
    most = MOST if len(replies) >= FEW_REPLIES else MOST_OF_FEW
    if len(unfinished) == len(replies) or (len(unfinished) > most * len(replies) and not is_chosen):
        return (
            f"{len(unfinished)} of {len(replies)} replies were still reasoning when their budget of {budget} "
            f"tokens ran out. Raise it, as in {larger}, or turn the model's reasoning off.{_marker_hint(replies)}"
        )
    pairs = zip((request.doc for request in requests), replies, strict=True)
    # A method's own prompt is no question, and has no answer to look for.
    cut = [(doc, reply) for doc, reply in pairs if isinstance(reply, CutOff) and "question_id" in doc]
    if (
        task.scorer is None
        or is_chosen
        or not task.monitor.backend.takes_messages
        or len(cut) < NEARLY_ALL * len(replies)
    ):
        return None
    # A server's template may open the reasoning, and then only the cut shows it.
    unanswered = sum(task.scorer.judge(doc, reply)["state"] == "unfinished" for doc, reply in cut)
    if unanswered >= NEARLY_ALL * len(replies):
        return (
            f"the server cut off {unanswered} of {len(replies)} replies before their answer, at the task's budget "
            f"of {budget} tokens. Choose a budget, as in {larger}."
        )
    return None


def _marker_hint(replies: Sequence[str]) -> str:
    """A backend may drop the closing marker, as a special token."""
    may_have_ended = any(not isinstance(reply, CutOff) or UNMARKED_OPENING in reply[:20] for reply in replies)
    if may_have_ended and not any(map(closes_block, replies)):
        return (
            " If the replies did finish, the backend has dropped their closing marker: give that token's number "
            "as think_end_token in --model_args."
        )
    return ""


def spoiled(requests: Sequence[Instance], responses: Sequence[Likelihood]) -> list[Instance]:
    """The likelihood requests whose values must not be kept: those of a question with a NaN or a tie."""
    values = defaultdict(list)
    for request, response in zip(requests, responses, strict=True):
        values[request.doc_id].append(response[0])
    bad = {doc for doc, found in values.items() if len(set(found)) == 1 or any(map(math.isnan, found))}
    return [request for request in requests if request.doc_id in bad]
