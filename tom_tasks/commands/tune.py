"""`tom-tasks tune`: searches for examples, saves them, and measures them on held-out stories."""

import argparse
import gc
from contextlib import ExitStack, suppress
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from tom_tasks.commands.model_flags import (
    add_evaluation_arguments,
    add_second_model,
    key_values,
    model_spec,
    second_model_spec,
)
from tom_tasks.errors import TomTasksError
from tom_tasks.harness.catalog import load_task
from tom_tasks.harness.demos import Demos, Example, read_demos
from tom_tasks.harness.prompts import Prompter
from tom_tasks.harness.task import TomTask
from tom_tasks.methods import tuning
from tom_tasks.models.client import Client
from tom_tasks.models.spec import ModelSpec
from tom_tasks.utils.writing import require_writable, write_whole

SIZES = {
    "train": (50, "questions of each kind for the teacher"),
    "validation": (50, "questions of each kind to choose a set on"),
    "test": (100, "held-out questions of each kind"),
    "candidates": (10, "random sets of traces to try for each kind"),
    "shots": (3, "examples in a set"),
}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--output", required=True, type=Path, metavar="FILE", help="the demos file to write")
    parser.add_argument("--kinds", nargs="+", choices=tuning.KINDS, default=tuning.KINDS, help="default: all")
    for name, (default, meaning) in SIZES.items():
        parser.add_argument(
            f"--{name}", type=int, default=default, metavar="N", help=f"{meaning} ({default})"
        )
    parser.add_argument("--seed", type=int, default=0, help="for the split and the candidate sets (0)")
    add_second_model(parser, "teacher", "writes the traces")
    parser.add_argument("--dry_run", action="store_true", help="print the budget of calls, and stop")
    add_evaluation_arguments(parser)


def run(args: argparse.Namespace) -> None:
    _check(args)
    spec = model_spec(args)
    metadata = key_values("metadata", args.metadata)
    task = _task({**spec.arguments, **metadata})
    sizes = (args.train, args.validation, args.test)
    splits = tuning.split_by_story(task.questions, dict.fromkeys(args.kinds), sizes, args.seed)
    _print_budget(splits, args.candidates)
    if args.dry_run:
        return

    teacher_spec = second_model_spec(args, "teacher") or spec
    settings = {name: getattr(args, name) for name in ("seed", *SIZES)}
    found_by = {**spec.identity(), "teacher": teacher_spec.identity(), **settings}
    _check_output(args, found_by)

    with ExitStack() as clients:  # the teacher's replies are kept until the whole search is done
        traces = None
        if teacher_spec is not spec:
            teacher_task = _task({**teacher_spec.arguments, **metadata})
            teacher_spec = replace(teacher_spec, store_name=spec.store_name)  # one flag resumes both
            teacher = clients.enter_context(teacher_spec.connect(teacher_task.config.metadata, "_teacher"))
            traces = tuning.right_traces(_asking(teacher, teacher_spec, teacher_task), splits)
            teacher.release_model()
            gc.collect()  # the teacher's memory is free before the model loads
        model = _asking(clients.enter_context(spec.connect(task.config.metadata)), spec, task)
        _search(args, task, model, splits, traces or tuning.right_traces(model, splits), found_by)


def _search(
    args: argparse.Namespace,
    task: TomTask,
    model: tuning.Ask,
    splits: dict[str, tuning.Split],
    traces: dict[str, list[Example]],
    found_by: dict[str, Any],
) -> None:
    candidates = {}
    for kind, split in splits.items():
        advice = "" if traces[kind] else " With no trace right, only zero-shot and labels-only can be tried."
        print(f"{kind}: the teacher got {len(traces[kind])} of {len(split.train)} traces right.{advice}")
        candidates[kind] = tuning.propose(split, traces[kind], args.candidates, args.shots, args.seed)
    best = {}
    for kind, scores in tuning.validate(model, splits, candidates).items():
        best[kind] = candidates[kind][scores.index(max(scores))]  # on a tie, the plainest
        print(
            f"{kind}: chose {best[kind].name} (validation F1 {max(scores):.3f}; zero-shot {scores[0]:.3f})."
        )

    _save(args.output, task, splits, best, found_by)
    gains = tuning.held_out_gains(model, splits, best)
    print("Held-out macro-F1 under our reading, plain chain of thought -> tuned:")
    for name, gain in gains.items():
        print(f"  {name}: {gain or 'too few questions; raise --test'}")


def _check(args: argparse.Namespace) -> None:
    for name in SIZES:
        if getattr(args, name) < 1:
            raise TomTasksError(f"--{name} must be at least 1.")


def _check_output(args: argparse.Namespace, found_by: dict[str, Any]) -> None:
    """A run that was killed among the held-out questions has saved its file already."""
    require_writable("--output", args.output.parent)
    if not args.output.exists():
        return
    with suppress(TomTasksError):
        if args.use_cache and read_demos(str(args.output)).tuning == found_by:
            return
    raise TomTasksError(
        f"{args.output} exists already. Name a new --output, or remove it. To resume the run that wrote "
        "it, repeat that run's arguments, with its --use_cache."
    )


def _task(metadata: dict[str, Any]) -> TomTask:
    if "tom_demos" in metadata:
        raise TomTasksError("Tuning starts from plain chain of thought. Drop tom_demos from --metadata.")
    if metadata.get("tom_probe"):
        raise TomTasksError(
            "Examples are tuned on the benchmark's own questions. Drop tom_probe from --metadata."
        )
    return load_task(tuning.TASK, metadata)


def _asking(client: Client, spec: ModelSpec, task: TomTask) -> tuning.Ask:
    prompter = Prompter(task.configured(gen_kwargs=spec.gen_kwargs), client.backend, spec.system_instruction)
    return partial(tuning.ask, client, prompter)


def _print_budget(splits: dict[str, tuning.Split], sets: int) -> None:
    teacher = sum(len(split.train) for split in splits.values())
    validation = (sets + 2) * sum(len(split.validation) for split in splits.values())
    test = 2 * sum(len(split.test) for split in splits.values())
    print(
        f"Budget: at most {teacher + validation + test} calls "
        f"({teacher} to the teacher, {validation} to validate, {test} held out).",
        flush=True,
    )


def _save(
    path: Path,
    task: TomTask,
    splits: dict[str, tuning.Split],
    best: dict[str, tuning.Candidate],
    how: dict[str, Any],
) -> None:
    seen = sorted({q["story_id"] for split in splits.values() for q in split.train + split.validation})
    examples = {
        kind: [
            {"question_id": question["question_id"], "reply": reply} for question, reply in chosen.examples
        ]
        for kind, chosen in best.items()
    }
    demos = Demos(tuning.TASK, task.setup.data_sha256, seen, examples, how)
    if not path.exists():
        write_whole(path, demos.as_json().encode())
    elif read_demos(str(path)) != demos:
        raise TomTasksError(
            f"{path} exists already, and holds other examples than this run chose. Repeat the command with "
            "a new --output: the replies are in the cache."
        )
    print(
        f'Saved {path}. Use it with: lm_eval --tasks {tuning.TASK} --metadata \'{{"tom_demos": "{path}"}}\''
    )
