"""Bootstrapped few-shot search, after DSPy's BootstrapFewShotWithRandomSearch, split by story."""

import random
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass

from tom_tasks.errors import TomTasksError
from tom_tasks.harness.demos import Example, with_examples
from tom_tasks.metrics.benchmark import benchmarks
from tom_tasks.metrics.question import Question, short_hash
from tom_tasks.metrics.replies import answer_text
from tom_tasks.metrics.statistics import Items, by_story, estimate

SCORER = next(benchmark.tuned for benchmark in benchmarks().values() if benchmark.tuned)
TASK, METRICS = SCORER.task.stem, SCORER.aggregates()
KINDS = tuple(name for name in SCORER.robust_aggregates if name != SCORER.headline)
TUNING_SHARE = 0.2  # of stories, for training and again for validation

Ask = Callable[[Sequence[str]], list[str]]


@dataclass(frozen=True)
class Split:
    """One kind's questions. No story stands in two parts, for any kinds."""

    train: list[Question]
    validation: list[Question]
    test: list[Question]


@dataclass(frozen=True)
class Candidate:
    name: str
    examples: list[Example]


def split_by_story(
    questions: Sequence[Question], kinds: Iterable[str], sizes: tuple[int, int, int], seed: int
) -> dict[str, Split]:
    stories = sorted(
        {question["story_id"] for question in questions}, key=lambda s: short_hash(f"{seed}|{s}")
    )
    if len(stories) < 3:
        raise TomTasksError(f"Tuning splits stories three ways, and this data has {len(stories)}. Use more.")
    share = max(1, round(TUNING_SHARE * len(stories)))
    parts = (stories[:share], stories[share : 2 * share], stories[2 * share :])
    splits = {}
    for kind in kinds:
        by_story_id: dict[str, list[Question]] = {story: [] for story in stories}
        for question in questions:
            if question["labels"]["family"] == kind:
                by_story_id[question["story_id"]].append(question)
        chosen = (
            _spread([by_story_id[s] for s in part], size) for part, size in zip(parts, sizes, strict=True)
        )
        splits[kind] = Split(*chosen)
    return splits


def _spread(stories: list[list[Question]], size: int) -> list[Question]:
    """One question from each story before a second from any."""
    turns = [(turn, at, q) for at, story in enumerate(stories) for turn, q in enumerate(story)]
    return [question for *_, question in sorted(turns, key=lambda entry: entry[:2])[:size]]


def right_traces(teacher: Ask, splits: dict[str, Split]) -> dict[str, list[Example]]:
    questions = [question for split in splits.values() for question in split.train]
    traces: dict[str, list[Example]] = {kind: [] for kind in splits}
    for question, reply in zip(questions, teacher([q["prompt"] for q in questions]), strict=True):
        if SCORER.judge(question, reply)["right"]:
            traces[question["labels"]["family"]].append((question, answer_text(reply)))
    return traces


def propose(split: Split, traces: list[Example], sets: int, shots: int, seed: int) -> list[Candidate]:
    labelled = [(question, question["target"]) for question in split.train[:shots]]
    candidates = [Candidate("zero-shot", []), Candidate("labels only", labelled)]
    generator = random.Random(seed)
    for number in range(1, sets + 1 if traces else 0):
        examples = generator.sample(traces, min(shots, len(traces)))
        if all(examples != candidate.examples for candidate in candidates):
            candidates.append(Candidate(f"traces {number}", examples))
    return candidates


def judge_all(model: Ask, trials: Sequence[tuple[Candidate, list[Question]]]) -> list[list[Items]]:
    """Each candidate on its questions, all in one batch."""
    prompts = [with_examples(q, candidate.examples)["prompt"] for candidate, asked in trials for q in asked]
    replies = iter(model(prompts))
    return [[SCORER.items(SCORER.judge(q, next(replies))) for q in asked] for _, asked in trials]


def validate(
    model: Ask, splits: dict[str, Split], candidates: dict[str, list[Candidate]]
) -> dict[str, list[float]]:
    """Each candidate's validation score under our reading, which drops no reply."""
    judged = iter(
        judge_all(model, [(c, splits[kind].validation) for kind in splits for c in candidates[kind]])
    )
    return {
        kind: [estimate(METRICS[kind], kind, by_story(next(judged))).value or 0.0 for _ in candidates[kind]]
        for kind in splits
    }
