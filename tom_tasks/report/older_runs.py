"""Brings older runs up to today's scorers, budgets, clusters and floors. Their files stay as they are."""

from typing import Any

from tom_tasks.metrics.benchmark import Benchmark
from tom_tasks.metrics.floor import floor_of
from tom_tasks.metrics.question import Question, story_of
from tom_tasks.metrics.scorer import Scorer
from tom_tasks.metrics.settings import Config
from tom_tasks.metrics.signature import Provenance
from tom_tasks.report.runs import Run
from tom_tasks.yaml.tombench.pack import real_stories

# Their floors lacked a baseline that `report` shows.
RAISED_FLOORS = ("tomi", "hitom", "bigtom", "tombench", "exploretom", "mmtom_qa_bipalm")
# At version 1.0, their generative tasks had other stop strings, and BIP-ALM other requests.
FIRST_BENCHMARKS = ("fantom", "opentom", "mmtom_qa", "exploretom")


def is_older(record: Provenance) -> bool:
    return record.format < 3


def scorer_name(record: Provenance) -> str:
    """Up to version 0.2.0, our generated ExploreToM stories were logged under the released set's scorer."""
    if (record.scorer, record.data_origin) == ("exploretom", "generated"):
        return "exploretom_fresh"
    return record.scorer


def has_todays_requests(record: Provenance, scorer: Scorer) -> bool:
    """Whether its replies, scored again if it is older, can stand beside today's."""
    if record.version == scorer.version:
        return True
    is_of_the_first = record.version == "1.0" and scorer.name.startswith(FIRST_BENCHMARKS)
    return is_older(record) and not (is_of_the_first and scorer.output_type != "multiple_choice")


def budget_setting(record: Provenance, config: dict[str, Any], protocol: Config) -> str:
    """A run recorded no budget where it had the standard one of its day."""
    own, standard = ((side.get("generation_kwargs") or {}).get("max_gen_toks") for side in (config, protocol))
    budget = record.settings.get("budget") or str(own or "")
    return "" if budget == str(standard) else budget


def with_real_stories(benchmark: Benchmark, questions: list[Question]) -> list[Question]:
    """ToMBench's ids followed its files, where one story may stand twice."""
    if benchmark.name != "tombench":
        return questions
    story_ids = real_stories([(question["story_id"], story_of(question)) for question in questions])
    return [question | {"story_id": story_ids[question["story_id"]]} for question in questions]


def floor_of_run(run: Run, questions: list[Question]) -> float | None:
    """A floor depends on all of a task's questions, and a limited run holds only some."""
    stored = run.provenance.floor
    if run.asked == run.total:
        return floor_of(run.benchmark, run.scorer, questions)
    if stored is not None and run.scorer.name.startswith(RAISED_FLOORS):
        on_its_questions = floor_of(run.benchmark, run.scorer, questions)
        return max(stored, on_its_questions) if on_its_questions < 1 else stored
    return stored
