"""ToMBench: its files, our reading of each shuffle's reply, the likelihood form, and the paper's two tables."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any
from urllib.parse import quote

from tom_tasks.metrics.benchmark import Benchmark, Scored
from tom_tasks.metrics.likelihood import for_likelihood, per_character
from tom_tasks.metrics.question import Question, as_splits
from tom_tasks.metrics.readers.choices import read_choice
from tom_tasks.metrics.readers.echo import without_echo
from tom_tasks.metrics.scorer import Scorer, with_our_reading
from tom_tasks.metrics.statistics import Estimate, Judgement
from tom_tasks.utils.columns import name, optional_text, text
from tom_tasks.utils.releases import DataFile
from tom_tasks.yaml.tombench import utils

FOLDER = Path(utils.__file__).parent
COLUMNS = {utils.ANSWER: text, utils.ABILITY: text, utils.INDEX: name} | {
    field: optional_text if field[-1] in "CD" else text
    for story, question, option in utils.FIELDS.values()
    for field in (story, question, *(option + letter for letter in utils.LETTERS))
}
FILES = [
    DataFile(f"tombench/{stem}.jsonl", sha256, COLUMNS, url=utils.URL + quote(f"{stem}.jsonl"))
    for stem, sha256 in utils.SHA256.items()
]
HEADLINE = "acc_task_avg"


def load_for_likelihood(**metadata: Any) -> dict[str, Any]:
    def unshuffled(question: Question) -> Question:
        options = question["extra"]["in_file_order"]
        return question | {"choices": options, "gold": options.index(question["choices"][question["gold"]])}

    questions = utils.load(read=metadata["read"])["test"].to_list()
    return as_splits([for_likelihood(unshuffled(question)) for question in questions])


def verdict(question: Question, answers: Sequence[str | None]) -> Judgement:
    asked = f"{question['system']}\n{question['prompt'].removesuffix(question['orders'][0]['listing'])}"

    def read(answer: str, shown: list[str]) -> int | None:
        own_words = without_echo(answer, asked, list(map("{}. {}".format, utils.LETTERS, shown)))
        return read_choice(own_words, shown, question["ask"], len(utils.LETTERS))

    theirs, ours = (utils.votes(question, answers, rule) for rule in (utils.read_letter, read))
    decided = utils.decide(question, ours)
    return with_our_reading(utils.decide(question, theirs), decided["read"]) | {
        "right_each": decided["right_each"],
        # Both are shares of its replies.
        "unanswered": ours.count(None) / len(ours),
        "disputed": sum(a != b for a, b in zip(theirs, ours, strict=True)) / len(ours),
    }


def longest(question: Question) -> int:
    """A tie goes by the alphabet, which no shuffle changes."""
    return question["choices"].index(max(sorted(question["choices"]), key=len))


def breakdowns(run: Scored) -> Iterator[tuple[str, dict[str, Estimate]]]:
    dimensions, abilities = (run.score_by("dimension", "acc_dimension_avg"), run.score_by("ability", "acc"))
    yield (
        "by dimension",
        {f"acc_{name}": dimensions[name] for name in utils.DIMENSIONS if name in dimensions},
    )
    in_order = (name for names in utils.DIMENSIONS.values() for name in names if name in abilities)
    yield "by ability", {f"acc_ability_{name}": abilities[name] for name in in_order}


GENERATED = Scorer("tombench", FOLDER / "tombench.yaml", verdict, utils.items, HEADLINE, several=True)
CHAIN_OF_THOUGHT = Scorer(
    "tombench_cot", FOLDER / "tombench_cot.yaml", verdict, utils.items, HEADLINE, "cot", several=True
)
LIKELIHOOD = Scorer("tombench_mc", FOLDER / "tombench_mc.yaml", per_character, utils.items, HEADLINE)
BENCHMARK = Benchmark(
    "tombench",
    FOLDER,
    FILES,
    [GENERATED, CHAIN_OF_THOUGHT, LIKELIHOOD],
    exported=["tombench", "tombench_zh", "tombench_cot", "tombench_zh_cot"],
    columns={
        **{f"acc_task_{task}": task.replace("_", " ").capitalize() for task in utils.TASKS.values()},
        HEADLINE: "Task mean",
        "acc_dimension_avg": "Dimension mean",
    },
    published="Chen et al. 2024, Tables 2 and 3",
    # One reply, to the first shuffle, whose order `choices` has.
    guesses=lambda question, _: [
        (f"[[{letter}]]", None) for letter in utils.LETTERS[: len(question["choices"])]
    ],
    policies={"Longest option": longest},
    is_linear=True,
    breakdowns=breakdowns,
)
