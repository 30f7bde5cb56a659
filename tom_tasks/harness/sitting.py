"""One task in one evaluation. lm-eval's loop gets this in place of the task, and keeps all its state here."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from itertools import groupby
from typing import Any, NamedTuple

from lm_eval.api.instance import Instance

from tom_tasks.harness.dealing import ranks_of
from tom_tasks.harness.helper_runner import HelperRunner
from tom_tasks.harness.internals import BYPASS
from tom_tasks.harness.prompts import Prompter
from tom_tasks.metrics.question import Question
from tom_tasks.metrics.replies import Reply, Response, response_of
from tom_tasks.metrics.scorer import identify
from tom_tasks.metrics.scoring import score
from tom_tasks.metrics.statistics import Judgement
from tom_tasks.metrics.tom_score import TOM_SCORE
from tom_tasks.metrics.usage import Usage, reported_usage
from tom_tasks.models.client import UNSENT, Client
from tom_tasks.utils.hashes import fingerprint

JUDGEMENT = "judgement"  # logged with each sample, and no metric


@dataclass(frozen=True)
class Answered:
    """The replies that a method or another pipeline got, by question_id, in the order of the requests."""

    replies: Mapping[str, Sequence[Reply]]
    logged_fields: Mapping[str, Mapping[str, Any]] = field(default_factory=dict)  # they join the documents
    remarks: Sequence[str] = ()  # they follow the task's name in lm-eval's table


class Outcome(NamedTuple):
    """What one rank's replies showed, besides their answers."""

    fault: str  # why the task has no score
    blocked: list[Reply]  # one for each question that is left out, since the provider will never answer it
    served_by: set[str]
    window: int | None  # a server's, if that cut prompts or replies


class Sitting:
    def __init__(
        self,
        prompter: Prompter,
        signed: Mapping[str, Any],
        client: Client | None,
        answered: Answered | None = None,
    ) -> None:
        """`signed` holds the fields of the run's `Setup` that neither the task nor its requests can tell."""
        self.prompter, self.task, self.signed = prompter, prompter.task, signed
        self.client, self.answered = client, answered
        self.instances: list[Instance] = []
        self._instances = self.instances  # lm-eval reads both
        self.asked = 0  # questions, on all ranks
        self.limit = ""  # as the signature shows it
        self.helper = HelperRunner.of(self.task, prompter.backend)
        self._cut_questions: set[str] = set()  # those whose prompts lost their beginning
        self._blocked: dict[str, Reply] = {}  # by question_id
        self._served_by: set[str] = set()
        self._usage: dict[str, Usage] = {}
        self._judgements: dict[tuple[str, str], Judgement] = {}  # by question and response

    def __getattr__(self, name: str) -> Any:
        """Whatever else lm-eval asks of a task is the same in every run."""
        return getattr(self.task, name)

    def __repr__(self) -> str:
        return repr(self.task)

    @property
    def fault(self) -> str:
        return self.client.faults.get(self.prompter.name, "") if self.client else ""

    @property
    def outcome(self) -> Outcome:
        window = self.client.windows.get(self.prompter.name) if self.client else None
        return Outcome(self.fault, list(self._blocked.values()), self._served_by - {""}, window)

    def build_all_requests(
        self, limit: int | None, samples: list[int] | None, rank: int, world_size: int, **_: Any
    ) -> None:
        """It leaves lm-eval's request cache aside, which ignores data and options."""
        for number, question in self.doc_iterator(
            limit=limit, samples=samples, rank=rank, world_size=world_size
        ):
            self.instances += self.prompter.instances(question, number)
        if not self.instances:
            raise ValueError(f"{self.prompter.name} has fewer questions than there are processes.")
        chosen, questions = sorted(set(samples or ())), len(self.task.questions)
        self.asked = len(chosen) or min(limit or questions, questions)
        if 0 < len(chosen) < questions:
            self.limit = f"{len(chosen)}-chosen-{fingerprint(chosen)}"
        elif limit and limit < questions:
            self.limit = str(limit)
        if self.helper:
            self.helper.load()

    def doc_iterator(
        self, limit: int | None, samples: list[int] | None, rank: int, world_size: int
    ) -> Iterator[tuple[int, Question]]:
        """lm-eval would decode row by row, and again for each filter, which costs more than scoring."""
        if samples:
            numbered = list(self.task.doc_iterator(samples=samples))
        else:
            numbered = list(enumerate(self.task.questions[: limit or None]))
        ranks = ranks_of([question["story_id"] for _, question in numbered], world_size)
        # lm-eval needs a question from each rank, so one that has no other keeps those that were blocked.
        has_others = len(self._blocked) < len({instance.doc_id for instance in self.instances})
        for (number, question), own_rank in zip(numbered, ranks, strict=True):
            if own_rank == rank and not (has_others and question["question_id"] in self._blocked):
                yield number, question | self.fields_for(question)

    def fields_for(self, question: Question) -> dict[str, Any]:
        """What this run adds to its logged document."""
        name = question["question_id"]
        usage = {"usage": self._usage[name]} if name in self._usage else {}
        own = self.answered.logged_fields.get(name, {}) if self.answered else usage
        return {**own, **(self.helper.baseline_fields.get(name, {}) if self.helper else {})}

    def apply_filters(self) -> None:
        """lm-eval calls this once with all of a rank's replies, so this is where they are scored."""
        by_question = [list(own) for _, own in groupby(self.instances, key=lambda instance: instance.doc_id)]
        for instances in by_question:
            self._take_replies(instances)
        self.task.filter_responses(self.instances)
        if self.task.scorer:
            for filter_name in self.instances[0].filtered_resps:
                self._judge_under(filter_name, by_question)

    def _take_replies(self, instances: list[Instance]) -> None:
        """Until now each response is a `Reply`, or None if it was `answered`. Filters and logs need plain ones.

        A request with no answer gets a blank one. Its question is left out, or its task gets no score.
        """
        question_id = instances[0].doc["question_id"]
        given = iter(self.answered.replies.get(question_id, ()) if self.answered else ())
        blank = "" if self.task.is_generative else (-1.0, False)
        replies: list[Reply] = []
        for instance in instances:
            own = [reply or next(given, UNSENT) for reply in instance.resps]
            instance.resps = [reply.result if reply.is_answer and not self.fault else blank for reply in own]
            replies += own[: instance.repeats]  # any others only kept the ranks in step

        self._served_by |= {reply.served_by for reply in replies}
        if any(reply.is_prompt_cut for reply in replies):
            self._cut_questions.add(question_id)
        if blocked := [reply for reply in replies if reply.end == "blocked"]:
            self._blocked[question_id] = blocked[0]
        if usage := reported_usage(replies):
            self._usage[question_id] = usage

    def _judge_under(self, filter_name: str, by_question: list[list[Instance]]) -> None:
        questions = [instances[0].doc for instances in by_question]
        responses = [
            self._response(question, [instance.filtered_resps[filter_name] for instance in instances])
            for question, instances in zip(questions, by_question, strict=True)
        ]
        measure = None
        if self.helper and not self.fault:
            arguments = [[instance.args for instance in instances] for instances in by_question]
            measure = partial(self.helper.measure_paid, requests=arguments)
        if self.task.is_predict_only:
            measurements = measure(questions, responses) if measure else [None] * len(questions)
            each = zip(questions, responses, measurements, strict=True)
            judgements = [
                identify(question, response) | {"measured": value} for question, response, value in each
            ]
        else:
            judgements = score(self.task.rules, questions, responses, measure, opened=False).judgements
        for question, response, judgement in zip(questions, responses, judgements, strict=True):
            self._judgements[_key(question, response)] = judgement

    def _response(self, question: Question, results: list[Any]) -> Response:
        return response_of(question, self.task.OUTPUT_TYPE, results)

    def process_results(self, doc: Question, results: list[Any]) -> dict[str, Any]:
        task = self.task
        if task.scorer:
            judgement = self._judgements[_key(doc, self._response(doc, results))]
        else:  # the user's hook may take results of any form
            judgement = identify(doc, self._response(doc, results) if task.is_generative else [])
        if doc["question_id"] in self._cut_questions:
            judgement = judgement | {"prompt_cut": True}

        if task.is_predict_only:
            return {BYPASS: None, JUDGEMENT: judgement}
        if task.scorer is None:
            return {**task.process_results(doc, results), JUDGEMENT: judgement}
        items = task.rules.items(judgement)
        if roles := items[TOM_SCORE]:  # the judgement logs the rest, and loggers expect a number here
            items[TOM_SCORE] = float(roles.right)
        return {**{name: items.get(name) for name in task.metric_names}, JUDGEMENT: judgement}

    def dump_config(self) -> dict[str, Any]:
        config = self.task.dump_config() | {"num_fewshot": self.task.config.num_fewshot or 0}
        return config | {"generation_kwargs": self.prompter.generation} if self.task.is_generative else config

    def aggregation(self) -> Mapping[str, Callable[[list[Any]], list[Any]]]:
        """lm-eval only gathers each metric's items from all ranks. results.py then puts a score in their place."""
        return defaultdict(lambda: list)


def _key(question: Question, response: Response) -> tuple[str, str]:
    """`process_results` is not told which filter a response came from."""
    return question["question_id"], repr(response)
