"""`--model hf-prefix`: lm-eval's `hf` backend, computing each shared prefix once.

`tree` orders the prompts so that each continues the one before it. `scheduler` packs their new tokens
into steps within a token budget, `blocks` plans a step's attention, and `attention` and `kernel` run the
step. `decoding` and `scoring` read the logits. `support` says what must take the stock path, and `model`
is the backend.
"""
