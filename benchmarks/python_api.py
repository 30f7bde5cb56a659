"""What `tom_tasks.evaluate` spends outside the model, and how fast `judge` is.

Run it with the releases in the cache, or with TOM_TASKS_DATA naming a folder that holds them.
"""

import argparse
import logging
import os
import time
from statistics import median
from typing import Any

os.environ["TQDM_DISABLE"] = "1"

import tom_tasks

FORMS = ["{}", " {}.", "**{}**", "I think the answer is {}.", "It is hard to say."]
JUDGED = 5000


def judge_rate(name: str) -> float:
    """Replies a second, leaving out those that need the embedder."""
    task = tom_tasks.load(name)
    asked = {
        row["question_id"].rpartition("@")[0] or row["question_id"]: row["question_id"]
        for row in task.prompts
    }
    questions = [question for question in task.questions if question["kind"] != "belief_dist"][:JUDGED]
    replies = [
        (asked[q["question_id"]], FORMS[at % len(FORMS)].format(q["target"]))
        for at, q in enumerate(questions)
    ]
    task.judge(*replies[0])
    start = time.perf_counter()
    for pair in replies:
        task.judge(*pair)
    return len(replies) / (time.perf_counter() - start)


def time_calls(model: Any, tokenizer: Any, calls: int, **arguments: Any) -> list[tuple[float, float]]:
    """For each call, the seconds in the model's forward passes and outside them."""
    marks: list[float] = []
    hooks = [
        model.register_forward_pre_hook(lambda *_: marks.append(-time.perf_counter())),
        model.register_forward_hook(lambda *_: marks.append(time.perf_counter())),
    ]
    found = []
    for _ in range(calls):
        marks.clear()
        start = time.perf_counter()
        tom_tasks.evaluate(model, tokenizer, **arguments)
        found.append((sum(marks), time.perf_counter() - start - sum(marks)))
    for hook in hooks:
        hook.remove()
    return found


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", default="HuggingFaceTB/SmolLM2-135M")
    parser.add_argument("--evaluate", nargs="*", default=["opentom_mc", "mmtom_qa_mc", "fantom_short_mc"])
    parser.add_argument("--limit", type=int, default=20)
    parser.add_argument(
        "--judge",
        nargs="*",
        default=["fantom_short", "opentom", "mmtom_qa", "exploretom", "tomi", "hitom", "bigtom", "tombench"],
    )
    args = parser.parse_args()
    logging.disable(logging.WARNING)
    for name in args.judge:
        print(f"judge, {name}: {judge_rate(name):,.0f} replies a second (target: at least 2,000)")
    if args.evaluate:
        from transformers import AutoModelForCausalLM, AutoTokenizer

        model = AutoModelForCausalLM.from_pretrained(args.model, dtype="float32")
        first, *later = time_calls(
            model, AutoTokenizer.from_pretrained(args.model), 4, tasks=args.evaluate, limit=args.limit
        )
        inside, outside = map(median, zip(*later, strict=True))
        print(f"evaluate, first call: {first[1]:.2f} s outside the model")
        print(f"evaluate, later calls: {outside:.2f} s outside (target: under 1), {inside:.2f} s inside")
        print(f"later / first, outside the model: {outside / first[1]:.3f}")


if __name__ == "__main__":
    main()
