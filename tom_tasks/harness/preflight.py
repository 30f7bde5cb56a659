"""Stops and warnings that come before the model is paid for."""

from collections.abc import Sequence, Set
from typing import Any

from tom_tasks.harness.backend import Backend
from tom_tasks.metrics.reasoning import opens_block
from tom_tasks.utils.errors import TomTasksError

BUDGET_NAMES = ("max_gen_toks", "max_new_tokens", "max_tokens", "max_completion_tokens")
DEFAULT_BUDGET = 256  # lm-eval's
SPECIAL_TOKENS_AT_MOST = 8

Request = tuple[Any, Any]  # (prompt, generation arguments) or (context, continuation)


def require_likelihoods(task: str, backend: Backend) -> None:
    if backend.takes_messages:
        raise TomTasksError(
            f"{task} compares likelihoods, which a chat API does not give. Run generative tasks, as in "
            "--tasks tom_generate, or use a completions endpoint through local-completions."
        )


def require_room(task: str, backend: Backend, generation: dict[str, Any]) -> None:
    window, budget = backend.window(generating=True), _budget(backend, generation)
    if window and budget >= window and not backend.is_seq2seq:
        raise TomTasksError(
            f"{task}: a reply budget of {budget} tokens leaves the prompt no room in the window of {window}. "
            "Give the model's real window, as in --model_args max_length=32768, or lower max_gen_toks."
        )


def warnings(
    backend: Backend, requests: Sequence[Request], bare_text: bool, cut: Set[Any] = frozenset()
) -> dict[str, str]:
    """By topic. `cut` is what `cut_prompts` found."""
    if not requests:
        return {}
    prompt, rest = requests[0]
    found = {"head": _overwritten_head(backend), "window": _narrow_window(backend, requests, cut)}
    if isinstance(rest, dict):
        found |= {
            "temperature": _other_temperature(backend, rest),
            "budget": _other_budget(backend, rest),
            "stripping": _stripped_reasoning(backend),
        }
    else:
        found |= {
            "opened": _options_as_reasoning(prompt),
            "framing": _framing(backend) if bare_text else None,
        }
    return {topic: warning for topic, warning in found.items() if warning}


def _budget(backend: Backend, generation: dict[str, Any]) -> int:
    given = (int(generation[name]) for name in BUDGET_NAMES if generation.get(name) is not None)
    return next(given, backend.options.reply_budget or DEFAULT_BUDGET)


def cut_prompts(backend: Backend, requests: Sequence[Request]) -> set[Any]:
    """Those that will lose their beginning."""
    window = backend.window(generating=isinstance(requests[0][1], dict)) if requests else None
    if window is None or backend.tokenizer is None:
        return set()
    cut = set()
    for prompt, rest in requests:
        if backend.is_seq2seq:
            text, room = prompt, window
        elif isinstance(rest, str):  # a local model predicts the last token without reading it
            text, room = prompt + rest, window + (not backend.is_a("TemplateAPI"))
        else:
            text, room = prompt, window - _budget(backend, rest)
        may_be_long = len(text.encode()) + SPECIAL_TOKENS_AT_MOST > room  # no token is shorter than a byte
        if may_be_long and prompt not in cut and len(backend.encode(text)) > room:
            cut.add(prompt)
    return cut


def _narrow_window(backend: Backend, requests: Sequence[Request], cut: Set[Any]) -> str | None:
    if not cut:
        return None
    window = backend.window(generating=isinstance(requests[0][1], dict))
    return (
        f"{len(cut)} of {len({prompt for prompt, _ in requests})} prompts do not fit the model's window of "
        f"{window} tokens and will lose their beginning, where the story is. Use a model with a longer "
        "window, raise max_length in --model_args, or lower --num_fewshot or --gen_kwargs max_gen_toks."
    )


def _overwritten_head(backend: Backend) -> str | None:
    """transformers 5 marks every T5 as tied, and lm-eval's `hf` then ties it, losing Flan-T5's own head."""
    has_own_head = not getattr(backend.config, "scale_decoder_outputs", True)
    if backend.options.model and has_own_head and backend.config.tie_word_embeddings:
        return (
            f"lm-eval overwrites the output layer of {backend.options.model.name} under this transformers "
            "release, so its scores will be noise. Load the model in Python, set "
            "`model.tie_weights = lambda: None`, and pass `HFLM(pretrained=model)` to simple_evaluate."
        )
    return None


def _other_temperature(backend: Backend, generation: dict[str, Any]) -> str | None:
    sent, asked = backend.as_sent(generation).get("temperature", 0), generation.get("temperature", 0)
    if sent == asked:
        return None
    return (
        f"Because of the model's name, lm-eval will send temperature {sent} in place of "
        f"{asked}, and no stop strings, so the scores will vary from run to run. If the model accepts a "
        "temperature, use --model local-chat-completions with the same base_url."
    )


def _other_budget(backend: Backend, generation: dict[str, Any]) -> str | None:
    budget, own = _budget(backend, generation), backend.own_reply_budget
    if backend.is_a("GGUFLM"):
        return (
            f"The gguf backend sends no reply budget, so the server's own limit replaces max_gen_toks={budget}. "
            "To keep the budget, use --model local-completions."
        )
    if own and own != budget:
        return (
            f"max_new_tokens={own} in the model's generation_config.json overrides the reply budget, "
            f"max_gen_toks={budget}. Remove it from a local copy of that file."
        )
    names = [name for name in BUDGET_NAMES if generation.get(name) is not None]
    rivals = [f"--gen_kwargs {name}={generation[name]}" for name in names[1:]]
    if backend.options.reply_budget not in (None, budget):
        rivals.append(f"--model_args max_gen_toks={backend.options.reply_budget}")
    if rivals:
        return (
            f"{' and '.join(rivals)} does not replace the task's reply budget, {names[0]}={budget}: a backend "
            "may ignore it, or send both. Set the budget with --gen_kwargs max_gen_toks=N alone."
        )
    return None


def _stripped_reasoning(backend: Backend) -> str | None:
    if not backend.strips_reasoning:
        return None
    return (
        "With think_end_token, lm-eval removes finished reasoning and hands over unfinished reasoning as the "
        "answer. Unless a reply shows its own opening marker, the two cannot be told apart. Leave "
        "think_end_token unset, or make --gen_kwargs max_gen_toks large enough for every reply."
    )


def _options_as_reasoning(prompt: str) -> str | None:
    if not opens_block(prompt):
        return None
    return (
        "The chat template opens a reasoning block, so the options are scored as the first words of the "
        "model's reasoning, not as its answer. Pass enable_thinking=False in --model_args, drop "
        "--apply_chat_template, or run tom_generate with a large --gen_kwargs max_gen_toks."
    )


def _framing(backend: Backend) -> str | None:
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
