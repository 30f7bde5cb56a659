"""OpenToM: our reading, our variants, and the paper's table."""

import re
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

from tom_tasks.metrics.benchmark import Benchmark, Scored
from tom_tasks.metrics.question import Question, story_of
from tom_tasks.metrics.readers.echo import without_story
from tom_tasks.metrics.readers.labels import read_label
from tom_tasks.metrics.readers.yes_no import read_yes_no
from tom_tasks.metrics.scorer import Scorer, chosen, with_our_reading
from tom_tasks.metrics.statistics import Estimate, Items, Judgement
from tom_tasks.utils.columns import text
from tom_tasks.utils.releases import DataFile
from tom_tasks.yaml.opentom import utils

FOLDER = Path(utils.__file__).parent
PLOT = dict.fromkeys(("original_place", "move_to_place", "mover", "observer"), text)
COLUMNS: dict[str, Any] = {
    "meta_data.json": {"narrative": text, "plot_info": PLOT},
    "meta_data_long.json": {"long_narrative": text, "plot_info": PLOT},
    **dict.fromkeys(utils.FAMILIES, [{"question": text, "answer": text}]),  # noqa: RUF024 (never changed)
}
HEADINGS = [f"{name} {order}" for name in ("Loc coarse", "Loc fine", "MHop") for order in ("(F)", "(S)")]
# Our reading averages over the gold labels alone.
OVER_GOLD_LABELS = {
    **{name: utils.MacroF1([group], True) for name, group in zip(utils.METRICS, utils.GROUPS, strict=True)},
    "macro_f1": replace(utils.macro_f1, gold_labels_only=True),
}


def read(question: Question, answer: str, published: Judgement) -> str | None:
    kind, ask, own_words = (question["kind"], question["ask"], without_story(answer, story_of(question)))
    if kind == "loc_fine":  # utils.py has our reader for these, and has read the whole reply already
        return (published if own_words == answer else utils.judge(question, own_words))["read"]
    if kind == "loc_coarse":
        return read_yes_no(own_words, ask)
    return read_label(own_words, utils.CLASSES[kind], ask)


def verdict(question: Question, answer: str, conclusion: str | None = None) -> Judgement:
    is_read_whole = conclusion is None or question["kind"] == "loc_fine"
    published = utils.judge(question, answer if is_read_whole else conclusion or "")
    return with_our_reading(published, read(question, answer, published)) | {"dropped": False}


def cot_verdict(question: Question, answer: str) -> Judgement:
    """The authors' rule reads the last line, or a single line from its last `Therefore`."""
    return verdict(question, answer, answer.rpartition("\n" if "\n" in answer else "Therefore")[2])


def likelihood_verdict(question: Question, log_likelihoods: list[float]) -> Judgement:
    places = question["choices"] if question["kind"] == "loc_fine" else ()
    return chosen(utils.CLASSES[question["kind"]], question["gold"], log_likelihoods, places) | {
        "dropped": False
    }


def items(judgement: Judgement) -> Items:
    """Our reading drops nothing, so `dropped` counts for the authors' rule under both."""
    return utils.items(judgement) | {"dropped": float(judgement["dropped_authors"])}


def by_role(run: Scored) -> Iterator[tuple[str, dict[str, Estimate]]]:
    roles = {r: run.scores(j for j in run.judgements if j["role"] == r) for r in ("mover", "observer")}
    found = {f"{name}, {role}": roles[role][name] for name in utils.METRICS for role in roles}
    yield ("by mover and observer", {name: score for name, score in found.items() if score.stories})


def open_prompt(prompt: str) -> str:
    """Its closing words would forbid reasoning."""
    return re.sub(rf" (?:{'|'.join([utils.NO_EXPLANATION, *utils.CLOSINGS.values()])})$", "", prompt)


LIKELIHOOD = Scorer("opentom_mc", FOLDER / "opentom_mc.yaml", likelihood_verdict, utils.items, "macro_f1")
GENERATED = Scorer(
    "opentom", FOLDER / "opentom.yaml", verdict, items, "macro_f1", robust_aggregates=OVER_GOLD_LABELS
)
CHAIN_OF_THOUGHT = replace(
    GENERATED, name="opentom_cot", task=FOLDER / "opentom_cot.yaml", verdict=cot_verdict, method="cot"
)
BENCHMARK = Benchmark(
    "opentom",
    FOLDER,
    [DataFile(f"opentom/{n}", utils.SHA256[n], COLUMNS[n], "json_by_id", url=utils.URL + n) for n in COLUMNS],
    [GENERATED, LIKELIHOOD, CHAIN_OF_THOUGHT],
    exported=["opentom", "opentom_long"],
    columns=dict(zip([*utils.METRICS, "macro_f1"], [*HEADINGS, "Attitude", "Mean"], strict=True)),
    published="Xu et al. 2024, arXiv 2402.06044, Table 2 (means of five samples of 50 stories)",
    # The paper has older fine-location labels and another scorer, and pools multihop questions.
    other_rules=("loc_fine_1st", "loc_fine_2nd", "multihop_1st", "multihop_2nd"),
    readers=("decision", "places", "ranks", "text", "unlisted", "views"),
    no_baseline=("dropped",),
    breakdowns=by_role,
    open_prompt=open_prompt,
    tuned=CHAIN_OF_THOUGHT,
)
