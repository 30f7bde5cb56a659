"""Brings older runs up to today's scorers, budgets and clusters. Their files stay as they are."""

from typing import Any

from tom_tasks.metrics.benchmark import Benchmark
from tom_tasks.metrics.question import Question, story_of
from tom_tasks.metrics.scorer import Scorer
from tom_tasks.metrics.settings import Config
from tom_tasks.metrics.signature import Provenance
from tom_tasks.registry import OURS
from tom_tasks.yaml.tombench.pack import real_stories

# At version 1.0, their generative tasks had other stop strings, and BIP-ALM other requests.
FIRST_BENCHMARKS = ("fantom", "opentom", "mmtom_qa", "exploretom")


def is_older(record: Provenance) -> bool:
    return record.format < 3


def without_floor(record: dict[str, Any]) -> dict[str, Any]:
    """Up to format 4, `tom_score` was measured from a floor, which each run stored."""
    return {field: value for field, value in record.items() if field != "floor"}


def todays_measurement(record: Provenance, measured: Any) -> Any:
    """Up to format 4, FANToM embedded only the whole reply. That margin stands in for the one of its belief."""
    return [measured, measured] if record.scorer == "fantom" and isinstance(measured, float) else measured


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
    is_ours = any(scorer in benchmark.scorers for benchmark in OURS)
    if is_ours and record.format in (3, 4):  # only the scoring has changed since
        return True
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
