"""Fits a task's requests to the model that will get them: its stop strings, reply budget and reasoning block."""

from collections.abc import Callable
from typing import Any

from tom_tasks.harness import budget, preflight
from tom_tasks.harness.framing import FramedTask
from tom_tasks.metrics.benchmark import Benchmark
from tom_tasks.metrics.options import Options
from tom_tasks.metrics.reasoning import opens_block, with_block_closed
from tom_tasks.metrics.settings import NO_STOP
from tom_tasks.metrics.signature import Provenance


class FittedTask(FramedTask):
    options: Options
    benchmark: Benchmark
    protocol: dict[str, Any]
    provenance: Provenance

    def _note_own_generation(self) -> None:
        """The stop strings and the budget are ours to fit to a model, unless the user's YAML has its own."""
        given = self.config.generation_kwargs or {}
        if self.OUTPUT_TYPE == "generate_until":
            given = self.config.generation_kwargs = budget.under_one_name(given)
        ours = [definition.get("generation_kwargs", {}) for definition in self.benchmark.definitions]
        is_ours = any(given.get("until") == generation.get("until") for generation in ours)
        self._our_stops = given.get("until") if is_ours else None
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
            self._our_stops = None if "until" in value else self._our_stops
        super().set_config(key, value, update)

    @property
    def has_given_budget(self) -> bool:
        return self._given_budget is not None

    def budget_for(self, standard: int) -> int:
        """The user's, or else `standard` as it fits the model that the task has met."""
        return self._given_budget or budget.fitted(standard, self.encounter.backend)

    def meet(self, model: Any, chat_template: Callable[..., Any] | None) -> None:
        """Fit the requests to the model that will get them, or stop if it cannot answer them."""
        self.encounter.begin(model, chat_template)
        if self.OUTPUT_TYPE != "generate_until":
            preflight.require_likelihoods(self.config.task, self.encounter.backend)
            return
        generation = self.config.generation_kwargs
        # Ours keep a base model from running on. They would cut a chat model's reasoning, or its restating.
        if self._our_stops:
            generation["until"] = [NO_STOP] if chat_template else self._our_stops
        if (tokens := self.budget_for(self.standard_budget)) != budget.budget_in(generation):
            generation["max_gen_toks"] = tokens
        preflight.require_settings_to_hold(self.config.task, self.encounter.backend, generation)

    def fewshot_context(self, *args: Any, **kwargs: Any) -> Any:
        context = super().fewshot_context(*args, **kwargs)
        # Inside a reasoning block, the options would be scored as the first words of the reasoning.
        if self.OUTPUT_TYPE == "multiple_choice" and isinstance(context, str) and opens_block(context):
            self.provenance.settings["thinking"] = "off"
            return with_block_closed(context)
        return context
