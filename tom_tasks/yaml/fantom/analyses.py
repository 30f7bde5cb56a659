"""FANToM's further analyses of the main task, under the authors' names."""

from collections import Counter, defaultdict
from collections.abc import Iterator

from tom_tasks.metrics.benchmark import Breakdown
from tom_tasks.metrics.metric import MEAN
from tom_tasks.metrics.options import ROBUST
from tom_tasks.metrics.replies import Response, answer_text
from tom_tasks.metrics.scoring import Scored
from tom_tasks.metrics.statistics import Estimate, Items, Judgement, by_story, estimate, estimates
from tom_tasks.yaml.fantom.authors import final_answer
from tom_tasks.yaml.fantom.utils import SET_SHARES

# By whether the list left out somebody who knows, and whether it named somebody who does not.
LIST_CAUSES = {
    (True, False): "excluded_aware_character",
    (False, True): "included_unaware_character",
    (True, True): "did_both",
}
YES_NO_CAUSES = {"yes": "false_positive", "no": "false_negative", None: "irrelevant_response"}


def units_of(set_id: str) -> dict[str, str]:
    """A set's id is conversation-part-set."""
    part = set_id.rpartition("-")[0] or set_id
    return {"set": set_id, "part": part, "conversation": set_id.partition("-")[0]}


def breakdowns(run: Scored) -> Iterator[Breakdown]:
    if run.scorer.is_generative:
        yield "further analyses", belief_types(run) | character_tracking(run)
        yield "wrong answers by cause (counts)", error_counts(run)
    if "sizes" in run.questions[0]["extra"]:  # an exported task's run does not show which parts are whole
        yield "part level", shares_over("part", run)
        if "full" in run.task:
            yield "conversation level", shares_over("conversation", run)


def verdicts(run: Scored) -> list[Judgement]:
    """The judgements under the run's reading."""
    return [run.scorer.under(run.rules.reading, judgement) for judgement in run.judgements]


def belief_types(run: Scored) -> dict[str, Estimate]:
    if not run.rules.is_measured:
        return {}
    by_type = defaultdict(list)
    for judgement in verdicts(run):
        if (judgement["kind"], judgement["scenario"]) == ("belief_dist", "main"):
            for name in {judgement["tom_type"], judgement["tom_type"].partition(":")[0]}:
                by_type[name].append(judgement)
    return {name: estimate(MEAN, "right", by_story(by_type[name])) for name in sorted(by_type)}


def error_counts(run: Scored) -> dict[str, int]:
    counts = dict.fromkeys([*LIST_CAUSES.values(), *YES_NO_CAUSES.values()], 0)
    for judgement in verdicts(run):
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
    """For each person in each set: are all answers about them right, and do they agree with each other?"""
    asked = Counter(judgement["set_id"] for judgement in run.judgements)
    rows = list(zip(run.questions, run.responses, verdicts(run), strict=True))
    lists = {(j["set_id"], j["kind"]): (reply, j) for _, reply, j in rows if j["kind"].endswith("_list")}
    rights: dict[tuple[str, ...], list[bool]] = defaultdict(list)
    answers: dict[tuple[str, ...], set[str | None]] = defaultdict(set)
    for question, _, judgement in rows:
        person, kind, set_id = question["person"].lower(), judgement["kind"], judgement["set_id"]
        set_size = question["extra"].get("sizes", {}).get("set", judgement["set_size"])
        if not person or judgement["scenario"] != "main" or asked[set_id] != set_size:
            continue
        character = (judgement["story_id"], set_id, person)
        rights[character].append(judgement["right"])
        if kind.endswith("_yn"):
            reply, listed = lists[set_id, kind.replace("_yn", "_list")]
            by_the_list = "yes" if _is_listed(person, reply, listed, run.rules.reading) else "no"
            rights[character].append(by_the_list == judgement["gold"])
            answers[character] |= {judgement["read"], by_the_list}
    characters: list[Items] = [
        {
            "story_id": character[0],
            "question_id": character,
            "ALL_character": all(rights[character]),
            "character_answer_consistency": len(answers[character]) == 1 if character in answers else None,
        }
        for character in rights
    ]
    metrics = {"ALL_character": MEAN, "character_answer_consistency": MEAN}
    if not run.rules.is_measured:  # it needs the free-text beliefs
        del metrics["ALL_character"]
    return estimates(metrics, characters)


def _is_listed(person: str, reply: Response, judgement: Judgement, reading: str) -> bool:
    if reading == ROBUST:
        return person in judgement["read"].lower().split(", ")
    return person in final_answer(answer_text(reply)).lower()


def shares_over(level: str, run: Scored) -> dict[str, Estimate]:
    """The set-level shares, taken over parts or conversations."""
    regrouped = [
        judgement
        | {"set_id": units_of(question["group"])[level], "set_size": question["extra"]["sizes"][level]}
        for question, judgement in zip(run.questions, run.judgements, strict=True)
    ]
    shares = (*SET_SHARES, "all_closed")
    return run.scores(regrouped, [*shares, *(f"control_{name}" for name in shares)])
