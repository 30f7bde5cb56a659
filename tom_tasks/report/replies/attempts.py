"""What one run was asked and what it replied, in one form for every kind of task."""

from dataclasses import dataclass, replace
from typing import Any, NamedTuple

from tom_tasks.errors import DataError
from tom_tasks.metrics.options import AUTHORS
from tom_tasks.metrics.question import Question, orders_answered, story_of
from tom_tasks.metrics.replies import CutOff, Response, reply_state, reply_text
from tom_tasks.metrics.statistics import Judgement
from tom_tasks.runs.run import Run


class Judged(NamedTuple):
    """One question of one run. The judgement's plain fields follow the reading that the user chose."""

    run: Run
    question: Question
    response: Response
    judgement: Judgement


# The fields of the classes below are stored in the JSON under these names.
@dataclass(frozen=True)
class Wording:
    story: str | None  # None if a method replaced it, and the run kept no copy
    question: str
    options: list[str]  # only those scored by likelihood, which the question need not list
    answer: str


@dataclass(frozen=True)
class LoggedReply:
    text: str
    cut_off: bool = False
    # These three are set if the question is asked in several orders of its options.
    order: int | None = None
    listing: str | None = None
    answer: str | None = None


@dataclass(frozen=True)
class Message:
    role: str
    content: str


@dataclass(frozen=True)
class LoggedCall:
    prompt: str | list[Message]
    reply: str
    state: str
    sample: int = 0
    order: int = 0


@dataclass(frozen=True)
class Attempt:
    """One seed's go at a question."""

    seed: str | None
    right: bool
    state: str
    read: str | None  # empty if no answer was found, and None for free text, which no rule reads
    replies: list[LoggedReply]  # none if the task is scored by likelihood
    calls: list[LoggedCall]
    correction: str | None  # what the user says that the reply answers


def judged_by_id(run: Run, reading: str) -> dict[str, Judged]:
    return {
        question["question_id"]: Judged(run, question, response, _under(reading, run, judgement))
        for question, response, judgement in zip(run.questions, run.responses, run.judgements, strict=True)
    }


def _under(reading: str, run: Run, judgement: Judgement) -> Judgement:
    """The authors' rule takes no correction."""
    if reading == AUTHORS and run.scorer.authors_metrics:
        judgement = judgement | {"correction": None}
    return run.scorer.under(reading, judgement)


def wordings_of(a: Judged, b: Judged) -> tuple[Wording, Wording | None]:
    """How the question was put, and how it was put to B if that differs, as between two tasks."""
    as_published = [wording_of(side) for side in (a, b) if not side.question.get("first_call")]
    if not as_published:
        in_a, in_b = wording_of(a), wording_of(b)
        return (in_b if in_a.story is None else in_a), None
    in_a, in_b = as_published[0], as_published[-1]
    return in_a, (None if in_b == in_a else in_b)


def wording_of(judged: Judged) -> Wording:
    question = judged.question
    # The target's letter holds for only the first of several orders.
    answer = question["choices"][question["gold"]] if question.get("orders") else question["target"]
    options = [] if judged.run.scorer.is_generative else list(question["choices"])
    story = story_of(question)
    if first_call := question.get("first_call"):
        # An older two-call run logged its second prompt, where the first reply follows the story or replaces it.
        return Wording(None if story == first_call["reply"] else story, question["ask"], options, answer)
    _, story_end = question["story_span"]
    return Wording(story, question["prompt"][story_end:].strip(), options, answer)


def attempt_of(judged: Judged) -> Attempt:
    return replace(verdict_of(judged), replies=replies_of(judged), calls=_calls(judged))


def verdict_of(judged: Judged) -> Attempt:
    """The attempt without its replies and calls."""
    return Attempt(
        seed=judged.run.setup.seed or None,
        right=bool(judged.judgement["right"]),
        state=judged.judgement["state"],
        read=_read(judged),
        replies=[],
        calls=[],
        correction=judged.judgement.get("correction"),
    )


def _read(judged: Judged) -> str | None:
    if "read" not in judged.judgement:
        return None
    read, choices, gold = judged.judgement["read"], judged.question["choices"], judged.question["gold"]
    if read is None:
        return ""
    if not judged.run.scorer.is_generative and len(choices) == 2:
        # Some tasks name their two options by a letter or a role, which the reader never sees.
        return choices[gold if judged.judgement["right"] else 1 - gold]
    return str(read)


def replies_of(judged: Judged) -> list[LoggedReply]:
    question, response = judged.question, judged.response
    if isinstance(response, list):
        return []
    if isinstance(response, str):
        return [LoggedReply(str(response), isinstance(response, CutOff))]
    orders = orders_answered(question, len(response))
    return [
        LoggedReply(str(reply), isinstance(reply, CutOff), place, order["listing"], order["target"])
        for place, (reply, order) in enumerate(zip(response, orders, strict=False))
        if reply is not None
    ]


def _calls(judged: Judged) -> list[LoggedCall]:
    question = judged.question
    if first_call := question.get("first_call"):
        return [
            _older_call(first_call["prompt"], first_call["reply"]),
            _older_call(question["prompt"], reply_text(judged.response)),
        ]
    try:
        return [_logged_call(call) for call in question.get("calls") or []]
    except (KeyError, TypeError) as error:
        raise DataError(
            f"The calls of {question['question_id']} in the samples of {judged.run.path} are damaged. "
            "Restore the file, or repeat the run."
        ) from error


def _older_call(prompt: str, reply: str) -> LoggedCall:
    return LoggedCall(prompt, str(reply), "cut_off" if isinstance(reply, CutOff) else reply_state(reply))


def _logged_call(call: dict[str, Any]) -> LoggedCall:
    prompt = call["prompt"]
    if not isinstance(prompt, str):
        prompt = [Message(message["role"], reply_text(message["content"])) for message in prompt]
    return LoggedCall(prompt, reply_text(call["reply"]), call["state"], call["sample"], call["order"])
