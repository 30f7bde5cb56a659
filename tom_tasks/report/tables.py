"""Runs -> tables, in a form that every output format can print."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal

from tom_tasks.metrics.benchmark import Benchmark
from tom_tasks.metrics.statistics import Estimate
from tom_tasks.report.baselines import Scores, baselines
from tom_tasks.report.runs import Run
from tom_tasks.utils.options import PUBLISHED_EMBEDDER

NO_BETTER, OTHER_RULE = "†", "‡"
MARKS = {
    NO_BETTER: "Does not beat the best trivial baseline on the same questions.",
    OTHER_RULE: "Made by other rules and, for fine location, older labels: not comparable with the rows above.",
}
ORIGIN_FLAGS = {
    "local": "not the release's data",
    "sample": "bundled sample, not the release's data",
    "exported": "exported task, data not verified",
}


@dataclass(frozen=True)
class Cell:
    value: float | None  # None: nothing to score
    stderr: float | None = None
    interval: tuple[float, float] | None = None
    mark: str = ""

    def __str__(self) -> str:
        if self.value is None or isinstance(self.value, int):
            return "N/A" if self.value is None else str(self.value)
        spread = " [{:.1f}, {:.1f}]".format(*(100 * end for end in self.interval)) if self.interval else ""
        return f"{100 * self.value:.1f}{self.mark}{spread}"


@dataclass(frozen=True)
class Row:
    name: str
    kind: Literal["model", "baseline", "published"]
    cells: dict[str, Cell]
    flags: list[str] = field(default_factory=list)
    source: str = ""  # a model's signature, or a published row's citation

    @property
    def title(self) -> str:
        flags = [self.kind] * (self.kind != "model") + self.flags
        return f"{self.name} [{'; '.join(flags)}]" if flags else self.name


@dataclass(frozen=True)
class Table:
    task: str
    title: str
    columns: dict[str, str]  # metric -> heading
    rows: list[Row]
    notes: list[str] = field(default_factory=list)
    is_breakdown: bool = False

    def grid(self) -> list[list[str]]:
        """The header and the rows as text. A breakdown runs down the page, one model a column."""
        lines = [["Model", *self.columns.values()]]
        lines += [[row.title, *(str(row.cells.get(name, "–")) for name in self.columns)] for row in self.rows]
        if self.is_breakdown:
            lines[0][0] = ""
            return [list(line) for line in zip(*lines, strict=True)]
        return lines


def build_tables(runs: Sequence[Run]) -> list[Table]:
    tables: list[Table] = []
    for task in sorted({run.base_task for run in runs}):
        alike = sorted((run for run in runs if run.base_task == task), key=lambda run: run.label)
        tables += [*_paper_tables(task, alike), *_breakdown_tables(task, alike)]
    return tables


def _cell(score: Estimate | int, to_beat: float | None = None) -> Cell:
    if isinstance(score, int):
        return Cell(score)
    no_better = score.value is not None and to_beat is not None and score.value <= to_beat + 1e-9
    return Cell(score.value, score.stderr, score.interval(), NO_BETTER * no_better)


def flags_of(run: Run) -> list[str]:
    """Why this run's scores are not the benchmark's."""
    record, flags = run.provenance, []
    if run.asked < run.total:
        flags.append(f"limited: {run.asked} of {run.total}")
    if record.stories_left_out:
        flags.append(f"limited: {record.stories_left_out} tuning stories left out")
    if record.data_origin in ORIGIN_FLAGS:
        flags.append(ORIGIN_FLAGS[record.data_origin])
    if record.version != run.scorer.version:
        flags.append(f"run at version {record.version}, scored again by the rules of {run.scorer.version}")
    return flags + [
        f"its own {key}" + " is not applied" * key.startswith("aggregation") for key in record.changed
    ]


def _model_row(run: Run, cells: dict[str, Cell]) -> Row:
    return Row(run.label, "model", cells, flags_of(run), run.provenance.signature)


def _paper_tables(task: str, runs: list[Run]) -> Iterator[Table]:
    rows = [*_scored_rows(runs), *_published_rows(task, runs[0].benchmark)]
    scored = list(dict.fromkeys(name for row in rows if row.kind == "model" for name in row.cells))
    layout = runs[0].benchmark.columns
    main = {name: heading for name, heading in layout.items() if name in scored}
    control = {f"control_{name}": heading for name, heading in layout.items() if f"control_{name}" in scored}
    others = {name: name for name in scored if name not in main | control}
    titled = [("main task", main), ("control task", control)] if control else [("scores", main)]
    for title, columns in titled:
        shown = [row for row in rows if row.cells.keys() & columns.keys()]
        yield Table(task, title, columns, shown, list(_notes(task, runs, shown, columns)))
    if others:
        yield Table(task, "other scores", others, rows[: len(runs)], is_breakdown=True)


def _scored_rows(runs: list[Run]) -> list[Row]:
    """The models, then the baselines on each distinct set of questions that they were asked."""
    models = []
    guessed: dict[tuple[str, frozenset[str]], dict[str, Scores]] = {}
    for run in runs:
        asked = (run.provenance.data_sha256, frozenset(question["question_id"] for question in run.questions))
        if asked not in guessed:
            guessed[asked] = baselines(run.benchmark, run.scorer, run.questions, run.reading)
        best: Scores = {}
        for name, value in (item for scores in guessed[asked].values() for item in scores.items()):
            best[name] = max(value, best.get(name, 0.0))
        found = run.scores()
        models.append(_model_row(run, {name: _cell(score, best.get(name)) for name, score in found.items()}))
    several_files = len({sha256 for sha256, _ in guessed}) > 1
    return models + [
        Row(
            name,
            "baseline",
            {metric: Cell(value) for metric, value in scores.items()},
            [f"{len(ids)} questions"] * (len(guessed) > 1) + [f"data {sha256[:12]}"] * several_files,
        )
        for (sha256, ids), policies in guessed.items()
        for name, scores in policies.items()
    ]


def _published_rows(task: str, benchmark: Benchmark) -> Iterator[Row]:
    if benchmark.published and task.removesuffix("_mc") == benchmark.exported[0]:
        for model, scores in benchmark.published_scores().items():
            cells = {
                name: Cell(x, mark=OTHER_RULE * (name in benchmark.other_rules)) for name, x in scores.items()
            }
            yield Row(model, "published", cells, source=benchmark.published)


def _notes(task: str, runs: list[Run], rows: list[Row], columns: Mapping[str, str]) -> Iterator[str]:
    scorer, is_ours = runs[0].scorer, runs[0].reading == "robust"
    whose = "our reading of replies" if is_ours else "the benchmark's own rule where it has a usable one"
    yield "Percentages, with 95% intervals clustered by story" + (
        f"; {whose}." if scorer.robust_names else "."
    )
    used = {row.cells[name].mark for row in rows for name in columns if name in row.cells}
    yield from (f"{mark} {meaning}" for mark, meaning in MARKS.items() if mark in used)
    if sources := {row.source for row in rows if row.kind == "published"}:
        caveat = " They were scored on generated replies, not by likelihood." if task.endswith("_mc") else ""
        caveat += " They use the benchmark's own rule." if is_ours and scorer.robust_names else ""
        yield f"Published rows: {min(sources)}.{caveat}"
    if scorer.uses_embedder:
        embedders = sorted({run.provenance.embedder or "none (add one with --embedder)" for run in runs})
        yield f"Embedder: {', '.join(embedders)}. The published rows used {PUBLISHED_EMBEDDER.partition('/')[2]}."


def _breakdown_tables(task: str, runs: list[Run]) -> Iterator[Table]:
    rows: dict[str, list[Row]] = {}
    for run in runs:
        for title, scores in run.benchmark.breakdowns(run):
            if scores:
                rows.setdefault(title, []).append(_model_row(run, {n: _cell(s) for n, s in scores.items()}))
    for title, scored in rows.items():
        yield Table(
            task, title, {name: name for row in scored for name in row.cells}, scored, is_breakdown=True
        )
