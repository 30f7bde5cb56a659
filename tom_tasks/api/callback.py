"""`tom_tasks.TomCallback`."""

import inspect
import logging
import math
from collections.abc import Sequence
from types import FrameType
from typing import Any

import torch
from transformers import Trainer, TrainerCallback

from tom_tasks.api.training import evaluate, prepared
from tom_tasks.errors import SpoiledRunError, TomTasksError

logger = logging.getLogger(__name__)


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
        self._scored_in: FrameType | None = None  # the call of `Trainer.evaluate` that they belong to

    def on_init_end(self, args: Any, state: Any, control: Any, **objects: Any) -> None:
        self._go_first()

    def on_train_begin(self, args: Any, state: Any, control: Any, **objects: Any) -> None:
        self._tokenizer_of(objects)
        self._go_first()
        if args.eval_strategy == "no":
            logger.warning(
                'TomCallback runs at each evaluation, and eval_strategy is "no", so it will score only the '
                'final model. For scores during training, set eval_strategy="steps" and give an eval_dataset.'
            )

    def on_train_end(self, args: Any, state: Any, control: Any, **objects: Any) -> None:
        if args.eval_strategy == "no":
            self._score(args, objects)

    def on_evaluate(
        self, args: Any, state: Any, control: Any, metrics: dict[str, float], **objects: Any
    ) -> None:
        # A trainer with several evaluation sets calls once for each, with the same weights.
        calls = [frame for frame in _trainer_frames() if frame.f_code.co_name == "evaluate"]
        if not calls or calls[-1] is not self._scored_in:
            self._score(args, objects)
        self._scored_in = calls[-1] if len(calls) > 1 else None
        prefixes = {"eval", calls[-1].f_locals.get("metric_key_prefix", "eval") if calls else "eval"}
        metrics.update({f"{prefix}_{name}": x for prefix in prefixes for name, x in self._scores.items()})

    def _score(self, args: Any, objects: dict[str, Any]) -> None:
        precision = torch.bfloat16 if args.bf16 else torch.float16 if args.fp16 else None
        model_args = {"mixed_precision_dtype": precision, **(self._arguments.get("model_args") or {})}
        arguments: dict[str, Any] = self._arguments | {"model_args": model_args}
        # A score that this checkpoint lacks must not leave early stopping without its key.
        lacking = {name: 0.0 if "/damage/" in name else math.nan for name in self._scores}
        try:
            found = evaluate(objects["model"], self._tokenizer_of(objects), self._tasks, **arguments)
            self._scores = lacking | found
        except SpoiledRunError as error:
            if not self._scores:  # the set-up is at fault, and not one checkpoint
                raise
            logger.warning(f"TomCallback gives this checkpoint no scores, and training goes on. {error}")
            self._scores = lacking
        _trainer_frames()[0].f_locals["self"].log(dict(self._scores))

    def _go_first(self) -> None:
        """Another callback, such as early stopping, may look for our scores."""
        handler = _trainer_frames()[0].f_locals["self"].callback_handler
        handler.callbacks = [self, *(other for other in handler.callbacks if other is not self)]

    def _tokenizer_of(self, objects: dict[str, Any]) -> Any:
        found = self._tokenizer if self._tokenizer is not None else objects.get("processing_class")
        if found is None:
            raise TomTasksError(
                "TomCallback needs a tokenizer. Give it tokenizer=, or the Trainer processing_class=."
            )
        return getattr(found, "tokenizer", found)  # a processor holds one


def _trainer_frames() -> list[FrameType]:
    """Innermost first. A callback is not given its trainer, whose `log` alone reaches every logger."""
    frames, frame = [], inspect.currentframe()
    while frame:
        if isinstance(frame.f_locals.get("self"), Trainer):
            frames.append(frame)
        frame = frame.f_back
    if not frames:
        raise TomTasksError(
            "TomCallback works inside a Trainer. In a loop of your own, call tom_tasks.evaluate."
        )
    return frames
