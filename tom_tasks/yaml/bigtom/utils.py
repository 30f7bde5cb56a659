"""BigToM (Gandhi et al. 2023): the questions are put together from 200 templates."""

import csv
import random
from collections.abc import Iterator
from itertools import product
from typing import Any

from tom_tasks.metrics.documents import Splits, as_splits, story_of
from tom_tasks.metrics.likelihood import for_likelihood, verdict_per_character
from tom_tasks.metrics.readers.choices import read_choice
from tom_tasks.metrics.readers.echo import without_echo
from tom_tasks.metrics.stock import aggregations
from tom_tasks.metrics.stock.aggregations import with_stderr
from tom_tasks.metrics.stock.files import fetch
from tom_tasks.metrics.stock.judging import judge_likelihoods, judge_reply
from tom_tasks.metrics.verdicts import by_authors, with_our_reading


FILE = "bigtom/bigtom.csv"
COMMIT = "fe647d680bddb69f738519313bed625f9e93b549"
URL = f"https://raw.githubusercontent.com/cicl-stanford/procedural-evals-tom/{COMMIT}/data/bigtom/bigtom.csv"
SHA256 = "a14884fbff5b61d3fa194ab166764b553ab795fcb1359e69d1282eadf3011a46"
# The file has no header. `tb` and `fb` name the ending of a true and a false belief.
COLUMNS = (
    "story", "percept_tb", "percept_fb", "action_tb", "action_fb",
    "belief_question", "desire_question", "action_question",
    "belief_aware", "desire_aware", "action_aware",
    "belief_unaware", "desire_unaware", "action_unaware",
    "control_event", "control_tb", "control_fb", "source", "flag",
)  # fmt: skip
INFERENCES = ("forward_belief", "forward_action", "backward_belief")
OPENINGS = ("no_init", "init")
SYSTEM = (
    "Answer the questions based on the context. Keep your answer concise, few words "
    "are enough, maximum one sentence. Answer as 'Answer:<option>)<answer>'."
)
CUE = "\nAnswer:"  # ends a plain prompt; a chat model says it itself


def load(control: bool = False, data_dir: str | None = None, **_: Any) -> Splits:
    return as_splits(make_docs(read_rows(data_dir), control))


def load_for_likelihood(data_dir: str | None = None, **_: Any) -> Splits:
    return as_splits(likelihood_docs(read_rows(data_dir)))


def read_rows(data_dir: str | None) -> list[dict]:
    with fetch(FILE, URL, SHA256, data_dir).open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file, COLUMNS, delimiter=";"))


def make_docs(rows: list[dict], control: bool) -> list[dict]:
    generator = random.Random(0)  # the authors' seed
    docs = []
    for number, row in enumerate(rows):
        order = [0, 1]
        generator.shuffle(order)
        for condition in conditions(row, number, control):
            docs.append(make_doc(row, number, order[0], control, condition))
    return docs


def likelihood_docs(rows: list[dict]) -> list[dict]:
    return [for_likelihood(doc, "Story: ") for doc in make_docs(rows, control=False)]


def conditions(row: dict, number: int, control: bool) -> Iterator[tuple[str, ...]]:
    """Each question's inference, opening, belief and story."""
    sentences = [f"{part}." for part in row["story"].split(".")[:5]]
    if len(sentences) < 5:
        found = f"found {row['story']!r:.60}. The file has no header"
        raise ValueError(f"row {number + 1}: expected five sentences first, {found}")
    event = f" {row['control_event']}" if control else sentences[4]
    for inference, opening, belief in product(INFERENCES, OPENINGS, ("tb", "fb")):
        if inference == "backward_belief":
            ending = row["action_fb" if control else f"action_{belief}"]
        else:
            ending = row[f"{'control' if control else 'percept'}_{belief}"]
        start = "".join(sentences[: 4 if opening == "init" else 3])
        yield inference, opening, belief, f"{start}{event} {ending}"
    if control:
        yield "percept_to_belief", "", "", "".join(sentences[:3])


def make_doc(
    row: dict, number: int, first_at: int, control: bool, condition: tuple
) -> dict:
    """`first_at` is where the authors' shuffle moves the option that they list first."""
    inference, opening, belief, story = condition
    topic = "action" if inference == "forward_action" else "belief"
    aware, unaware = row[f"{topic}_aware"], row[f"{topic}_unaware"]
    if belief:
        is_aware = belief == "tb" and not control
        options, gold = [aware, unaware] if is_aware else [unaware, aware], first_at
    else:
        # Their script lists a percept question's aware answer first, as if it were right.
        options, gold = [aware, unaware], 1 - first_at
    if first_at == 1:
        options.reverse()
    prefix = "bigtom/control" if control else "bigtom"
    pair = f"{prefix}/{number}/{inference}/{opening}".rstrip("/")
    ask = row[f"{topic}_question"]
    listing = f"a){options[0]}\nb){options[1]}"
    return {
        "question_id": f"{pair}/{belief}".rstrip("/"),
        "story_id": str(number),
        "group": pair,
        "control": control,
        "story": story,
        "ask": ask,
        "system": SYSTEM,
        "prompt": f"Story: {story}\nQuestion: {ask}\nChoose one of the following:\n{listing}{CUE}",
        "cue": CUE,
        "target": f"{'ab'[gold]}){options[gold]}",
        "choices": options,
        "gold": gold,
        "labels": {"inference": inference, "opening": opening, "belief": belief},
    }


def judge(doc: dict, answer: str) -> dict:
    """The authors' rule: the reply holds the right letter and its bracket."""
    gold = "ab"[doc["gold"]]
    named = [letter for letter in "ab" if f"{letter})" in answer.lower()]
    read = gold if gold in named else next(iter(named), None)
    return {"gold": gold, "read": read, "right": gold in named}


def verdict(doc: dict, answer: str) -> dict:
    options = doc["choices"]
    asked = "\n".join([doc["system"], doc["prompt"], story_of(doc)])
    own_words = without_echo(answer, asked, [f"a){options[0]}", f"b){options[1]}"])
    chosen = read_choice(own_words, options, doc["ask"])
    return with_our_reading(
        judge(doc, answer), None if chosen is None else "ab"[chosen]
    )


def items(judged: dict) -> dict:
    """Each metric's item, or None where the question does not count."""
    right, belief = float(judged["right"]), judged["belief"]
    cell = f"{judged['inference']}_{judged['opening']}"
    pair = [f"{judged['story_id']}/{cell}", 2, right] if belief else None
    cells = ("_".join(parts) for parts in product(INFERENCES, OPENINGS))
    return {
        "acc_tb_and_fb": pair,
        **{f"acc_{name}_tb_and_fb": pair if name == cell else None for name in cells},
        "acc": right if belief else None,
        **{f"acc_{name}": right if name == belief else None for name in ("tb", "fb")},
        "acc_percept_to_belief": None if belief else right,
    }


def results_of(judged: dict) -> dict:
    found = items(judged)
    if not judged["control"]:
        del found["acc_percept_to_belief"]
    return with_stderr(found, besides=[name for name in found if "tb_and_fb" in name])


def process_results(doc: dict, results: list[str]) -> dict:
    judged = judge_reply(doc, results[0], verdict)
    pair = items(by_authors(judged))["acc_tb_and_fb"]
    return results_of(judged) | {"acc_tb_and_fb_authors": pair}


def process_likelihoods(doc: dict, results: list[tuple]) -> dict:
    return results_of(judge_likelihoods(doc, results, verdict_per_character))


# The aggregations that the YAML files name.
mean = aggregations.mean
set_share = aggregations.set_share
stderr = aggregations.stderr
