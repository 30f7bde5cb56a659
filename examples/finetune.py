"""Fine-tunes a chat model on the answers in `tom-tasks explore --chat_jsonl`'s files.

python examples/finetune.py HuggingFaceTB/SmolLM2-135M-Instruct data/train.jsonl tuned

For one device, and a model of Llama's kind whose attention spans the whole story.
"""

import argparse
from itertools import takewhile
from pathlib import Path
from typing import Any, BinaryIO

import jsonlines
import torch
from transformers import AutoModelForCausalLM, AutoTokenizer, Trainer, TrainingArguments

Chat = list[dict[str, str]]


def read_stories(file: BinaryIO) -> list[list[Chat]]:
    way_out = "Name a train.jsonl from `tom-tasks explore --chat_jsonl`."
    stories: dict[str, list[Chat]] = {}
    try:
        for line in jsonlines.Reader(file).iter(type=dict, skip_empty=True):
            stories.setdefault(line["story_id"], []).append(line["messages"])
    except jsonlines.InvalidLineError as error:
        raise SystemExit(f"{file.name}: {error}. {way_out}") from None
    except KeyError as field:
        raise SystemExit(f"{file.name} has a line without {field}. {way_out}") from None
    if not stories:
        raise SystemExit(f"{file.name} is empty. {way_out}")
    return list(stories.values())


def story_batch(chats: list[Chat], tokenizer: Any) -> dict[str, torch.Tensor]:
    """One story's questions as one sequence, which holds the story once and so is several times shorter.

    Each question sees the story and no other question, and only its answer counts in the loss.
    """
    prompts = [
        tokenizer.apply_chat_template(chat[:-1], add_generation_prompt=True)["input_ids"] for chat in chats
    ]
    columns = zip(*(prompt[:-1] for prompt in prompts), strict=False)
    shared = len(list(takewhile(lambda column: len(set(column)) == 1, columns)))
    tokens, positions, branches = prompts[0][:shared], list(range(shared)), [0] * shared
    predicting: list[int] = []
    for number, (chat, prompt) in enumerate(zip(chats, prompts, strict=True), 1):
        whole = tokenizer.apply_chat_template(chat)["input_ids"]
        if whole[: len(prompt)] != prompt:
            raise SystemExit("This chat template rewrites a prompt once it is answered. Use another model.")
        predicting += range(len(tokens) + len(prompt) - shared - 1, len(tokens) + len(whole) - shared - 1)
        tokens += whole[shared:]
        positions += range(shared, len(whole))
        branches += [number] * (len(whole) - shared)
    ids, branch, kept = torch.tensor([tokens]), torch.tensor(branches), torch.tensor(predicting)
    return {
        "input_ids": ids,
        "position_ids": torch.tensor([positions]),
        "attention_mask": ((branch == 0) | (branch == branch[:, None])).tril()[None, None],
        "logits_to_keep": kept,
        "labels": ids[:, kept + 1],
        "shift_labels": ids[:, kept + 1],
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model", help="a name on the Hub, or a folder")
    parser.add_argument("file", type=argparse.FileType("rb"), help="train.jsonl")
    parser.add_argument("output", help="a new folder for the tuned model")
    parser.add_argument("--epochs", type=float, default=1)
    parser.add_argument("--learning_rate", type=float, default=1e-4)
    parser.add_argument("--stories_a_step", type=int, default=2)
    parser.add_argument("--seed", type=int, default=0)
    args = parser.parse_args()
    if any(Path(args.output).glob("*")):
        parser.error(f"{args.output} holds files already. Name a new folder.")

    stories = read_stories(args.file)
    tokenizer = AutoTokenizer.from_pretrained(args.model)
    trainer = Trainer(
        model=AutoModelForCausalLM.from_pretrained(args.model, dtype="float32", attn_implementation="sdpa"),
        args=TrainingArguments(
            args.output,
            num_train_epochs=args.epochs,
            learning_rate=args.learning_rate,
            warmup_steps=10,
            per_device_train_batch_size=1,
            gradient_accumulation_steps=args.stories_a_step,
            seed=args.seed,
            logging_steps=10,
            save_strategy="no",
            report_to="none",
            remove_unused_columns=False,
        ),
        train_dataset=stories,
        data_collator=lambda batch: story_batch(batch[0], tokenizer),
        processing_class=tokenizer,
    )
    trainer.train()
    trainer.save_model()


if __name__ == "__main__":
    main()
