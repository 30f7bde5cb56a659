"""How one task judges a response, and which metrics it has."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from pathlib import Path
from typing import Any

from tom_tasks.metrics.definitions import Definition, read_definition
from tom_tasks.metrics.helper_models import HelperModel
from tom_tasks.metrics.metric import Mean, Metric
from tom_tasks.metrics.options import AUTHORS, ROBUST
from tom_tasks.metrics.question import Question
from tom_tasks.metrics.reasoning import THINK
from tom_tasks.metrics.replies import CutOff, Finished, Response, answer_text, ends_of, reply_state
from tom_tasks.metrics.roles import NO_ROLE, Roles, by_position, roles_in
from tom_tasks.metrics.statistics import Items, Judgement
from tom_tasks.metrics.tom_score import SHARE_KNOWN, TOM_SCORE
from tom_tasks.metrics.unfinished import breaks_off_unanswered
from tom_tasks.metrics.verdicts import BY_AUTHORS, as_read, authors_fields, by_authors, with_our_reading

__all__ = ["Scorer", "as_read", "with_our_reading"]  # what a benchmark imports from here

FAULT_RATE = Mean(higher_is_better=False, has_baseline=False)


@dataclass(frozen=True)
class Scorer:
    """A task's YAML names one of these as its `process_results`."""

    name: str
    """It is stored in logged runs, so it must never change."""
    task: Path
    """The YAML file that gives its version and its output type."""
    verdict: Callable[..., Judgement]
    """Gets a question and its reply without the reasoning, or its options' log-likelihoods.

    For a question with `orders` it gets a tuple of replies, with None for one that was not given.
    With a `helper_model` it also gets that model's measurement.
    """
    items: Callable[[Judgement], Items]
    """Gives each metric its item of a judgement, or None where the question does not count."""
    metrics: Mapping[str, Metric]
    """One named X_authors is X by the authors' rule. `unanswered`, `gold_prob` and `tom_score` are added."""
    headline: str
    """The metric that a summary shows."""
    method: str = "direct"
    """The prompting method that the task's own prompt holds, such as cot."""
    helper_model: HelperModel | None = None
    in_tom_score: Callable[[Mapping[str, Any]], bool] = lambda _: True
    """Whether a question counts towards `tom_score`, by its kind and labels."""
    roles: Callable[[Question, Judgement], Roles] = by_position
    """For `tom_score`: the question's kind, and the roles of its right option and of the answer."""
    main_metrics: Sequence[str] | None = None
    """Those that lm-eval's table shows besides the headline, `tom_score` and `unanswered`. By default, all."""
    headline_in_words: str = ""
    """What a table's note calls the headline. By default it goes by its name, and `acc` is accuracy."""

    def __deepcopy__(self, memo: object) -> "Scorer":
        """lm-eval copies a task's configuration, and an installed scorer is known by its identity."""
        return self

    @cached_property
    def definition(self) -> Definition:
        return read_definition(self.task)

    @property
    def version(self) -> str:
        return str(self.definition["metadata"]["version"])

    @property
    def output_type(self) -> str:
        return self.definition.get("output_type", "generate_until")

    @property
    def is_generative(self) -> bool:
        return self.output_type == "generate_until"

    @property
    def uses_embedder(self) -> bool:
        return self.helper_model is not None and self.helper_model.role == "embedder"

    @cached_property
    def authors_metrics(self) -> list[str]:
        """Their names. A task that has none has only one reading."""
        return [name for name in self.metrics if name.endswith(BY_AUTHORS)]

    def metrics_under(self, reading: str) -> dict[str, Metric]:
        if self.output_type == "multiple_choice":
            return {**self.metrics, "gold_prob": Mean(has_baseline=False), TOM_SCORE: SHARE_KNOWN}
        return {**self.metrics, "unanswered": FAULT_RATE, TOM_SCORE: SHARE_KNOWN}

    def judge(self, question: Question, response: Response, measured: Any = None) -> Judgement:
        """The judgement of one response by itself. `scoring.score` judges those of a run."""
        if question.get("orders") and isinstance(response, str):
            response = (response,)
        judgement = self._judge_as_given(question, response, measured)
        marked = self._with_breaks_marked(question, response)
        if marked != response:
            # The authors' rule knows no unfinished reply, and reads whatever is there.
            judgement = self._judge_as_given(question, marked, measured) | authors_fields(judgement)
            judgement |= ends_of(response)
            if "disputed" in judgement and isinstance(response, str):
                judgement["disputed"] = bool(judgement.get("read_authors"))
        if judgement.get("right") is not None and self.in_tom_score(judgement):
            judgement["roles"] = list(self._roles_of(question, judgement))
        return judgement

    def under(self, reading: str, judgement: Judgement) -> Judgement:
        """The judgement, with that reading's verdict in its plain fields."""
        if reading == ROBUST or not self.authors_metrics:
            return judgement
        return by_authors(judgement)

    def items_under(self, reading: str, judgement: Judgement) -> Items:
        """The items of every metric of `metrics_under`, with the ids that group them."""
        items = self.items(self.under(reading, judgement))
        if self.authors_metrics:
            theirs = items if reading == AUTHORS else self.items(self.under(AUTHORS, judgement))
            items |= {name: theirs[name.removesuffix(BY_AUTHORS)] for name in self.authors_metrics}
        return items | {
            "question_id": judgement["question_id"],
            "story_id": judgement["story_id"],
            "unanswered": float(judgement["unanswered"]) if "unanswered" in judgement else None,
            "gold_prob": judgement.get("gold_prob"),
            TOM_SCORE: roles_in(judgement),  # always by our reading
        }

    def _roles_of(self, question: Question, judgement: Judgement) -> Roles:
        roles = self.roles(question, judgement)
        return roles if judgement["state"] == "given" else roles._replace(read=NO_ROLE, right=False)

    def _judge_as_given(self, question: Question, response: Response, measured: Any) -> Judgement:
        judgement = identify(question, response) | question["labels"]
        if isinstance(response, tuple):
            response = tuple(None if reply is None else answer_text(reply) for reply in response)
        elif not isinstance(response, list):
            response = answer_text(response)
        if self.helper_model is None:
            return judgement | self.verdict(question, response)
        return judgement | self.verdict(question, response, measured) | {"measured": measured}

    def _with_breaks_marked(self, question: Question, response: Response) -> Response:
        """Each reply that breaks off before its answer becomes a reasoning block that never closes."""
        if isinstance(response, list):
            return response
        replies = response if isinstance(response, tuple) else (response,)

        def read(place: int, text: str) -> object:
            alone: Response = text
            if isinstance(response, tuple):
                alone = tuple(text if other == place else None for other in range(len(replies)))
            # An open question has no `read`, since any text answers it.
            return self._judge_as_given(question, alone, None).get("read", text)

        broken = [
            not isinstance(reply, Finished)
            and breaks_off_unanswered(answer_text(reply), partial(read, place), isinstance(reply, CutOff))
            for place, reply in enumerate(replies)
        ]
        if isinstance(response, tuple):
            return tuple(THINK if breaks else reply for breaks, reply in zip(broken, response, strict=True))
        return THINK if broken[0] else response


def identify(question: Question, response: Response) -> Judgement:
    """What a judgement says before any rule reads the response."""
    judgement = {field: question[field] for field in ("question_id", "story_id", "kind")}
    if isinstance(response, tuple):
        states = [reply_state(reply) for reply in response if reply is not None]
        judgement |= {"state": "given" if "given" in states else states[0], "states": states}
    elif isinstance(response, list):
        judgement["state"] = _likelihood_state(response)
    else:
        judgement["state"] = reply_state(response)
    return judgement | ends_of(response)


def _likelihood_state(log_likelihoods: list[float]) -> str:
    if any(map(math.isnan, log_likelihoods)):
        return "not_a_number"
    is_tied = len(log_likelihoods) > 1 and len(set(log_likelihoods)) == 1
    return "tied" if is_tied else "given"
