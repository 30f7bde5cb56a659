"""Whether a chat template, as the backend renders it, has the model think."""

from typing import Any

from tom_tasks.errors import TomTasksError
from tom_tasks.metrics.open_blocks import opens_block
from tom_tasks.metrics.reasoning import FORMS
from tom_tasks.models.backend import Backend
from tom_tasks.utils.hashes import fingerprint
from tom_tasks.utils.patching import replaced
from tom_tasks.utils.secrets import without_secrets

SWITCH = "enable_thinking"
PROBE = [{"role": "user", "content": "?"}]
ON_A_SERVER = (
    "A server of your own may take it through local-chat-completions, as in "
    """--gen_kwargs '{"chat_template_kwargs": {"enable_thinking": false}}'; a provider has an argument """
    "of its own, such as reasoning_effort."
)


def signed(backend: Backend, prompt: Any) -> dict[str, str]:
    """The settings `thinking` and `template_args` of a task that has this prompt."""
    if not _renders_here(backend):
        return {}
    arguments = without_secrets(getattr(backend.model, "chat_template_args", None) or {})
    arguments.pop(SWITCH, None)
    found = {"template_args": fingerprint(arguments) if arguments else ""}
    if (is_on := _position_of_switch(backend)) is not None:
        # A system message can switch it off too, and we close a block before a likelihood task's options.
        found["thinking"] = "on" if is_on and not _ends_in_closed_block(prompt) else "off"
    return found


def require_heeded(backend: Backend, task: str) -> None:
    """Stops if --model_args holds an argument for the chat template that will not take effect."""
    if backend.chat_template is None:
        return
    options, model = backend.options, backend.model
    if options.template_arguments and not hasattr(model, "chat_template_args"):
        raise _ignored(task, "chat_template_args")
    if (asked := options.asked_thinking) is None:
        return
    if backend.takes_messages and not hasattr(model, SWITCH):
        raise _ignored(task, SWITCH)
    if not _renders_here(backend):
        return

    if (is_on := _position_of_switch(backend)) is None:
        prompt = backend.chat_template(PROBE)
        if not (opens_block(prompt) if asked else _ends_in_closed_block(prompt)):
            raise TomTasksError(
                f"{task}: {SWITCH}={asked} changes nothing in this model's chat template. Drop it from "
                "--model_args. If the template has another switch, give that in chat_template_args."
            )
    elif is_on != bool(asked):
        raise _ignored(task, SWITCH)


def _ignored(task: str, argument: str) -> TomTasksError:
    return TomTasksError(
        f"{task}: this backend ignores {argument} in --model_args. Drop it, or use hf or vllm. {ON_A_SERVER}"
    )


def _renders_here(backend: Backend) -> bool:
    if backend.chat_template is None or backend.takes_messages:
        return False
    return hasattr(backend.tokenizer, "apply_chat_template")


def _position_of_switch(backend: Backend) -> bool | None:
    """None if the template has no switch, or if it renders a third form when it is given none."""
    # vllm may find its template in another file than the tokenizer's.
    source = getattr(backend.model, "hf_chat_template", None) or getattr(
        backend.tokenizer, "chat_template", ""
    )
    if SWITCH not in str(source) and backend.options.asked_thinking is None:
        return None  # some tokenizers reject an argument that they do not know
    on, off = _rendered(backend, enable_thinking=True), _rendered(backend, enable_thinking=False)
    return None if on == off else {on: True, off: False}.get(_rendered(backend))


def _rendered(backend: Backend, **forced: bool) -> str:
    """The probe as the backend renders it, with these arguments in place of its own."""
    assert backend.chat_template
    stock = backend.tokenizer.apply_chat_template

    def render(*args: Any, **own: Any) -> str:
        return stock(*args, **(own | forced))

    with replaced(backend.tokenizer, "apply_chat_template", render):
        return backend.chat_template(PROBE)


def _ends_in_closed_block(prompt: str) -> bool:
    return prompt.rstrip().endswith(tuple(FORMS))
