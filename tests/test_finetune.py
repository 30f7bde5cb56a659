import json

import pytest
import torch
from transformers import AutoTokenizer

from examples.finetune import read_stories, story_batch
from tests.api.test_training import tiny_model

STORY = "Ann entered the den. Ann told out loud about the fair."


@pytest.mark.parametrize("count", [1, 3])
def test_a_storys_batch_has_the_loss_of_its_answers_taken_one_by_one(count):
    tokenizer, model = (
        AutoTokenizer.from_pretrained("HuggingFaceTB/SmolLM2-135M-Instruct"),
        tiny_model().eval(),
    )
    for weights in model.parameters():  # at the default, the loss hardly depends on the prompt
        torch.nn.init.normal_(weights, std=0.7)
    turns = [("Does Ann know?", "yes"), ("Does Bo know?", "no"), ("And Cy?", "does not know about it")][
        :count
    ]
    chats = [
        [{"role": "user", "content": f"{STORY}\n{ask}"}, {"role": "assistant", "content": answer}]
        for ask, answer in turns
    ]
    losses = []
    for chat in chats:
        start = len(tokenizer.apply_chat_template(chat[:1], add_generation_prompt=True)["input_ids"])
        ids = torch.tensor(tokenizer.apply_chat_template(chat)["input_ids"])
        logits = model(ids[None]).logits[0, start - 1 : -1]
        losses += torch.nn.functional.cross_entropy(logits, ids[start:], reduction="none").tolist()
    assert model(**story_batch(chats, tokenizer)).loss.item() == pytest.approx(
        sum(losses) / len(losses), abs=1e-4
    )


def test_a_shuffled_file_with_blank_lines_gives_whole_stories(tmp_path):
    lines = [json.dumps({"story_id": story, "messages": [n]}) for n, story in enumerate("aba")]
    (tmp_path / "train.jsonl").write_text("\r\n\r\n".join(lines), encoding="utf-8-sig")
    with (tmp_path / "train.jsonl").open("rb") as file:
        assert read_stories(file) == [[[0], [2]], [[1]]]


@pytest.mark.parametrize(
    ("text", "cause"),
    [("", "is empty"), ("a,b\n", "invalid json"), ('{"messages": []}', "without 'story_id'")],
)
def test_another_file_is_refused_with_its_cause(tmp_path, text, cause):
    (tmp_path / "other").write_text(text)
    with (tmp_path / "other").open("rb") as file, pytest.raises(SystemExit, match=f"{cause}.*--chat_jsonl"):
        read_stories(file)
