"""Finds the prompts that do not fit the model's window, before the model is paid for."""

from collections.abc import Collection, Sequence
from dataclasses import replace
from typing import Any

from tom_tasks.errors import TomTasksError
from tom_tasks.metrics.generation import budget_in
from tom_tasks.metrics.request import Request
from tom_tasks.models.backend import REAL_WINDOW, Backend, modest

SPECIAL_TOKENS_AT_MOST = 8


def checked_cuts(backend: Backend, requests: Sequence[Request]) -> set[Any]:
    """The prompts that will lose their beginning. It stops unless the model itself cannot hold them.

    The requests share their terms and their generation arguments.
    """
    first = requests[0]
    window = backend.window(first.is_generative)
    if window is None or backend.tokenizer is None or not (cut := _too_long(backend, window, requests)):
        return set()

    task, prompts = first.terms.name, {request.prompt for request in requests}
    count = f"{len(cut)} of {len(prompts)} prompts do not fit the model's window of {window} tokens"
    real_window = REAL_WINDOW.format(backend.window_argument)
    if backend.has_default_window:
        raise TomTasksError(f"{task}: {count}, which is only the backend's default. {real_window}.")
    budget, usual = budget_in(first.generation), modest(first.terms.standard_budget, window)
    if first.is_generative and budget > usual:
        with_usual = [replace(first, prompt=prompt, generation={"max_gen_toks": usual}) for prompt in cut]
        if _too_long(backend, window, with_usual) != cut:
            raise TomTasksError(
                f"{task}: {count} beside a reply budget of {budget}, and would lose their story. "
                f"{real_window}, or lower max_gen_toks in --gen_kwargs."
            )
    warning = (
        f"{count} and will lose their beginning, where the story is. The signature and the report will say so. "
        "Use a model with a longer window, or lower --num_fewshot."
    )
    backend.warn_once(task, "window", warning)
    return cut


def _too_long(backend: Backend, window: int, requests: Collection[Request]) -> set[Any]:
    cut = set()
    for request in requests:
        text, room = request.prompt, window
        if request.continuation is not None and not backend.is_seq2seq:
            text += request.continuation
            room += 0 if backend.reads_last_token else 1
            room -= backend.reserved_tokens
        elif not backend.is_seq2seq:
            room -= budget_in(request.generation)
        may_be_long = len(text.encode()) + SPECIAL_TOKENS_AT_MOST > room  # no token is shorter than a byte
        if may_be_long and request.prompt not in cut and len(backend.encode(text)) > room:
            cut.add(request.prompt)
    return cut
