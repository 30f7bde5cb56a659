"""ExploreToM: its file's columns, the likelihood form of its questions, and the paper's table."""

from collections.abc import Iterator
from operator import itemgetter
from pathlib import Path

from tom_tasks.metrics.benchmark import Benchmark, Scored
from tom_tasks.metrics.question import Question
from tom_tasks.metrics.scorer import Scorer, chosen
from tom_tasks.metrics.statistics import Estimate, Items, Judgement
from tom_tasks.utils.columns import name, text
from tom_tasks.utils.releases import DataFile
from tom_tasks.yaml.exploretom import utils

FOLDER = Path(utils.__file__).parent
FILE = DataFile(
    utils.FILE,
    "f8462b1a2199819a2baef5ab321b7b9240249fe229b94c86d8d06c2c47fc448b",
    {
        **dict.fromkeys(("story_structure", "question", "expected_answer"), text),
        "sprop=global_idx": name,
        "qprop=nth_order": tuple(utils.ORDERS),
        "qprop=non_unique_mental_state": ("true", "false"),
    },
    "csv",
    hub_repo=utils.REPO,
    hub_revision=utils.REVISION,
)


def for_likelihood(questions: list[Question]) -> list[Question]:
    return [question | {"prompt": question["prompt"] + "\nAnswer:"} for question in questions]


def verdict(question: Question, answer: str) -> Judgement:
    found = utils.judge(question, answer)
    return found | {"unanswered": found["read"] is None, "disputed": found["right"] != found["right_authors"]}


def likelihood_verdict(question: Question, log_likelihoods: list[float]) -> Judgement:
    choices = question["choices"]
    return chosen(
        choices, question["gold"], log_likelihoods, () if question["kind"] in utils.LABELS else choices
    )


def likelihood_items(judgement: Judgement) -> Items:
    return utils.items(judgement | {"right_authors": judgement["right"]})


def breakdowns(run: Scored) -> Iterator[tuple[str, dict[str, Estimate]]]:
    yield "by story type", run.score_by("story_type", "acc")
    if run.scorer.headline != "acc":
        yield ("interesting questions by story type", run.score_by("story_type", run.scorer.headline))


INTERESTING = {"headline": "acc_interesting", "in_tom_score": itemgetter("interesting")}
GENERATED = Scorer(
    "exploretom", FOLDER / "exploretom.yaml", verdict, utils.items, "acc", when_generated=INTERESTING
)
FRESH_MC = FOLDER.with_name("exploretom_fresh") / "exploretom_fresh_mc.yaml"
LIKELIHOOD = Scorer(
    "exploretom_mc", FRESH_MC, likelihood_verdict, likelihood_items, "acc", when_generated=INTERESTING
)
PARTIAL_TRACKERS = {
    "Tracker without modifiers": "tom_tasks.yaml.exploretom.baselines.without_modifiers",
    "First-order tracker": "tom_tasks.yaml.exploretom.baselines.first_order",
}
BENCHMARK = Benchmark(
    "exploretom",
    FOLDER,
    [FILE],
    [GENERATED, LIKELIHOOD],
    exported=["exploretom", "exploretom_infilled"],
    columns={
        "acc": "All", "acc_1st": "First order", "acc_2nd": "Second order", "acc_factual": "Factual",
        "acc_interesting": "Interesting", "acc_substring": "Substring rule",
    },
    readers=("decision", "echo", "labels", "places", "ranks", "text", "unlisted", "views", "yes_no"),
    policies={
        "Echo": lambda question: question["ask"],
        "First option": lambda _: 0,
        "True state": "tom_tasks.yaml.exploretom.baselines.true_state",
        "Name matching": "tom_tasks.yaml.exploretom.baselines.name_matching",
        **PARTIAL_TRACKERS,
    },
    not_trivial=tuple(PARTIAL_TRACKERS),
    breakdowns=breakdowns,
)  # fmt: skip
