"""The paired difference between two runs, on the questions that both hold."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from tom_tasks.errors import TomTasksError
from tom_tasks.metrics.question import story_of
from tom_tasks.metrics.settings import SETTINGS, UNKNOWN
from tom_tasks.metrics.signature import digest
from tom_tasks.metrics.statistics import Difference, paired_difference
from tom_tasks.report.older_runs import has_todays_requests, is_older
from tom_tasks.report.runs import Run


class Comparison(NamedTuple):
    first: Run
    second: Run
    questions: int
    differences: dict[str, Difference | None]


def pair_up(firsts: Sequence[Run], seconds: Sequence[Run]) -> list[tuple[Run, Run]]:
    """By task; failing that, by benchmark, which sets a task against its variants."""
    pairs = []
    for benchmark in sorted({r.benchmark.name for r in firsts} & {r.benchmark.name for r in seconds}):
        a, b = ([run for run in side if run.benchmark.name == benchmark] for side in (firsts, seconds))
        for task in sorted({run.task for run in a} & {run.task for run in b}) or [""]:
            filters = [{run.filter for run in side if task in ("", run.task)} for side in (a, b)]
            for name in sorted(filters[0] & filters[1]) or [""]:
                pairs.append((_only(a, task, name, "A"), _only(b, task, name, "B")))
    if not pairs:
        a_tasks, b_tasks = (", ".join(sorted({run.task for run in side})) for side in (firsts, seconds))
        raise TomTasksError(f"The runs share no benchmark: A has {a_tasks}, and B has {b_tasks}.")
    return pairs


def _only(runs: Sequence[Run], task: str, filter_name: str, side: str) -> Run:
    fitting = [run for run in runs if task in ("", run.task) and filter_name in ("", run.filter)]
    if len(fitting) > 1:
        listing = "".join(f"\n  {run.task}  {run.path}" for run in fitting)
        raise TomTasksError(
            f"{side} holds several runs that fit. Name one results file, or use --tasks:{listing}"
        )
    return fitting[0]


def differing_settings(first: Run, second: Run) -> dict[str, tuple[str, str]]:
    """Those that a run did not record may differ too."""
    a, b = (
        {
            "task": run.task,
            "method": run.provenance.method,
            "filter": run.filter,
            "own hooks": " and ".join(run.provenance.changed) or "none",
            **run.settings,
            "tom-tasks": run.provenance.pack_version,
        }
        for run in (first, second)
    )
    idle = {
        s.name for key, s in SETTINGS.items() if key.startswith("shots-") and "0" in (a["shots"], b["shots"])
    }
    return {key: (a[key], b[key]) for key in a if (a[key] != b[key] or a[key] == UNKNOWN) and key not in idle}


def compare(first: Run, second: Run) -> Comparison:
    _check_alike(first, second)
    a, b = ({j["question_id"]: j for j in run.judgements} for run in (first, second))
    shared = sorted(a.keys() & b.keys())
    if not shared:
        raise TomTasksError(f"{first.path} and {second.path} share no question of {first.task}.")
    if moved := sum(a[key].get("scenario") != b[key].get("scenario") for key in shared):
        raise TomTasksError(
            f"{first.task} and {second.task} put {moved} questions on different sides of main task and "
            "control, so their scores cannot be paired. Compare runs with the same context."
        )
    # Both sides need the same clusters and floor, and an older run may hold too little to tell today's.
    stories, floor = (b, second.rules.floor) if is_older(first.provenance) else (a, first.rules.floor)
    if first.scorer is second.scorer and None not in (first.rules.floor, second.rules.floor):
        first, second = (
            replace(run, rules=replace(run.rules, floor=floor)) if is_older(run.provenance) else run
            for run in (first, second)
        )
    items = [
        [run.rules.items(side[key]) | {"story_id": stories[key]["story_id"]} for key in shared]
        for run, side in ((first, a), (second, b))
    ]
    in_second = second.rules.metrics()
    metrics = {name: how for name, how in first.rules.metrics().items() if name in in_second}
    differences = {name: paired_difference(how, name, items[0], items[1]) for name, how in metrics.items()}
    return Comparison(first, second, len(shared), differences)


def _check_alike(first: Run, second: Run) -> None:
    a, b = first.provenance, second.provenance
    checksums = [a.data_sha256, b.data_sha256]
    if not all(checksums):  # an exported task keeps none, so the questions that both hold stand in
        told = [
            {q["question_id"]: f"{story_of(q)}|{q['gold']}" for q in run.questions} for run in (first, second)
        ]
        checksums = [digest(side[key] for key in sorted(told[0].keys() & told[1].keys())) for side in told]
    same_data = "Run both on the same files."
    if a.data_origin == b.data_origin == "generated":
        seeds, sizes = (f"{a.settings[key]} and {b.settings[key]}" for key in ("story-seed", "stories"))
        same_data = f"Run both with one tom_seed ({seeds} here) and one tom_stories ({sizes})."
    aspects = [("data", checksums[0][:12], checksums[1][:12], same_data)]
    is_current = (has_todays_requests(run.provenance, run.scorer) for run in (first, second))
    # The likelihood tasks count their versions apart.
    if first.scorer.output_type == second.scorer.output_type and not all(is_current):
        aspects.append(("scoring version", a.version, b.version, "Repeat the older run with this tom-tasks."))
    if first.scorer.uses_embedder and second.scorer.uses_embedder:
        aspects.append(
            ("embedder", str(a.embedder), str(b.embedder), "Pass --embedder to score both with one.")
        )
    if differing := [f"{what} ({x} against {y}). {way_out}" for what, x, y, way_out in aspects if x != y]:
        raise TomTasksError(f"The runs of {first.task} differ in " + " They also differ in ".join(differing))
