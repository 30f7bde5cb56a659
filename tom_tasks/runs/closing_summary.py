"""The summary that ends a run: how good the model is, how sure that is, and compared with what."""

from collections.abc import Iterator, Sequence
from itertools import chain

from tom_tasks.metrics.baseline_scores import baselines, best_on
from tom_tasks.metrics.diagnosis import percent
from tom_tasks.metrics.groups import Member, group_estimate
from tom_tasks.metrics.options import ROBUST
from tom_tasks.metrics.statistics import Estimate
from tom_tasks.metrics.tom_score import TOM_SCORE
from tom_tasks.runs.conclusion import Conclusion
from tom_tasks.runs.run import Run

HEADER = [
    "Task",
    "Headline",
    "Score [95% interval]",
    "Floor",
    f"{TOM_SCORE} [95% interval]",
    "Humans",
    "Best published",
]
LEGEND = (
    "The floor is what guessing gets, by the best trivial baseline. "
    f"{TOM_SCORE} is the share of questions that the model knows."
)
ORIGIN_NOTES = {
    "sample": "This is the bundled sample, so the scores say nothing about a model.",
    "local": "This is not the release's data, so the scores are not the benchmark's.",
}
MORE = "Raise --limit or tom_questions."

Group = tuple[str, Sequence[Run]]  # its name and its members


def closing_summary(runs: Sequence[Run], groups: Sequence[Group] = ()) -> str:
    tasks = [Conclusion(run) for run in runs]
    grid = [*map(_task_line, tasks), *(_group_line(*group) for group in groups)]
    holders: dict[str, list[str]] = {}
    for task in tasks:
        for note in _notes_on(task):
            holders.setdefault(note, []).append(task.name)
    notes = (
        note if len(names) == len(tasks) else f"{', '.join(names)}: {note}" for note, names in holders.items()
    )
    return "\n".join(chain(_aligned(grid), ["", LEGEND], notes))


def _task_line(task: Conclusion) -> list[str]:
    humans = [score for model, score in task.published.items() if model.startswith("Human")]
    models = {model: score for model, score in task.published.items() if not model.startswith("Human")}
    best = max(models, key=models.__getitem__, default="")
    return [
        task.name,
        task.run.scorer.headline,
        _shown(task.headline),
        _floor_cell(task.headline, task.floor, [task.run]),
        _shown(task.tom_score),
        f"{humans[0]:.3f}" if humans else "",
        f"{models[best]:.3f}, {best}" if best else "",
    ]


def _group_line(name: str, members: Sequence[Run]) -> list[str]:
    found = group_estimate([Member(member.benchmark.name, member.rows) for member in members])
    return [name, TOM_SCORE, _shown(found), _floor_cell(found, 0.0, members), _shown(found), "", ""]


def _shown(found: Estimate | None) -> str:
    if found is None:
        return "none"
    interval = found.interval()
    return f"{found.value:.3f}" + (" [{:.3f}, {:.3f}]".format(*interval) if interval else "")


def _floor_cell(found: Estimate | None, floor: float | None, runs: Sequence[Run]) -> str:
    """A score is above or below the floor only if its whole interval is. Damage may be what keeps it down."""
    if found is None or floor is None:
        return ""
    interval = found.interval()
    if interval is None:
        return f"{floor:.3f}"
    is_damaged = any(run.setup.damage for run in runs)
    if interval[0] > floor + 1e-9:
        return f"{floor:.3f}, score is above" + (", though damaged" if is_damaged else "")
    if is_damaged:
        return f"{floor:.3f}, run is damaged"
    if interval[1] < floor - 1e-9:
        return f"{floor:.3f}, score is below"
    return f"{floor:.3f}, within noise"


def _aligned(grid: list[list[str]]) -> Iterator[str]:
    """Without the columns that are empty. It has no bars, so that nothing takes it for lm-eval's table."""
    columns = [column for column in zip(HEADER, *grid, strict=True) if any(column[1:])]
    padded = [[cell.ljust(max(map(len, column))) for cell in column] for column in columns]
    return ("  ".join(line).rstrip() for line in zip(*padded, strict=True))


def _rules_scores(run: Run) -> str:
    """The best baseline on each metric of lm-eval's table, on the run's own questions."""
    found = baselines(run.benchmark, run.rules, run.questions)
    metrics_won: dict[str, list[str]] = {}
    for metric in [run.scorer.headline, *(run.scorer.main_metrics or ()), TOM_SCORE]:
        if best := best_on(metric, found):
            metrics_won.setdefault(best, []).append(f"{metric} {found[best][metric]:.3f}")
    return "; ".join(f'"{rule}" gets {", ".join(won)}' for rule, won in metrics_won.items())


def _notes_on(task: Conclusion) -> Iterator[str]:
    scorer, setup = task.run.scorer, task.run.setup
    if setup.data_origin in ORIGIN_NOTES:
        yield ORIGIN_NOTES[setup.data_origin]
    if setup.probe:
        yield "The probe changed the questions, so the scores are not the benchmark's."
    if setup.left_out:
        yield f"{setup.left_out} questions are left out, since the provider will never answer them."
    if task.run.asked + int(setup.left_out or 0) < task.run.total:
        yield "Only some of the questions were asked."

    if scorer.helper_model and scorer.headline not in task.run.rules.metrics():
        yield f"There is no {scorer.headline}, since the run had no {scorer.helper_model.role}."
    elif task.headline is None:
        yield f"There are too few questions for the headline. {MORE}"
    elif task.headline.stderr is None:
        yield f"There are too few questions for an interval. {MORE}"
    if task.tom_score.stderr is None:
        yield f"{TOM_SCORE} rests on too few questions to mean anything. {MORE}"

    if task.run.benchmark.caveat:
        yield f"Without theory of mind, {_rules_scores(task.run)}."
        yield task.run.benchmark.caveat
    for finding, share in task.run.findings.items():
        sentence = finding.format(percent(share))
        yield f"{sentence[0].upper()}{sentence[1:]}."
    if task.published:
        yield f"Source of the published figures: {task.run.benchmark.published}."
    theirs = f"{scorer.headline}_authors"
    if task.published and task.run.rules.reading == ROBUST and theirs in scorer.metrics:
        score = task.run.scores(names=[theirs])[theirs]
        yield f"Published figures follow the authors' rule, by which this run gets {_shown(score)}."
