"""BigToM: its file, our reading, the likelihood form, and the table of pairs."""

from collections.abc import Iterator
from itertools import product
from pathlib import Path
from typing import Any

from tom_tasks.metrics.benchmark import Benchmark, Scored
from tom_tasks.metrics.likelihood import for_likelihood, per_character
from tom_tasks.metrics.question import Question, as_splits, story_of
from tom_tasks.metrics.readers.choices import read_choice
from tom_tasks.metrics.readers.echo import without_echo
from tom_tasks.metrics.scorer import Scorer, with_our_reading
from tom_tasks.metrics.statistics import Estimate, Judgement
from tom_tasks.utils.columns import optional_text, text
from tom_tasks.utils.releases import DataFile
from tom_tasks.yaml.bigtom import utils

FOLDER = Path(utils.__file__).parent
UNUSED = ("desire", "source", "flag")
COLUMNS = {name: optional_text if name.startswith(UNUSED) else text for name in utils.COLUMNS}
CELLS = list(product(utils.INFERENCES, utils.OPENINGS))
HEADLINE = "acc_tb_and_fb"


def load_for_likelihood(**metadata: Any) -> dict[str, Any]:
    questions = utils.load(read=metadata["read"])["test"].to_list()
    return as_splits([for_likelihood(question, "Story: ") for question in questions])


def verdict(question: Question, answer: str) -> Judgement:
    options = question["choices"]
    asked = "\n".join([question["system"], question["prompt"], story_of(question)])
    at = read_choice(
        without_echo(answer, asked, [f"a){options[0]}", f"b){options[1]}"]), options, question["ask"]
    )
    return with_our_reading(utils.judge(question, answer), None if at is None else "ab"[at])


def breakdowns(run: Scored) -> Iterator[tuple[str, dict[str, Estimate]]]:
    by_condition = {
        f"acc_{inference}_{opening}_{belief}": run.score_where(
            "acc", inference=inference, opening=opening, belief=belief
        )
        for (inference, opening), belief in product(CELLS, ("tb", "fb"))
    }
    yield "by condition", by_condition
    by_opening = {f"acc_{opening}": score for opening, score in run.score_by("opening", "acc").items()}
    forward = [
        j for j in run.judgements if j["inference"].startswith("forward") and j["opening"] == "no_init"
    ]
    both = run.scores(forward, "acc", "acc_fb")
    yield (
        "by opening",
        by_opening | {"acc_forward_no_init": both["acc"], "acc_forward_no_init_fb": both["acc_fb"]},
    )


GENERATED = Scorer("bigtom", FOLDER / "bigtom.yaml", verdict, utils.items, HEADLINE)
CONTROL = Scorer("bigtom_control", FOLDER / "bigtom_control.yaml", verdict, utils.items, HEADLINE)
LIKELIHOOD = Scorer("bigtom_mc", FOLDER / "bigtom_mc.yaml", per_character, utils.items, HEADLINE)
BENCHMARK = Benchmark(
    "bigtom",
    FOLDER,
    [DataFile(utils.FILE, utils.SHA256, COLUMNS, "headerless_csv", url=utils.URL)],
    [GENERATED, CONTROL, LIKELIHOOD],
    exported=["bigtom", "bigtom_control"],
    columns={
        HEADLINE: "Pairs",
        **{f"acc_{i}_{o}_tb_and_fb": f"{i}, {o}".replace("_", " ").capitalize() for i, o in CELLS},
        "acc": "All", "acc_tb": "True belief", "acc_fb": "False belief", "acc_percept_to_belief": "Percept",
    },
    published="Gandhi et al. 2023, the notebook for Figure 3, zero-shot; SimToM is Wilf et al. 2023, with another prompt",
    guesses=lambda *_: [("a)", None), ("b)", None)],
    policies={"Always b)": lambda _: 1, "Always aware": lambda question: question["extra"]["aware"]},
    is_linear=True,
    breakdowns=breakdowns,
)  # fmt: skip
