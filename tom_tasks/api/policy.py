"""What a reward function can learn of the model that is being trained, from its tokenizer."""

from collections.abc import Collection, Mapping, Sequence
from typing import Any

from tom_tasks.models.special_markers import MarkerDecoder


class Policy:
    def __init__(
        self,
        processor: Any,
        template_arguments: Mapping[str, Any] | None = None,
        end_tokens: Collection[int] = (),
    ) -> None:
        """`processor` is a tokenizer, or holds one."""
        tokenizer = processor if hasattr(processor, "eos_token_id") else processor.tokenizer
        self._processor = processor
        self._template_arguments = template_arguments or {}
        self._end_tokens = {tokenizer.eos_token_id, *end_tokens}
        self._markers = MarkerDecoder(tokenizer.decode)

    def rendered(self, prompt: Any) -> str:
        """The text that the model read, as far as it is known."""
        if isinstance(prompt, str):
            return prompt
        if not self._processor.chat_template:
            return ""
        return self._processor.apply_chat_template(
            prompt, tokenize=False, add_generation_prompt=True, **self._template_arguments
        )

    def text_with_markers(self, tokens: Sequence[int]) -> str | None:
        return self._markers.with_markers(tokens)

    def has_ended(self, tokens: Sequence[int]) -> bool:
        """A chat model may end its turn with another special token than EOS."""
        return not tokens or tokens[-1] in self._end_tokens or self._markers.is_special(tokens[-1])


def policy_of_trainer(arguments: Mapping[str, Any]) -> Policy | None:
    """TRL passes a reward function neither its trainer nor the tokenizer, but `log_metric` is the trainer's method."""
    trainer = getattr(arguments.get("log_metric"), "__self__", None)
    processor = getattr(trainer, "processing_class", None)
    if processor is None:
        return None
    return Policy(
        processor, getattr(trainer, "chat_template_kwargs", None), getattr(trainer, "eos_token_ids", ())
    )
