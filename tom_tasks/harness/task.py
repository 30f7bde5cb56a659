"""The task class that every YAML file of the pack names. It loads verified questions, and no run changes it."""

import logging
from copy import copy
from dataclasses import replace
from functools import cached_property
from typing import Any

import datasets
import lm_eval.evaluator
from lm_eval.api.instance import Instance
from lm_eval.api.task import ConfigurableTask

from tom_tasks.errors import TomTasksError
from tom_tasks.harness import hooks, internals, loading, metric_list, yaml_keys
from tom_tasks.harness.declarations import check_declaration
from tom_tasks.harness.demos import with_demos
from tom_tasks.harness.questions import Selection, select, with_stories_found
from tom_tasks.harness.vote_filter import with_our_vote
from tom_tasks.metrics.generation import DEFAULT_BUDGET, Generation, budget_in, under_one_name
from tom_tasks.metrics.metric import MEAN, Metric
from tom_tasks.metrics.options import read_options
from tom_tasks.metrics.question import Question, request_parts
from tom_tasks.metrics.request import Terms
from tom_tasks.metrics.scorer import Scorer
from tom_tasks.metrics.scoring import Rules
from tom_tasks.metrics.tom_score import TOM_SCORE
from tom_tasks.runs import departures
from tom_tasks.runs.settings import REWORDED
from tom_tasks.utils.hashes import fingerprint

FEWSHOT_SEED = 1234  # lm-eval's default

hooks.wrap_evaluator(lm_eval.evaluator)  # the start-up hook may be off


class TomTask(ConfigurableTask):
    """Under a user's own `process_results` it has no `scorer`, and judges nothing."""

    has_fixed_prompts = False  # whether they are sent without a chat template or a system instruction
    fewshot_seed: int | None = None

    def __init__(self, config: dict[str, Any]) -> None:
        if not hooks.is_supported():
            raise TomTasksError(
                f"tom-tasks runs on lm-eval 0.4.13 and later 0.4 releases, and this is {lm_eval.__version__}. "
                "Install one: pip install 'lm_eval>=0.4.13,<0.5'"
            )
        _share_log_handlers()
        config = {key: value for key, value in config.items() if key not in ("class", "tag")}
        yaml_keys.check_before_loading(config)
        self.options = read_options(config.get("metadata") or {})
        data = loading.load(config, self.options.data)
        self.benchmark, self.dataset = data.benchmark, data.splits
        yaml_keys.check_splits(config, self.dataset)

        hook = config.get("process_results")
        self.scorer = hook if isinstance(hook, Scorer) else None
        self.rules = Rules(
            self.scorer or loading.nearest_scorer(self.benchmark, config), self.options.reading
        )
        self.protocol = self.benchmark.protocol(config["task"], self.rules.scorer)
        setup = loading.setup_of(config, data, self.rules.scorer, self.options)
        config["metadata"] = loading.with_our_version(config.get("metadata") or {}, self.rules.scorer)
        if self.options.demos:
            self.dataset, setup = with_demos(self.options.demos, self.dataset["test"].to_list(), setup)

        self.clustered: dict[
            str, Metric
        ] = {}  # the metrics that we aggregate, with errors clustered by story
        self.table_rows: list[str] | None = None  # the metrics that lm-eval's table shows, if not all
        if hook is not None:
            self._list_metrics(config)
        super().__init__(config=config)
        if self.is_generative:
            self.config.generation_kwargs = under_one_name(self.config.generation_kwargs)
        if self.scorer:
            check_declaration(self.benchmark, self.scorer, self.whole_task)
            yaml_keys.check_answers(self, self.scorer)
        self.terms = self._terms()
        changed = (*setup.changed, *self._own_aggregations())
        self.setup = replace(
            setup, changed=changed, **self._settings(setup.data_origin)
        )  # each run adds to a copy

    def _list_metrics(self, config: dict[str, Any]) -> None:
        declared = self.rules.metrics()
        if self.scorer:
            yaml_keys.check_scoring(config, self.scorer, declared)
            config["process_results"] = internals.OWN_PROCESS_RESULTS
            if self.scorer.is_generative and config.get("filter_list"):
                config["filter_list"] = with_our_vote(config["filter_list"], self.scorer)
        else:
            declared[TOM_SCORE] = MEAN  # a user's own process_results gives no roles
        entries, self.clustered = metric_list.completed(config.get("metric_list"), declared)
        if self.scorer and self.options.metrics == "headline":
            entries = metric_list.only_headline(entries, self.scorer.headline)
        if self.scorer and self.options.metrics != "all":
            self.table_rows = metric_list.table_rows(entries, self.scorer, bool(config.get("metric_list")))
        config["metric_list"] = entries

    def _own_aggregations(self) -> list[str]:
        names = self.metric_names if self.scorer else []
        return [f"aggregation of {name}" for name in names if name not in self.clustered]

    def _terms(self) -> Terms:
        """The stop strings and the budget are ours to fit to a model, unless the user's YAML has its own."""
        own = self.config.generation_kwargs or {}
        ours = [
            task.get("generation_kwargs", {}).get("until") for task in self.benchmark.definitions.values()
        ]
        standard = (
            budget_in(self.protocol.get("generation_kwargs", {})) if "max_gen_toks" in own else DEFAULT_BUDGET
        )
        return Terms(
            self.config.task,
            standard_budget=standard,
            given_budget=self.options.reply_budget
            or (budget_in(own) if budget_in(own) != standard else None),
            our_stops=own.get("until") if own.get("until") in ours else None,
            has_options=self.OUTPUT_TYPE == "multiple_choice",
        )

    def _settings(self, data_origin: str) -> dict[str, Any]:
        settings = self._selection.settings | {"prompts": self._hash_of_prompts(self.whole_task)}
        if self.options.probe:
            settings["plain_prompts"] = self._hash_of_prompts(self._selection.plain)
        if self.scorer and self.scorer.authors_metrics:
            settings["reading"] = self.options.reading
        if data_origin == "generated":
            settings |= departures.story_settings(self.options)
        return settings

    def _hash_of_prompts(self, questions: list[Question]) -> str:
        """As the task words them: before shots, a template, a method or a limit."""
        config = self.config.to_dict(keep_callable=True)
        worded = [self.wording(question) for question in questions]
        is_reworded = departures.asks_another_variant(config, self.protocol)
        if departures.rewords(config, self.protocol):  # another key may still give the same words
            is_reworded |= worded != [self._standard_wording(question) for question in questions]
        return fingerprint(worded) + (REWORDED if is_reworded else "")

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

    def _standard_wording(self, question: Question) -> list[Any]:
        options = question["choices"] if self.OUTPUT_TYPE == "multiple_choice" else []
        return [question["prompt"], *request_parts(question), *(f" {option}" for option in options)]

    # What it is

    @property
    def is_generative(self) -> bool:
        return self.OUTPUT_TYPE == "generate_until"

    @property
    def asks_several_times(self) -> bool:
        return self.is_generative and "orders" in self.eval_docs.column_names

    @property
    def metric_names(self) -> list[str]:
        return [entry["metric"] for entry in self.config.metric_list or ()]

    @property
    def is_predict_only(self) -> bool:
        return self.metric_names == [internals.BYPASS]

    @cached_property
    def _selection(self) -> Selection:
        docs = super().eval_docs
        everything = self.dataset[self.config.test_split or self.config.validation_split]
        if self.config.process_docs:
            loading.benchmark_of(docs, "process_docs")
            docs = with_stories_found(docs, everything)
        return select(self.config.task, docs, everything, self.options, self.benchmark, self.rules.scorer)

    @property
    def whole_task(self) -> list[Question]:
        """The questions before tom_questions chooses among them."""
        return self._selection.whole

    @property
    def questions(self) -> list[Question]:
        return self._selection.asked

    # Its flags

    def configured(
        self,
        num_fewshot: int | None = None,
        gen_kwargs: Generation | None = None,
        seed: int | None = FEWSHOT_SEED,
    ) -> "TomTask":
        """A copy, with these flags applied as `simple_evaluate` applies them. `seed` is that of the examples."""
        if num_fewshot is not None and (type(num_fewshot) is not int or num_fewshot < 0):
            raise TomTasksError(f"num_fewshot must be a whole number, 0 or more; it is {num_fewshot!r}.")
        task = copy(self)
        task._config = copy(self.config)
        if hasattr(self, "sampler"):
            task.sampler = copy(self.sampler)
        task.set_fewshot_seed(seed)
        if num_fewshot is not None and self.config.num_fewshot != 0:
            task.set_config("num_fewshot", num_fewshot)
        if self.is_generative:
            task.set_config("generation_kwargs", gen_kwargs or {}, update=True)
        return task

    def set_config(self, key: str, value: Any, update: bool = False) -> None:
        if key == "generation_kwargs":
            given = under_one_name(value)
            self.terms = self.terms.under(given)
            # lm-eval would update the dict in place, and a copy of the task shares it.
            value, update = (self.config.generation_kwargs | given if update else given), False
        super().set_config(key, value, update)

    def set_fewshot_seed(self, seed: int | None = None) -> None:
        super().set_fewshot_seed(seed)
        self.fewshot_seed = seed

    # What lm-eval calls

    def download(self, *_: Any, **__: Any) -> None:
        """The questions are loaded already, since they decide how the task is scored."""

    @property
    def eval_docs(self) -> datasets.Dataset:
        """Few-shot examples are not drawn from these, so a probe or tom_questions leaves them as they are."""
        return self._selection.dataset

    def fewshot_docs(self) -> Any:
        docs = super().fewshot_docs()  # lm-eval would list it row by row, which is many times slower
        return docs.to_list() if isinstance(docs, datasets.Dataset) else docs

    def build_all_requests(self, **_: Any) -> None:
        raise self._bypassed()

    def process_results(self, doc: Question, results: list[Any]) -> dict[str, Any]:
        if self.scorer:
            raise self._bypassed()
        return super().process_results(doc, results)

    def _bypassed(self) -> TomTasksError:
        """Our wrapper of `evaluate` hands lm-eval a `Sitting` in our place, so such a call has gone round it."""
        return TomTasksError(
            f"{self.config.task} cannot be run by an `evaluate` that was imported before tom-tasks could extend it. "
            "Call lm_eval.evaluate or lm_eval.simple_evaluate once the task is loaded. For its prompts or its judge, "
            "use tom_tasks.load."
        )

    def filter_responses(self, instances: list[Instance]) -> None:
        for pipeline in self._filters:
            pipeline.apply(instances)


def _share_log_handlers() -> None:
    """lm-eval's command line sets up only its own logger."""
    ours = logging.getLogger("tom_tasks")
    if not ours.hasHandlers():
        ours.handlers = list(logging.getLogger("lm_eval").handlers)
