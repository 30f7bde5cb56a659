"""Times our backends beside the stock ones, on real questions. README.md beside it has the method.

python benchmarks/backends.py cpu
python benchmarks/backends.py gpu --only greedy
"""

import argparse
import multiprocessing
import random
import time
from concurrent.futures import ProcessPoolExecutor
from importlib.metadata import version
from importlib.util import find_spec
from typing import Any, NamedTuple

import random_models
import torch
import transformers
from lm_eval.api.instance import Instance

from tom_tasks.backends.hf_prefix.model import PrefixHFLM
from tom_tasks.harness.catalog import task_manager
from tom_tasks.harness.prompts import Prompter
from tom_tasks.metrics.question import story_of
from tom_tasks.models.backend import Backend

REAL_MODEL = "HuggingFaceTB/SmolLM2-135M"
REPLY_TOKENS = 32
SAMPLED = {"do_sample": True, "temperature": 0.6, "top_p": 0.95, "top_k": 20}  # as Qwen 3 recommends
VOTES = 5
MACHINES = {"cpu": {"device": "cpu", "dtype": "float32"}, "gpu": {"device": "cuda", "dtype": "bfloat16"}}


class Case(NamedTuple):
    work: str
    task: str
    stories: int
    ours: str
    peers: list[str]
    """`hf:8` is `hf` at batch size 8. All others run with their defaults."""
    model: str = REAL_MODEL


CASES = {
    "cpu": [
        Case("likelihood", "fantom_short_mc", 1, "vllm-prefix", ["vllm"]),
        Case("likelihood", "fantom_short_mc", 5, "vllm-prefix", ["vllm"]),
        Case("likelihood", "tomi_mc", 5, "vllm-prefix", ["vllm"]),
        Case("likelihood", "tomi_mc", 40, "vllm-prefix", ["vllm"]),
        Case("likelihood", "fantom_short_mc", 5, "hf-prefix", ["hf:1"]),
        Case("greedy", "fantom_short", 2, "hf-prefix", ["vllm", "hf:8"]),
        Case("greedy", "fantom_short", 16, "hf-prefix", ["vllm"]),
        Case("greedy", "opentom", 2, "hf-prefix", ["vllm", "hf:16"]),
        Case("greedy", "opentom", 12, "hf-prefix", ["vllm"]),
        Case("sampled", "opentom", 1, "hf-prefix", ["vllm"]),
        Case("sampled", "fantom_short", 5, "hf-prefix", ["vllm"]),
        *(
            Case("greedy", "fantom_short", 2, "hf-prefix", ["hf:1", "hf:8"], f"{family}-small")
            for family in ("qwen3.5", "lfm2", "granite4", "nemotron-h")
        ),
    ],
    "gpu": [
        Case("likelihood", "fantom_short_mc", 10, "hf-prefix", ["hf:8", "hf:32"], "llama-8b"),
        Case("likelihood", "fantom_short_mc", 100, "hf-prefix", ["hf:32"], "llama-8b"),
        Case("likelihood", "tomi_mc", 200, "hf-prefix", ["hf:64"], "llama-8b"),
        Case("greedy", "fantom_short", 5, "hf-prefix", ["hf:64"], "llama-8b"),
        Case("greedy", "fantom_short", 60, "hf-prefix", ["hf:64"], "llama-8b"),
        Case("greedy", "opentom", 40, "hf-prefix", ["hf:128"], "llama-8b"),
        Case("sampled", "opentom", 8, "hf-prefix", ["hf:128"], "llama-8b"),
        Case("greedy", "fantom_short", 40, "hf-prefix", ["hf:64"], "qwen3.5-4b"),
        Case("greedy", "fantom_short", 60, "hf-prefix", ["hf:128"], "lfm2-1b"),
    ],
}


def requests_of(case: Case, seed: int) -> list[tuple[Any, ...]]:
    """All that the task asks about a random draw of its stories."""
    task = task_manager().load([case.task])["tasks"][case.task]
    prompter = Prompter(task, Backend(None, task.options))
    stories = set(random.Random(seed).sample(sorted(set(map(story_of, task.questions))), case.stories))
    questions = [question for question in task.questions if story_of(question) in stories]
    requests = [one.args for at, question in enumerate(questions) for one in prompter.instances(question, at)]
    if case.work == "likelihood":
        return requests
    changes = {"max_gen_toks": REPLY_TOKENS} | (SAMPLED if case.work == "sampled" else {})
    repeats = VOTES if case.work == "sampled" else 1
    return [(prompt, settings | changes) for prompt, settings in requests for _ in range(repeats)]


def load(backend: str, model: str, device: str, dtype: str, tokenizer: str) -> Any:
    name, _, batch_size = backend.partition(":")
    if name.startswith("vllm"):
        from lm_eval.models.vllm_causallms import VLLM

        from tom_tasks.backends.vllm_prefix import PrefixVLLM

        engine = PrefixVLLM if name == "vllm-prefix" else VLLM
        return engine(model, dtype=dtype, max_length=4096, enforce_eager=device == "cpu")

    from lm_eval.models.huggingface import HFLM

    transformers.logging.disable_progress_bar()
    if model in random_models.SHAPES:
        vocabulary = len(transformers.AutoTokenizer.from_pretrained(tokenizer))
        model = random_models.build(model, vocabulary, dtype, device)
    loader = PrefixHFLM if name == "hf-prefix" else HFLM
    return loader(model, tokenizer=tokenizer, dtype=dtype, device=device, batch_size=int(batch_size or 1))


def measure(
    backend: str, case: Case, requests: list[tuple[Any, ...]], machine: dict[str, str]
) -> tuple[float, list[Any]]:
    lm = load(backend, case.model, **machine)
    kind = "loglikelihood" if case.work == "likelihood" else "generate_until"
    # Another text wakes the kernels up, and leaves the caches cold.
    warm_up = ("Warm up " * 50, requests[0][1])
    getattr(lm, kind)([Instance(kind, {}, warm_up, 0)], disable_tqdm=True)
    instances = [Instance(kind, {}, arguments, 0) for arguments in requests]
    start = time.perf_counter()
    answers = getattr(lm, kind)(instances, disable_tqdm=True)
    return time.perf_counter() - start, answers


def in_own_process(*arguments: Any) -> tuple[float, list[Any]]:
    with ProcessPoolExecutor(1, multiprocessing.get_context("forkserver")) as process:
        return process.submit(measure, *arguments).result()


def agreement(case: Case, ours: list[Any], theirs: list[Any]) -> str:
    pairs = list(zip(ours, theirs, strict=True))
    if case.work == "likelihood":
        gap = max(abs(one[0] - other[0]) for one, other in pairs)
        return f"largest gap {gap:.0e}, {sum(one[1] != other[1] for one, other in pairs)} greedy flags differ"
    if case.work == "sampled":
        return f"mean length {sum(map(len, ours)) / len(ours):.0f} against {sum(map(len, theirs)) / len(ours):.0f}"
    return f"{sum(one == other for one, other in pairs)} replies equal"


def compare(case: Case, seed: int, machine: dict[str, str]) -> None:
    """A shared machine's speed drifts, so ours runs before and after its peers."""
    requests = requests_of(case, seed)
    before, answers = in_own_process(case.ours, case, requests, machine)
    peers = {peer: in_own_process(peer, case, requests, machine) for peer in case.peers}
    after, _ = in_own_process(case.ours, case, requests, machine)
    ours = (before + after) / 2
    for peer, (seconds, theirs) in peers.items():
        cells = [
            *(case.work, case.model.split("/")[-1], case.task, len(requests)),
            f"{case.ours} {before:.1f} s, {after:.1f} s",
            f"{peer} {seconds:.1f} s",
            f"{seconds / ours:.1f}x",
            agreement(case, answers, theirs),
        ]
        print("|", " | ".join(map(str, cells)), "|", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("machine", choices=MACHINES)
    parser.add_argument(
        "--only", nargs="+", default=[], help="words that a case must have, such as greedy opentom"
    )
    parser.add_argument("--seed", type=int, default=1, help="draws the stories; the code was tuned on 0")
    parser.add_argument(
        "--tokenizer", default=random_models.TOKENIZER, help="its name, or a folder with a copy"
    )
    options = parser.parse_args()

    multiprocessing.set_forkserver_preload([PrefixHFLM.__module__])  # import torch once for all runs
    print(", ".join(f"{name} {version(name)}" for name in ("lm_eval", "transformers", "torch")))
    print(f"{torch.get_num_threads()} threads")
    for case in CASES[options.machine]:
        if not set(options.only) <= {*map(str, case), *case.peers}:
            continue
        if "vllm" in case.peers and not find_spec("vllm"):
            print(f"{case.work} on {case.task} is left out, since vLLM is not installed.")
            continue
        compare(case, options.seed, MACHINES[options.machine] | {"tokenizer": options.tokenizer})


if __name__ == "__main__":
    main()
