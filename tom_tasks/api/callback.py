"""`tom_tasks.TomCallback`."""

import inspect
from collections.abc import Sequence
from typing import Any

import torch
from transformers import Trainer, TrainerCallback

from tom_tasks.api.training import evaluate, prepared
from tom_tasks.utils.errors import TomTasksError


class TomCallback(TrainerCallback):
    """Runs `tom_tasks.evaluate` at each evaluation of a `Trainer`, and logs the scores through it.

    It takes `evaluate`'s keywords. The tokenizer is the trainer's `processing_class`, unless one is given.
    """

    def __init__(self, tasks: str | Sequence[str], *, tokenizer: Any = None, **arguments: Any) -> None:
        self._tasks, self._tokenizer, self._arguments = tasks, tokenizer, arguments
        given = inspect.signature(evaluate).bind(None, None, tasks, **arguments).arguments
        # A wrong name or missing data must not wait for the first evaluation.
        prepared(tasks, given.get("num_fewshot"), given.get("gen_kwargs"), given.get("options", {}))
        self._scores: dict[str, float] = {}
        self._step, self._datasets = -1, set[str]()

    def on_train_begin(self, args: Any, state: Any, control: Any, **objects: Any) -> None:
        self._tokenizer_of(objects)
        self._step = -1

    def on_evaluate(
        self, args: Any, state: Any, control: Any, metrics: dict[str, float], **objects: Any
    ) -> None:
        # A trainer with several evaluation sets calls once for each, with the same weights.
        dataset = min((key for key in metrics if key.endswith("_runtime")), default="")
        if state.global_step != self._step or dataset in self._datasets:
            precision = torch.bfloat16 if args.bf16 else torch.float16 if args.fp16 else None
            model_args = {"mixed_precision_dtype": precision, **(self._arguments.get("model_args") or {})}
            arguments: dict[str, Any] = self._arguments | {"model_args": model_args}
            self._scores = evaluate(objects["model"], self._tokenizer_of(objects), self._tasks, **arguments)
            self._step, self._datasets = state.global_step, set()
            _calling_trainer().log(dict(self._scores))
        self._datasets.add(dataset)
        metrics.update({f"eval_{name}": value for name, value in self._scores.items()})

    def _tokenizer_of(self, objects: dict[str, Any]) -> Any:
        found = self._tokenizer if self._tokenizer is not None else objects.get("processing_class")
        if found is None:
            raise TomTasksError(
                "TomCallback needs a tokenizer. Give it tokenizer=, or the Trainer processing_class=."
            )
        return getattr(found, "tokenizer", found)  # a processor holds one


def _calling_trainer() -> Any:
    """A callback is not given its trainer, whose `log` alone reaches every logger."""
    frame = inspect.currentframe()
    while frame and not isinstance(frame.f_locals.get("self"), Trainer):
        frame = frame.f_back
    if frame is None:
        raise TomTasksError(
            "TomCallback works inside a Trainer. In a loop of your own, call tom_tasks.evaluate."
        )
    return frame.f_locals["self"]
