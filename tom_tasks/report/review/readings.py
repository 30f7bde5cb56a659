"""One logged reply as a person checks it: what it could have answered, and what we read in it."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

from tom_tasks.metrics.question import Question, orders_answered
from tom_tasks.metrics.replies import Response, ends_of
from tom_tasks.metrics.statistics import Judgement
from tom_tasks.metrics.verdicts import authors_fields
from tom_tasks.runs.run import Run
from tom_tasks.utils.hashes import fingerprint

NO_ANSWER, NOBODY = "no answer", "nobody"
SAYS_NOTHING = "?"  # a reply in which no reader finds an answer


@dataclass(frozen=True, eq=False)
class Reading:
    run: Run
    index: int  # of its question in the run
    place: int  # among that question's replies, of which there is one for each order of its options

    @property
    def question(self) -> Question:
        return self.run.questions[self.index]

    @property
    def reply(self) -> str:
        return _replies(self.run.responses[self.index])[self.place] or ""

    @cached_property
    def id(self) -> str:
        """Sheets store it, so it must never change."""
        return f"{run_id(self.run)}-{fingerprint([self.question['question_id'], self.place, self.reply])}"

    @property
    def is_list(self) -> bool:
        """Whether it answers with any number of the story's people, and not with one option."""
        return not self.question["choices"] and "read" in self.judgement

    @property
    def options(self) -> list[str]:
        """In the order in which the model saw them."""
        if self.is_list:
            return list(self.question["people"])
        choices = self.question["choices"]
        return [choices[option] for option in self.order["options"]] if self.order else list(choices)

    @property
    def order(self) -> Mapping:
        if not self.question.get("orders"):
            return {}
        return orders_answered(self.question, len(self.run.responses[self.index]))[self.place]

    @cached_property
    def judgement(self) -> Judgement:
        """That of this reply alone."""
        return self._judged_alone(self.reply) if self.order else self.run.judgements[self.index]

    @property
    def read(self) -> str:
        """An option, a list of people, or whatever else we found."""
        judgement, choices, gold = self.judgement, self.question["choices"], self.question["gold"]
        if judgement["state"] != "given":
            return NO_ANSWER
        if "read" not in judgement:  # Free text is taken for one of two references.
            return choices[gold if judgement["right"] else 1 - gold]
        if self.is_list:
            return judgement["read"] or (NOBODY if self.reads_as(NOBODY) else NO_ANSWER)
        fitting = (option for option in self.options if self.reads_as(option))
        return next(fitting, judgement["read"] or NO_ANSWER)

    def reads_as(self, answer: str) -> bool:
        """Whether we already take the reply for this answer."""
        if "read" not in self.judgement:
            return self.judgement["right"] == (answer == self.question["target"])
        other = self._judged_alone(self.plain_reply(answer))
        return all(other[field] == self.judgement[field] for field in ("read", "right"))

    def plain_reply(self, answer: str) -> str:
        """One that gives this answer, in a form that cannot be misread."""
        return SAYS_NOTHING if answer == NO_ANSWER else answer

    def _judged_alone(self, reply: str) -> Judgement:
        response: Response = reply
        if self.order:
            places = range(len(self.run.responses[self.index]))
            response = tuple(reply if place == self.place else None for place in places)
        return self.run.scorer.judge(self.question, response)


def run_id(run: Run) -> str:
    """The letter keeps a spreadsheet from taking it for a number."""
    setup = run.setup
    named = [run.task, run.filter, setup.checkpoint, setup.method, setup.vote, setup.seed, setup.prompts]
    return f"r{fingerprint(named)}"


def readings_in(runs: Sequence[Run]) -> Iterator[Reading]:
    """Every reply that is judged right or wrong. Probed runs are not a benchmark's, and are left as they are."""
    for run in runs:
        if run.setup.probe or not run.scorer.is_generative:
            continue
        for index, (response, judgement) in enumerate(zip(run.responses, run.judgements, strict=True)):
            if judgement.get("right") is not None:
                places = (place for place, reply in enumerate(_replies(response)) if reply is not None)
                yield from (Reading(run, index, place) for place in places)


def corrected_judgement(answers: Sequence[tuple[Reading, str]]) -> Judgement:
    """That of one question, if these of its replies give these answers. The authors' rule is not corrected."""
    first, answer = answers[0]
    run, question = first.run, first.question
    before, response = run.judgements[first.index], run.responses[first.index]
    mark = {"correction": "; ".join(answer for _, answer in answers)}
    if "read" not in before:
        return before | mark | {"right": answer == question["target"]}

    replies = list(_replies(response))
    for reading, answer in answers:
        replies[reading.place] = reading.plain_reply(answer)
    after = run.scorer.judge(question, tuple(replies) if first.order else replies[0] or "")
    as_logged = authors_fields(before) | ends_of(response)
    return after | as_logged | mark | {field: before[field] for field in ("disputed",) if field in before}


def _replies(response: Response) -> tuple[str | None, ...]:
    return response if isinstance(response, tuple) else (response,)  # type: ignore[return-value]
