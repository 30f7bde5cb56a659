"""What running a method costs: its time beside the same requests as two plain batches, and its memory.

Run it with OpenToM in the cache, or with TOM_TASKS_DATA naming a folder that holds it.
"""

import contextlib
import io
import logging
import resource
import tempfile
import time
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from typing import Any
from unittest.mock import patch

from lm_eval.api.instance import Instance
from lm_eval.api.model import LM

from tom_tasks.cli import main as tom_tasks
from tom_tasks.models.spec import ModelSpec

MODEL = {"pretrained": "HuggingFaceTB/SmolLM2-135M", "dtype": "float32"}
TIMED = [
    "--method=cot",
    "--tasks=opentom",
    "--limit=69",
    "--first_max_gen_toks=64",
    "--gen_kwargs=max_gen_toks=32",
]
REPEATS = 2


class Scripted(LM):
    """Its reasoning is as long as the budget allows, and differs for each question."""

    def generate_until(self, requests: list[Instance]) -> list[str]:
        return [request.doc.get("target") or f"{request.doc_id} {'Hm. ' * 256}" for request in requests]

    loglikelihood = loglikelihood_rolling = None


@contextlib.contextmanager
def loaded(model: LM) -> Iterator[None]:
    """The command gets this model, so that loading it is not timed."""
    logging.disable(logging.WARNING)
    with patch.object(ModelSpec, "load", return_value=model), contextlib.redirect_stdout(io.StringIO()):
        yield


def run(*flags: str) -> None:
    if tom_tasks(["run", *flags]):
        raise SystemExit(1)


def time_on_hf_prefix() -> tuple[float, float]:
    """The best seconds of the whole command, data and scoring included, and of its requests alone."""
    model = ModelSpec("hf-prefix", MODEL, batch_size="8", device="cpu").load()
    whole, plain = [], []
    for _ in range(REPEATS):
        with loaded(model), patch.object(model, "generate_until", wraps=model.generate_until) as spy:
            start = time.perf_counter()
            run(*TIMED)
            whole.append(time.perf_counter() - start)
        sent: list[Any] = [request for call in spy.call_args_list for request in call.args[0]]
        batches = [[r for r in sent if r.args[1]["max_gen_toks"] == budget] for budget in (64, 32)]
        start = time.perf_counter()
        for batch in batches:
            model.generate_until(batch)
        plain.append(time.perf_counter() - start)
    return min(whole), min(plain)


def memory_on_all_of_opentom() -> float:
    with loaded(Scripted()), tempfile.TemporaryDirectory() as folder:
        run("--method=cot", "--tasks=opentom", f"--output_path={folder}", "--log_samples")
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024


def main() -> None:
    with ProcessPoolExecutor(1, get_context("spawn")) as fresh_process:
        megabytes = fresh_process.submit(memory_on_all_of_opentom).result()
    whole, plain = time_on_hf_prefix()
    print(f"cot on all of opentom, with its samples logged: {megabytes:.0f} MB (target: under 2,000)")
    print(f"cot {whole:.1f} s, two plain batches {plain:.1f} s: {whole / plain:.2f} (target: at most 1.2)")


if __name__ == "__main__":
    main()
