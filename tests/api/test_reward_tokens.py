"""`task.reward`, given the tokens of each completion."""

import pickle

import pytest
from transformers import AutoTokenizer

import tom_tasks
from tom_tasks.errors import TomTasksError

CHAT = [{"role": "user", "content": "Where?"}]
TEMPLATE = "{{ messages[-1].content }}<bot>{% if enable_thinking is not false %}<think>\n{% endif %}"


class Trainer:
    """Calls a reward function as the `GRPOTrainer` of TRL 1.21 does."""

    def __init__(self, are_markers_special=False, **template_arguments):
        self.processing_class = AutoTokenizer.from_pretrained("distilbert/distilgpt2")
        self.processing_class.add_tokens(["<think>", "</think>"], special_tokens=are_markers_special)
        self.processing_class.chat_template = TEMPLATE
        self.chat_template_kwargs = template_arguments

    def log_metric(self, name, value):
        pass

    def rewards(self, task, texts, prompt=CHAT, is_reachable=True):
        tokens = [self.processing_class.encode(text) for text in texts]
        completions = self.processing_class.batch_decode(tokens, skip_special_tokens=True)
        if prompt is CHAT:
            completions = [[{"role": "assistant", "content": content}] for content in completions]
        return task.reward(
            prompts=[prompt] * len(texts),
            completions=completions,
            completion_ids=tokens,
            question_id=[task.questions[0]["question_id"]] * len(texts),
            **({"log_metric": self.log_metric} if is_reachable else {}),
        )


def load(**arguments):
    return tom_tasks.load("tomi", data="sample", **arguments)


RIGHT = load().questions[0]["target"]
THOUGHT = f"She left it in the {RIGHT}. The answer is {RIGHT}. Yet somebody may have told her about the move."
FINISHED = f"{THOUGHT}</think>{RIGHT}<|endoftext|>"


@pytest.mark.parametrize("are_markers_special", [False, True])
def test_reasoning_earns_nothing_wherever_it_is_cut(are_markers_special):
    words = THOUGHT.split()
    cuts = [" ".join(words[:count]) for count in range(1, len(words) + 1)]
    assert Trainer(are_markers_special).rewards(load(), [*cuts, FINISHED]) == [0] * len(cuts) + [1]


def test_the_trainers_template_arguments_count_and_a_cut_is_judged_as_in_a_live_run():
    doubt = f"She could look in the {RIGHT} if nobody"
    texts = [
        f"{RIGHT}<|endoftext|>",
        f"The answer is {RIGHT}. She did not",
        doubt,
        f"{doubt} told<|endoftext|>",
    ]
    assert Trainer(enable_thinking=False).rewards(load(), texts) == [1, 1, 0, 1]


@pytest.mark.parametrize(("prompt", "opened"), [(CHAT, True), ("Where?", True), ("Where?<think>", False)])
def test_a_closing_marker_that_the_trainer_dropped_is_found(prompt, opened):
    trainer = Trainer(are_markers_special=True)
    assert trainer.rewards(load(opened=opened), [FINISHED, THOUGHT], prompt) == [1, 0]


def test_a_named_tokenizer_serves_where_the_trainer_is_out_of_reach(tmp_path):
    trainer = Trainer(are_markers_special=True)
    trainer.processing_class.save_pretrained(tmp_path / "policy")
    task = pickle.loads(pickle.dumps(load(tokenizer=str(tmp_path / "policy"))))
    assert trainer.rewards(task, [FINISHED, THOUGHT], is_reachable=False) == [1, 0]


def test_with_no_tokenizer_a_marker_that_never_shows_is_an_error():
    with pytest.raises(TomTasksError, match=r"special token.*tokenizer="):
        Trainer(are_markers_special=True).rewards(load(opened=True), [FINISHED], is_reachable=False)
    trainer, task = Trainer(), load(opened=True)
    assert trainer.rewards(task, [FINISHED], is_reachable=False) == [1]
    assert trainer.rewards(task, [THOUGHT], is_reachable=False) == [0]


def test_what_the_reward_cannot_see_is_said_once(caplog):
    trainer, task, opened = Trainer(), load(), load(opened=True)
    for _ in range(2):
        trainer.rewards(task, [FINISHED], is_reachable=False)
        assert opened.reward(["Where?"], [RIGHT], [task.questions[0]["question_id"]]) == [0]
    assert caplog.text.count("cannot find this trainer's tokenizer") == 1
    assert caplog.text.count("drops the closing marker") == 1
