"""`--model hf-prefix`: lm-eval's `hf` backend, computing each shared prefix once.

`tree` orders the prompts so that each continues the one before it, and `scheduler` packs their new tokens into
steps. `packed` runs a step: `attention` and `kernel` do its attention, as `blocks` plans it, `recurrence` its
recurrent layers, and `linear` its products on a CPU. `decoding`, `choosing` and `scoring` read the logits. `pace`
has what differs between devices, `support` says what must take the stock path, and `model` is the backend.
"""
