"""What the pack itself costs on OpenToM, with a scripted model, against a plain exact_match task.

Run it with the release in the cache, or with TOM_TASKS_DATA naming a folder that holds it.
"""

import json
import logging
import os
import resource
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path
from typing import Any

import datasets
import lm_eval
from lm_eval.api.model import LM
from lm_eval.api.task import ConfigurableTask

from tom_tasks.harness.catalog import task_manager
from tom_tasks.utils.files import find_file
from tom_tasks.yaml.opentom import pack as opentom

REPEATS = 2
REPLIES = [
    "{}",
    " {}.",
    "**{}**",
    "Given what each of them saw, I think the answer is {}.",
    "It is hard to say.",
]


class Scripted(LM):
    def generate_until(self, requests: list[Any]) -> list[str]:
        return [
            REPLIES[at % len(REPLIES)].format(request.doc["target"]) for at, request in enumerate(requests)
        ]

    loglikelihood = loglikelihood_rolling = None


def our_task(data: Path) -> Any:
    return task_manager({"tom_data": str(data)}).load(["opentom"])["tasks"]["opentom"]


def plain_task(data: Path) -> Any:
    def load(**_: Any) -> dict[str, Any]:
        return {"test": datasets.Dataset.from_list(json.loads((data / "documents.json").read_text()))}

    config = {
        "task": "plain",
        "custom_dataset": load,
        "test_split": "test",
        "doc_to_text": "prompt",
        "doc_to_target": "target",
        "generation_kwargs": {"until": ["\n\nQuestion:"]},
        "metric_list": [{"metric": "exact_match", "aggregation": "mean", "higher_is_better": True}],
    }
    return ConfigurableTask(config=config)


def measure(make_task: Any, data: Path) -> tuple[float, float, int]:
    """Seconds from loading to error bars, the process's peak megabytes, and the questions scored."""
    logging.disable(logging.WARNING)
    start = time.perf_counter()
    task = make_task(data)
    results = lm_eval.evaluate(
        lm=Scripted(), task_dict={"tasks": {task.config.task: task}}, log_samples=False
    )
    seconds = time.perf_counter() - start
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
    return seconds, peak, results["n-samples"][task.config.task]["effective"]


def write_data(folder: Path, copies: int) -> Path:
    (folder / "opentom").mkdir(parents=True)
    for file in opentom.BENCHMARK.files:
        stories = json.loads(find_file(file, os.environ.get("TOM_TASKS_DATA")).content)
        copied = {f"{key}-{copy}": value for copy in range(copies) for key, value in stories.items()}
        (folder / "opentom" / file.name).write_text(json.dumps(copied))
    return folder


def main() -> None:
    os.environ["TQDM_DISABLE"] = "1"
    logging.disable(logging.WARNING)
    with tempfile.TemporaryDirectory() as scratch:
        once, tenfold = write_data(Path(scratch, "once"), 1), write_data(Path(scratch, "tenfold"), 10)
        documents = our_task(once).questions
        (once / "documents.json").write_text(json.dumps(documents))
        cases = {
            "exact_match": (plain_task, once),
            "opentom": (our_task, once),
            "opentom x10": (our_task, tenfold),
        }
        measured: dict[str, list[tuple[float, float, int]]] = {name: [] for name in cases}
        for name in list(cases) * REPEATS:
            with ProcessPoolExecutor(1, get_context("spawn")) as fresh_process:
                measured[name].append(fresh_process.submit(measure, *cases[name]).result())
    best = {name: min(runs) for name, runs in measured.items()}
    for name, (seconds, peak, questions) in best.items():
        print(f"{name:<12} {questions:>7} questions {seconds:6.1f} s {peak:6.0f} MB")
    print(f"opentom / exact_match: {best['opentom'][0] / best['exact_match'][0]:.2f} (target: at most 1.2)")
    print(f"tenfold / once: {best['opentom x10'][0] / best['opentom'][0]:.2f} (target: at most 12)")


if __name__ == "__main__":
    main()
