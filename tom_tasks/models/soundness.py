"""Tells from a task's replies that they do not measure the model. A bad model's replies do."""

import math
from collections import Counter, defaultdict
from collections.abc import Sequence

from tom_tasks.metrics.generation import REASONING_BUDGET, budget_in
from tom_tasks.metrics.reasoning import UNMARKED_OPENING, closes_block
from tom_tasks.metrics.replies import Reply
from tom_tasks.metrics.request import Request

MOST = 0.5
FEW_REPLIES, MOST_OF_FEW = 12, 0.75  # among fewer, a bare majority may be chance
# Prompts of one number of tokens, at the most that a server reports, were cut if they differ this much in length.
CUT_PROMPTS_AT_LEAST, CUT_LENGTH_RATIO = 3, 1.25
LIKELIHOODS_ELSEWHERE = (
    "Run generative tasks on this server, as in --tasks tom_generate. For likelihoods use vLLM's server, or "
    "load the model with --model hf-prefix, which takes a GGUF file too: pretrained=FOLDER,gguf_file=NAME."
)


def fault_in_transfer(replies: Sequence[Reply]) -> str | None:
    """A few requests that the provider will never answer are no fault, since a task can leave those out."""
    lost = [reply for reply in replies if reply.end == "failed"]
    if blocked := [reply for reply in replies if reply.end == "blocked"]:
        lost += blocked if len(blocked) > MOST * len(replies) else []
    if lost:
        cause = commonest_failure(lost)
        advice = (
            " If the server's window is too small, lower max_gen_toks in --gen_kwargs."
            if "token" in cause
            else ""
        )
        return (
            f"{len(lost)} of {len(replies)} requests failed: {cause}. A failed request is not a wrong answer, so "
            f"mend that and repeat the run.{advice}"
        )
    return None


def fault_in_models(served_by: set[str]) -> str | None:
    if len(models := sorted(served_by - {""})) > 1:
        return (
            f"the server says that its replies came from several models: {', '.join(models)}. Ask for one of "
            "them by that name, and give --use_cache a new file."
        )
    return None


def commonest_failure(replies: Sequence[Reply]) -> str:
    return Counter(reply.failure for reply in replies).most_common(1)[0][0].rstrip(".")


def fault_in_likelihoods(replies: Sequence[Reply]) -> str | None:
    values = [reply.likelihood[0] for reply in replies]
    if lost := sum(map(math.isnan, values)):
        return (
            f"{lost} of {len(values)} log-likelihoods are NaN, so the model's weights have diverged, or its "
            "arithmetic has overflowed. "
            "Pass dtype=bfloat16 or float32 in --model_args."
        )
    if not any(values):
        return (
            "every log-likelihood is 0, as though each option were certain. A server that ignores `echo` does "
            f"this. {LIKELIHOODS_ELSEWHERE}"
        )
    return None


def spoiled(requests: Sequence[Request], replies: Sequence[Reply]) -> list[Request]:
    """The likelihood requests whose values must not be kept: those of a question with a NaN, or with only zeros."""
    values = defaultdict(list)
    for request, reply in zip(requests, replies, strict=True):
        values[request.number].append(reply.likelihood[0])
    bad = {number for number, found in values.items() if not any(found) or any(map(math.isnan, found))}
    return [request for request in requests if request.number in bad]


def fault_in_replies(requests: Sequence[Request], replies: Sequence[Reply]) -> str | None:
    """A score under a large budget or the user's own stands, unless no reply at all gets past its reasoning."""
    budget = budget_in(requests[0].generation)
    is_chosen = requests[0].terms.given_budget is not None or budget >= REASONING_BUDGET
    unfinished = [reply for reply in replies if reply.state == "unfinished"]
    # A model that ends its reply in the middle of its reasoning would do no better with more room.
    lacking_room = sum(reply.end != "done" for reply in unfinished)
    most = MOST if len(replies) >= FEW_REPLIES else MOST_OF_FEW
    if len(unfinished) < len(replies) and (is_chosen or lacking_room <= most * len(replies)):
        return None
    count = f"{len(unfinished)} of {len(replies)} replies were still reasoning"
    if window := window_that_cut_replies(requests, replies):
        return f"{count} when they filled the server's window of {window} tokens. Serve the model with a longer one."
    return (
        f"{count} when their budget of {budget} tokens ran out. Raise it, as in --gen_kwargs "
        f"max_gen_toks={max(REASONING_BUDGET, 4 * budget)}, or turn the model's reasoning off.{_marker_hint(replies)}"
    )


def _marker_hint(replies: Sequence[Reply]) -> str:
    """A backend may drop a closing marker that we do not know, as a special token."""
    may_have_ended = any(reply.end != "cut_off" or UNMARKED_OPENING in reply.text[:20] for reply in replies)
    if may_have_ended and not any(closes_block(reply.text) for reply in replies):
        return (
            " If the replies did finish, the backend has dropped their closing marker: give that token's number "
            "as think_end_token in --model_args."
        )
    return ""


def window_that_cut_replies(requests: Sequence[Request], replies: Sequence[Reply]) -> int | None:
    """A server may shorten the budget to fit its window. Its usage then shows a reply that was cut too early."""
    filled = (
        reply.prompt_tokens + reply.reply_tokens
        for request, reply in zip(requests, replies, strict=True)
        if reply.end == "cut_off"
        and reply.prompt_tokens
        and 0 < reply.reply_tokens < budget_in(request.generation)
    )
    return max(filled, default=None)


def window_that_cut_prompts(requests: Sequence[Request], replies: Sequence[Reply]) -> int | None:
    """A server that cuts prompts says so only by reporting the same number of tokens for them all."""
    most = max(reply.prompt_tokens for reply in replies)
    prompts = {
        str(request.prompt)
        for request, reply in zip(requests, replies, strict=True)
        if reply.prompt_tokens == most
    }
    lengths = [len(prompt) for prompt in prompts]
    is_cut = most and len(lengths) >= CUT_PROMPTS_AT_LEAST and max(lengths) > CUT_LENGTH_RATIO * min(lengths)
    return most if is_cut else None
