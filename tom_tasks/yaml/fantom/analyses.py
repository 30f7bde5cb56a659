"""FANToM's further analyses of the main task, under the authors' names."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping

from tom_tasks.metrics.benchmark import Scored
from tom_tasks.metrics.options import ROBUST
from tom_tasks.metrics.replies import answer_text
from tom_tasks.metrics.statistics import MEAN, Estimate, Judgement, by_story, estimate, estimates
from tom_tasks.yaml.fantom.utils import SET_SHARES, final_answer, units_of

LIST_CAUSES = {
    (True, False): "excluded_aware_character",
    (False, True): "included_unaware_character",
    (True, True): "did_both",
}
YES_NO_CAUSES = {"yes": "false_positive", "no": "false_negative", None: "irrelevant_response"}


def breakdowns(run: Scored) -> Iterator[tuple[str, Mapping[str, Estimate | int]]]:
    if run.scorer.output_type == "generate_until":
        yield "further analyses", belief_types(run) | character_tracking(run)
        yield "wrong answers by cause (counts)", error_counts(run)
    yield "part level", shares_over("part", run)
    if "full" in run.task:
        yield "conversation level", shares_over("conversation", run)


def as_read(run: Scored) -> list[Judgement]:
    return [run.scorer.under(run.reading, judgement) for judgement in run.judgements]


def belief_types(run: Scored) -> dict[str, Estimate]:
    by_type = defaultdict(list)
    for judgement in as_read(run) if run.is_measured else ():
        if (judgement["kind"], judgement["scenario"]) == ("belief_dist", "main"):
            for name in {judgement["tom_type"], judgement["tom_type"].partition(":")[0]}:
                by_type[name].append(judgement)
    return {name: estimate(MEAN, "right", by_story(by_type[name])) for name in sorted(by_type)}


def error_counts(run: Scored) -> dict[str, int]:
    counts = dict.fromkeys([*LIST_CAUSES.values(), *YES_NO_CAUSES.values()], 0)
    for judgement in as_read(run):
        if judgement["scenario"] != "main" or judgement["right"]:
            continue
        if judgement["kind"] == "answerability_list":
            # A missing answer has neither cause where nobody is aware.
            if cause := LIST_CAUSES.get((judgement["excluded_aware"], judgement["included_unaware"])):
                counts[cause] += 1
        elif judgement["kind"].endswith("_yn"):
            counts[YES_NO_CAUSES[judgement["read"]]] += 1
    return counts


def character_tracking(run: Scored) -> dict[str, Estimate]:
    """Per set and person: are all answers about them right, and do they agree with each other?"""
    asked = Counter(judgement["set_id"] for judgement in run.judgements)
    rows = list(zip(run.questions, run.responses, as_read(run), strict=True))
    lists = {(j["set_id"], j["kind"]): (reply, j) for _, reply, j in rows if j["kind"].endswith("_list")}
    results: dict[tuple[str, ...], list[bool]] = defaultdict(list)
    readings: dict[tuple[str, ...], set[str | None]] = defaultdict(set)
    for question, _, judgement in rows:
        person, kind, set_id = (question["person"].lower(), judgement["kind"], judgement["set_id"])
        if (
            not person
            or judgement["scenario"] != "main"
            or asked[set_id] != question["extra"]["sizes"]["set"]
        ):
            continue
        pair = (judgement["story_id"], set_id, person)
        results[pair].append(judgement["right"])
        if kind.endswith("_yn"):
            reply, listed = lists[set_id, kind.replace("_yn", "_list")]
            named = (
                listed["read"].lower().split(", ")
                if run.reading == ROBUST
                else final_answer(answer_text(reply)).lower()
            )
            twin = "yes" if person in named else "no"
            results[pair].append(twin == judgement["gold"])
            readings[pair] |= {judgement["read"], twin}
    pairs: list[Judgement] = [
        {
            "story_id": pair[0],
            "question_id": pair,
            "ALL_character": all(rights),
            "character_answer_consistency": len(readings[pair]) == 1 if pair in readings else None,
        }
        for pair, rights in results.items()
    ]
    names = ["ALL_character"] * run.is_measured + ["character_answer_consistency"]
    return estimates(dict.fromkeys(names, MEAN), pairs)


def shares_over(unit: str, run: Scored) -> dict[str, Estimate]:
    """The set-level shares, taken over parts or conversations."""
    regrouped = [
        judgement
        | {"set_id": units_of(question["group"])[unit], "set_size": question["extra"]["sizes"][unit]}
        for question, judgement in zip(run.questions, run.judgements, strict=True)
    ]
    names = [
        name for name in run.aggregates() if name.removeprefix("control_") in (*SET_SHARES, "all_closed")
    ]
    return run.scores(regrouped, *names)
