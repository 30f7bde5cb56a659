"""Runs a scorer's helper model for one run: loads it once, and goes on without it if it fails."""

import logging
from collections.abc import Sequence
from typing import Any

from tom_tasks.errors import TomTasksError
from tom_tasks.harness.task import TomTask
from tom_tasks.metrics.helper_models import HelperModel, Requests, cause_of
from tom_tasks.metrics.question import Question
from tom_tasks.metrics.replies import Response
from tom_tasks.metrics.statistics import Judgement
from tom_tasks.models.backend import Backend

logger = logging.getLogger(__name__)


class HelperRunner:
    def __init__(self, task: TomTask, backend: Backend, helper: HelperModel) -> None:
        self._task = task
        self._backend = backend
        self._helper = helper
        self._name: str | None = None
        self._model: Any = None
        self._was_tried = False
        self.baseline_fields: dict[str, dict[str, Any]] = {}  # of the questions that were last measured
        self.outlives_interrupt = True

    @classmethod
    def of(cls, task: TomTask, backend: Backend) -> "HelperRunner | None":
        """Under --predict_only an embedder can be added afterwards, but the model's tokenizer may be gone by then."""
        helper = task.scorer.helper_model if task.scorer else None
        if helper is None or (task.is_predict_only and helper.role == "embedder"):
            return None
        return cls(task, backend, helper)

    @property
    def left_out(self) -> tuple[str, ...]:
        """The metrics that the run must go without."""
        return self._helper.metrics if self._was_tried and self._model is None else ()

    @property
    def signed(self) -> dict[str, Any]:
        """Its fields of the run's `Setup`."""
        return {self._helper.role: self._name, "scoring": "" if self._name else self._helper.fallback}

    @property
    def _is_embedding(self) -> bool:
        return self._model is not None and self._helper.role == "embedder"

    def load(self) -> None:
        """If that fails, the run goes without the metrics that need it."""
        self._was_tried = True
        try:
            self._name, self._model = self._backend.helper_model(self._helper.role, self._task.options)
        except TomTasksError as error:
            self._leave_out(str(error))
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
        """As `measure`, for a live run's responses, which neither a failure of the embedder nor Ctrl-C may lose."""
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
        self._name = self._model = None
        self.baseline_fields = {}
        lost = [name for name in helper.metrics if name in task.metric_names or task.is_predict_only]
        if helper.fallback:
            logger.warning(
                f"{task.config.task}: scoring {helper.fallback}, unlike its authors, because {reason}."
            )
        elif lost:
            logger.warning(f"{task.config.task}: leaving out {', '.join(lost)}, because {reason}.")
