"""FANToM's further analyses of the main task, under the authors' names."""

from collections import Counter, defaultdict

from tom_tasks.metrics.fantom import final_answer
from tom_tasks.metrics.metric import Judgement, Mean, SetShare
from tom_tasks.metrics.statistics import Estimate, estimates
from tom_tasks.questions.fantom import units_of
from tom_tasks.report.runs import Run

LIST_CAUSES = {
    (True, False): "excluded_aware_character",
    (False, True): "included_unaware_character",
    (True, True): "did_both",
}
YES_NO_CAUSES = {"yes": "false_positive", "no": "false_negative", None: "irrelevant_response"}


def _suffix(reading: str) -> str:
    return "_robust" if reading == "robust" else ""


def belief_types(run: Run) -> dict[str, Estimate]:
    beliefs = [j for j in run.judgements if (j["kind"], j["scenario"]) == ("belief_dist", "main")]
    types = {judgement["tom_type"] for judgement in beliefs} if run.is_measured else set()
    names = sorted(types | {name.partition(":")[0] for name in types})
    members = {name: tuple(t for t in types if name in (t, t.partition(":")[0])) for name in names}
    return estimates({name: Mean("right", tom_type=members[name]) for name in names}, beliefs)


def error_counts(run: Run, reading: str) -> dict[str, int]:
    ours = _suffix(reading)
    counts = dict.fromkeys([*LIST_CAUSES.values(), *YES_NO_CAUSES.values()], 0)
    for judgement in run.judgements:
        if judgement["scenario"] != "main" or judgement[f"right{ours}"]:
            continue
        if judgement["kind"] == "answerability_list":
            counts[LIST_CAUSES[judgement[f"excluded_aware{ours}"], judgement[f"included_unaware{ours}"]]] += 1
        elif judgement["kind"].endswith("_yn"):
            counts[YES_NO_CAUSES[judgement[f"read{ours}"]]] += 1
    return counts


def character_tracking(run: Run, reading: str) -> dict[str, Estimate]:
    """Per set and person: are all answers about them right, and do they agree with each other?"""
    ours, asked = _suffix(reading), Counter(judgement["set_id"] for judgement in run.judgements)
    rows = list(zip(run.questions, run.responses, run.judgements, strict=True))
    lists = {(j["set_id"], j["kind"]): (reply, j) for _, reply, j in rows if j["kind"].endswith("_list")}
    results: dict[tuple[str, ...], list[bool]] = defaultdict(list)
    readings: dict[tuple[str, ...], set[str | None]] = defaultdict(set)
    for question, _, judgement in rows:
        person, kind, set_id = question["person"].lower(), judgement["kind"], judgement["set_id"]
        if not person or judgement["scenario"] != "main" or asked[set_id] != judgement["set_size"]:
            continue
        pair = (judgement["story_id"], set_id, person)
        results[pair].append(judgement[f"right{ours}"])
        if kind.endswith("_yn"):
            reply, listed = lists[set_id, kind.replace("_yn", "_list")]
            named = listed["read_robust"].lower().split(", ") if ours else final_answer(reply).lower()
            twin = "yes" if person in named else "no"
            results[pair].append(twin == judgement["gold"])
            readings[pair] |= {judgement[f"read{ours}"], twin}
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
    return estimates({name: Mean(name) for name in names}, pairs)


def shares_over(unit: str, run: Run, reading: str) -> dict[str, Estimate]:
    """The set-level shares, taken over parts or conversations."""
    regrouped = [
        judgement
        | {"set_id": units_of(question["group"])[unit], "set_size": question["extra"]["sizes"][unit]}
        for question, judgement in zip(run.questions, run.judgements, strict=True)
    ]
    shares = {n: m for n, m in run.metrics(reading).items() if isinstance(m, SetShare) and n != "all_robust"}
    return estimates(shares, regrouped)
