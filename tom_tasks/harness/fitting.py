"""Fits a task's requests to the model that will get them: its stop strings, reply budget and reasoning block."""

from collections.abc import Callable
from typing import Any

from lm_eval.api.model import LM

from tom_tasks.harness import budget, preflight
from tom_tasks.harness.contexts import ContextTask
from tom_tasks.metrics.benchmark import Benchmark
from tom_tasks.metrics.definitions import Definition
from tom_tasks.metrics.options import Options
from tom_tasks.metrics.question import Question, request_parts
from tom_tasks.metrics.reasoning import opens_block, with_block_closed
from tom_tasks.metrics.scorer import Scorer
from tom_tasks.metrics.settings import NO_STOP
from tom_tasks.metrics.signature import Provenance


class FittedTask(ContextTask):
    options: Options
    benchmark: Benchmark
    scorer: Scorer | None  # None under the user's own process_results
    protocol: Definition  # that of our task, which the run is held against
    provenance: Provenance

    @property
    def is_generative(self) -> bool:
        return self.OUTPUT_TYPE == "generate_until"

    @property
    def has_given_budget(self) -> bool:
        return self._given_budget is not None

    def note_own_generation(self) -> None:
        """The stop strings and the budget are ours to fit to a model, unless the user's YAML has its own."""
        if self.is_generative:
            self.config.generation_kwargs = budget.under_one_name(self.config.generation_kwargs or {})
        given = self.config.generation_kwargs or {}
        ours = [
            task.get("generation_kwargs", {}).get("until") for task in self.benchmark.definitions.values()
        ]
        self._our_stops = given.get("until") if given.get("until") in ours else None
        self.standard_budget = budget.budget_in(self.protocol.get("generation_kwargs", {}))
        self._given_budget = self.options.reply_budget
        if "max_gen_toks" not in given:
            self.standard_budget = budget.DEFAULT_BUDGET
        elif given["max_gen_toks"] != self.standard_budget:
            self._given_budget = self._given_budget or given["max_gen_toks"]

    def set_config(self, key: str, value: Any, update: bool = False) -> None:
        if key == "generation_kwargs":
            value = budget.under_one_name(value)
            self._given_budget = value.get("max_gen_toks", self._given_budget)
            if "until" in value:
                self._our_stops = None
        super().set_config(key, value, update)

    def budget_for(self, standard: int) -> int:
        """The user's, or else `standard` as it fits the task's model."""
        return self._given_budget or budget.fitted(standard, self.monitor.backend)

    def fit_to_model(self, model: LM | None, chat_template: Callable[..., Any] | None) -> None:
        """Stops if the model cannot answer this task's requests."""
        self.monitor.start(model, chat_template)
        if not self.is_generative:
            preflight.require_likelihoods(self.config.task, self.monitor.backend)
            return
        generation = self.config.generation_kwargs
        # Ours keep a base model from running on. They would cut a chat model's reasoning, or its restating.
        if self._our_stops:
            generation["until"] = [NO_STOP] if chat_template else self._our_stops
        tokens = self.budget_for(self.standard_budget)
        if tokens != budget.budget_in(generation):
            generation["max_gen_toks"] = tokens
        preflight.require_settings_to_hold(self.config.task, self.monitor.backend, generation)

    def fewshot_context(self, *args: Any, **kwargs: Any) -> Any:
        context = super().fewshot_context(*args, **kwargs)
        # Inside a reasoning block, the options would be scored as the first words of the reasoning.
        if self.OUTPUT_TYPE == "multiple_choice" and isinstance(context, str) and opens_block(context):
            self.provenance.settings["thinking"] = "off"
            return with_block_closed(context)
        return context

    def wording(self, doc: Question) -> list[Any]:
        """The texts that this question's requests are made of."""
        parts = [
            self.resolve_field(doc, self.config.description),
            self.doc_to_text(doc),
            self.doc_to_prefix(doc),
        ]
        wording = [part for part in parts if part] + request_parts(doc)
        if self.OUTPUT_TYPE == "multiple_choice":
            wording += [f"{self.config.target_delimiter}{choice}" for choice in self.doc_to_choice(doc)]
        return wording
