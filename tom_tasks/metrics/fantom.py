"""FANToM's scores. Plain names follow the authors' rules, faults included."""

from collections import Counter
from collections.abc import Sequence
from typing import Any

from tom_tasks.metrics.embedding import belief_margins
from tom_tasks.metrics.metric import F1, Judgement, Mean, Metric, SetShare
from tom_tasks.metrics.readers import read_letter, read_names, read_yes_no
from tom_tasks.metrics.replies import answer_text, likeliest
from tom_tasks.metrics.scorer import UNANSWERED, Scorer, chosen, with_our_reading
from tom_tasks.questions.question import Question

FAMILIES = ("answerability", "info_access")
YES_CUES = (" yes,", " yes ", " yes.", " knows ")
NO_CUES = (" no,", " no ", " no.", " does not know ", " doesn't know ")


def final_answer(reply: Any) -> str:
    text = answer_text(reply)
    marker = "Answer:" if "Answer:" in text else "Choose an answer from above:"
    return text.rpartition(marker)[2].strip()


def own_yes_no(text: str) -> str | None:
    text = text.lower().strip("'").strip('"')
    if text.startswith(("yes", "true")) or any(cue in text for cue in YES_CUES):
        return "yes"
    if text.startswith(("no", "false")) or any(cue in text for cue in NO_CUES):
        return "no"
    return None


def own_letters(text: str) -> str:
    """Every letter that the authors' rule would accept; it can be both."""
    text = text.lower()
    return "".join(
        letter
        for letter in "ab"
        if text == letter or f"({letter})" in text or text.startswith(tuple(letter + end for end in ").:,"))
    )


def token_f1(reference: str, text: str) -> float:
    wanted, given = reference.split(), text.split()
    shared = sum((Counter(wanted) & Counter(given)).values())
    return 2 * shared / (len(wanted) + len(given)) if shared else 0.0


def measure_beliefs(
    embedder: Any, questions: Sequence[Question], replies: Sequence[Any]
) -> list[float | None]:
    """One batch for all free-text belief replies; None for other questions."""
    beliefs = [at for at, question in enumerate(questions) if question["kind"] == "belief_dist"]
    texts = [final_answer(replies[at]) for at in beliefs]
    margins = dict(
        zip(beliefs, belief_margins(embedder, [questions[at] for at in beliefs], texts), strict=True)
    )
    return [margins.get(at) for at in range(len(questions))]


def published_verdict(question: Question, reply: Any, margin: float | None) -> Judgement:
    text, kind, target = final_answer(reply), question["kind"], question["target"]
    if kind == "fact":
        return {"token_f1": token_f1(target.lower(), text.lower())}
    if kind == "belief_dist":
        return {"right": None if margin is None else margin > 0, "token_f1": token_f1(target, text)}
    if kind == "belief_choice":
        gold, letters = "ab"[question["gold"]], own_letters(text)
        return {"gold": gold, "read": letters or None, "right": gold in letters}
    if kind.endswith("_yn"):
        read = own_yes_no(text)
        return {"gold": target, "read": read, "right": read == target}
    aware, unaware = question["extra"]["aware"], question["extra"]["unaware"]
    return list_verdict(aware, unaware, [name for name in aware + unaware if name.lower() in text.lower()])


def list_verdict(aware: list[str], unaware: list[str], named: list[str]) -> Judgement:
    excluded, included = any(name not in named for name in aware), any(name in named for name in unaware)
    return {
        "read": ", ".join(sorted(set(named))),
        "right": not (excluded or included),
        "excluded_aware": excluded,
        "included_unaware": included,
    }


def verdict(question: Question, reply: Any, margin: float | None) -> Judgement:
    published, text, kind = published_verdict(question, reply, margin), answer_text(reply), question["kind"]
    if kind == "fact":
        from sacrebleu import sentence_chrf

        return published | {"chrf": sentence_chrf(final_answer(reply), [question["target"]]).score / 100}
    if kind == "belief_dist":
        return published | {"right_robust": published["right"]}
    if kind == "belief_choice":
        return with_our_reading(published, read_letter(text, question["choices"]))
    if kind.endswith("_yn"):
        return with_our_reading(published, read_yes_no(text, question["ask"]))
    # One released list has `and Cindy` as aware and `Cindy` as unaware, which no reply can satisfy.
    aware = [name.strip().removeprefix("and ") for name in question["extra"]["aware"]]
    unaware = [name.strip() for name in question["extra"]["unaware"] if name.strip() not in aware]
    ours = list_verdict(aware, unaware, read_names(text, sorted({*aware, *unaware})))
    robust = {f"{key}_robust": value for key, value in ours.items()}
    return published | robust | {"disputed": ours["read"] != published["read"]}


def likelihood_verdict(question: Question, log_likelihoods: list[float]) -> Judgement:
    choices = question["choices"]
    if question["kind"] == "belief_choice":
        return chosen("ab", question["gold"], likeliest(log_likelihoods, [len(text) for text in choices]))
    return chosen(choices, question["gold"], likeliest(log_likelihoods))


def scenario_metrics(scenario: str, right: str, read: str) -> dict[str, Metric]:
    family_kinds = tuple(f"{family}_{form}" for family in FAMILIES for form in ("list", "yn"))
    # A control set counts as a whole only if none of its questions is in the main task.
    whole = {"scenario": scenario, **({"control_set": True} if scenario == "control" else {})}
    metrics: dict[str, Metric] = {
        "all_star": SetShare(right, **whole),
        "all": SetShare(right, kind=("belief_choice", *family_kinds), **whole),
        "belief_choice": Mean(right, kind="belief_choice", scenario=scenario),
        "belief_dist": Mean(right, kind="belief_dist", scenario=scenario),
        "belief_token_f1": Mean("token_f1", kind="belief_dist", right=True, scenario=scenario),
    }
    for family in FAMILIES:
        as_list, as_yes_no = f"{family}_list", f"{family}_yn"
        metrics[f"{family}_all"] = SetShare(right, kind=(as_list, as_yes_no), scenario=scenario)
        metrics[as_list] = Mean(right, kind=as_list, scenario=scenario)
        metrics[as_yes_no] = F1(read, ("yes", "no"), "weighted", kind=as_yes_no, scenario=scenario)
    return metrics


def paper_metrics(right: str, read: str) -> dict[str, Metric]:
    control = scenario_metrics("control", right, read)
    return {
        **scenario_metrics("main", right, read),
        "fact_token_f1": Mean("token_f1", kind="fact"),
        **{f"control_{name}": metric for name, metric in control.items()},
    }


PUBLISHED = paper_metrics("right", "read")
ROBUST = paper_metrics("right_robust", "read_robust")
NEEDS_EMBEDDER = tuple(name for name in PUBLISHED if name.endswith(("all_star", "dist", "belief_token_f1")))
CLOSED_NAMES = {
    "all_closed": "all",
    "belief_choice": "belief_choice",
    "answerability_yn": "answerability_yn",
    "info_access_yn": "info_access_yn",
}

GENERATED = Scorer(
    "fantom",
    "fantom",
    verdict,
    {**PUBLISHED, "all_robust": ROBUST["all"], "fact_chrf": Mean("chrf"), "unanswered": UNANSWERED},
    headline="all_star",
    robust=ROBUST,
    instrument="embedder",
    needs_instrument=NEEDS_EMBEDDER,
)
LIKELIHOOD = Scorer(
    "fantom_mc",
    "fantom",
    likelihood_verdict,
    {task + name: PUBLISHED[task + same] for task in ("", "control_") for name, same in CLOSED_NAMES.items()},
    headline="all_closed",
)
