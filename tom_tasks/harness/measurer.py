"""A task's use of its scorer's instrument: loads it once, and measures a rank's responses together."""

import logging
from itertools import groupby
from typing import Any

from tom_tasks.utils.errors import TomTasksError
from tom_tasks.utils.question import Question

logger = logging.getLogger(__name__)


class Measurer:
    def __init__(self, task: Any) -> None:
        self._task, self.instrument = task, task.scorer and task.scorer.instrument
        self.model, self._tried = None, False
        self._measurements: dict[tuple[str, str], Any] = {}

    def load(self) -> None:
        """If that fails, the task goes without the metrics that need it."""
        task, instrument, self._tried = self._task, self.instrument, True
        if not instrument:
            return
        try:
            name, self.model = task.encounter.backend.instrument(instrument.role)
            setattr(task.provenance, instrument.role, name)
        except TomTasksError as error:
            # Loggers look each listed metric up in the results.
            listed = {entry["metric"]: entry for entry in task.config.metric_list}
            left_out = [listed.pop(metric)["metric"] for metric in instrument.metrics if metric in listed]
            task.config.metric_list = list(listed.values())
            if left_out or not task.judges:
                names = ", ".join(left_out or instrument.metrics)
                logger.warning(f"{task.config.task}: leaving out {names}, because {error}.")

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
        grouped = [list(group) for _, group in groupby(instances, key=lambda request: request.doc_id)]
        questions, requests = [g[0].doc for g in grouped], [[r.args for r in g] for g in grouped]
        for name in instances[0].filtered_resps:
            responses = [self._task.response([r.filtered_resps[name] for r in g]) for g in grouped]
            measured = self.measure(questions, responses, requests)
            for question, response, measurement in zip(questions, responses, measured, strict=True):
                self._measurements[question["question_id"], repr(response)] = measurement

    def measurement(self, question: Question, response: Any) -> Any:
        return self._measurements.get((question["question_id"], repr(response))) if self.instrument else None
