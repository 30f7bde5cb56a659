"""The width of `theory_of_mind_all`'s interval, and its prompt tokens, for each value of tom_questions.

The questions are real and the answers are simulated. Run it with the releases in the cache, or with
TOM_TASKS_DATA naming a folder that holds them.
"""

from functools import cache
from random import Random
from statistics import fmean

import numpy as np
from transformers import AutoTokenizer

from tom_tasks.harness.catalog import load_tasks
from tom_tasks.harness.task import TomTask
from tom_tasks.metrics.groups import Member, group_estimate
from tom_tasks.metrics.question import Question
from tom_tasks.metrics.selection import chosen_ids
from tom_tasks.metrics.statistics import Items
from tom_tasks.replay.prompt_rows import prompt_rows
from tom_tasks.report.writers.markdown import markdown_grid

SIZES = (50, 100, 200, 300, 400, 500, 1000, 10**6)
KNOWN, CORRELATION, DRAWS = 0.5, 0.2, 40
TOKENIZER = "HuggingFaceTB/SmolLM2-135M"


def tokens_by_question(task: TomTask) -> dict[str, int]:
    """Without a chat template, and without any saving from shared prefixes."""
    tokenizer = AutoTokenizer.from_pretrained(TOKENIZER)
    counts = dict.fromkeys(task.eval_docs["question_id"], 0)
    for request in prompt_rows(task, limit=None, system_instruction=None):
        counts[request.question_id] += len(tokenizer.encode(request.prompt))
    return counts


@cache
def items_of(task: TomTask) -> dict[str, list[Items]]:
    """By question, the items of its right answer, and then those of a guesser's replies."""
    items, generator = {}, Random(0)
    for question in task.questions:
        guesses = [reply for reply, _ in task.benchmark.guesser.replies(question, generator)]
        judgements = (task.scorer.judge(question, reply) for reply in [question["target"], *guesses])
        items[question["question_id"]] = list(map(task.rules.items, judgements))
    return items


def simulated(task: TomTask, questions: list[Question], generator: np.random.Generator) -> Member:
    """The model knows a share of each story's questions, drawn for the given correlation, and guesses the rest."""
    weight = 1 / CORRELATION - 1
    chances = {
        story: generator.beta(weight * KNOWN, weight * (1 - KNOWN))
        for story in sorted({question["story_id"] for question in questions})
    }
    rows = []
    for question in questions:
        right, *guesses = items_of(task)[question["question_id"]]
        knows = generator.random() < chances[question["story_id"]]
        rows.append(right if knows else guesses[generator.integers(len(guesses))])
    return Member(task.benchmark.name, rows)


def half_width(asked: dict[TomTask, list[Question]], generator: np.random.Generator) -> float:
    members = [simulated(task, questions, generator) for task, questions in asked.items()]
    low, high = group_estimate(members).interval()
    return (high - low) / 2


def main() -> None:
    tasks = {task: task.questions for task in load_tasks(["theory_of_mind_all"], {})["tasks"].values()}
    tokens = {name: count for task in tasks for name, count in tokens_by_question(task).items()}
    generator = np.random.default_rng(0)
    grid = [["tom_questions", "Questions", "95% interval", "Prompt tokens", "Share of all"]]
    for size in SIZES:
        asked = {}
        for task, questions in tasks.items():
            ids = chosen_ids(task.benchmark, task.scorer, questions, size)
            asked[task] = [question for question in questions if question["question_id"] in ids]
        counts = [tokens[question["question_id"]] for questions in asked.values() for question in questions]
        reach = fmean(half_width(asked, generator) for _ in range(DRAWS))
        share = sum(counts) / sum(tokens.values())
        grid.append([f"{size:,}", f"{len(counts):,}", f"±{reach:.3f}", f"{sum(counts):,}", f"{share:.1%}"])
    print(markdown_grid(grid))
    for task, questions in tasks.items():
        own = sum(tokens[question["question_id"]] for question in questions)
        print(f"{task.config.task}: {len(questions):,} questions, {own:,} tokens")


if __name__ == "__main__":
    main()
