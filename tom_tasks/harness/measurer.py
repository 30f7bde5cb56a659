"""A task's use of its scorer's instrument: loads it once, and measures a rank's responses together."""

import logging
from itertools import groupby
from typing import Any

from tom_tasks.errors import TomTasksError
from tom_tasks.metrics.instruments import cause_of
from tom_tasks.metrics.question import Question
from tom_tasks.metrics.statistics import Judgement

logger = logging.getLogger(__name__)


class Measurer:
    def __init__(self, task: Any) -> None:
        self._task, self.instrument = task, task.scorer and task.scorer.instrument
        self.model: Any = None
        self._tried = False
        self.outlives_interrupt = True  # so that Ctrl-C in the embedder does not lose the replies
        self._measurements: dict[tuple[str, str], Any] = {}
        self._all_metrics: list[Any] | None = None

    def load(self) -> None:
        """If that fails, the task goes without the metrics that need it."""
        task, instrument, self._tried = self._task, self.instrument, True
        if not instrument:
            return
        try:
            name, self.model = task.encounter.backend.instrument(instrument.role)
        except TomTasksError as error:
            self._leave_out(str(error))
            return
        setattr(task.provenance, instrument.role, name)
        task.provenance.settings["scoring"] = ""
        task.config.metric_list, self._all_metrics = self._all_metrics or task.config.metric_list, None
        if self._is_embedding:
            self.model.was_interrupted = False

    @property
    def left_out(self) -> tuple[str, ...]:
        return self.instrument.metrics if self.instrument and self._tried and self.model is None else ()

    @property
    def _is_embedding(self) -> bool:
        return self.model is not None and self.instrument.role == "embedder"

    def _leave_out(self, reason: str) -> None:
        task, needing = self._task, self.instrument.metrics
        self.model, self._measurements = None, {}
        setattr(task.provenance, self.instrument.role, None)
        # Loggers look each listed metric up in the results.
        self._all_metrics = self._all_metrics or task.config.metric_list
        listed = {entry["metric"]: entry for entry in task.config.metric_list}
        left_out = [listed.pop(metric)["metric"] for metric in needing if metric in listed]
        task.config.metric_list = list(listed.values())
        if fallback := self.instrument.fallback:
            task.provenance.settings["scoring"] = fallback
            logger.warning(f"{task.config.task}: scoring {fallback}, unlike its authors, because {reason}.")
        elif left_out or not task.judges:
            logger.warning(
                f"{task.config.task}: leaving out {', '.join(left_out or needing)}, because {reason}."
            )

    def _go_on_without_embedder(self, what_happened: str) -> None:
        self._leave_out(
            f"the embedder {what_happened}. The run ends with its other scores. If it has --log_samples, "
            f"`tom-tasks report OUTPUT_PATH --embedder {self.model.name}` adds these from the saved replies"
        )

    def measure(self, questions: list[Question], responses: list[Any], requests: list[Any]) -> list[Any]:
        if self.instrument and not self._tried and any(map(self.instrument.applies, questions)):
            self.load()
        if self.model is None:
            return [None] * len(questions)
        return self.instrument.measure(self.model, questions, responses, requests)

    def measure_run(self, instances: list[Any]) -> None:
        """Under each filter, for `measurement`."""
        self._measurements = {}
        if not self.instrument:
            return
        if self._is_embedding and self.model.was_interrupted:  # in the task before this one
            self._go_on_without_embedder("was interrupted")
        try:
            self._measure_requests(instances)
        except KeyboardInterrupt:
            if not (self._is_embedding and self.outlives_interrupt):
                raise
            self.model.was_interrupted = True
            self._go_on_without_embedder("was interrupted")
        except Exception as error:  # out of memory, a device's fault: each has its own class
            if not self._is_embedding:
                raise
            self._go_on_without_embedder(f"failed ({cause_of(error)})")

    def review(self, judgements: list[Judgement]) -> None:
        """Gets those of all ranks. A score over the ranks whose embedder worked would be a wrong one."""
        if self._is_embedding and any(
            j["measured"] is None for j in filter(self.instrument.applies, judgements)
        ):
            self._go_on_without_embedder("stopped in another process")

    def _measure_requests(self, instances: list[Any]) -> None:
        grouped = [list(group) for _, group in groupby(instances, key=lambda request: request.doc_id)]
        questions, requests = [g[0].doc for g in grouped], [[r.args for r in g] for g in grouped]
        for name in instances[0].filtered_resps:
            responses = [self._task.response([r.filtered_resps[name] for r in g]) for g in grouped]
            measured = self.measure(questions, responses, requests)
            for question, response, measurement in zip(questions, responses, measured, strict=True):
                self._measurements[question["question_id"], repr(response)] = measurement

    def measurement(self, question: Question, response: Any) -> Any:
        return self._measurements.get((question["question_id"], repr(response))) if self.instrument else None
