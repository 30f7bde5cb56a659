"""Seconds and peak memory of each command and Python entry point, at one size and at ten times that.

python -m benchmarks.scaling
python -m benchmarks.scaling report-summary page --hitom_replies DIR
python -m benchmarks.scaling score --times 10

Run it from the repository's root, with TOM_TASKS_DATA naming a folder that holds the releases. Each job has a
fresh process, and the models are the tests' scripted ones. Seconds are the processor's, and include imports
unless the job times only a part of itself. A ratio well over 10 is a cost that grows faster than its job.
"""

# A child's peak memory is at least its parent's, so only the jobs import anything large.
import argparse
import json
import os
import resource
import shutil
import sys
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from functools import cache, partial
from itertools import cycle, islice
from multiprocessing import get_context
from pathlib import Path
from random import Random
from typing import Any, NamedTuple

Job = Callable[[], float | None]  # It returns its own seconds if only a part of it counts.

FORMS = ["{}", " {}.", "**{}**", "Given what each of them saw, I think it is {}.", "It is hard to say."]
REASONED = "Each of them saw only what happened before they left the room. " * 4 + "So the answer is {}."
FOR_ANY_KIND = "Yes: more full, less accessible and positive."  # to a prompt that comes without its question

# The jobs, each of which runs in a process of its own


def command(*arguments: object) -> None:
    from tom_tasks.cli import main

    if main([str(argument) for argument in arguments]):
        raise RuntimeError(f"tom-tasks {arguments} failed")


def reply_to(question: dict[str, Any], seed: str = "", forms: list[str] = FORMS) -> str:
    generator = Random(seed + question["question_id"])
    return generator.choice(forms).format(generator.choice([question["target"], *question["choices"]]))


def with_model(*arguments: object) -> None:
    """`infill` needs a model that retells and judges stories. The others get one that is often right."""
    import lm_eval.models  # noqa: F401 (an earlier registration would hide the built-in models)
    from lm_eval.api.registry import register_model

    from tests.explore.test_infill import Writer
    from tests.support import ScriptedLM

    class Guesser(ScriptedLM):
        def __init__(self, pretrained: str = "", **_: Any) -> None:
            super().__init__(
                lambda asked: reply_to(asked.doc, pretrained) if "choices" in asked.doc else FOR_ANY_KIND
            )

    Writer.asked = []
    register_model("scripted")(Writer if arguments[0] == "infill" else Guesser)
    command(*arguments, "--model", "scripted")


def write_replies(name: str, path: Path, data: Path | None = None) -> None:
    import tom_tasks

    with path.open("w") as file:
        for question in tom_tasks.load(name, data=data).questions:
            reply = reply_to(question, forms=[REASONED] if name == "hitom" else FORMS)
            print(json.dumps({"question_id": question["question_id"], "reply": reply}), file=file)


def closing_summary(folder: Path) -> float:
    from tom_tasks.runs.closing_summary import closing_summary
    from tom_tasks.runs.loading import load_runs

    return seconds_of(partial(closing_summary, load_runs([folder])))


def open_page(path: Path) -> float:
    """By the clock, until the first replies are drawn. The browser's memory is not counted."""
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
        start = time.perf_counter()
        page.goto(path.as_uri())
        page.wait_for_selector("article")
        return time.perf_counter() - start


def load_hard(stories: int) -> float:
    from tom_tasks.api.task import load

    return seconds_of(partial(load, "exploretom_hard", stories=stories))


def load_opentom(data: Path) -> None:
    import tom_tasks

    tom_tasks.load("opentom", data=data).as_dataset()


def judge(replies: int, as_reward: bool) -> float:
    import tom_tasks

    task = tom_tasks.load("opentom")
    questions = list(islice(cycle(task.questions), replies))
    names, texts = [question["question_id"] for question in questions], list(map(reply_to, questions))
    if as_reward:
        return seconds_of(partial(task.reward, [""] * replies, texts, names))
    return seconds_of(lambda: list(map(task.judge, names, texts)))


def evaluate(questions: int, in_trainer: bool) -> float:
    """On a tiny model with random weights."""
    from transformers import AutoTokenizer, Trainer, TrainingArguments

    from tests.api.test_training import tiny_model
    from tests.support import REAL_MODEL
    from tom_tasks import TomCallback, evaluate

    model, tokenizer = tiny_model(), AutoTokenizer.from_pretrained(REAL_MODEL)
    if not in_trainer:
        return seconds_of(partial(evaluate, model, tokenizer, "tomi_mc", limit=questions))
    tokenizer.pad_token = tokenizer.eos_token
    trainer = Trainer(model, TrainingArguments(new_path(), report_to=[]), processing_class=tokenizer)
    trainer.add_callback(TomCallback("tomi_mc", limit=questions))
    return seconds_of(partial(trainer.evaluate, [{"input_ids": [1, 2], "labels": [1, 2]}]))


def seconds_of(work: Callable[[], object]) -> float:
    start = time.process_time()
    work()
    return time.process_time() - start


# Measuring


def quietly(job: Job) -> tuple[float | None, float]:
    with Path(os.devnull).open("w") as nowhere:
        for stream in (sys.stdout, sys.stderr):
            os.dup2(nowhere.fileno(), stream.fileno())
    seconds = job()
    return seconds, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024


def measure(job: Job) -> tuple[float, float]:
    """Its seconds and its peak megabytes."""
    start = os.times()
    with ProcessPoolExecutor(1, get_context("spawn")) as fresh_process:
        seconds, peak = fresh_process.submit(quietly, job).result()
    end = os.times()
    whole = end.children_user + end.children_system - start.children_user - start.children_system
    return seconds or whole, peak


# The inputs, each made when a row first needs it


def new_path(name: str = "out") -> Path:
    return Path(tempfile.mkdtemp(), name)


@cache
def opentom_data(share: float) -> Path:
    """Above 1, its stories repeat under other ids."""
    release = Path(os.environ["TOM_TASKS_DATA"])
    if share == 1:
        return release
    folder = new_path("opentom")
    folder.mkdir()
    for file in (release / "opentom").glob("*.json"):
        stories = json.loads(file.read_bytes())
        numbered = zip(range(round(share * len(stories))), cycle(sorted(stories)))
        (folder / file.name).write_text(json.dumps({f"{key}-{at}": stories[key] for at, key in numbered}))
    return folder.parent


def opentom_flags(share: float, output: Path) -> list[object]:
    return ["--metadata", json.dumps({"tom_data": str(opentom_data(share))}), "-o", output]


def score_opentom(share: float) -> Job:
    replies = new_path("replies.jsonl")
    measure(partial(write_replies, "opentom", replies, opentom_data(share)))
    return partial(command, "score", "opentom", replies, *opentom_flags(share, new_path()))


def run_opentom(share: float, folder: Path, *flags: str) -> Job:
    return partial(with_model, "run", "--tasks", "opentom", "-s", *opentom_flags(share, folder), *flags)


@cache
def opentom_run(share: float, model: str, *flags: str) -> Path:
    folder = new_path()
    measure(run_opentom(share, folder, "--model_args", f"pretrained={model}", *flags))
    return folder


@cache
def hitom_runs(real_replies: Path | None, questions: int) -> list[Path]:
    """The folder of each model's run."""
    files = sorted(real_replies.glob("*.jsonl")) if real_replies else [new_path("scripted.jsonl")]
    if not real_replies:
        measure(partial(write_replies, "hitom", files[0]))
    folder = new_path()
    for file in files:
        measure(partial(command, "score", "hitom", file, "-L", questions, "--model", file.stem, "-o", folder))
    return sorted(folder.iterdir())


@cache
def hitom_sweep(real_replies: Path | None, runs: int, questions: int) -> Path:
    """Those runs again and again, under other names."""
    sweep = new_path()
    for number, run in zip(range(runs), cycle(hitom_runs(real_replies, questions))):
        copy = sweep / str(number)
        copy.mkdir(parents=True)
        (results,), (samples,) = run.glob("*.json"), run.glob("*.jsonl")
        (copy / results.name).write_text(results.read_text().replace(f'"{run.name}"', f'"model-{number}"'))
        (copy / samples.name).hardlink_to(samples)
    return sweep


class Row(NamedTuple):
    size: float  # 0 if it has none
    unit: str
    job: Callable[[Any], Job]  # for a size


def rows(real_replies: Path | None) -> dict[str, Row]:
    def report(runs: int, *flags: object, questions: int = 600) -> Job:
        return partial(command, "report", hitom_sweep(real_replies, runs, questions), *flags)

    def html(runs: int) -> Job:
        return report(runs, "--format", "html", "-o", page_of(runs))

    def page(runs: int) -> Job:
        if not page_of(runs).exists():
            measure(html(runs))
        return partial(open_page, page_of(runs))

    def compare(share: float, *flags: str) -> Job:
        return partial(command, "compare", opentom_run(share, "a"), opentom_run(share, "b"), *flags)

    def audit(share: float) -> Job:
        return partial(command, "audit", opentom_run(share, "a", "--probes", "no_story,renamed"))

    def prompts(share: float) -> Job:
        return partial(command, "prompts", "opentom", *opentom_flags(share, new_path()))

    def generate(run: Callable[..., None], name: str, stories: int, *flags: str) -> Job:
        return partial(run, name, "--stories", stories, "--output_path", new_path(), *flags)

    page_of = cache(lambda runs: new_path(f"{runs}.html"))
    share = "of OpenToM"
    return {
        "report-summary": Row(10, "runs", lambda n: report(n, "--summary")),
        "report-html": Row(10, "runs", html),
        "page": Row(10, "runs", page),
        **{
            f"report-{name}": Row(1, "run", lambda n, name=name: report(n, "--format", name))
            for name in ("markdown", "latex", "csv", "json")
        },
        "report-sweep": Row(50, "short runs", lambda n: report(n, questions=10)),
        "score": Row(0.1, share, score_opentom),
        "closing-summary": Row(0.1, share, lambda n: partial(closing_summary, opentom_run(n, "a"))),
        "load-hard": Row(360, "stories", lambda n: partial(load_hard, n)),
        "list": Row(0, "", lambda _: partial(command, "list")),
        "path": Row(0, "", lambda _: partial(command, "path")),
        "export": Row(0, "", lambda _: partial(command, "export", new_path())),
        "data": Row(1, share, lambda n: partial(command, "data", "opentom", "--data", opentom_data(n))),
        "prompts": Row(0.1, share, prompts),
        "run": Row(0.04, share, lambda n: run_opentom(n, new_path(), "--method", "simtom")),
        "tune": Row(
            5, "candidates", lambda n: partial(with_model, "tune", "--candidates", n, "--output", new_path())
        ),
        "compare": Row(0.1, share, compare),
        "flips": Row(0.1, share, lambda n: compare(n, "--flips", "--format", "html")),
        "audit": Row(0.02, share, audit),
        "explore": Row(200, "stories", lambda n: generate(command, "explore", n, "--chat_jsonl")),
        "search": Row(1, "story", lambda n: generate(with_model, "explore", n)),
        "infill": Row(20, "stories", lambda n: generate(with_model, "infill", n)),
        "load": Row(0.1, share, lambda n: partial(load_opentom, opentom_data(n))),
        "judge": Row(2000, "replies", lambda n: partial(judge, n, as_reward=False)),
        "reward": Row(2000, "replies", lambda n: partial(judge, n, as_reward=True)),
        "evaluate": Row(50, "questions", lambda n: partial(evaluate, n, in_trainer=False)),
        "callback": Row(50, "questions", lambda n: partial(evaluate, n, in_trainer=True)),
    }


def line_of(row: Row, times: int) -> list[str]:
    size = times * row.size
    seconds, peak = measure(row.job(size))
    if not size:
        return ["", f"{seconds:.2f}", "", "", f"{peak:.0f}", "", ""]
    more_seconds, more_peak = measure(row.job(10 * size))
    timed = [f"{seconds:.2f}", f"{more_seconds:.2f}", f"{more_seconds / seconds:.1f}"]
    return [f"{size:g} {row.unit}", *timed, f"{peak:.0f}", f"{more_peak:.0f}", f"{more_peak / peak:.1f}"]


def show(name: str, size: str, *figures: str) -> None:
    print(f"{name:<16} {size:<15}", *(f"{figure:>8}" for figure in figures), flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("rows", nargs="*", metavar="ROW", help=f"default: all of {', '.join(rows(None))}")
    parser.add_argument(
        "--hitom_replies",
        type=Path,
        metavar="DIR",
        help="real replies for the reports, a file for each model",
    )
    parser.add_argument("--times", type=int, default=1, metavar="N", help="multiplies every size")
    args = parser.parse_args()
    known = rows(args.hitom_replies)
    if unknown := set(args.rows) - set(known):
        parser.error(f"there is no row {min(unknown)}")
    with tempfile.TemporaryDirectory() as scratch:
        os.environ["TMPDIR"] = tempfile.tempdir = scratch
        os.environ["OMP_NUM_THREADS"] = "1"
        show("Row", "1x", "1x s", "10x s", "ratio", "1x MB", "10x MB", "ratio")
        for name in args.rows or known:
            show(name, *line_of(known[name], args.times))


if __name__ == "__main__":
    main()
