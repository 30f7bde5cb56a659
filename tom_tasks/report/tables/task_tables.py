"""Builds each task's tables from its runs: the paper's layout with baselines and published rows, and breakdowns."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

from tom_tasks.metrics.baseline_scores import Scores, baselines, best_on, best_trivial, method_baselines
from tom_tasks.metrics.benchmark import Benchmark
from tom_tasks.metrics.diagnosis import faults, percent
from tom_tasks.metrics.options import PUBLISHED_EMBEDDER, ROBUST
from tom_tasks.metrics.statistics import Estimate
from tom_tasks.report.marks import damage_of, flags_of
from tom_tasks.report.writers.table import MARKS, NO_BETTER, OTHER_RULE, Cell, Row, Table, floor_mark
from tom_tasks.runs.names import natural_order
from tom_tasks.runs.run import Run

MOST_RUNS_IN_A_NOTE = 5
INTERVALS = "95% intervals clustered by story"


def by_task(runs: Sequence[Run]) -> dict[str, list[Run]]:
    """The tasks in the order of their first runs."""
    ordered = sorted(runs, key=lambda run: natural_order(run.label))
    tasks = dict.fromkeys(run.base_task for run in runs)
    return {task: [run for run in ordered if run.base_task == task] for task in tasks}


def build_tables(runs: Sequence[Run], metrics: Sequence[str] = ()) -> list[Table]:
    """With `metrics`, one table for each task that has any of them."""
    tables: list[Table] = []
    for task, alike in by_task(runs).items():
        tables += _paper_tables(task, alike, metrics)
        if not metrics:
            tables += _breakdown_tables(task, alike)
    return tables


def _marked_best(cells: Sequence[Cell], higher_is_better: bool) -> list[Cell]:
    """Marks a column's best models, as printed. A damaged run beats no sound one, and none wins under its floor."""
    sign = 1 if higher_is_better else -1
    ranks = {
        place: (not cell.is_damaged, sign * round(100 * cell.value, 1))
        for place, cell in enumerate(cells)
        if isinstance(cell.value, float)
    }
    best = max(ranks.values()) if len(ranks) > 1 else None
    winners = {place for place, rank in ranks.items() if rank == best}
    return [
        replace(cell, is_best=place in winners and NO_BETTER not in cell.mark)
        for place, cell in enumerate(cells)
    ]


def with_best(rows: list[Row], runs: Sequence[Run]) -> list[Row]:
    """Marks the best in each column of one task's rows."""
    lower_is_better = {
        name for run in runs for name, how in run.rules.metrics().items() if not how.higher_is_better
    }
    for name in {name for row in rows for name in row.cells}:
        scored = [row for row in rows if name in row.cells]
        marked = _marked_best([row.cells[name] for row in scored], name not in lower_is_better)
        for row, cell in zip(scored, marked, strict=True):
            row.cells[name] = cell
    return rows


def model_row(
    run: Run, neighbours: Sequence[Run], scores: Mapping[str, Estimate | int], floors: Mapping[str, float]
) -> Row:
    cells = {}
    is_damaged = bool(damage_of(run))
    for name, score in scores.items():
        if isinstance(score, int):
            cells[name] = Cell(score)
            continue
        floor = floors.get(name)
        mark = floor_mark(score.value, floor)
        cells[name] = Cell(score.value, score.stderr, score.interval(), mark, is_damaged, floor=floor)
    return Row(run.label, "model", cells, flags_of(run, neighbours), run.setup.signature)


def _all_metrics(run: Run) -> set[str]:
    """Those of its task, whether or not this run could compute them."""
    return set(run.scorer.metrics_under(run.rules.reading))


def _paper_tables(task: str, runs: list[Run], metrics: Sequence[str]) -> Iterator[Table]:
    if metrics and not any(name in _all_metrics(run) for run in runs for name in metrics):
        return
    rows = [*scored_rows(runs), *_published_rows(task, runs[0].benchmark)]
    scored = list(dict.fromkeys(name for row in rows if row.kind == "model" for name in row.cells))
    layout = runs[0].benchmark.columns
    main = {name: heading for name, heading in layout.items() if name in scored}
    control = {f"control_{name}": heading for name, heading in layout.items() if f"control_{name}" in scored}
    others = {name: name for name in scored if name not in main | control}
    titled = [("main task", main), ("control task", control)] if control else [("scores", main)]
    if metrics:
        headings = main | {name: f"Control {heading}" for name, heading in control.items()} | others
        titled, others = [("scores", {name: headings[name] for name in metrics if name in headings})], {}
    for title, columns in titled:
        if not columns:
            continue
        shown = [row for row in rows if row.kind == "model" or row.cells.keys() & columns.keys()]
        yield Table(task, title, columns, shown, [*notes_on(runs, shown, columns), *notes_on_readings(runs)])
    if others:
        yield Table(task, "other scores", others, rows[: len(runs)], is_breakdown=True)


def scored_rows(runs: list[Run], metrics: Sequence[str] = ()) -> list[Row]:
    """The models, then the baselines on each distinct set of questions that they were asked.

    With `metrics`, the models get only those.
    """
    models = []
    # By the data's checksum and the questions that were asked.
    guessed: dict[tuple[str, frozenset[str]], dict[str, Scores]] = {}
    of_methods: dict[tuple[str, frozenset[str]], dict[str, Scores]] = defaultdict(dict)
    for run in runs:
        asked = (run.setup.data_sha256, frozenset(question["question_id"] for question in run.questions))
        if asked not in guessed:
            guessed[asked] = baselines(run.benchmark, run.rules, run.questions)
        own = method_baselines(
            run.benchmark, run.rules, run.questions
        )  # only this method is held against these
        version = "" if run.has_todays_requests else f", version {run.setup.version}"
        of_methods[asked] |= {name + version: scores for name, scores in own.items()}
        floors = best_trivial(run.benchmark, guessed[asked] | own)
        row = model_row(run, runs, run.scores(names=metrics), floors)
        models.append(_with_shortcuts(row, guessed[asked] | own))

    rows = with_best(models, runs)
    has_several_files = len({sha256 for sha256, _ in guessed}) > 1
    for (sha256, ids), found in guessed.items():
        flags = [f"{len(ids)} questions"] if len(guessed) > 1 else []
        if has_several_files:
            flags.append(f"data {sha256[:12]}")
        for name, scores in (found | of_methods[sha256, ids]).items():
            rows.append(
                Row(name, "baseline", {metric: Cell(value) for metric, value in scores.items()}, flags)
            )
    return rows


def _with_shortcuts(row: Row, by_baseline: Mapping[str, Scores]) -> Row:
    cells = dict(row.cells)
    for metric, cell in row.cells.items():
        if best := best_on(metric, by_baseline):
            cells[metric] = replace(cell, shortcut=by_baseline[best][metric], shortcut_name=best)
    return replace(row, cells=cells)


def _published_rows(task: str, benchmark: Benchmark) -> Iterator[Row]:
    marks = dict.fromkeys(benchmark.published_by_other_rules(), OTHER_RULE)
    for model, scores in benchmark.published_scores(task.removesuffix("_mc")).items():
        cells = {name: Cell(score, mark=marks.get(name, "")) for name, score in scores.items()}
        yield Row(model, "published", cells, source=benchmark.published)


def _published_reading(run: Run) -> str:
    if not run.benchmark.scorers[0].authors_metrics:
        return ""
    if run.rules.reading == ROBUST and run.scorer.authors_metrics:
        return " They were read by the authors' rule; --reading authors reads the models above that way."
    return " They were read by the authors' rule."


def notes_on(
    runs: list[Run], rows: list[Row], columns: Mapping[str, str], error_bars: str = INTERVALS
) -> Iterator[str]:
    is_ours = all(run.rules.reading == ROBUST for run in runs)
    has_two_readings = any(run.scorer.authors_metrics for run in runs)
    whose = "by the rules of tom-tasks" if is_ours else "by the authors' rule, where they have a usable one"
    yield f"Percentages, with {error_bars}." + (f" Replies are read {whose}." if has_two_readings else "")
    used = "".join(row.cells[name].mark for row in rows for name in columns if name in row.cells)
    yield from (f"{mark} {meaning}" for mark, meaning in MARKS.items() if mark in used)
    yield from dict.fromkeys(
        f"{run.benchmark.title}: {run.benchmark.caveat}" for run in runs if run.benchmark.caveat
    )
    sources = {row.source for row in rows if row.kind == "published"}
    if sources:
        by_likelihood = runs[0].base_task.endswith("_mc")
        caveat = " They were scored on generated replies, not by likelihood." if by_likelihood else ""
        caveat += _published_reading(runs[0])
        if any(run.benchmark.is_bare_text and run.setup.chat == "yes" for run in runs):
            caveat += " They used no chat template, unlike a model above."
        if any(run.setup.faulty_left_out for run in runs):
            caveat += " They include the questions with faulty labels."
        yield f"Published rows: {min(sources)}.{caveat}"
    if embedded := [run for run in runs if run.scorer.uses_embedder]:
        embedders = sorted({run.setup.embedder or "none (add one with --embedder)" for run in embedded})
        theirs = f" The published rows used {PUBLISHED_EMBEDDER.partition('/')[2]}." if sources else ""
        yield f"Embedder: {', '.join(embedders)}.{theirs}"


def notes_on_readings(runs: Sequence[Run], several_tasks: bool = False) -> Iterator[str]:
    told = []
    for run in runs:
        disputed = faults(run.judgements).get("disputed")
        if disputed and run.scorer.authors_metrics:
            where = f"{run.label} on {run.base_task}" if several_tasks else run.label
            told.append(f"{where} {percent(disputed)}")
    if told:
        yield f"Our reading and the authors' rule differ on many replies: {listing(told)}."


def listing(entries: Sequence[str]) -> str:
    """Joins what a note tells of several runs, and keeps it short."""
    more = "; and more" if len(entries) > MOST_RUNS_IN_A_NOTE else ""
    return "; ".join(entries[:MOST_RUNS_IN_A_NOTE]) + more


def _breakdown_tables(task: str, runs: list[Run]) -> Iterator[Table]:
    rows: dict[str, list[Row]] = {}
    for run in runs:
        for title, scores in run.benchmark.breakdowns(run):
            if scores:
                rows.setdefault(title, []).append(model_row(run, runs, scores, {}))
    for title, scored in rows.items():
        columns = {name: name for row in scored for name in row.cells}
        # A breakdown may reuse a metric's name for a slice of it, which no paper reports.
        own_names = columns.keys() - _all_metrics(runs[0])
        published = [r for r in _published_rows(task, runs[0].benchmark) if r.cells.keys() & own_names]
        notes = [f"Published rows: {row.source}.{_published_reading(runs[0])}" for row in published[:1]]
        yield Table(task, title, columns, with_best(scored, runs) + published, notes, is_breakdown=True)
