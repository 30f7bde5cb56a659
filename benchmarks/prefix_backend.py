"""Times `hf-prefix` beside stock `hf` and llama.cpp on a task's real requests. docs/performance.md has the method.

python benchmarks/prefix_backend.py fantom_short --limit 28 --max-gen-toks 32
"""

import argparse
import hashlib
import json
import multiprocessing
import platform
import sys
import threading
import time
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from contextlib import contextmanager
from dataclasses import asdict, dataclass
from importlib.metadata import version
from pathlib import Path
from statistics import median
from typing import Any

import llama_server
import psutil
import torch
import transformers
from lm_eval.api.instance import Instance
from lm_eval.models.huggingface import HFLM
from lm_eval.models.utils import postprocess_generated_text
from lm_eval.utils import simple_parse_args_string

from tom_tasks.backends.hf_prefix.model import PrefixHFLM
from tom_tasks.backends.hf_prefix.tree import depth_first
from tom_tasks.harness.catalog import task_manager
from tom_tasks.harness.prompts import Prompter
from tom_tasks.models.backend import Backend

STOCK, PREFIX, CONTINUOUS, LLAMA = "hf", "hf-prefix", "generate_batch", "llama.cpp"
REFERENCE_BATCH_SIZE = 8
BUSY_CORES = 0.1
SAMPLING_SECONDS = 0.05
SIZES = (
    *("vocab_size", "hidden_size", "intermediate_size", "num_hidden_layers", "max_position_embeddings"),
    *("num_attention_heads", "num_key_value_heads", "head_dim", "bos_token_id", "eos_token_id"),
)


@dataclass(frozen=True)
class Workload:
    model: str
    as_gemma3: bool
    dtype: str
    device: str
    threads: int
    gguf: str | None
    kind: str
    requests: list[tuple[Any, ...]]


@dataclass(frozen=True)
class Run:
    backend: str
    batch_size: int
    seconds: float
    peak_mib: float
    other_cores: float
    """How many cores other processes kept busy, on average."""
    answers: list[Any]


def load_workload(options: argparse.Namespace) -> Workload:
    task = task_manager().load([options.task])["tasks"][options.task]
    prompter = Prompter(task, Backend(None, task.options))
    questions = task.questions[: options.limit]
    instances = [
        own for number, question in enumerate(questions) for own in prompter.instances(question, number)
    ]
    kind = instances[0].request_type
    requests = []
    for number, instance in enumerate(instances):
        context, rest = instance.args
        if options.unshared:
            context = f"{number}. {context}"
        if kind == "generate_until" and options.max_gen_toks:
            rest = rest | {"max_gen_toks": options.max_gen_toks}
        if kind == "generate_until":
            rest = rest | simple_parse_args_string(options.gen_kwargs)
        requests.append((context, rest))
    machine = (options.dtype, options.device, options.threads)
    return Workload(options.model, options.as_gemma3, *machine, options.gguf, kind, requests)


def generate_batch(lm: HFLM, requests: list[Instance]) -> list[str]:
    """transformers' continuous batching with block sharing. It has no stop strings, so we cut afterwards."""
    settings = requests[0].args[1]
    outputs = lm.model.generate_batch(
        [lm.tok_encode(request.args[0]) for request in requests],
        transformers.GenerationConfig(
            max_new_tokens=settings["max_gen_toks"], do_sample=False, eos_token_id=lm.eot_token_id
        ),
        transformers.ContinuousBatchingConfig(page_size=32, num_blocks=512, max_batch_tokens=256),
        warmup=False,
    )
    replies = [lm.tok_decode(output.generated_tokens) for output in outputs.values()]
    return [postprocess_generated_text(reply, settings["until"], None) for reply in replies]


def others_cpu_seconds() -> float:
    machine = psutil.cpu_times()
    return machine.user + machine.nice + machine.system - time.process_time()


@contextmanager
def resident_bytes() -> Iterator[list[int]]:
    """Samples, because the system's own high-water mark is set while the weights load."""
    process, done = psutil.Process(), threading.Event()
    samples = [process.memory_info().rss]

    def watch() -> None:
        while not done.wait(SAMPLING_SECONDS):
            samples.append(process.memory_info().rss)

    threading.Thread(target=watch, daemon=True).start()
    try:
        yield samples
    finally:
        done.set()


def random_gemma3(workload: Workload) -> Any:
    """Five layers with a window of 512 tokens to each full one, as in Gemma 3 270M and 1B."""
    sizes = transformers.AutoConfig.from_pretrained(workload.model).to_dict()
    config = transformers.Gemma3TextConfig(
        **{name: sizes[name] for name in SIZES}, sliding_window=512, tie_word_embeddings=True
    )
    torch.manual_seed(0)
    model = transformers.AutoModelForCausalLM.from_config(config, dtype=workload.dtype)
    return model.to(workload.device).eval()


def load_backend(workload: Workload, backend: str, batch_size: int) -> HFLM:
    torch.set_num_threads(workload.threads)
    transformers.logging.disable_progress_bar()
    return (PrefixHFLM if backend == PREFIX else HFLM)(
        random_gemma3(workload) if workload.as_gemma3 else workload.model,
        tokenizer=workload.model,
        dtype=workload.dtype,
        device=workload.device,
        batch_size=batch_size,
    )


def measure_llama(workload: Workload, slots: int) -> Run:
    tokenizer = transformers.AutoTokenizer.from_pretrained(workload.model)
    settings = workload.requests[0][1]
    with llama_server.serving(Path(workload.gguf or ""), workload.threads, slots) as (address, pid):
        server = psutil.Process(pid)
        llama_server.generate(address, [tokenizer.encode("Warm up")], settings | {"max_gen_toks": 2}, slots)
        others_before, start = others_cpu_seconds() - sum(server.cpu_times()[:2]), time.perf_counter()
        prompts = [tokenizer.encode(context) for context, _ in workload.requests]
        answers = llama_server.generate(address, prompts, settings, slots)
        seconds = time.perf_counter() - start
        others = others_cpu_seconds() - sum(server.cpu_times()[:2]) - others_before
        return Run(
            LLAMA, slots, seconds, server.memory_info().rss / 2**20, max(0.0, others) / seconds, answers
        )


def measure(workload: Workload, backend: str, batch_size: int) -> Run:
    if backend == LLAMA:
        return measure_llama(workload, batch_size)
    lm = load_backend(workload, backend, batch_size)
    lm.generate_until([Instance("generate_until", {}, ("Warm up", {"max_gen_toks": 2}), 0)], True)
    requests = [Instance(workload.kind, {}, arguments, 0) for arguments in workload.requests]
    others_before, start = others_cpu_seconds(), time.perf_counter()
    with resident_bytes() as resident:
        if backend == CONTINUOUS:
            answers = generate_batch(lm, requests)
        else:
            answers = getattr(lm, workload.kind)(requests, disable_tqdm=True)
    seconds = time.perf_counter() - start
    other_cores = max(0.0, others_cpu_seconds() - others_before) / seconds
    peak = torch.cuda.max_memory_allocated(lm.device) if lm.device.type == "cuda" else max(resident)
    return Run(backend, batch_size, seconds, peak / 2**20, other_cores, answers)


def run_or_reuse(workload: Workload, backend: str, batch_size: int, folder: Path | None) -> Run:
    """Each run gets a process of its own, so that its peak memory is its own."""
    identity = json.dumps([asdict(workload), versions()], sort_keys=True).encode()
    saved = folder and folder / f"{hashlib.sha256(identity).hexdigest()[:12]}-{backend}-{batch_size}.json"
    if saved and saved.exists():
        return Run(**json.loads(saved.read_text()))
    with ProcessPoolExecutor(1, multiprocessing.get_context("forkserver")) as process:
        run = process.submit(measure, workload, backend, batch_size).result()
    print(f"Finished {backend}, batch size {batch_size or '-'}: {run.seconds:.1f} s", file=sys.stderr)
    if saved:
        saved.parent.mkdir(parents=True, exist_ok=True)
        saved.write_text(json.dumps(asdict(run)))
    return run


def versions() -> str:
    return ", ".join(f"{name} {version(name)}" for name in ("lm_eval", "transformers", "torch"))


def describe_ceiling(workload: Workload, answers: list[Any]) -> str:
    """The speed-up if every token cost the same, and neither backend computed any padding."""
    tokenizer = transformers.AutoTokenizer.from_pretrained(workload.model)
    if workload.kind == "generate_until":
        inputs = [tokenizer.encode(context) for context, _ in workload.requests]
        replies = sum(len(tokenizer.encode(answer, add_special_tokens=False)) for answer in answers)
    else:  # stock `hf` already runs requests that differ only in their last token once
        inputs = list({tuple(tokenizer.encode("".join(pair))[:-1]) for pair in workload.requests})
        replies = 0
    total = sum(map(len, inputs))
    distinct = total - sum(branch.shared for branch in depth_first(inputs))
    ceiling = (total + replies) / (distinct + replies)
    return f"Ceiling: {ceiling:.1f}x ({total} input tokens, {distinct} distinct; {replies} reply tokens)"


def describe_agreement(run: Run, reference: Run) -> str:
    pairs = list(zip(run.answers, reference.answers, strict=True))
    if isinstance(run.answers[0], str):
        same = sum(ours == theirs for ours, theirs in pairs)
        return f"{same}/{len(pairs)} identical, {sum(not reply.strip() for reply in run.answers)} empty"
    gap = max(abs(ours[0] - theirs[0]) for ours, theirs in pairs)
    same = sum(ours[1] == theirs[1] for ours, theirs in pairs)
    return f"largest gap {gap:.1e}, {same}/{len(pairs)} greedy flags identical"


def report(task: str, workload: Workload, runs: list[Run]) -> None:
    best = min((run for run in runs if run.backend == STOCK), key=lambda run: run.seconds)
    model = f"a random Gemma 3 of the size of {workload.model}" if workload.as_gemma3 else workload.model
    print(f"{task}: {len(workload.requests)} {workload.kind} requests, {model} in {workload.dtype}")
    print(f"{workload.device}, {workload.threads} threads, {platform.machine()}; {versions()}")
    print(describe_ceiling(workload, best.answers))
    print("backend         batch  seconds  speed-up  peak MiB  other cores  against the fastest hf")
    for run in runs:
        print(
            f"{run.backend:<15} {run.batch_size or '-':>5} {run.seconds:8.1f} "
            f"{best.seconds / run.seconds:8.2f}x {run.peak_mib:9.0f} {run.other_cores:12.2f}  "
            f"{describe_agreement(run, best)}"
        )
    ours = [run.seconds for run in runs if run.backend == PREFIX]
    print(
        f"{PREFIX}, median of {len(ours)} runs: {median(ours):.1f} s, {best.seconds / median(ours):.2f}x "
        f"({best.seconds / max(ours):.2f}x to {best.seconds / min(ours):.2f}x)"
    )
    if peers := [run.seconds for run in runs if run.backend == LLAMA]:
        print(
            f"{PREFIX} against the fastest {LLAMA}: {min(peers) / median(ours):.2f}x "
            f"({min(peers) / max(ours):.2f}x to {min(peers) / min(ours):.2f}x)"
        )
    if any(run.other_cores > BUSY_CORES for run in runs):
        print("Other processes were busy during a run, so its time is not to be trusted.")


def positive(text: str) -> int:
    if int(text) < 1:
        raise argparse.ArgumentTypeError(f"must be 1 or more, not {text}")
    return int(text)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("task", help="one of this pack's tasks")
    parser.add_argument("--limit", type=positive, help="the first N questions (default: all)")
    parser.add_argument("--max-gen-toks", type=positive, help="the reply budget (default: the task's)")
    parser.add_argument("--gen-kwargs", default="", help="as lm-eval takes them: repetition_penalty=1.1")
    parser.add_argument("--batch-sizes", type=positive, nargs="+", default=[1, 4, 8, 16], help="for hf")
    parser.add_argument("--unshared", action="store_true", help="number the prompts, so none share a prefix")
    parser.add_argument("--continuous-batching", action="store_true", help="also time generate_batch")
    parser.add_argument("--gguf", help="also time llama-server, on this float32 copy of the model")
    parser.add_argument("--slots", type=positive, nargs="+", default=[1, 4, 8], help="for llama-server")
    parser.add_argument(
        "--keep", type=Path, help="a folder in which to save and reuse all but hf-prefix runs"
    )
    parser.add_argument("--model", default="HuggingFaceTB/SmolLM2-135M")
    parser.add_argument("--as-gemma3", action="store_true", help="a random Gemma 3 of the model's size")
    parser.add_argument("--dtype", default="float32")
    parser.add_argument("--device", default="cpu")
    parser.add_argument("--threads", type=positive, default=torch.get_num_threads())
    options = parser.parse_args()

    multiprocessing.set_forkserver_preload([PrefixHFLM.__module__])  # import torch once for all runs
    try:
        workload = load_workload(options)
    except KeyError as error:
        parser.error(f"{error}: name a single task of this pack, such as fantom_short")
    if options.continuous_batching and workload.kind != "generate_until":
        parser.error("--continuous-batching needs a generative task: generate_batch cannot score a text")
    if options.gguf and (workload.kind != "generate_until" or options.dtype != "float32"):
        parser.error("--gguf needs a generative task, in float32: llama-server cannot score a text")
    rivals = [(STOCK, size) for size in options.batch_sizes] + [(CONTINUOUS, 0)] * options.continuous_batching
    rivals += [(LLAMA, slots) for slots in options.slots if options.gguf]
    # A shared machine's speed drifts, and a short run feels it most: ours runs before and after each rival.
    runs = [run_or_reuse(workload, PREFIX, REFERENCE_BATCH_SIZE, None)]
    for backend, batch_size in rivals:
        runs.append(run_or_reuse(workload, backend, batch_size, options.keep))
        runs.append(run_or_reuse(workload, PREFIX, REFERENCE_BATCH_SIZE, None))
    report(options.task, workload, runs)


if __name__ == "__main__":
    main()
