"""Scripted models, and a quick way to run our tasks through lm-eval."""

import hashlib
import json
import os
import shutil
import tempfile
from dataclasses import replace
from functools import partial
from pathlib import Path

import lm_eval
import pytest
from lm_eval.api.model import LM
from lm_eval.loggers import EvaluationTracker
from lm_eval.tasks import TaskManager

from tests.ranks import in_two_processes
from tom_tasks import include_path
from tom_tasks.metrics.baseline_scores import baselines
from tom_tasks.metrics.scoring import score
from tom_tasks.registry import benchmarks
from tom_tasks.utils.download import cache_folder, cached_path
from tom_tasks.utils.files import find_file
from tom_tasks.utils.writing import write_whole

SHARED = Path(__file__).resolve().parents[2] / "shared"
EMBEDDER = "sentence-transformers/all-MiniLM-L6-v2"
RANKS = int(os.environ.get("TOM_TASKS_TEST_RANKS", "1"))  # 2 splits each evaluation over two processes
REAL_MODEL = "HuggingFaceTB/SmolLM2-135M"
# What is optional for a new benchmark, such as an export or a sizes.csv, is required of these.
FIRST_NINE = ("bigtom", "exploretom", "fantom", "hitom", "mmtom_qa", "opentom", "tinytom", "tombench", "tomi")
EXPORTED = [task for benchmark in benchmarks().values() for task in benchmark.exported]
GENERATIVE = [task for b in benchmarks().values() for task in b.exported if b.scorer_of(task).is_generative]
SHEETS = [task for task in GENERATIVE if task.startswith(FIRST_NINE)]  # those with a conformance sheet

# Every benchmark's sample in one folder, laid out as TOM_TASKS_DATA expects.
_samples = tempfile.TemporaryDirectory()
SAMPLE_FOLDER = Path(_samples.name)
for benchmark in benchmarks().values():
    shutil.copytree(benchmark.folder / "sample", SAMPLE_FOLDER / benchmark.name)

needs_shared = pytest.mark.skipif(not SHARED.is_dir(), reason="its replies may not be published")

_fetched = tempfile.TemporaryDirectory()
_USERS_CACHE = str(cache_folder())  # each test gets an empty one


def real_data(task):
    """A folder with the released files of a task's benchmark. The test is skipped if they are not at hand."""
    (benchmark,) = (benchmark for benchmark in benchmarks().values() if task in benchmark.definitions)
    if (SHARED / "data" / benchmark.name).is_dir():
        return SHARED / "data"
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("TOM_TASKS_CACHE", _USERS_CACHE)
        for file in benchmark.files:
            if not cached_path(file):
                pytest.skip(f"run `tom-tasks data {benchmark.name} --fetch` first")
            write_whole(Path(_fetched.name, file.path), find_file(file, None).content)
    return Path(_fetched.name)


class ScriptedLM(LM):
    """`reply(request)` and `likelihood(request)` see lm-eval's request, with its `args` and `doc`."""

    def __init__(self, reply=None, likelihood=None):
        super().__init__()
        self.reply, self.likelihood, self.requests = reply or gold_reply, likelihood or prefers_gold, []

    def generate_until(self, requests):
        return self._answer("generate_until", requests, self.reply)

    def loglikelihood(self, requests):
        return self._answer("loglikelihood", requests, lambda request: (self.likelihood(request), False))

    def loglikelihood_rolling(self, requests):
        raise NotImplementedError

    def _answer(self, kind, requests, script):
        answers = []
        for request in requests:
            self.requests.append(request)
            answers.append(script(request))
            self.cache_hook.add_partial(kind, request.args, answers[-1])
        return answers

    @property
    def prompts(self):
        return [request.args[0] for request in self.requests]

    @property
    def tokenizer_name(self):
        return "scripted"

    def apply_chat_template(self, chat_history, add_generation_prompt=True):
        return "".join(f"<{turn['role']}>{turn['content']}" for turn in chat_history) + "<assistant>"


def gold_reply(request):
    return request.doc["target"]


def prefers_gold(request):
    """Slightly: in sum for labels and letters, per character for sentences and places."""
    doc = request.doc
    by_length = doc["kind"] in ("belief_choice", "loc_fine", "room", "container", "ending") or (
        request.task_name.startswith(("tomi", "hitom", "bigtom", "tombench"))
    )
    return (-1.0 if request.idx == doc["gold"] else -1.01) * (
        len(request.args[1].strip()) if by_length else 1
    )


def chance(*parts):
    """A number in [0, 1) that depends on `parts` alone."""
    return int(hashlib.sha256(repr(parts).encode()).hexdigest()[:8], 16) / 16**8


def task_manager(data="sample", include=None, **metadata):
    """`include` is a folder of the user's own YAML."""
    metadata = {"tom_data": str(data), "tom_embedder": EMBEDDER, **metadata}
    paths = [include_path(), *filter(None, [include])]
    return TaskManager(include_path=paths, include_defaults=False, metadata=metadata)


def evaluate(tasks, model=None, data="sample", metadata=None, include=None, ranks=RANKS, **arguments):
    model = model or ScriptedLM()
    run = partial(
        lm_eval.simple_evaluate,
        model=model,
        tasks=[tasks] if isinstance(tasks, str) else tasks,
        task_manager=task_manager(data, include, **(metadata or {})),
        **arguments,
    )
    return run() if ranks == 1 else in_two_processes(model, run)


def scores(results, task, errors=False):
    named = {
        key.removesuffix(",none"): value for key, value in results["results"][task].items() if "," in key
    }
    if errors:
        return {name: named[f"{name}_stderr"] for name in named if "_stderr" not in name}
    return {name: value for name, value in named.items() if "_stderr" not in name}


def conformance_sheet(task):
    return json.loads((SHARED / "conformance" / f"{task}.json").read_text())


def sheet_model(sheet):
    """Looks each reply up by its prompt, so a wrong prompt is a KeyError."""
    return ScriptedLM(lambda r: sheet["replies"][hashlib.sha256(r.args[0].encode()).hexdigest()[:16]])


def guesser(skill, seed=0):
    """Right with about this chance; otherwise it gives the first option, in a form that divides the readings."""

    def lucky(request):
        return chance(seed, request.doc["question_id"]) < skill

    def reply(request):
        return request.doc["target"] if lucky(request) else f"**{[*request.doc['choices'], 'Nobody'][0]}**"

    return ScriptedLM(reply, lambda r: prefers_gold(r) if lucky(r) else -chance(seed, r.args))


def log_run(folder, tasks, model=None, name="org/model", revision=None, metadata=None, **arguments):
    """Evaluate, and write the files that `lm_eval --output_path folder --log_samples` would."""
    model_args = {"pretrained": name, "api_key": "sk-secret", **({"revision": revision} if revision else {})}
    model_args |= arguments.pop("model_args", {})
    tracker = EvaluationTracker(output_path=str(folder))
    metadata = {**model_args, "tom_tokenizer": REAL_MODEL, **(metadata or {})}
    results = evaluate(
        tasks, model, metadata=metadata, model_args=model_args, evaluation_tracker=tracker, **arguments
    )
    samples = results.pop("samples", None)
    tracker.save_results_aggregated(results=results, samples=samples)
    for task in samples or ():
        tracker.save_results_samples(task_name=task, samples=samples[task])
    return results


def load_task(name, data="sample", **metadata):
    return task_manager(data, **metadata).load([name])["tasks"][name]


def scored(task, responses, questions=None, reading="robust"):
    """The scores of these responses, without a run."""
    return score(replace(task.rules, reading=reading), questions or task.questions, list(responses)).scores()


def shown_baselines(name):
    """The report's baseline rows on the real data, as it rounds them."""
    task = load_task(name, real_data(name))
    found = baselines(task.benchmark, task.rules, task.questions)
    return {policy: {metric: round(100 * x, 1) for metric, x in row.items()} for policy, row in found.items()}


def our_warnings(caplog):
    """Those about the model and its replies, and not about the data, the number of questions or resuming."""
    ours = (record.getMessage() for record in caplog.records if record.name.startswith("tom_tasks"))
    usual = ("is not the release", "rests on too little", "If this run is stopped")
    return [text for text in ours if not any(words in text for words in usual)]
