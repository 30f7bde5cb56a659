"""Whether the probe `renamed` tells the stories that a model was trained on from those that it was not.

It fine-tunes a small model on some of BigToM's stories with their right answers, and audits it on those and on
as many others. Run it with BigToM in the cache, or with TOM_TASKS_DATA naming a folder that holds it.
"""

import argparse
import json
import random
import subprocess
import sys
from pathlib import Path
from typing import Any

import torch
from transformers import AutoModelForCausalLM, AutoTokenizer

import tom_tasks
from tom_tasks.cli import main as command
from tom_tasks.metrics.question import Question

MODEL, TASK = "HuggingFaceTB/SmolLM2-135M", "bigtom_mc"
STORIES, EPOCHS, QUESTIONS_A_STEP, LEARNING_RATE = 30, 4, 4, 2e-4


def loss_of(question: Question, model: Any, tokenizer: Any) -> torch.Tensor:
    """The story is learnt as leaked text would be. The answer is short, so it gets a mean of its own."""
    prompt = tokenizer(question["prompt"])["input_ids"]
    tokens = torch.tensor(prompt + tokenizer(f" {question['target']}")["input_ids"])
    with torch.autocast("cpu", torch.bfloat16):
        logits = model(tokens[None, :-1]).logits[0]
    losses = torch.nn.functional.cross_entropy(logits.float(), tokens[1:], reduction="none")
    return losses[: len(prompt) - 1].mean() + losses[len(prompt) - 1 :].mean()


def fine_tune(questions: list[Question], folder: Path) -> None:
    tokenizer = AutoTokenizer.from_pretrained(MODEL)
    model = AutoModelForCausalLM.from_pretrained(MODEL, dtype="float32")
    optimizer = torch.optim.AdamW(model.parameters(), LEARNING_RATE, fused=True)
    starts = range(0, len(questions), QUESTIONS_A_STEP)
    schedule = torch.optim.lr_scheduler.LinearLR(optimizer, 1, 0, total_iters=EPOCHS * len(starts))
    for epoch in range(EPOCHS):
        shuffled, total = random.Random(epoch).sample(questions, len(questions)), 0.0
        for start in starts:
            for question in shuffled[start : start + QUESTIONS_A_STEP]:
                loss = loss_of(question, model, tokenizer)
                loss.backward()
                total += loss.item()
            torch.nn.utils.clip_grad_norm_(model.parameters(), 1.0)
            optimizer.step()
            optimizer.zero_grad()
            schedule.step()
        print(f"Epoch {epoch + 1}: loss {total / len(questions):.3f}", flush=True)
    model.save_pretrained(folder)
    tokenizer.save_pretrained(folder)


def log_run(model: Path, stories: list[str], options: dict[str, str], output: Path) -> None:
    questions = tom_tasks.load(TASK, **options).questions
    chosen = [at for at, question in enumerate(questions) if question["story_id"] in stories]
    flags = {
        "model": "hf-prefix",
        "model_args": f"pretrained={model},dtype=float32",
        "device": "cpu",
        "batch_size": 16,
        "tasks": TASK,
        "samples": json.dumps({TASK: chosen}),
        "metadata": json.dumps(options),
        "output_path": output,
    }
    arguments = [f"--{flag}={value}" for flag, value in flags.items()]
    subprocess.run([sys.executable, "-m", "lm_eval", "--log_samples", *arguments], check=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="for the model and the runs; a model in it is used again")
    folder = parser.parse_args().folder

    renamable = {question["story_id"] for question in tom_tasks.load(TASK, probe="renamed").questions}
    stories = random.Random(0).sample(sorted(renamable), 2 * STORIES)
    parts = {"seen": stories[:STORIES], "unseen": stories[STORIES:]}
    if not (folder / "model").exists():
        questions = tom_tasks.load(TASK).questions
        fine_tune([q for q in questions if q["story_id"] in parts["seen"]], folder / "model")
    for name, part in parts.items():
        for options in ({}, {"tom_probe": "renamed"}):
            log_run(folder / "model", part, options, folder / name)
    for name in parts:
        print(f"## The {name} stories\n", flush=True)
        command(["audit", str(folder / name)])


if __name__ == "__main__":
    main()
