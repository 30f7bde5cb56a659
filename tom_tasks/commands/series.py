"""The runs that one `tom-tasks run` makes with one load of its model."""

import argparse
from collections.abc import Sequence
from typing import Any, NamedTuple

from lm_eval.loggers import EvaluationTracker

from tom_tasks.harness import internals
from tom_tasks.harness.evaluation import evaluate_sittings, live_sitting
from tom_tasks.harness.prompts import Prompter
from tom_tasks.harness.proxy import ModelProxy, NoModel
from tom_tasks.harness.saving import conclude
from tom_tasks.harness.sitting import Sitting
from tom_tasks.harness.task import TomTask
from tom_tasks.methods.method import Method
from tom_tasks.methods.runner import MethodRunner
from tom_tasks.methods.sittings import method_sitting
from tom_tasks.models.spec import ModelSpec


class Seeds(NamedTuple):
    """Under the names that lm-eval's results give them."""

    random_seed: int | None
    numpy_seed: int | None
    torch_seed: int | None
    fewshot_seed: int | None


class Batch(NamedTuple):
    """The tasks of one results file."""

    tasks: list[TomTask]
    limit: float | None
    groups: dict[str, Any]


class Series:
    def __init__(self, args: argparse.Namespace, spec: ModelSpec, metadata: dict[str, Any]) -> None:
        self.client = spec.connect(metadata)
        self._args = args
        self._spec = spec
        self._logs_samples = args.log_samples or args.predict_only
        self._runners: dict[TomTask, MethodRunner] = {}

    def use_method(self, method: Method, tasks: Sequence[TomTask]) -> None:
        for task in tasks:
            prompter = self._prompter(task, shots=0, seed=None)
            self._runners[task] = MethodRunner(
                method, prompter, self.client, self._args.first_max_gen_toks, self._args.vote
            )

    def run(self, batch: Batch, seeds: Seeds) -> None:
        """Prints the run's results, and saves them."""
        args, spec, model = self._args, self._spec, self.client.backend.model
        tracker = EvaluationTracker(output_path=args.output_path)
        self.client.start_run(seeds.torch_seed)
        sittings = self._sittings(batch, seeds)
        results = evaluate_sittings(
            sittings,
            NoModel() if self._runners else ModelProxy(self.client, sittings),
            {"tasks": {task.config.task: task for task in batch.tasks}, "groups": batch.groups},
            limit=batch.limit,
            log_samples=self._logs_samples,
        )
        flags = {
            "model": spec.backend,
            "model_args": spec.arguments,
            "batch_size": spec.batch_size,
            "device": spec.device,
            "use_cache": spec.use_cache,
            "limit": batch.limit,
            "gen_kwargs": spec.gen_kwargs or None,
            "system_instruction": spec.system_instruction,
            **seeds._asdict(),
        }
        if args.seeds is not None:
            print(f"Seed {seeds.torch_seed}")
        template = model.chat_template(args.apply_chat_template) if args.apply_chat_template else None
        conclude(results, tracker, model, flags, template)

    def _sittings(self, batch: Batch, seeds: Seeds) -> list[Sitting]:
        named_seed = (
            "" if self._args.seeds is None else str(seeds.torch_seed)
        )  # even a greedy run is signed with it
        if self._runners:
            internals.seed_generators(seeds.torch_seed, seeds.torch_seed, seeds.torch_seed)
            return [
                method_sitting(self._runners[task], batch.limit, named_seed, self._logs_samples)
                for task in batch.tasks
            ]
        internals.seed_generators(seeds.random_seed, seeds.numpy_seed, seeds.torch_seed)
        prompters = [
            self._prompter(task, self._args.num_fewshot or None, seeds.fewshot_seed) for task in batch.tasks
        ]
        return [live_sitting(prompter, self.client, named_seed) for prompter in prompters]

    def _prompter(self, task: TomTask, shots: int | None, seed: int | None) -> Prompter:
        task = task.configured(shots, self._spec.gen_kwargs, seed)
        if self._args.predict_only:
            task.override_metric(internals.BYPASS)
        return Prompter(task, self.client.backend, self._spec.system_instruction)
