"""Stops and warnings that come before the model is paid for."""

from collections.abc import Sequence, Set
from typing import Any

from tom_tasks.errors import TomTasksError
from tom_tasks.harness.backend import Backend
from tom_tasks.harness.budget import budget_in, modest

SPECIAL_TOKENS_AT_MOST = 8
REAL_WINDOW = "Give the model's real window, as in --model_args max_length=32768"

Request = tuple[str, Any]  # (prompt, generation arguments) or (context, continuation)


def require_own_weights(task: str, backend: Backend) -> None:
    if backend.has_overwritten_head:
        raise TomTasksError(
            f"{task}: under this transformers release, lm-eval has overwritten the model's output layer with "
            "its embeddings, so any score would be noise. Load the model in Python and pass it to "
            "tom_tasks.evaluate; or set `model.tie_weights = lambda: None` before `HFLM(pretrained=model)`."
        )


def require_likelihoods(task: str, backend: Backend) -> None:
    if backend.takes_messages:
        raise TomTasksError(
            f"{task} compares likelihoods, which a chat API does not give. Run generative tasks, as in "
            "--tasks tom_generate, or use a completions endpoint through local-completions."
        )


def require_settings_to_hold(task: str, backend: Backend, generation: dict[str, Any]) -> None:
    window, budget = backend.window(generating=True), budget_in(generation)
    if window and budget >= window and not backend.is_seq2seq:
        raise TomTasksError(
            f"{task}: a reply budget of {budget} tokens leaves the prompt no room in the window of {window}. "
            f"{REAL_WINDOW}, or lower max_gen_toks in --gen_kwargs."
        )
    if backend.is_a("GGUFLM"):
        raise TomTasksError(
            f"{task}: the gguf backend sends no reply budget. Use --model local-chat-completions with "
            "base_url=ADDRESS/v1/chat/completions; or for a base model, --model local-completions with "
            "base_url=ADDRESS/v1/completions,tokenizer_backend=none."
        )
    asked = generation.get("temperature", 0)
    if backend.has_fixed_temperature and asked != 1:
        raise TomTasksError(
            f"{task}: lm-eval sends {backend.model.model} temperature 1 in place of {asked}, as such models "
            "require. Pass --gen_kwargs temperature=1 to accept that its scores will vary from run to run."
        )


def cut_prompts(backend: Backend, requests: Sequence[Request]) -> set[str]:
    """Those that will lose their beginning."""
    window = backend.window(generating=isinstance(requests[0][1], dict)) if requests else None
    if window is None or backend.tokenizer is None:
        return set()
    cut = set()
    for prompt, rest in requests:
        if backend.is_seq2seq:
            text, room = prompt, window
        elif isinstance(rest, str):
            # A local model predicts the last token without reading it.
            text, room = prompt + rest, window if backend.is_a("TemplateAPI") else window + 1
        else:
            text, room = prompt, window - budget_in(rest)
        may_be_long = len(text.encode()) + SPECIAL_TOKENS_AT_MOST > room  # no token is shorter than a byte
        if may_be_long and prompt not in cut and len(backend.encode(text)) > room:
            cut.add(prompt)
    return cut


def require_cuts_to_be_the_models(
    task: str, backend: Backend, requests: Sequence[Request], cut: Set[str], standard_budget: int
) -> None:
    """Only a prompt that the model itself cannot hold may be cut."""
    generation = requests[0][1]
    window = backend.window(generating=isinstance(generation, dict)) or 0
    if backend.has_default_window:
        raise TomTasksError(
            f"{task}: {_cut_count(backend, requests, cut)}, which is only the backend's default. {REAL_WINDOW}."
        )
    usual = modest(standard_budget, window)
    if isinstance(generation, dict) and budget_in(generation) > usual:
        too_long = cut_prompts(backend, [(prompt, {"max_gen_toks": usual}) for prompt in cut])
        if len(too_long) < len(cut):
            raise TomTasksError(
                f"{task}: {_cut_count(backend, requests, cut)} beside a reply budget of {budget_in(generation)}, "
                f"and would lose their story. {REAL_WINDOW}, or lower max_gen_toks in --gen_kwargs."
            )


def window_warning(backend: Backend, requests: Sequence[Request], cut: Set[str]) -> str:
    return (
        f"{_cut_count(backend, requests, cut)} and will lose their beginning, where the story is. The "
        "signature and the report will say so. Use a model with a longer window, or lower --num_fewshot."
    )


def _cut_count(backend: Backend, requests: Sequence[Request], cut: Set[str]) -> str:
    window = backend.window(generating=isinstance(requests[0][1], dict))
    prompts = {prompt for prompt, _ in requests}
    return f"{len(cut)} of {len(prompts)} prompts do not fit the model's window of {window} tokens"


def bare_text_warning(backend: Backend) -> str | None:
    if backend.chat_template:
        added, way_out = "a chat template", "Drop --apply_chat_template"
    elif backend.adds_bos:
        added, way_out = "a BOS token", "Pass add_bos_token=False in --model_args"
    else:
        return None
    return (
        f"This run adds {added} to stories that are meant to be continued as bare text. {way_out} to "
        "compare with published scores."
    )
