"""The task class that every YAML file names.

Beside lm-eval's own keys, the YAML gives three hooks:
- `files`: the pinned data files. Without it, `questions` is handed the run's Options instead.
- `questions`: parsed files and `dataset_kwargs` -> questions.
- `scorer`: judges a reply, and declares the metrics that `metric_list` may name.
"""

import logging
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import datasets
from lm_eval.api.task import ConfigurableTask

from tom_tasks.harness import preflight
from tom_tasks.harness.backend import Backend, evaluated_model
from tom_tasks.harness.catalog import stop_lists
from tom_tasks.harness.instruments import INSTRUMENTS, Instrument
from tom_tasks.harness.results import DocumentResult, Scoreboard, response_of
from tom_tasks.harness.unfinished import BlockWatch
from tom_tasks.metrics.diagnosis import diagnose
from tom_tasks.metrics.metric import Judgement
from tom_tasks.metrics.replies import reply_text
from tom_tasks.metrics.scorer import Scorer
from tom_tasks.questions.demos import apply_demos, read_demos
from tom_tasks.questions.loading import Loaded, load_files, load_generated
from tom_tasks.questions.question import Question
from tom_tasks.utils.errors import TomTasksError
from tom_tasks.utils.options import read_options
from tom_tasks.utils.signature import Provenance

logger = logging.getLogger(__name__)
NO_STOP = "<|no-stop|>"  # never occurs; an empty list would reach some APIs as [null]


def _log_like_lm_eval() -> None:
    """Its command line sets up only its own logger; without this, our warnings would lack their level."""
    ours = logging.getLogger("tom_tasks")
    if not ours.hasHandlers():
        ours.handlers = list(logging.getLogger("lm_eval").handlers)


class TomTask(ConfigurableTask):
    def __init__(self, config: dict[str, Any]) -> None:
        config = {key: value for key, value in config.items() if key != "class"}
        self.scorer: Scorer = config.pop("scorer")
        self.options = read_options(config["metadata"])
        _log_like_lm_eval()
        loaded = self._load(config)
        self.questions = loaded.questions
        self.provenance = Provenance(
            task=config["task"],
            version=str(config["metadata"]["version"]),
            scorer=self.scorer.name,
            data_sha256=loaded.sha256,
            data_origin=loaded.origin,
            method=config.pop("method", "direct"),
        )
        if self.options.demos:
            self._apply_demos(self.options.demos)
        self._declared = [entry["metric"] for entry in config["metric_list"]]
        if unknown := [name for name in self._declared if name not in self.scorer.metrics]:
            raise TomTasksError(
                f"{config['task']}: metric_list names {', '.join(unknown)}; "
                f"this task's metrics are {', '.join(self.scorer.metrics)}."
            )
        # With these two set, lm-eval looks up neither the names nor their aggregations.
        config["process_results"] = "process_results"
        config["metric_list"] = [{"aggregation": "bypass", **entry} for entry in config["metric_list"]]
        super().__init__(config=config)
        for entry in self.config.metric_list:
            entry["aggregation"] = self.scorer.name
        self._predict_only = False
        stops = (self.config.generation_kwargs or {}).get("until")
        self._our_stops = stops if stops in stop_lists(self.scorer.benchmark) else None
        self.backend = Backend(None, self.options)
        self._blocks = BlockWatch(self.backend)
        self._warned: set[str] = set()
        self._instrument: Instrument | None = None
        self._measurements: dict[str, Any] = {}
        self._report(self._declared)

    def _load(self, config: dict[str, Any]) -> Loaded:
        build = partial(config.pop("questions"), **config.get("dataset_kwargs", {}))
        files = config.pop("files", None)
        return load_files(files, build, self.options.data) if files else load_generated(build(self.options))

    def _apply_demos(self, path: str) -> None:
        demos, record = read_demos(path), self.provenance
        stories = {question["story_id"] for question in self.questions}
        self.questions = apply_demos(demos, record.task, record.data_sha256, self.questions)
        record.method += f"+demos-{demos.checksum}"
        record.stories_left_out = len(stories - {question["story_id"] for question in self.questions})
        logger.warning(
            f"{record.task}: leaving out {record.stories_left_out} of {len(stories)} stories, which tuning saw."
        )

    def use_method(self, method: str, questions: list[Question]) -> None:
        """Ask the same questions with the prompts that a two-call method made for them."""
        self.questions, self.provenance.method = questions, method
        self.config.task_alias = f"{self.config.task} ({method})"
        self.download()

    def _report(self, names: list[str]) -> None:
        self._metrics = {name: self.scorer.metrics[name] for name in names}
        self._aggregations = Scoreboard(self._metrics, self._warn_about_replies).aggregations()

    def download(self, *_: Any, **__: Any) -> None:
        self.dataset = {"test": datasets.Dataset.from_list(self.questions)}

    def fewshot_docs(self) -> list[Question]:
        return self.questions

    def override_metric(self, metric_name: str) -> None:
        """lm-eval calls this for --predict_only."""
        super().override_metric(metric_name)
        self._predict_only = True

    def set_config(self, key: str, value: Any, update: bool = False) -> None:
        super().set_config(key, value, update)
        if key == "generation_kwargs" and "until" in value:
            self._our_stops = None

    def meet(self, model: Any, chat_template: Callable[..., Any] | None) -> None:
        """Fit the requests to the model that will get them, or stop if it cannot answer them."""
        backend = Backend(model, self.options, chat_template)
        if backend != self.backend:
            self.backend, self._blocks, self._warned = backend, BlockWatch(backend), set()
        if self.OUTPUT_TYPE != "generate_until":
            preflight.require_likelihoods(self.config.task, backend)
            return
        # Ours keep a base model from running on. They would cut a chat model's reasoning, or its restating.
        if self._our_stops:
            self.config.generation_kwargs["until"] = [NO_STOP] if chat_template else self._our_stops
        preflight.require_room(self.config.task, backend, self.config.generation_kwargs)

    def check_requests(self, requests: Sequence[Any]) -> None:
        arguments = [request.args[:2] for request in requests]
        self._warn_once(preflight.warnings(self.backend, arguments, self.scorer.bare_text))

    def whole_replies(self, prompts: Sequence[Any], contents: Sequence[Any]) -> list[str]:
        """The replies as text, each showing by itself whether its reasoning is unfinished."""
        replies, warnings = self._blocks.marked(prompts, list(map(reply_text, contents)))
        self._warn_once(warnings)
        return replies

    def _warn_once(self, warnings: dict[str, str]) -> None:
        for topic, warning in warnings.items():
            if topic not in self._warned:
                self._warned.add(topic)
                logger.warning(f"{self.config.task}: {warning}")

    def build_all_requests(self, **arguments: Any) -> None:
        if self.options.demos and self.config.num_fewshot:
            raise TomTasksError("tom_demos brings its own examples. Drop --num_fewshot, or tom_demos.")
        self.meet(evaluated_model(), arguments.get("chat_template"))
        # lm-eval's request cache ignores data and options, and would score old prompts as new ones.
        super().build_all_requests(**{**arguments, "cache_requests": False, "rewrite_requests_cache": False})
        if self.scorer.instrument and not self._predict_only:
            self._load_instrument(self.scorer.instrument)
        self._warned.discard("window")  # these prompts are not the ones of a method's first calls
        self.check_requests(self.instances)

    def _load_instrument(self, kind: str) -> None:
        try:
            self._instrument = INSTRUMENTS[kind](self.options)
        except TomTasksError as error:
            left_out = [name for name in self._declared if name in self.scorer.needs_instrument]
            logger.warning(f"{self.config.task}: leaving out {', '.join(left_out)}, because {error}.")
            self._report([name for name in self._declared if name not in left_out])
            # Loggers look up every listed metric in the results.
            self.config.metric_list = [m for m in self.config.metric_list if m["metric"] not in left_out]
        else:
            setattr(self.provenance, kind, self._instrument.name)

    def apply_filters(self) -> None:
        if self.OUTPUT_TYPE == "generate_until":
            asked = [(request.args[0], content) for request in self.instances for content in request.resps]
            replies = iter(self.whole_replies(*zip(*asked, strict=True)))
            for request in self.instances:
                request.resps = [next(replies) for _ in request.resps]
        super().apply_filters()
        if self._instrument:
            self._measurements = self._instrument.measure(self.instances)

    def process_results(self, doc: Question, results: list[Any]) -> dict[str, Any]:
        if self._predict_only:
            return {"bypass": None}
        response = response_of(self.OUTPUT_TYPE, results)
        judgement = self.scorer.judge(doc, response, self._measurements.get(doc["question_id"]))
        return DocumentResult(judgement, self._metrics)

    def aggregation(self) -> dict[str, Any]:
        return super().aggregation() if self._predict_only else self._aggregations

    def _warn_about_replies(self, judgements: list[Judgement]) -> None:
        if warning := diagnose(judgements, self.backend.chat_template is not None):
            logger.warning(f"{self.config.task}: {warning}")

    def dump_config(self) -> dict[str, Any]:
        config = super().dump_config()
        return {**config, "metadata": {**config["metadata"], **self.provenance.as_metadata()}}
