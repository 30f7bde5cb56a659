"""Brings what earlier releases and exported tasks logged into today's form. Their files stay as they are.

Format 1 has no settings. Up to format 2, plain names follow the authors' rule. Up to 3, a method's document holds
`first_call` in place of `calls` and `usage`. Up to 4, the record holds a `floor`, and FANToM's `measured` is one
margin. Up to 5, the record holds neither the model's arguments nor the groups.
"""

import math
from dataclasses import replace
from pathlib import Path
from statistics import fmean
from typing import Any

from tom_tasks import include_path
from tom_tasks.metrics.benchmark import Benchmark
from tom_tasks.metrics.definitions import read_definition
from tom_tasks.metrics.model_arguments import arguments_among, identity_of
from tom_tasks.metrics.options import Options
from tom_tasks.metrics.question import Question, story_of
from tom_tasks.metrics.scorer import Scorer
from tom_tasks.metrics.tom_score import TOM_SCORE
from tom_tasks.registry import OURS, benchmarks
from tom_tasks.runs import departures
from tom_tasks.runs.departures import Config
from tom_tasks.runs.settings import REWORDED, UNKNOWN
from tom_tasks.runs.setup import Setup
from tom_tasks.yaml.tombench.pack import real_stories

# At version 1.0, their generative tasks had other stop strings, and BIP-ALM other requests.
FIRST_BENCHMARKS = ("fantom", "opentom", "mmtom_qa", "exploretom")
# Earlier versions that sent today's requests, and differ only in how replies were read.
ONLY_READ_OTHERWISE = {("fantom", "5.0")}

Results = dict[str, Any]
Record = dict[str, Any]


def record_of_export(results: Results, task: str) -> Record | None:
    """An exported task stores none, so it gets one of our first format. None if the task is no export of ours."""
    for benchmark in benchmarks().values():
        if task in benchmark.exported and results["configs"][task].get("doc_to_text") == "prompt":
            scorer = benchmark.scorer_of(task)
            made = {"scorer": scorer.name, "method": scorer.method, "version": str(results["versions"][task])}
            return made | {"data_sha256": "", "data_origin": "exported", "format": 1}
    return None


def todays_exported_sample(sample: dict[str, Any]) -> dict[str, Any]:
    """Up to version 0.6.0, an export's plain metrics followed the authors' rule, and its options began with tom_."""
    if "tom_embedder" in sample["doc"]:
        beliefs = ("belief_dist", "control_belief_dist")
        sample = sample | {f"{name}_authors": sample[name] for name in beliefs if name in sample}
    return sample | {"doc": {field.removeprefix("tom_"): value for field, value in sample["doc"].items()}}


def todays_record(record: Record, results: Results, task: str) -> Record:
    record = {"settings": {}} | {field: value for field, value in record.items() if field != "floor"}
    if (record["scorer"], record["data_origin"]) == ("exploretom", "generated"):  # up to version 0.2.0
        record["scorer"] = "exploretom_fresh"
    if record["format"] < 6:
        record["model_arguments"] = identity_of(model_arguments_in(results, task))
        record["groups"] = _groups_of(results, task)
    return record


def model_arguments_in(results: Results, task: str) -> dict[str, Any]:
    """As lm-eval wrote them, secrets included."""
    merged = arguments_among(results["configs"][task]["metadata"])
    given = results["config"].get("model_args") or {}
    if isinstance(given, str):  # only the merged ones have their types
        return dict(part.split("=", 1) for part in given.strip().split(",") if "=" in part) | merged
    return merged | given


def _groups_of(results: Results, task: str) -> dict[str, list[str]]:
    """The results do not say how a group averages, so its score must. With no scores, only our own are known."""
    our_groups = [read_definition(path) for path in Path(include_path()).glob("*.yaml")]
    groups = {}
    for group, scores in results.get("groups", {}).items():
        leaves = _leaves(results, group)
        if (group, leaves) in [(ours["group"], ours["task"]) for ours in our_groups]:
            groups[group] = leaves
        for key in (key for key in scores if key.startswith(f"{TOM_SCORE},")):
            members = [leaf for leaf in leaves if key in results["results"][leaf]]
            mean = fmean(results["results"][member][key] for member in members)
            groups[group] = members if math.isclose(scores[key], mean, abs_tol=1e-9) else []
    return {
        group: members for group, members in groups.items() if task in (members or _leaves(results, group))
    }


def _leaves(results: Results, name: str) -> list[str]:
    children = results["group_subtasks"].get(name)
    return [leaf for child in children for leaf in _leaves(results, child)] if children else [name]


def with_todays_settings(setup: Setup, results: Results, protocol: Config, options: Options) -> Setup:
    if setup.format == 1:
        setup = replace(setup, **_told_by_results(results, setup, protocol, options))
    if setup.format < 3:  # a run recorded no budget where it had the standard one of its day
        sides = (results["configs"][setup.task], protocol)
        own, standard = ((side.get("generation_kwargs") or {}).get("max_gen_toks") for side in sides)
        budget = setup.budget or str(own or "")
        setup = replace(setup, budget="" if budget == str(standard) else budget)
    return setup


def _told_by_results(results: Results, setup: Setup, protocol: Config, options: Options) -> dict[str, Any]:
    config, counts = results["configs"][setup.task], results["n-samples"][setup.task]
    steps = [step for pipeline in config.get("filter_list") or () for step in pipeline["filter"]]
    if len(steps) == 1 and "mark_reasoning" in str(steps[0]):  # an export's, which does what our scoring does
        config = config | {"filter_list": None}
    reworded = departures.rewords(config, protocol) or departures.asks_another_variant(config, protocol)
    # An API's template is logged as empty, and none as null. A plain `loglikelihood` task of ours uses none.
    can_have_chat = config.get("output_type") != "loglikelihood"
    told = departures.settings_of(
        config,
        protocol,
        options,
        is_chat=can_have_chat and results.get("chat_template") is not None,
        is_multiturn=bool(results.get("fewshot_as_multiturn")),
        system=results.get("system_instruction") if can_have_chat else None,
        fewshot_seed=results["config"].get("fewshot_seed", UNKNOWN),
    )
    told["prompts"] = UNKNOWN + REWORDED if reworded else UNKNOWN
    told["limit"] = str(counts["effective"]) if counts["effective"] < counts["original"] else ""
    told["window"] = UNKNOWN
    if setup.data_origin == "generated":
        told |= departures.story_settings(options)
    if "system_instruction" not in results:
        told["system"] = UNKNOWN
    if "chat_template" not in results:
        told["chat"] = UNKNOWN
    if str(config.get("task_alias")).endswith(f"({setup.method})"):
        told["first_budget"] = UNKNOWN
    return told


def todays_measurement(setup: Setup, measured: Any) -> Any:
    """FANToM once embedded only the whole reply. That margin stands in for the one of its belief."""
    return [measured, measured] if setup.scorer == "fantom" and isinstance(measured, float) else measured


def todays_questions(setup: Setup, benchmark: Benchmark, questions: list[Question]) -> list[Question]:
    """ToMBench's ids followed its files, where one story may stand twice."""
    if has_todays_stories(setup) or benchmark.name != "tombench":
        return questions
    story_ids = real_stories([(question["story_id"], story_of(question)) for question in questions])
    return [question | {"story_id": story_ids[question["story_id"]]} for question in questions]


def has_blocks_shown(setup: Setup) -> bool:
    """Whether each logged reply shows by itself if it began inside a reasoning block, so that no guess is needed."""
    return setup.format >= 6


def has_todays_stories(setup: Setup) -> bool:
    """An older run may hold too few stories to tell which of them are the same."""
    return setup.format >= 3


def has_todays_requests(setup: Setup, scorer: Scorer) -> bool:
    if setup.version == scorer.version or (scorer.name, setup.version) in ONLY_READ_OTHERWISE:
        return True
    is_of_the_first = setup.version == "1.0" and scorer.name.startswith(FIRST_BENCHMARKS)
    is_ours = any(scorer in benchmark.scorers for benchmark in OURS)
    if is_ours and setup.format in (3, 4, 5):  # its settings tell any change since
        return True
    return setup.format < 3 and not (is_of_the_first and scorer.output_type != "multiple_choice")
