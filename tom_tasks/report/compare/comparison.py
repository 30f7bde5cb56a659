"""The paired difference between two set-ups, each run with one seed or more, on the questions that both hold."""

from collections.abc import Collection, Sequence
from typing import NamedTuple

from tom_tasks.errors import TomTasksError
from tom_tasks.metrics.groups import Member, group_difference
from tom_tasks.metrics.question import story_of
from tom_tasks.metrics.statistics import RESAMPLES, Difference, Items, paired_difference_of_means
from tom_tasks.metrics.tom_score import TOM_SCORE
from tom_tasks.report.groups import GroupRun
from tom_tasks.runs.run import Run
from tom_tasks.runs.seeds import group_seeds
from tom_tasks.runs.settings import SETTINGS, UNKNOWN
from tom_tasks.utils.hashes import digest


class Comparison(NamedTuple):
    firsts: Sequence[Run]  # A's seeds
    seconds: Sequence[Run]  # B's seeds
    questions: int
    differences: dict[str, Difference | None]


class GroupComparison(NamedTuple):
    firsts: Sequence[GroupRun]
    seconds: Sequence[GroupRun]
    questions: int
    differences: dict[str, Difference | None]


def pair_up(firsts: Sequence[Run], seconds: Sequence[Run]) -> list[tuple[list[Run], list[Run]]]:
    """Pairs A's seeds with B's by task; failing that, by benchmark, which sets a task against its variants."""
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


def _only(runs: Sequence[Run], task: str, filter_name: str, side: str) -> list[Run]:
    """Returns the seeds of the one set-up that fits."""
    fitting = group_seeds([run for run in runs if task in ("", run.task) and filter_name in ("", run.filter)])
    if len(fitting) > 1:
        described = [_described(seeds[0]) for seeds in fitting]
        keys = sorted({key for settings in described for key in settings})
        differing = [key for key in keys if len({settings.get(key) for settings in described}) > 1]
        listing = "".join(f"\n  {run.task}  {run.path}" for seeds in fitting for run in seeds)
        raise TomTasksError(
            f"{side} holds several runs that fit, and they differ in more than their seed ({', '.join(differing)}). "
            f"Name one results file or a folder with one set-up, or use --tasks:{listing}"
        )
    return fitting[0]


def _described(run: Run) -> dict[str, str]:
    return {"task": run.task, "method": run.setup.method, "filter": run.filter} | run.all_but_seed


def differing_settings(firsts: Sequence[Run], seconds: Sequence[Run]) -> dict[str, tuple[str, str]]:
    """Those that a run did not record may differ too."""
    a, b = (
        {
            "task": run.task,
            "method": run.setup.method,
            "filter": run.filter,
            "own hooks": " and ".join(run.setup.changed) or "none",
            **run.named_settings,
            "seed": "/".join(seed.setup.seed or "none" for seed in seeds),
            "tom-tasks": run.setup.pack_version,
        }
        for run, seeds in ((firsts[0], firsts), (seconds[0], seconds))
    )
    idle = {
        s.name for key, s in SETTINGS.items() if key.startswith("shots_") and "0" in (a["shots"], b["shots"])
    }
    pairs = {key: (a.get(key, "none"), b.get(key, "none")) for key in a | b if key not in idle}
    return {key: (x, y) for key, (x, y) in pairs.items() if x != y or x == UNKNOWN}


def compare(
    firsts: Sequence[Run], seconds: Sequence[Run], names: Collection[str] = (), resamples: int = RESAMPLES
) -> Comparison:
    """Each side is one of `group_seeds`' groups. Without `names`, it compares every metric that both have."""
    firsts, seconds, story_ids = _aligned(firsts, seconds)
    items_a, items_b = ([_items(run, story_ids) for run in side] for side in (firsts, seconds))
    in_second = seconds[0].rules.metrics()
    differences = {
        name: paired_difference_of_means(metric, name, items_a, items_b, resamples)
        for name, metric in firsts[0].rules.metrics().items()
        if name in in_second and (name in names or not names)
    }
    return Comparison(firsts, seconds, len(story_ids), differences)


def compare_groups(
    firsts: Sequence[GroupRun], seconds: Sequence[GroupRun], resamples: int = RESAMPLES
) -> GroupComparison:
    """Each side has the group's run for each of its seeds."""
    if len({tuple(run.base_task for run in seed.members) for seed in (*firsts, *seconds)}) > 1:
        raise TomTasksError(
            f"The runs of {firsts[0].name} differ in its members. Compare those with --tasks."
        )
    members_a: list[list[Member]] = [[] for _ in firsts]
    members_b: list[list[Member]] = [[] for _ in seconds]
    questions = 0
    for place in range(len(firsts[0].members)):
        a, b, story_ids = _aligned(*([seed.members[place] for seed in side] for side in (firsts, seconds)))
        questions += len(story_ids)
        for members, run in zip([*members_a, *members_b], [*a, *b], strict=True):
            members.append(Member(run.benchmark.name, _items(run, story_ids)))
    return GroupComparison(
        firsts, seconds, questions, {TOM_SCORE: group_difference(members_a, members_b, resamples)}
    )


def _aligned(
    firsts: Sequence[Run], seconds: Sequence[Run]
) -> tuple[Sequence[Run], Sequence[Run], dict[str, str]]:
    """Returns the two sides, and the story of each question that both hold."""
    first, second = firsts[0], seconds[0]  # A side's seeds have the same questions, data and rules.
    check_alike(first, second)
    a, b = ({j["question_id"]: j for j in run.judgements} for run in (first, second))
    shared = sorted(a.keys() & b.keys())
    if not shared:
        raise TomTasksError(f"{first.path} and {second.path} share no question of {first.task}.")
    if moved := sum(a[key].get("scenario") != b[key].get("scenario") for key in shared):
        raise TomTasksError(
            f"{first.task} and {second.task} put {moved} questions on different sides of main task and "
            "control, so their scores cannot be paired. Compare runs with the same context."
        )
    # Both sides need the same clusters, and an older run may hold too little to tell today's.
    stories = a if first.has_todays_stories else b
    return firsts, seconds, {key: stories[key]["story_id"] for key in shared}


def _items(run: Run, story_ids: dict[str, str]) -> list[Items]:
    """Returns the run's items for the questions in `story_ids`, clustered by the stories named there."""
    return [
        run.rules.items(judgement) | {"story_id": story_ids[judgement["question_id"]]}
        for judgement in run.judgements
        if judgement["question_id"] in story_ids
    ]


def check_alike(first: Run, second: Run) -> None:
    a, b = first.setup, second.setup
    checksums = [a.data_sha256, b.data_sha256]
    if not all(checksums):  # an exported task keeps none, so the questions that both hold stand in
        told = [
            {q["question_id"]: f"{story_of(q)}|{q['gold']}" for q in run.questions} for run in (first, second)
        ]
        checksums = [digest(side[key] for key in sorted(told[0].keys() & told[1].keys())) for side in told]
    same_data = "Run both on the same files."
    if a.data_origin == b.data_origin == "generated":
        seeds, sizes = f"{a.story_seed} and {b.story_seed}", f"{a.stories} and {b.stories}"
        same_data = f"Run both with one tom_seed ({seeds} here) and one tom_stories ({sizes})."
    aspects = [("data", checksums[0][:12], checksums[1][:12], same_data)]
    are_current = first.has_todays_requests and second.has_todays_requests
    # The likelihood tasks count their versions apart.
    if first.scorer.output_type == second.scorer.output_type and not are_current:
        aspects.append(("scoring version", a.version, b.version, "Repeat the older run with this tom-tasks."))
    if first.scorer.uses_embedder and second.scorer.uses_embedder:
        aspects.append(
            ("embedder", str(a.embedder), str(b.embedder), "Pass --embedder to score both with one.")
        )
    if differing := [f"{what} ({x} against {y}). {way_out}" for what, x, y, way_out in aspects if x != y]:
        raise TomTasksError(f"The runs of {first.task} differ in " + " They also differ in ".join(differing))
