"""Bootstrapped few-shot search, after DSPy's BootstrapFewShotWithRandomSearch, split by story."""

import random
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass

from tom_tasks.errors import TomTasksError
from tom_tasks.harness.demos import Example, with_examples
from tom_tasks.harness.prompts import Prompter
from tom_tasks.metrics.diagnosis import warn_of_faults
from tom_tasks.metrics.question import Question, short_hash
from tom_tasks.metrics.replies import answer_text, reply_state
from tom_tasks.metrics.request import Request
from tom_tasks.metrics.scoring import Rules, score
from tom_tasks.metrics.statistics import Difference, Items, by_story, estimate, paired_difference
from tom_tasks.models.client import Client
from tom_tasks.yaml.opentom import pack as opentom
from tom_tasks.yaml.opentom.metrics import MacroF1

TASK = "opentom_cot"
RULES = Rules(opentom.CHAIN_OF_THOUGHT)
KINDS = tuple(opentom.utils.METRICS)  # each family of questions gets its own examples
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


def ask(client: Client, prompter: Prompter, prompts: Sequence[str]) -> list[str]:
    """One reply for each prompt. A repeated prompt is sent once."""
    questions = [{"prompt": prompt} for prompt in dict.fromkeys(prompts)]
    requests = [
        Request(prompter.task.terms, prompter.context(question), prompter.generation, None, question, number)
        for number, question in enumerate(questions)
    ]
    replies = client.answer(requests)
    states = [{"state": reply_state(reply.text)} for reply in replies]
    warn_of_faults(prompter.name, states, client.backend.chat_template is not None)
    reply_to = {question["prompt"]: reply.result for question, reply in zip(questions, replies, strict=True)}
    return [reply_to[prompt] for prompt in prompts]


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
    replies = teacher([question["prompt"] for question in questions])
    judgements = score(RULES, questions, replies, opened=False).judgements
    for question, reply, judgement in zip(questions, replies, judgements, strict=True):
        if judgement["right"]:
            traces[question["labels"]["family"]].append((question, answer_text(reply)))
    return traces


def propose(split: Split, traces: list[Example], sets: int, shots: int, seed: int) -> list[Candidate]:
    labelled = [(question, question["target"]) for question in split.train[:shots]]
    candidates = [Candidate("zero-shot", []), Candidate("labels only", labelled)]
    if not traces:
        return candidates
    generator = random.Random(seed)
    for number in range(1, sets + 1):
        examples = generator.sample(traces, min(shots, len(traces)))
        if all(examples != candidate.examples for candidate in candidates):
            candidates.append(Candidate(f"traces {number}", examples))
    return candidates


def judge_all(model: Ask, trials: Sequence[tuple[Candidate, list[Question]]]) -> list[list[Items]]:
    """Each candidate on its questions, all in one batch."""
    prompts = [with_examples(q, candidate.examples)["prompt"] for candidate, asked in trials for q in asked]
    questions = [question for _, asked in trials for question in asked]
    judgements = iter(score(RULES, questions, model(prompts), opened=False).judgements)
    return [[RULES.items(next(judgements)) for _ in asked] for _, asked in trials]


def validate(
    model: Ask, splits: dict[str, Split], candidates: dict[str, list[Candidate]]
) -> dict[str, list[float]]:
    """Each candidate's validation score under our reading, which drops no reply."""
    trials = [(candidate, splits[kind].validation) for kind in splits for candidate in candidates[kind]]
    judged = iter(judge_all(model, trials))
    metrics = RULES.metrics()
    return {
        kind: [estimate(metrics[kind], kind, by_story(next(judged))).value or 0.0 for _ in candidates[kind]]
        for kind in splits
    }


def held_out_gains(
    model: Ask, splits: dict[str, Split], best: dict[str, Candidate]
) -> dict[str, Difference | None]:
    """From plain chain of thought to the chosen examples, for each kind and, if there are several, their mean."""
    plain = Candidate("zero-shot", [])
    judged = judge_all(
        model, [(candidate, splits[kind].test) for kind in splits for candidate in (plain, best[kind])]
    )
    before = [items for trial in judged[0::2] for items in trial]
    after = [items for trial in judged[1::2] for items in trial]
    metrics = RULES.metrics()
    gains = {kind: paired_difference(metrics[kind], kind, before, after) for kind in splits}
    if len(splits) > 1:
        family_of = dict(zip(KINDS, opentom.utils.FAMILIES.values(), strict=True))
        mean = MacroF1(tuple(family_of[kind] for kind in splits))
        gains["mean"] = paired_difference(mean, "macro_f1", before, after)
    return gains
