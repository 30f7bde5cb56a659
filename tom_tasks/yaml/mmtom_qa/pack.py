"""MMToM-QA: our reading, our variants, and the paper's table."""

from pathlib import Path
from typing import Any

from tom_tasks.metrics.benchmark import Benchmark
from tom_tasks.metrics.question import Question, as_splits, story_of
from tom_tasks.metrics.readers.echo import without_story
from tom_tasks.metrics.readers.letters import read_letter
from tom_tasks.metrics.scorer import Scorer, as_read, chosen, with_our_reading
from tom_tasks.metrics.statistics import Judgement
from tom_tasks.utils.columns import name, text
from tom_tasks.utils.releases import DataFile
from tom_tasks.yaml.mmtom_qa import utils
from tom_tasks.yaml.mmtom_qa.bipalm import INVERSE_PLANNING

FOLDER = Path(utils.__file__).parent
ENDINGS = {
    "direct": "\nAnswer:",
    "cot": '\nReason step by step before answering. End with "Answer: a" or "Answer: b".',
}


def load(style: str = "direct", **metadata: Any) -> dict[str, Any]:
    questions, ending = utils.load(**metadata)["test"].to_list(), ENDINGS[style]
    return as_splits([q | {"prompt": q["prompt"].removesuffix("\nAnswer:") + ending} for q in questions])


def read(question: Question, answer: str) -> str | None:
    return read_letter(without_story(answer, story_of(question)), question["extra"]["statements"])


def verdict(question: Question, answer: str) -> Judgement:
    return with_our_reading(utils.judge(question, answer), read(question, answer))


def cot_verdict(question: Question, answer: str) -> Judgement:
    """Reasoning never starts with its answer, so the authors' rule is of no use here."""
    return as_read(question["target"], read(question, answer))


def likelihood_verdict(question: Question, log_likelihoods: list[float]) -> Judgement:
    return chosen("ab", question["gold"], log_likelihoods)


def affirmative(question: Question) -> int | None:
    return int(" not " in question["extra"]["statements"][0]) if question["kind"] == "belief" else None


GENERATED = Scorer("mmtom_qa", FOLDER / "mmtom_qa.yaml", verdict, utils.items, "acc")
LIKELIHOOD = Scorer("mmtom_qa_mc", FOLDER / "mmtom_qa_mc.yaml", likelihood_verdict, utils.items, "acc")
CHAIN_OF_THOUGHT = Scorer(
    "mmtom_qa_cot", FOLDER / "mmtom_qa_cot.yaml", cot_verdict, utils.items, "acc", "cot"
)
BY_TYPE = [(f"acc_type_{number.replace('.', '_')}", number) for number in utils.TYPES]
COLUMNS = {"question": text, "question_type": utils.TYPES, "episode": name, "answer": ("a", "b")}

BENCHMARK = Benchmark(
    "mmtom_qa",
    FOLDER,
    [DataFile(utils.FILE, utils.SHA256, COLUMNS, url=utils.URL)],
    [GENERATED, LIKELIHOOD, CHAIN_OF_THOUGHT, INVERSE_PLANNING],
    exported=["mmtom_qa"],
    columns=dict(
        [*BY_TYPE[:3], ("acc_belief", "Belief"), *BY_TYPE[3:], ("acc_goal", "Goal"), ("acc", "All")]
    ),
    published="Jin et al. 2024, the authors' text-only leaderboard",
    policies={"Affirmative": affirmative},
    open_prompt=lambda prompt: prompt.removesuffix("Answer:"),
)
