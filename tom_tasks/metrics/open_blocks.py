"""A prompt that a chat template has left inside a reasoning block, and how to lead it on to the answer."""

from tom_tasks.metrics.reasoning import CLOSER_OF, OPENERS

# How a prompt ends -> what must follow before an answer can. The first that fits is taken.
WAYS_TO_ANSWER = {
    # In a block whose closing marker stands on no line of its own, or is not all that ends it.
    "<|channel>thought\n": "<channel|>",
    "<|channel|>analysis<|message|>": "<|end|><|start|>assistant<|channel|>final<|message|>",
    "<|START_THINKING|>": "<|END_THINKING|><|START_RESPONSE|>",
    "<|open|>think<|sep|>": "<|close|>think<|sep|><|open|>response<|sep|>",
    "to=self<|message|>": "<|eom|><|start|>assistant to=user<|message|>",
    "<|content_thinking|>": "<|end_message|><|message_model|><|content_text|>",
    # After a block that the template closed.
    "<|END_THINKING|>": "<|START_RESPONSE|>",
    "<|close|>think<|sep|>": "<|open|>response<|sep|>",
    # In a header that leaves the model to choose between reasoning and answering.
    "<|eot|><|start|>assistant": " to=user<|message|>",  # Muse
    "<|start|>assistant": "<|channel|>final<|message|>",  # gpt-oss
    "<|message_model|>": "<|content_text|>",  # Inkling
}


def opens_block(prompt: str) -> bool:
    return prompt[-100:].rstrip().endswith(OPENERS)


def with_block_closed(prompt: str) -> str:
    """The prompt up to where the answer begins, as a chat template writes it when reasoning is off."""
    for ending, way_to_answer in WAYS_TO_ANSWER.items():
        if prompt.endswith(ending):
            return prompt + way_to_answer
    opener = next((opener for opener in OPENERS if prompt.rstrip().endswith(opener)), None)
    if opener is None:
        return prompt
    return prompt + WAYS_TO_ANSWER.get(opener, f"\n{CLOSER_OF[opener]}\n\n")
