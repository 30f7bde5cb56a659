"""The task class that every YAML file names.

Without it, the YAML gives the authors' metrics. It adds verified data, every form of reasoning, our
reading, error bars, the signature and the warnings. Under a user's own `process_results` it judges nothing.
"""

import logging
from dataclasses import replace
from functools import cached_property
from itertools import islice
from typing import Any

import datasets

from tom_tasks import include_path
from tom_tasks.errors import TomTasksError
from tom_tasks.harness import keys, loading, record
from tom_tasks.harness.backend import model_in, running_evaluation
from tom_tasks.harness.courier import Courier
from tom_tasks.harness.demos import with_demos
from tom_tasks.harness.encounter import Encounter
from tom_tasks.harness.fitting import FittedTask
from tom_tasks.harness.interception import intercept
from tom_tasks.harness.measurer import Measurer
from tom_tasks.harness.results import JUDGEMENT
from tom_tasks.metrics.diagnosis import cut_off_count
from tom_tasks.metrics.options import read_options
from tom_tasks.metrics.overall import TOM_SCORE
from tom_tasks.metrics.question import Question, frame_of
from tom_tasks.metrics.replies import response_of
from tom_tasks.metrics.scorer import Scorer, identify
from tom_tasks.metrics.settings import Settings
from tom_tasks.metrics.signature import Provenance
from tom_tasks.metrics.statistics import MEAN, Aggregate, Judgement


class TomTask(FittedTask):
    _fewshot_seed: int | None = None
    is_replayed = False  # its replies come from a file, so no stop could spare or mend a request
    courier: Courier | None = None  # which carried a method's first calls

    def __init__(self, config: dict[str, Any]) -> None:
        if not logging.getLogger("tom_tasks").hasHandlers():  # lm-eval's command line sets up only its own
            logging.getLogger("tom_tasks").handlers = list(logging.getLogger("lm_eval").handlers)
        config = {key: config[key] for key in config if key not in ("class", "tag")}
        keys.check_before_loading(config)
        metadata, hook = config.get("metadata") or {}, config.get("process_results")
        self.options = read_options(metadata)
        self.benchmark, self.dataset, sha256, origin = loading.load(config, self.options.data)
        keys.check_splits(config, self.dataset)
        main = hook if isinstance(hook, Scorer) else self.benchmark.scorers[0]
        self.scorer = main.for_data(origin) if hook is main or self.benchmark.owns(hook) else None
        self.protocol = self.benchmark.protocol(config["task"], main)
        # A user's YAML may have a version of its own in lm-eval's table. The signature's is that of our rules.
        ours = {"version": main.definition["metadata"]["version"]}
        is_our_file = str(metadata.get("config_source")).startswith(include_path())
        config["metadata"] = metadata | ours if is_our_file else ours | metadata
        name = main.name if self.scorer else ""
        self.provenance = Provenance(config["task"], main.version, name, sha256, origin, main.method)
        hooks = {key: config[key] for key in ("custom_dataset", "process_docs") if config.get(key)}
        hooks |= {"process_results": hook}
        self.provenance.changed = [key for key in hooks if not loading.is_ours(hooks[key])]
        self.halves: dict[str, Aggregate] = {}  # of the metrics that get an error bar
        self._adopt_metrics(config)
        if self.options.demos:
            self.dataset = with_demos(self.options.demos, self.dataset["test"].to_list(), self.provenance)
        super().__init__(config=config)
        if self.scorer:
            keys.check_answers(self, self.scorer)
        self._survey(self._decoded_docs)
        self.declared: Settings = {}  # what a caller knows better than the task
        self._note_own_generation()
        self.encounter = Encounter(config["task"], self.options)
        self.measurer, self._predict_only = Measurer(self), False
        self._cut: set[str] = set()  # the questions whose prompts lose their beginning

    def _adopt_metrics(self, config: dict[str, Any]) -> None:
        declared = self.scorer.aggregates(self.options.reading) if self.scorer else {}
        if self.scorer:
            config["metric_list"] = config.get("metric_list") or [{"metric": name} for name in declared]
            keys.check_scoring(config, self.scorer)
            if self.options.headline_only:
                kept = (self.scorer.headline, TOM_SCORE, "unanswered")
                config["metric_list"] = [e for e in config["metric_list"] if e["metric"] in kept] or config[
                    "metric_list"
                ]
            config["process_results"] = "process_results"  # keeps lm-eval from looking the metrics up
            for split, docs in self.dataset.items():  # only utils.process_results needs these columns
                self.dataset[split] = docs.remove_columns([c for c in docs.column_names if c[:4] == "tom_"])
        for entry in config.get("metric_list") or ():
            name, how = entry["metric"], entry.get("aggregation")
            if how == "mean" or (self.benchmark.owns(how) and how.__name__ == "mean"):
                self.halves[name] = MEAN
            elif hasattr(how, "tally"):
                # The folder's aggregations are the authors', and our reading may have its own.
                is_the_folders = name in declared and self.benchmark.owns(how.tally)
                is_replaced = is_the_folders and self.scorer and name in self.scorer.robust_aggregates
                self.halves[name] = declared[name] if is_replaced else how
            elif how is None and name in declared:
                self.halves[name], entry["aggregation"] = declared[name], "bypass"
            elif self.scorer:
                self.provenance.changed.append(f"aggregation of {name}")

    def _survey(self, questions: list[Question]) -> None:
        """Notes what depends on all the questions, whatever the limit."""
        self.provenance.settings["prompts"] = record.prompts_of(self, questions)
        if self.scorer:
            if self.scorer.authors_names:
                self.provenance.settings["reading"] = self.options.reading
            self.provenance.floor = self.benchmark.floor(self.scorer, questions)
            self.scorer = replace(self.scorer, floor=self.provenance.floor)
            if TOM_SCORE in self.halves:
                self.halves[TOM_SCORE] = self.scorer.aggregates()[TOM_SCORE]

    def download(self, *_: Any, **__: Any) -> None:
        """The questions are loaded already, since they decide how the task is scored."""

    @cached_property
    def eval_docs(self) -> Any:
        docs = super().eval_docs
        if self.config.process_docs:
            loading.benchmark_of(docs, "process_docs")
            everything = self.dataset[self.config.test_split or self.config.validation_split]
            if self.benchmark.after_selection and len(docs) < len(everything):
                kept = self.benchmark.after_selection(docs.to_list(), everything.to_list())
                return datasets.Dataset.from_list(kept)
        return docs

    @property
    def questions(self) -> list[Question]:
        return self.eval_docs.to_list()

    @cached_property
    def _decoded_docs(self) -> list[Question]:
        return self.questions

    @property
    def judges(self) -> bool:
        return bool(self.scorer) and not self._predict_only

    @property
    def asks_several_times(self) -> bool:
        return (self.scorer or self.benchmark.scorers[0]).several and self.OUTPUT_TYPE == "generate_until"

    def response(self, results: list[Any]) -> Any:
        return response_of(self.OUTPUT_TYPE, results, self.asks_several_times)

    def wording(self, doc: Question) -> list[Any]:
        """The texts that this question's requests are made of."""
        parts = [
            self.resolve_field(doc, self.config.description),
            self.doc_to_text(doc),
            self.doc_to_prefix(doc),
        ]
        choices = self.doc_to_choice(doc) if self.OUTPUT_TYPE == "multiple_choice" else ()
        options = (f"{self.config.target_delimiter}{choice}" for choice in choices)
        return [*filter(None, parts), *frame_of(doc), *options]

    def set_fewshot_seed(self, seed: int | None = None) -> None:
        super().set_fewshot_seed(seed)
        self._fewshot_seed = seed

    def fewshot_docs(self) -> Any:
        docs = super().fewshot_docs()  # lm-eval would list it row by row, which is many times slower
        return docs.to_list() if isinstance(docs, datasets.Dataset) else docs

    def doc_iterator(self, **which: Any) -> Any:
        """lm-eval decodes row by row, and again for each filter, which costs more than scoring."""
        if which.get("samples"):
            return super().doc_iterator(**which)
        docs = self._decoded_docs[: int(which.get("limit") or len(self.eval_docs))]
        return islice(enumerate(docs), which.get("rank", 0), None, which.get("world_size", 1))

    def use_method(self, method: str, questions: list[Question]) -> None:
        """Ask the same questions with the prompts that a two-call method made for them."""
        self.eval_docs, self.provenance.method = datasets.Dataset.from_list(questions), method
        self._decoded_docs = self.questions
        self.config.task_alias = f"{self.config.task} ({method})"

    def override_metric(self, metric_name: str) -> None:
        """lm-eval calls this for --predict_only."""
        super().override_metric(metric_name)
        self._predict_only = True
        # An embedder can be added afterwards, but the model's tokenizer may be gone by then.
        if self.scorer and self.scorer.uses_embedder:
            self.measurer.instrument = None

    def is_unfinished(self, doc: Question, reply: str) -> bool:
        return self.scorer is not None and self.scorer.judge(doc, reply)["state"] == "unfinished"

    def build_all_requests(self, **arguments: Any) -> None:
        if self.options.demos and self.config.num_fewshot:
            raise TomTasksError("tom_demos brings its own examples. Drop --num_fewshot, or tom_demos.")
        evaluation = running_evaluation()
        self.meet(model_in(evaluation), arguments.get("chat_template"))
        # lm-eval's request cache ignores data and options, and would score old prompts as new ones.
        super().build_all_requests(**{**arguments, "cache_requests": False, "rewrite_requests_cache": False})
        self.provenance.settings |= record.settings_of(self, arguments, self._fewshot_seed) | self.declared
        cut = self.encounter.check(self.instances, self.standard_budget, self.benchmark.scorers[0].bare_text)
        self._cut = {request.doc["question_id"] for request in self.instances if request.args[0] in cut}
        self._note_cut(len(self._cut) / len({request.doc_id for request in self.instances}))
        if evaluation is not None:
            self.measurer.load()
            if not self.is_replayed:
                intercept(evaluation, self)

    def _note_cut(self, share: float) -> None:
        window = share and self.encounter.backend.window(generating=self.OUTPUT_TYPE == "generate_until")
        self.provenance.cut_prompts, self.provenance.settings["window"] = share, str(window or "")

    def apply_filters(self) -> None:
        if self.OUTPUT_TYPE == "generate_until":
            asked = [(request.args[0], content) for request in self.instances for content in request.resps]
            replies = iter(self.encounter.whole_replies(*zip(*asked, strict=True)))
            for request in self.instances:
                request.resps = [next(replies) for _ in request.resps]
        super().apply_filters()
        self.measurer.measure_run(self.instances)

    def process_results(self, doc: Question, results: list[Any]) -> dict[str, Any]:
        cut = {"prompt_cut": True} if doc["question_id"] in self._cut else {}
        if self.scorer is None and not self._predict_only:
            reply = self.response(results) if self.OUTPUT_TYPE == "generate_until" else []
            return {**super().process_results(doc, results), JUDGEMENT: identify(doc, reply) | cut}
        response = self.response(results)
        measured = self.measurer.measurement(doc, response)
        if self.scorer is None or self._predict_only:
            return {"bypass": None, JUDGEMENT: identify(doc, response) | {"measured": measured} | cut}
        judgement = self.scorer.judge(doc, response, measured) | cut
        items = self.scorer.items(judgement, self.options.reading)
        names = (entry["metric"] for entry in self.config.metric_list)
        return {**{name: items.get(name) for name in names}, JUDGEMENT: judgement}

    def review(self, judgements: list[Judgement], filter_name: str) -> None:
        """Gets the judgements of all ranks, before they are scored."""
        self._note_cut(sum("prompt_cut" in judgement for judgement in judgements) / len(judgements))
        cut, replies = cut_off_count(judgements)
        self.provenance.cut_replies = cut / replies
        self.measurer.review(judgements)
        self.encounter.review(judgements, "" if filter_name == "none" else f"filter {filter_name}")

    def dump_config(self) -> dict[str, Any]:
        config = super().dump_config()
        return {**config, "metadata": {**config["metadata"], **self.provenance.as_metadata()}}
