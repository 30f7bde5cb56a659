"""System messages, closing cues and shuffled options, on questions made from MMToM-QA's sample."""

import json

import pytest

from tests.support import ScriptedLM, evaluate
from tom_tasks import include_path
from tom_tasks.errors import TomTasksError

HOOKS = """
def framed(docs):
    return docs.map(lambda doc: {"system": "Be right.", "cue": "\\nAnswer:", "prompt": "Who?\\nAnswer:", "target": "a"})

def accept(doc, results):
    return {"acc": 1.0}

def shuffled(docs):
    orders = [{"listing": listing, "target": listing[0]} for listing in ("a b", "b a", "a b")]
    return docs.map(lambda doc: {"prompt": "Pick a b now", "orders": orders, "target": "a"})
"""


class Messages(ScriptedLM):
    takes_system = True

    def apply_chat_template(self, chat_history, add_generation_prompt=True):
        return json.dumps(
            [[m["role"], m["content"]] for m in chat_history if self.takes_system or m["role"] != "system"]
        )


@pytest.fixture
def sent(tmp_path):
    def run(hook, keys="", model=None, **arguments):
        (tmp_path / "hooks.py").write_text(HOOKS)
        (tmp_path / "mine.yaml").write_text(
            f"include: {include_path()}/mmtom_qa/mmtom_qa.yaml\ntask: mine\ntag: my\nprocess_docs: !function hooks.{hook}\n"
            "process_results: !function hooks.accept\n"
            f"fewshot_config: {{process_docs: !function hooks.{hook} }}\n{keys}"
        )
        model = model or Messages()
        run.results = evaluate("mine", model, include=tmp_path, limit=1, **arguments)
        return (
            [json.loads(p) for p in model.prompts] if arguments.get("apply_chat_template") else model.prompts
        )

    return run


def test_a_plain_prompt_has_the_instruction_the_system_message_and_the_examples_in_that_order(sent):
    assert sent("framed") == ["Be right.\n\nWho?\nAnswer:"]
    assert sent("framed", system_instruction="Hi.", num_fewshot=1) == [
        "Hi.\n\nBe right.\n\nWho?\nAnswer: a\n\nWho?\nAnswer:"
    ]


def test_a_chat_gets_two_messages_and_says_the_cue_itself(sent):
    chat = {"apply_chat_template": True}
    assert sent("framed", **chat) == [[["system", "Be right."], ["user", "Who?"]]]
    assert sent("framed", system_instruction="Hi.", num_fewshot=1, fewshot_as_multiturn=True, **chat) == [
        [["system", "Hi.\n\nBe right."], ["user", "Who?"], ["assistant", "Answer:a"], ["user", "Who?"]]
    ]
    assert sent("framed", num_fewshot=1, fewshot_as_multiturn=False, **chat) == [
        [["system", "Be right."], ["user", "Who?\nAnswer: a\n\nWho?"]]
    ]
    assert sent("framed", "gen_prefix: So", **chat) == [
        [["system", "Be right."], ["user", "Who?"], ["assistant", "So"]]
    ]


def test_a_template_with_no_system_role_still_gets_the_message(sent, caplog):
    model = Messages()
    model.takes_system = False
    assert sent("framed", model=model, apply_chat_template=True) == [[["user", "Be right.\n\nWho?"]]]
    assert caplog.text.count("takes no system message") == 1


def test_a_repeated_order_is_sent_again_only_when_sampling(sent):
    assert sent("shuffled") == ["Pick a b now", "Pick b a now"]
    assert sent.results["samples"]["mine"][0]["filtered_resps"] == ["a", "b"]
    assert sent("shuffled", gen_kwargs="do_sample=true,temperature=0.7") == [
        "Pick a b now",
        "Pick b a now",
        "Pick a b now",
    ]


def test_only_the_question_is_shuffled_and_not_its_examples(sent):
    assert sent("shuffled", num_fewshot=1)[1] == "Pick a b now a\n\nPick b a now"
    assert sent("shuffled", num_fewshot=1, apply_chat_template=True, fewshot_as_multiturn=True)[1] == [
        ["user", "Pick a b now"], ["assistant", "a"], ["user", "Pick b a now"]
    ]  # fmt: skip


def test_a_reworded_prompt_is_shuffled_too_or_refused(sent):
    assert sent("shuffled", "doc_to_text: 'Take {{orders[0].listing}}'") == ["Take a b", "Take b a"]
    with pytest.raises(TomTasksError, match="doc_to_text cannot be honoured: the options are shuffled"):
        sent("shuffled", "doc_to_text: 'Take one'")
