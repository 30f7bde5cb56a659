"""OpenToM's scores. Plain names follow the authors' rules, except for fine location."""

from dataclasses import replace
from typing import Any, Literal

from tom_tasks.metrics.metric import F1, Average, Judgement, Mean, Metric
from tom_tasks.metrics.readers import read_label, read_place, read_yes_no
from tom_tasks.metrics.replies import answer_text, likeliest
from tom_tasks.metrics.scorer import UNANSWERED, Scorer, chosen, with_our_reading
from tom_tasks.questions.opentom import LABELS
from tom_tasks.questions.question import Question

CLASSES = {
    "loc_fine": ["original_place", "move_to_place"],
    **{kind: [label.lower() for label in labels] for kind, labels in LABELS.items()},
}
# In the order that the authors' rule tries them.
OWN_CUES: dict[str, dict[str, tuple[str, ...]]] = {
    "fullness": {
        "less full": ("less full", "emptier", "more empty"),
        "more full": ("more full", "fuller"),
        "equally full": ("equally full",),
    },
    "accessibility": {f"{word} accessible": (f"{word} accessible",) for word in ("more", "less", "equally")},
}


def own_label(kind: str, text: str) -> str | None:
    text = text.lower()
    if kind in OWN_CUES:
        text = text.replace(".", "")
        return next((label for label, cues in OWN_CUES[kind].items() if any(c in text for c in cues)), None)
    if kind == "attitude":
        text = text.rpartition("\n\n")[2].rpartition(":")[2].partition(".")[0].strip()
        text = dict(zip("abc", CLASSES[kind], strict=True)).get(text, text)
    found = [label for label in CLASSES[kind] if label in text]
    return found[0] if len(found) == 1 else None


def published_verdict(question: Question, reply: Any) -> Judgement:
    text, kind = answer_text(reply), question["kind"]
    if kind == "loc_fine":
        # The released scorer gives the gold answers an F1 of 0.49, so this reading is ours.
        place = read_place(text, question["choices"], question["ask"])
        read = None if place is None else CLASSES[kind][question["choices"].index(place)]
    else:
        read = own_label(kind, text)
    gold = CLASSES[kind][question["gold"]]
    return {"gold": gold, "read": read, "right": read == gold, "dropped": read is None and kind != "loc_fine"}


def verdict(question: Question, reply: Any) -> Judgement:
    return _with_ours(question, published_verdict(question, reply), answer_text(reply))


def cot_verdict(question: Question, reply: Any) -> Judgement:
    """The authors' rule reads the last line, or a single line from its last `Therefore`."""
    text = answer_text(reply)
    conclusion = text.rpartition("\n" if "\n" in text else "Therefore")[2]
    return _with_ours(
        question, published_verdict(question, text if question["kind"] == "loc_fine" else conclusion), text
    )


def _with_ours(question: Question, published: Judgement, text: str) -> Judgement:
    kind = question["kind"]
    if kind == "loc_fine":
        return with_our_reading(published, published["read"])
    ours = (
        read_yes_no(text, question["ask"])
        if kind == "loc_coarse"
        else read_label(text, CLASSES[kind], question["ask"])
    )
    return with_our_reading(published, ours)


def likelihood_verdict(question: Question, log_likelihoods: list[float]) -> Judgement:
    lengths = [len(place) for place in question["choices"]] if question["kind"] == "loc_fine" else None
    winner = likeliest(log_likelihoods, lengths)
    return chosen(CLASSES[question["kind"]], question["gold"], winner) | {"dropped": False}


def paper_metrics(read: str, average: Literal["gold", "seen"], **where: Any) -> dict[str, Metric]:
    def f1(kind: str, order: str) -> Metric:
        return F1(read, CLASSES[kind], average, kind=kind, order=order, **where)

    orders = ("1st", "2nd")
    metrics = {f"{kind}_{order}": f1(kind, order) for kind in ("loc_coarse", "loc_fine") for order in orders}
    for order in orders:
        metrics[f"multihop_{order}"] = Average(f1("fullness", order), f1("accessibility", order))
    metrics["attitude"] = f1("attitude", "")
    return {**metrics, "macro_f1": Average(*metrics.values())}


MACRO_F1S = paper_metrics("read", "seen", dropped=False)
PUBLISHED = {**MACRO_F1S, "dropped": Mean("dropped")}
ROBUST = paper_metrics("read_robust", "gold")

GENERATED = Scorer(
    "opentom",
    "opentom",
    verdict,
    {**PUBLISHED, "macro_f1_robust": ROBUST["macro_f1"], "unanswered": UNANSWERED},
    headline="macro_f1",
    robust=ROBUST,
)
CHAIN_OF_THOUGHT = replace(GENERATED, name="opentom_cot", verdict=cot_verdict)
LIKELIHOOD = Scorer("opentom_mc", "opentom", likelihood_verdict, MACRO_F1S, headline="macro_f1")
