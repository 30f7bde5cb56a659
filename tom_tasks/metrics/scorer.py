"""A way of judging replies, and the verdict fields that benchmarks share."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from importlib import import_module
from pathlib import Path
from typing import Any

from tom_tasks.metrics.definitions import read_definition, utils_in
from tom_tasks.metrics.instruments import Instrument
from tom_tasks.metrics.options import AUTHORS, ROBUST
from tom_tasks.metrics.overall import TOM_SCORE, AboveFloor
from tom_tasks.metrics.question import Question
from tom_tasks.metrics.reasoning import THINK
from tom_tasks.metrics.replies import CutOff, answer_text, cut_off_in, reply_state
from tom_tasks.metrics.statistics import MEAN, Aggregate, Items, Judgement
from tom_tasks.metrics.unfinished import breaks_off_unanswered

BY_AUTHORS = "_authors"  # ends the name of a metric or a judgement's field that follows the authors' rule


@dataclass(frozen=True)
class Scorer:
    name: str  # stored in logged runs: never rename
    task: Path  # the YAML that declares its metrics, output type and version
    # (question, the reply without its reasoning or the log-likelihoods[, measurement]) -> verdict fields
    verdict: Callable[..., Judgement]
    pick: Callable[[Judgement], Items]  # each metric's item
    headline: str
    method: str = "direct"
    instrument: Instrument | None = None
    bare_text: bool = False  # its published scores use no chat template and no BOS token
    # Under our reading, these replace the aggregations that its YAML names, which are the authors'.
    robust_aggregates: Mapping[str, Aggregate] = field(default_factory=dict)
    when_generated: Mapping[str, Any] = field(
        default_factory=dict
    )  # the fields that differ on generated stories
    # Its questions have `orders`. `verdict` gets a tuple of the replies, with None for one not given.
    several: bool = False
    # For tom_score: whether a question counts, by its kind and labels; the field that says it is right.
    in_tom_score: Callable[[Mapping[str, Any]], bool] = lambda _: True
    right_field: str = "right"
    # Baselines of its method: a question -> the response of a script that takes the model's place.
    stand_ins: Mapping[str, Callable[[Question], Any]] = field(default_factory=dict)
    floor: float | None = None  # set for each task, from its questions

    def for_data(self, origin: str) -> "Scorer":
        return replace(self, **self.when_generated) if origin == "generated" and self.when_generated else self

    @cached_property
    def definition(self) -> dict[str, Any]:
        return read_definition(self.task)

    @property
    def version(self) -> str:
        return str(self.definition["metadata"]["version"])

    @property
    def output_type(self) -> str:
        return self.definition["output_type"]

    @property
    def uses_embedder(self) -> bool:
        return self.instrument is not None and self.instrument.role == "embedder"

    @cached_property
    def listed(self) -> dict[str, str]:
        """Metric -> the name of its aggregation."""
        return {entry["metric"]: entry["aggregation"] for entry in self.definition["metric_list"]}

    @cached_property
    def authors_names(self) -> list[str]:
        """Empty if the task has one reading only."""
        return [name for name in self.listed if name.endswith(BY_AUTHORS)]

    def aggregates(self, reading: str = ROBUST) -> dict[str, Aggregate]:
        def resolved(name: str) -> Aggregate:
            if name in ("mean", "utils.mean"):
                return MEAN
            module, _, hook = name.rpartition(".")
            return getattr(utils_in(self.task.parent) if module == "utils" else import_module(module), hook)

        found = {metric: resolved(name) for metric, name in self.listed.items()}
        found |= {TOM_SCORE: AboveFloor(self.floor or 0.0)} if TOM_SCORE in found else {}
        return found | dict(self.robust_aggregates if reading == ROBUST else {})

    def judge(self, question: Question, response: Any, measured: Any = None) -> Judgement:
        response = (response,) if self.several and isinstance(response, str) else response
        judgement = self._judged(question, response, measured)
        marked = self._with_breaks_marked(question, response)
        if marked == response:
            return judgement
        # The authors' rule knows no unfinished reply, and reads whatever is there.
        theirs = {key: value for key, value in judgement.items() if key.endswith(BY_AUTHORS)}
        ours = self._judged(question, marked, measured) | theirs | _cut_off(response)
        if "disputed" in ours and not self.several:
            ours["disputed"] = bool(theirs.get("read_authors"))
        return ours

    def _with_breaks_marked(self, question: Question, response: Any) -> Any:
        """Each reply that breaks off before its answer becomes a reasoning block that never closes."""
        if isinstance(response, list):
            return response
        replies = response if self.several else (response,)

        def read(at: int, text: str) -> Any:
            alone = tuple(text if other == at else None for other in range(len(replies)))
            # Any text answers an open question.
            return self._judged(question, alone if self.several else text, None).get("read", text)

        def breaks_off(at: int, reply: Any) -> bool:
            return breaks_off_unanswered(answer_text(reply), partial(read, at), isinstance(reply, CutOff))

        marked = tuple(THINK if breaks_off(at, reply) else reply for at, reply in enumerate(replies))
        return marked if self.several else marked[0]

    def _judged(self, question: Question, response: Any, measured: Any) -> Judgement:
        judgement = {**identify(question, response), **question["labels"]}
        if isinstance(response, tuple):
            response = tuple(None if reply is None else answer_text(reply) for reply in response)
        elif not isinstance(response, list):
            response = answer_text(response)
        if self.instrument is None:
            return judgement | self.verdict(question, response)
        return judgement | self.verdict(question, response, measured) | {"measured": measured}

    def under(self, reading: str, judgement: Judgement) -> Judgement:
        """The judgement, with that reading's verdict in its plain fields."""
        if reading != AUTHORS or not self.authors_names:
            return judgement
        theirs = {key: value for key, value in judgement.items() if key.endswith(BY_AUTHORS)}
        return judgement | {key.removesuffix(BY_AUTHORS): value for key, value in theirs.items()}

    def items(self, judgement: Judgement, reading: str = ROBUST) -> Items:
        ours = self.pick(judgement)
        theirs = self.pick(self.under(AUTHORS, judgement)) if self.authors_names else ours
        return {
            **(theirs if reading == AUTHORS else ours),
            **{name: theirs[name.removesuffix(BY_AUTHORS)] for name in self.authors_names},
            **{key: judgement[key] for key in ("question_id", "story_id")},
            "unanswered": float(judgement["unanswered"]) if "unanswered" in judgement else None,
            "gold_prob": judgement.get("gold_prob"),
            TOM_SCORE: self._above_floor(judgement),
        }

    def _above_floor(self, judgement: Judgement) -> float | None:
        right = judgement.get(self.right_field)
        if self.floor is None or right is None or not self.in_tom_score(judgement):
            return None
        return AboveFloor(self.floor).item(right and judgement["state"] not in ("empty", "unfinished"))


def identify(question: Question, response: Any) -> Judgement:
    """What a judgement says before any rule reads the response."""
    several = {}
    if isinstance(response, tuple):
        several = {"states": [reply_state(reply) for reply in response if reply is not None]}
        state = "given" if "given" in several["states"] else several["states"][0]
    elif not isinstance(response, list):
        state = reply_state(response)
    elif any(map(math.isnan, response)):
        state = "not_a_number"
    else:
        state = "tied" if len(response) > len(set(response)) == 1 else "given"
    named = {key: question[key] for key in ("question_id", "story_id", "kind")}
    return {**named, "state": state, **several, **_cut_off(response)}


def _cut_off(response: Any) -> Judgement:
    return {"cut_off": places} if (places := cut_off_in(response)) else {}


def as_authors(published: Judgement) -> Judgement:
    """The fields of the authors' verdict, under the names that say whose they are."""
    return {key + BY_AUTHORS: value for key, value in published.items() if key != "gold"}


def as_read(gold: str, read: str | None) -> Judgement:
    """Our verdict on a closed question."""
    return {"gold": gold, "read": read, "right": read == gold, "unanswered": read is None}


def with_our_reading(published: Judgement, ours: str | None) -> Judgement:
    """Our verdict on a closed question, with the authors' beside it."""
    both = published | as_authors(published) | as_read(published["gold"], ours)
    return both | {"disputed": ours != published["read"]}


def chosen(
    names: Sequence[str], gold: int, scores: list[float], per_character: Sequence[str] = ()
) -> Judgement:
    """The verdict on a likelihood question. A tie goes to the first option."""
    each = [score / len(per_character[at] if per_character else "x") for at, score in enumerate(scores)]
    winner = each.index(max(each)) if are_usable(each) else None
    read = None if winner is None else names[winner]
    return {
        "gold": names[gold],
        "read": read,
        "right": winner == gold,
        "gold_prob": gold_probability(each, gold),
    }


def gold_probability(scores: list[float], gold: int) -> float:
    """The right option's share, from the numbers that pick the winner."""
    if not are_usable(scores):
        return 0.0
    weights = [1.0 if score == max(scores) else math.exp(score - max(scores)) for score in scores]
    return weights[gold] / sum(weights)


def are_usable(log_likelihoods: list[float]) -> bool:
    return max(log_likelihoods) > -math.inf and not any(map(math.isnan, log_likelihoods))
