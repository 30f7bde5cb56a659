"""The task class that every YAML file of the pack names.

It loads verified data, checks the run, scores the responses and signs the results. Under a user's own
`process_results` it judges nothing.
"""

import logging
from collections.abc import Iterator
from copy import deepcopy
from dataclasses import replace
from functools import cached_property, partial
from itertools import groupby, islice
from typing import Any

import datasets

from tom_tasks.errors import TomTasksError
from tom_tasks.harness import closing, internals, loading, metric_list, run_settings, yaml_keys
from tom_tasks.harness.declarations import check_declaration
from tom_tasks.harness.demos import with_demos
from tom_tasks.harness.fitting import FittedTask
from tom_tasks.harness.helper_runner import HelperRunner
from tom_tasks.harness.interception import intercept
from tom_tasks.harness.monitor import RunMonitor
from tom_tasks.harness.probed_questions import probed_questions
from tom_tasks.harness.results import JUDGEMENT, filter_results, is_without_basis
from tom_tasks.harness.sampling import seed_of
from tom_tasks.harness.vote_filter import with_our_vote
from tom_tasks.metrics.conclusion import Conclusion
from tom_tasks.metrics.diagnosis import cut_off_count
from tom_tasks.metrics.metric import MEAN, TOM_SCORE, Metric
from tom_tasks.metrics.options import read_options
from tom_tasks.metrics.question import Question
from tom_tasks.metrics.replies import Response, response_of
from tom_tasks.metrics.roles import roles_in
from tom_tasks.metrics.scorer import Scorer, identify
from tom_tasks.metrics.scoring import Rules, Scored, score
from tom_tasks.metrics.selection import chosen_ids
from tom_tasks.metrics.settings import Settings, is_sampled, seed_setting
from tom_tasks.metrics.statistics import Judgement
from tom_tasks.metrics.tom_score import SHARE_KNOWN

NO_MODEL = (
    "Its requests are not being built by lm-eval's `evaluate`, so the model cannot be found. The window, the "
    "reply budget and the replies will not be checked against it."
)
NO_BASIS = (
    "Its tom_score of 0 rests on too little: it needs questions of one kind that have different answers, from "
    "several stories. Ask more questions."
)

internals.route_aggregation()
internals.route_endings(closing.remember)


class TomTask(FittedTask):
    _fewshot_seed: int | None = None  # lm-eval may set it before our __init__ ends

    def __init__(self, config: dict[str, Any]) -> None:
        _share_log_handlers()
        config = {key: value for key, value in config.items() if key not in ("class", "tag")}
        yaml_keys.check_before_loading(config)
        self.options = read_options(config.get("metadata") or {})
        data = loading.load(config, self.options.data)
        self.benchmark, self.dataset = data.benchmark, data.splits
        yaml_keys.check_splits(config, self.dataset)

        hook = config.get("process_results")
        self.scorer = hook if isinstance(hook, Scorer) else None
        nearest = self.scorer or loading.nearest_scorer(self.benchmark, config)
        self.protocol = self.benchmark.protocol(config["task"], nearest)
        self.provenance = loading.provenance_of(config, data, nearest)
        config["metadata"] = loading.with_our_version(config.get("metadata") or {}, nearest)
        if self.options.demos:
            self.dataset = with_demos(self.options.demos, self.dataset["test"].to_list(), self.provenance)

        self.rules = Rules(nearest, self.options.reading)
        self._before_probe: list[Question] = []
        self._clustered: dict[str, Metric] = {}
        self._table_rows: list[str] | None = None  # None shows them all, with a value or without
        if hook is not None:
            self._list_metrics(config)
        super().__init__(config=config)
        self._survey_questions()
        self._alias = self.config.task_alias or config["task"]
        self.show_remarks([])
        self.note_own_generation()

        self.monitor = RunMonitor(config["task"], self.options)
        self.helper: HelperRunner | None = None
        if self.scorer and self.scorer.helper_model:
            self.helper = HelperRunner(self, self.scorer.helper_model)
        self._is_live = True
        self._is_predict_only = False
        self._has_method_replies = False
        self.logged_fields: dict[str, dict[str, Any]] = {}  # by question_id; they join its logged document
        self._told_settings: Settings = {}
        self._cut_questions: set[str] = set()  # those whose prompts lose their beginning
        self._judgements: dict[tuple[str, str], Judgement] = {}  # by question and response
        self._gathered: dict[str, list[Judgement]] = {}  # from all ranks, by filter

    def _list_metrics(self, config: dict[str, Any]) -> None:
        declared = self.rules.metrics()
        if self.scorer:
            yaml_keys.check_scoring(config, self.scorer, declared)
            config["process_results"] = internals.OWN_PROCESS_RESULTS
            if self.scorer.is_generative and config.get("filter_list"):
                config["filter_list"] = with_our_vote(config["filter_list"], self.scorer)
        else:
            declared[TOM_SCORE] = MEAN  # a user's own process_results gives no roles
        entries, self._clustered = metric_list.completed(config.get("metric_list"), declared)
        if self.scorer:
            if self.options.metrics == "headline":
                entries = metric_list.only_headline(entries, self.scorer.headline)
            if self.options.metrics != "all":
                self._table_rows = metric_list.table_rows(
                    entries, self.scorer, bool(config.get("metric_list"))
                )
            names = (entry["metric"] for entry in entries)
            self.provenance.changed += [
                f"aggregation of {name}" for name in names if name not in self._clustered
            ]
        config["metric_list"] = entries

    def _survey_questions(self) -> None:
        """Notes what depends on all the questions, whatever the limit or tom_questions."""
        whole = self.whole_task
        self.provenance.settings["prompts"] = run_settings.prompts_of(self, whole)
        if self.options.probe:
            self.provenance.plain_prompts = run_settings.prompts_of(self, self._before_probe)
        if self.scorer is None:
            return
        check_declaration(self.benchmark, self.scorer, whole)
        yaml_keys.check_answers(self, self.scorer)
        if self.scorer.authors_metrics:
            self.provenance.settings["reading"] = self.options.reading

    # Questions

    def download(self, *_: Any, **__: Any) -> None:
        """The questions are loaded already, since they decide how the task is scored."""

    @cached_property
    def eval_docs(self) -> datasets.Dataset:
        """Few-shot examples are not drawn from these, so a probe or tom_questions leaves them as they are."""
        if self.options.questions is None:
            return self._whole_dataset
        # A probed run chooses among the plain questions, so that the audit can pair it with a plain run.
        whole = self.whole_task
        plain = self._before_probe or whole
        chosen = chosen_ids(self.benchmark, self.rules.scorer, plain, self.options.questions)
        if len(chosen) < len(plain):
            self.provenance.settings["questions"] = str(self.options.questions)
        kept = [question for question in whole if question["question_id"] in chosen]
        if not kept:
            raise TomTasksError(
                f"The probe {self.options.probe} can change none of the {len(chosen)} questions chosen from "
                f"{self.config.task}. Raise tom_questions."
            )
        return datasets.Dataset.from_list(kept)

    @cached_property
    def whole_task(self) -> list[Question]:
        """The questions before tom_questions chooses among them."""
        return self._whole_dataset.to_list()

    @cached_property
    def _whole_dataset(self) -> datasets.Dataset:
        docs = super().eval_docs
        if self.config.process_docs:
            loading.benchmark_of(docs, "process_docs")
        if self.options.probe:
            self._before_probe = docs.to_list()
            docs = datasets.Dataset.from_list(
                probed_questions(
                    self._before_probe, self.options, self.benchmark, self.rules.scorer, self.provenance
                )
            )
        everything = self.dataset[self.config.test_split or self.config.validation_split]
        if len(docs) == len(everything):
            return docs
        return datasets.Dataset.from_list(self.benchmark.select(docs.to_list(), everything.to_list()))

    @property
    def questions(self) -> list[Question]:
        """A new copy of all of them."""
        return self.eval_docs.to_list()

    @cached_property
    def _decoded_docs(self) -> list[Question]:
        return self.whole_task if self.options.questions is None else self.questions

    @property
    def asks_several_times(self) -> bool:
        return self.is_generative and "orders" in self.eval_docs.column_names

    def doc_iterator(self, **which: Any) -> Iterator[tuple[int, Question]]:
        """lm-eval decodes row by row, and again for each filter, which costs more than scoring."""
        if which.get("samples"):
            numbered = super().doc_iterator(**which)
        else:
            docs = self._decoded_docs[: int(which.get("limit") or len(self.eval_docs))]
            numbered = islice(enumerate(docs), which.get("rank", 0), None, which.get("world_size", 1))
        if not self.logged_fields:
            return numbered
        return ((at, doc | self.logged_fields.get(doc["question_id"], {})) for at, doc in numbered)

    def fewshot_docs(self) -> Any:
        docs = super().fewshot_docs()  # lm-eval would list it row by row, which is many times slower
        return docs.to_list() if isinstance(docs, datasets.Dataset) else docs

    def set_fewshot_seed(self, seed: int | None = None) -> None:
        super().set_fewshot_seed(seed)
        self._fewshot_seed = seed

    # Requests

    def sign_method(self, method: str) -> None:
        """Call it once. A task such as hitom_cot has a method in its prompt already."""
        own = self.provenance.method
        if method not in (own, "direct"):
            self.provenance.method = method if own == "direct" else f"{own}+{method}"

    def show_remarks(self, remarks: list[str]) -> None:
        """They follow its name in lm-eval's table."""
        if self.options.probe:
            remarks = [f"probe: {self.options.probe}", *remarks]
        if remarks:
            self.config.task_alias = f"{self._alias} ({', '.join(remarks)})"

    def use_method_replies(self, cut_questions: set[str]) -> None:
        """A method has made its own calls, so the task's requests are built only to carry the replies."""
        self._has_method_replies = True
        self._cut_questions = cut_questions

    def use_no_model(self, told: Settings | None = None) -> None:
        """Its replies come from elsewhere, so no stop could spare or mend a request. `told` says what is known."""
        self._is_live = False
        self._told_settings = told or {}

    def override_metric(self, metric_name: str) -> None:
        """lm-eval calls this for --predict_only."""
        super().override_metric(metric_name)
        self._is_predict_only = True
        # An embedder can be added afterwards, but the model's tokenizer may be gone by then.
        if self.scorer and self.scorer.uses_embedder:
            self.helper = None

    def build_all_requests(self, **arguments: Any) -> None:
        if self.options.demos and self.config.num_fewshot:
            raise TomTasksError("tom_demos brings its own examples. Drop --num_fewshot, or tom_demos.")
        evaluation = internals.running_evaluation()
        self.fit_to_model(evaluation.model if evaluation else None, arguments.get("chat_template"))
        # lm-eval's request cache ignores data and options, and would score old prompts as new ones.
        uncached = arguments | {"cache_requests": False, "rewrite_requests_cache": False}
        with internals.bars_only_if_slow():
            super().build_all_requests(**uncached)
        self.provenance.settings |= run_settings.settings_of(self, arguments, self._fewshot_seed)
        if evaluation and self._is_live and self.is_generative and is_sampled(self.config.generation_kwargs):
            seed = seed_of(self.config.generation_kwargs, self.monitor.backend, evaluation.seed)
            self.provenance.settings["seed"] = seed_setting(seed)
        self.provenance.settings |= self._told_settings

        if not self._has_method_replies:
            cut = self.monitor.check(self.instances, self.standard_budget, self.benchmark.is_bare_text)
            self._cut_questions = {
                request.doc["question_id"] for request in self.instances if request.args[0] in cut
            }
        self._note_cut_prompts(len(self._cut_questions) / len({request.doc_id for request in self.instances}))

        if evaluation and self.options.probe:
            evaluation.mark_groups(self, f" (probe: {self.options.probe})")
        if evaluation and self.helper:
            self.helper.load()
        if evaluation and self._is_live:
            intercept(evaluation, self)
        elif self._is_live:
            self.monitor.warn_once("no model", NO_MODEL)

    def _note_cut_prompts(self, share: float) -> None:
        window = self.monitor.backend.window(generating=self.is_generative) if share else None
        self.provenance.cut_prompts = share
        self.provenance.settings["window"] = str(window or "")

    # Scores

    def apply_filters(self) -> None:
        """lm-eval calls this once with all of a rank's responses, so this is where they are scored."""
        if self.is_generative and not self._has_method_replies:
            prompts = [request.args[0] for request in self.instances for _ in request.resps]
            contents = [content for request in self.instances for content in request.resps]
            replies = iter(self.monitor.show_blocks(prompts, contents))
            for request in self.instances:
                request.resps = [next(replies) for _ in request.resps]
        super().apply_filters()
        self._judgements = {}
        if self.scorer:
            for filter_name in self.instances[0].filtered_resps:
                self._judge_under(filter_name)

    def _judge_under(self, filter_name: str) -> None:
        by_question = [
            list(group) for _, group in groupby(self.instances, key=lambda request: request.doc_id)
        ]
        questions = [requests[0].doc for requests in by_question]
        responses = [
            response_of(
                question, self.OUTPUT_TYPE, [request.filtered_resps[filter_name] for request in requests]
            )
            for question, requests in zip(questions, by_question, strict=True)
        ]
        measure = None
        if self.helper:
            arguments = [[request.args for request in requests] for requests in by_question]
            measure = partial(self.helper.measure_paid, requests=arguments)
        if self._is_predict_only:
            measurements = measure(questions, responses) if measure else [None] * len(questions)
            each = zip(questions, responses, measurements, strict=True)
            judgements = [
                identify(question, response) | {"measured": value} for question, response, value in each
            ]
        else:
            judgements = score(self.rules, questions, responses, measure).judgements
            for question_id, fields in self.helper.baseline_fields.items() if self.helper else ():
                self.logged_fields[question_id] = self.logged_fields.get(question_id, {}) | fields
        for question, response, judgement in zip(questions, responses, judgements, strict=True):
            self._judgements[_key(question, response)] = judgement

    def process_results(self, doc: Question, results: list[Any]) -> dict[str, Any]:
        judgement = self._judgement_of(doc, results)
        if doc["question_id"] in self._cut_questions:
            judgement = judgement | {"prompt_cut": True}
        if self._is_predict_only:
            return {internals.BYPASS: None, JUDGEMENT: judgement}
        if self.scorer is None:
            return {**super().process_results(doc, results), JUDGEMENT: judgement}
        items = self.rules.items(judgement)
        if roles := items[TOM_SCORE]:  # the judgement logs the rest, and loggers expect a number here
            items[TOM_SCORE] = float(roles.right)
        listed = {entry["metric"]: items.get(entry["metric"]) for entry in self.config.metric_list}
        return {**listed, JUDGEMENT: judgement}

    def _judgement_of(self, doc: Question, results: list[Any]) -> Judgement:
        if self.scorer is None:  # the user's hook may take results of any form
            return identify(doc, response_of(doc, self.OUTPUT_TYPE, results) if self.is_generative else [])
        response = response_of(doc, self.OUTPUT_TYPE, results)
        if _key(doc, response) in self._judgements:
            return self._judgements[_key(doc, response)]
        return score(self.rules, [doc], [response]).judgements[0]

    def aggregate_items(
        self, items: internals.ItemsByMetric, as_usual: internals.Aggregate
    ) -> dict[str, Any]:
        """Gets the items of all ranks, and gives the task's results."""
        results: dict[str, Any] = {}
        self._gathered = {name: values for (metric, name), values in items.items() if metric == JUDGEMENT}
        for filter_name, judgements in self._gathered.items():
            self._review(judgements, filter_name)
            # Other ranks may have given the metrics that this one leaves out.
            dropped = {JUDGEMENT, *(self.helper.left_out if self.helper else ())}
            columns = {
                metric: self._counted(metric, values)
                for (metric, name), values in items.items()
                if name == filter_name and metric not in dropped
            }
            if self._clustered.get(TOM_SCORE) is SHARE_KNOWN and TOM_SCORE in columns:
                columns[TOM_SCORE] = list(map(roles_in, judgements))
            results |= filter_results(filter_name, judgements, columns, self._clustered, as_usual)
            if is_without_basis(results, filter_name):
                self.monitor.warn_once("no basis", NO_BASIS)
        return results

    def ending(self, config: dict[str, Any]) -> closing.Ending | None:
        """What to print of the last run, whose results hold this `config`."""
        if self.scorer is None or self._is_predict_only:
            return None
        rules = replace(self.rules, is_measured=not (self.helper and self.helper.left_out))
        by_id = {question["question_id"]: question for question in self._decoded_docs}
        conclusions = []
        for filter_name, judgements in self._gathered.items():
            questions = [by_id[judgement["question_id"]] for judgement in judgements]
            run = Scored(rules=rules, questions=questions, judgements=judgements)
            name = self.config.task_alias or self.config.task
            conclusions.append(
                Conclusion(
                    name, filter_name, self.benchmark, deepcopy(self.provenance), run, len(self.whole_task)
                )
            )
        return closing.Ending(config, self._table_rows, conclusions)

    def _counted(self, metric: str, items: list[Any]) -> list[Any]:
        """A user's aggregation of our items gets only those of the questions that count."""
        if metric in self._clustered or self.scorer is None or self._is_predict_only:
            return items
        return [item for item in items if item is not None]

    def _review(self, judgements: list[Judgement], filter_name: str) -> None:
        self._note_cut_prompts(sum("prompt_cut" in judgement for judgement in judgements) / len(judgements))
        cut_off, replies = cut_off_count(judgements)
        self.provenance.cut_replies = cut_off / replies
        if self.helper:
            self.helper.review(judgements)
        self.monitor.review(judgements, "" if filter_name == "none" else f"filter {filter_name}")

    def dump_config(self) -> dict[str, Any]:
        config = super().dump_config()
        return {**config, "metadata": {**config["metadata"], **self.provenance.as_metadata()}}


def _key(question: Question, response: Response) -> tuple[str, str]:
    """`process_results` is not told which filter a response came from."""
    return question["question_id"], repr(response)


def _share_log_handlers() -> None:
    """lm-eval's command line sets up only its own logger."""
    ours = logging.getLogger("tom_tasks")
    if not ours.hasHandlers():
        ours.handlers = list(logging.getLogger("lm_eval").handlers)
