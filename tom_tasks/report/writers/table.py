"""A table of scores, in a form that every output format can print."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Literal

from tom_tasks.metrics.tom_score import TOM_SCORE

SUMMARY = "summary"  # stands for the task, in a table of several
AUDIT = "audit"  # the title of an audit's table
NO_BETTER, OTHER_RULE, FLAGGED = "†", "‡", "§"
SIGNIFICANT = "*"  # Readers take a star for significance, so it means nothing else.
ESTIMATED = "≈"
MARKS = {
    NO_BETTER: "Does not beat the floor, the best trivial baseline on the same questions.",
    OTHER_RULE: "Made by other rules and, for fine location, older labels: not comparable with the rows above.",
    FLAGGED: "Some of the row's notes hold only for the scores so marked.",
}


@dataclass(frozen=True)
class Cell:
    value: float | None  # None: nothing to score
    stderr: float | None = None
    interval: tuple[float, float] | None = None
    mark: str = ""
    is_damaged: bool = False  # by the run's replies or cut prompts
    is_best: bool = False
    floor: float | None = None  # the best trivial baseline's score on the same questions
    shortcut: float | None = None  # the best baseline's, trivial or not
    shortcut_name: str = ""
    seeds: int | None = None  # how many a summary's value is the mean of
    seed_sd: float | None = None  # their sample standard deviation, if there are several
    against: str = ""  # the row that it was compared with
    difference: float | None = None  # its value less that row's
    p_holm: float | None = None  # of that difference, corrected for all the comparisons of the table
    is_cost: bool = False  # Then its value is a number of calls or tokens, and None means unknown.

    def __str__(self) -> str:
        if self.value is None:
            return "unknown" if self.is_cost else "N/A"
        if self.is_cost:
            return self.mark + (f"{self.value:.1f}" if self.value < 100 else f"{self.value:.0f}")
        if isinstance(self.value, int):
            return str(self.value)
        score = f"{100 * self.value:.1f}{self.mark}"
        if self.seed_sd is not None:
            score += f" ± {100 * self.seed_sd:.1f}"
        elif self.interval:
            low, high = self.interval
            score += f" [{100 * low:.1f}, {100 * high:.1f}]"
        if self.difference is not None:
            score += f" ({round(100 * self.difference, 1) + 0.0:+.1f})"  # Adding zero turns -0.0 into +0.0.
        return score


def floor_mark(value: float | None, floor: float | None) -> str:
    return NO_BETTER if value is not None and floor is not None and value <= floor + 1e-9 else ""


@dataclass(frozen=True)
class Row:
    name: str
    kind: Literal["model", "baseline", "published"]
    cells: dict[str, Cell]
    flags: list[str] = field(default_factory=list)
    source: str = ""  # a model's signature, or a published row's citation
    flagged_columns: dict[str, list[str]] = field(default_factory=dict)  # of a flag that is not for all
    name_in_print: str = ""  # if it differs from the name by which programs know the row

    @property
    def title(self) -> str:
        flags = self.flags if self.kind == "model" else [self.kind, *self.flags]
        return f"{self.name} [{'; '.join(flags)}]" if flags else self.name

    def in_print(self, told_elsewhere: list[str]) -> "Row":
        flags = [flag for flag in self.flags if flag not in told_elsewhere]
        flagged = {column for flag in flags for column in self.flagged_columns.get(flag, ())}
        cells = {
            column: cell if column in flagged else replace(cell, mark=cell.mark.replace(FLAGGED, ""))
            for column, cell in self.cells.items()
        }
        return replace(self, name=self.name_in_print or self.name, flags=flags, cells=cells)

    def keyed(self, keys: Mapping[str, str]) -> str:
        """Its name, with the letters of its flags."""
        letters = ", ".join(key for flag, key in keys.items() if flag in self.flags)
        return f"{self.name} ({letters})" if letters else self.name


@dataclass(frozen=True)
class Table:
    task: str
    title: str
    columns: dict[str, str]  # metric -> heading
    rows: list[Row]
    notes: list[str] = field(default_factory=list)
    is_breakdown: bool = False

    @property
    def has_long_flags(self) -> bool:
        """Whether a row gathers the flags of several tasks or probes. A column of a task is named TASK/METRIC."""
        is_of_a_group = any(name.endswith(f"/{TOM_SCORE}") for name in self.columns)
        return self.task == SUMMARY or self.title == AUDIT or is_of_a_group

    @property
    def has_scores(self) -> bool:
        """Whether any model has one. Counts that are all zero say nothing either."""
        models = [row for row in self.rows if row.kind == "model"]
        values = [row.cells[name].value for row in models for name in self.columns if name in row.cells]
        return any(isinstance(value, float) or value for value in values)

    def in_print(self) -> "Table":
        """For a reader: with the rows' printed names, and a flag that all the models have told once."""
        models = [row for row in self.rows if row.kind == "model"]
        is_worth_a_note = len(models) > 1 or (models and self.has_long_flags)
        shared = (
            [f for f in models[0].flags if all(f in row.flags for row in models)] if is_worth_a_note else []
        )
        rows = [row.in_print(shared) if row.kind == "model" else row for row in self.rows]
        is_flagged = any(FLAGGED in cell.mark for row in rows for cell in row.cells.values())
        notes = [note for note in self.notes if is_flagged or not note.startswith(FLAGGED)]
        if shared:
            notes.insert(1, f"All runs: {'; '.join(shared)}.")  # The first note is the caption.
        return replace(self, rows=rows, notes=notes)

    def flag_keys(self) -> dict[str, str]:
        """A letter for each flag, where they are too long to stand in the rows."""
        flags = dict.fromkeys(flag for row in self.rows for flag in row.flags)
        return {flag: chr(ord("a") + at) if at < 26 else str(at + 1) for at, flag in enumerate(flags)}

    def footnotes(self, keys: Mapping[str, str]) -> list[str]:
        return [
            f"({key}) {flag}." for flag, key in keys.items() if any(flag in row.flags for row in self.rows)
        ]

    def without_costs(self) -> "Table":
        costs = {name for row in self.rows for name, cell in row.cells.items() if cell.is_cost}
        return self.part(self.rows, [name for name in self.columns if name not in costs])

    def part(self, rows: list[Row], names: list[str]) -> "Table":
        """Some of its rows and columns, with only the flags that concern them."""
        shown = [
            replace(row, flags=[f for f in row.flags if set(row.flagged_columns.get(f, names)) & set(names)])
            for row in rows
            if row.kind == "model" or row.cells.keys() & set(names)
        ]
        return replace(self, rows=shown, columns={name: self.columns[name] for name in names})

    def grid(self) -> list[list[str | Row | Cell]]:
        """The header and the lines, in which a Row stands for its name. A breakdown has one model a column."""
        lines: list[list[str | Row | Cell]] = [["" if self.is_breakdown else "Model", *self.columns.values()]]
        for row in self.rows:
            lines.append([row, *(row.cells.get(name, "–") for name in self.columns)])
        return [list(line) for line in zip(*lines, strict=True)] if self.is_breakdown else lines
