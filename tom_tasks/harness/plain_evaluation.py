"""lm-eval's own loop, on a model that is loaded already."""

from typing import Any

from tom_tasks.harness import internals
from tom_tasks.harness.asker import RESUME
from tom_tasks.harness.models import ModelSpec
from tom_tasks.harness.task import TomTask
from tom_tasks.metrics.settings import is_sampled


class PlainEvaluation:
    """What `tom-tasks run` does without a method. It takes likelihood tasks and few-shot examples too."""

    def __init__(self, tasks: list[TomTask], model: Any, spec: ModelSpec) -> None:
        self._tasks = tasks
        self._model = model
        self._spec = spec

    @property
    def has_sampled(self) -> bool:
        return any(task.is_generative and is_sampled(task.config.generation_kwargs) for task in self._tasks)

    def run(self, seed: int | None, names_seed: bool, **arguments: Any) -> dict[str, Any]:
        """`arguments` are those of `simple_evaluate`. With `names_seed`, even a greedy run is signed with it."""
        if names_seed:
            for task in self._tasks:
                task.provenance.settings["seed"] = str(seed)
        with self._spec.explained("The model failed", RESUME):
            return internals.simple_evaluate(model=self._model, use_cache=self._spec.use_cache, **arguments)
