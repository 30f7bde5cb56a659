"""Runs a scorer's helper model for one task: loads it once, and goes on without it if it fails."""

import logging
from collections.abc import Sequence
from typing import Any

from tom_tasks.errors import TomTasksError
from tom_tasks.harness.fitting import FittedTask
from tom_tasks.harness.internals import BYPASS
from tom_tasks.metrics.helper_models import HelperModel, Requests, cause_of
from tom_tasks.metrics.question import Question
from tom_tasks.metrics.replies import Response
from tom_tasks.metrics.statistics import Judgement

logger = logging.getLogger(__name__)


class HelperRunner:
    def __init__(self, task: FittedTask, helper: HelperModel) -> None:
        self._task = task
        self._helper = helper
        self._model: Any = None
        self._was_tried = False
        self._all_metrics: list[dict[str, Any]] | None = (
            None  # the task's `metric_list`, while some are left out
        )
        self.baseline_fields: dict[str, dict[str, Any]] = {}  # of the questions that were last measured
        self.outlives_interrupt = True  # so that Ctrl-C in the embedder does not lose the replies

    @property
    def left_out(self) -> tuple[str, ...]:
        """The metrics that the task must go without."""
        return self._helper.metrics if self._was_tried and self._model is None else ()

    @property
    def _is_embedding(self) -> bool:
        return self._model is not None and self._helper.role == "embedder"

    def load(self) -> None:
        """If that fails, the task goes without the metrics that need it."""
        self._was_tried = True
        try:
            name, self._model = self._task.monitor.backend.helper_model(self._helper.role)
        except TomTasksError as error:
            self._leave_out(str(error))
            return
        setattr(self._task.provenance, self._helper.role, name)
        self._task.provenance.settings["scoring"] = ""
        if self._all_metrics:
            self._task.config.metric_list = self._all_metrics
            self._all_metrics = None
        if self._is_embedding:
            self._model.was_interrupted = False

    def measure(
        self, questions: list[Question], responses: list[Response], requests: Sequence[Requests] = ()
    ) -> list[Any]:
        """One measurement for each question, which is None where there is none."""
        if not self._was_tried and any(map(self._helper.applies, questions)):
            self.load()
        if self._model is None:
            return [None] * len(questions)
        return self._helper.measure(self._model, questions, responses, list(requests))

    def measure_paid(
        self, questions: list[Question], responses: list[Response], requests: Sequence[Requests]
    ) -> list[Any]:
        """As `measure`, for a live run's responses, which a failure of the embedder must not lose."""
        if self._is_embedding and self._model.was_interrupted:  # in the task before this one
            self._go_on_without_embedder("was interrupted")
        try:
            measurements = self.measure(questions, responses, requests)
            if self._model is not None:
                self.baseline_fields = self._helper.baseline_fields(self._model, questions)
            return measurements
        except KeyboardInterrupt:
            if not (self._is_embedding and self.outlives_interrupt):
                raise
            self._model.was_interrupted = True
            self._go_on_without_embedder("was interrupted")
        except Exception as error:  # out of memory, or a device's fault: each has its own class
            if not self._is_embedding:
                raise
            self._go_on_without_embedder(f"failed ({cause_of(error)})")
        return [None] * len(questions)

    def review(self, judgements: list[Judgement]) -> None:
        """Gets those of all ranks. A score over only the ranks whose embedder worked would be a wrong one."""
        needing = filter(self._helper.applies, judgements)
        if self._is_embedding and any(judgement["measured"] is None for judgement in needing):
            self._go_on_without_embedder("stopped in another process")

    def _go_on_without_embedder(self, what_happened: str) -> None:
        self._leave_out(
            f"the embedder {what_happened}. The run ends with its other scores. If it has --log_samples, "
            f"`tom-tasks report OUTPUT_PATH --embedder {self._model.name}` adds these from the saved replies"
        )

    def _leave_out(self, reason: str) -> None:
        task, helper = self._task, self._helper
        self._model = None
        self.baseline_fields = {}
        setattr(task.provenance, helper.role, None)
        # lm-eval's loggers look each listed metric up in the results.
        listed = task.config.metric_list
        self._all_metrics = self._all_metrics or listed
        task.config.metric_list = [entry for entry in listed if entry["metric"] not in helper.metrics]
        names = [entry["metric"] for entry in listed]
        lost = [name for name in helper.metrics if name in names or names == [BYPASS]]
        if helper.fallback:
            task.provenance.settings["scoring"] = helper.fallback
            logger.warning(
                f"{task.config.task}: scoring {helper.fallback}, unlike its authors, because {reason}."
            )
        elif lost:
            logger.warning(f"{task.config.task}: leaving out {', '.join(lost)}, because {reason}.")
