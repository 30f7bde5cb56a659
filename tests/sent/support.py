"""Tiny checkpoints, and runs that are made as lm-eval's command makes them."""

import lm_eval
from transformers import AutoTokenizer, GPT2Config, GPT2LMHeadModel

from tests.support import task_manager

TOKENIZER = "distilbert/distilgpt2"
TURNS = "{% for turn in messages %}{{ turn.content }}\n{% endfor %}{{ tone }}"
# As in SmolLM3's template, the model thinks by default, and None counts as off.
SWITCHED = (
    "{% if enable_thinking is not defined %}{% set enable_thinking = true %}{% endif %}"
    + TURNS
    + "{% if not enable_thinking or '/no_think' in messages[0].content %}<think></think>{% endif %}"
)
SHORT = {"max_gen_toks": 4}


def checkpoint(folder, template=TURNS, adds_bos=False, **generation):
    model = GPT2LMHeadModel(GPT2Config(n_embd=8, n_layer=1, n_head=1))
    model.generation_config.update(**generation)
    model.save_pretrained(folder)
    tokenizer = AutoTokenizer.from_pretrained(TOKENIZER, add_bos_token=adds_bos)
    tokenizer.chat_template = template
    tokenizer.save_pretrained(folder)
    return str(folder)


def run(backend, model_args, task="mmtom_qa", **arguments):
    """The model and the tasks share the objects inside `model_args`."""
    usual = {"limit": 2, "gen_kwargs": SHORT, "apply_chat_template": True, "device": "cpu"}
    return lm_eval.simple_evaluate(
        model=backend,
        model_args=model_args,
        tasks=[task],
        task_manager=task_manager(**model_args),
        **usual | arguments,
    )


def signed(results):
    (config,) = results["configs"].values()
    parts = config["metadata"]["signature"].partition("|damage:")[0]  # that tells of the replies
    return dict(part.split(":", 1) for part in parts.split("|"))


def prompts(results):
    (samples,) = results["samples"].values()
    return [sample["arguments"][0][0] for sample in samples]


def replies(results):
    (samples,) = results["samples"].values()
    return [sample["resps"][0][0] for sample in samples]
