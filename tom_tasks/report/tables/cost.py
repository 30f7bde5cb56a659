"""The summary's columns of calls and tokens a question."""

from collections.abc import Sequence
from dataclasses import replace

from tom_tasks.report.tables.entries import Entry
from tom_tasks.report.writers.table import ESTIMATED, Cell, Table
from tom_tasks.runs.logged_usage import UNKNOWN_USAGE, mean_usage

CALLS, PROMPT_TOKENS, REPLY_TOKENS = "cost/calls", "cost/prompt_tokens", "cost/reply_tokens"
COLUMNS = {CALLS: "Calls", PROMPT_TOKENS: "Prompt tokens", REPLY_TOKENS: "Reply tokens"}


def with_costs(table: Table, entries: Sequence[Entry]) -> Table:
    rows = []
    costs: list[Cell] = []
    for row in table.rows:
        if row.kind == "model":
            cells = _cost_cells([entry for entry in entries if entry.name == row.name])
            costs += cells.values()
            row = replace(row, cells=row.cells | cells)
        rows.append(row)

    note = "Calls and tokens are those of one question, averaged over a row's seeds and then over its tasks."
    tasks = {entry.task for entry in entries}
    if len(entries) < len(tasks) * len({entry.name for entry in entries}):
        note += " The rows have different tasks, so compare their costs with care."
    notes = [*table.notes, note]
    if any(cell.mark for cell in costs):
        notes.append(f"{ESTIMATED} Estimated from the length of the text, not counted by a tokenizer.")
    if any(cell.value is None for cell in costs):
        notes.append("A cost is unknown if a run did not record it for every question.")
    return replace(table, columns=table.columns | COLUMNS, rows=rows, notes=notes)


def _cost_cells(entries: Sequence[Entry]) -> dict[str, Cell]:
    by_task = {seeds[0].task: seeds for entry in entries for seeds in entry.seeds_by_task}
    usage = mean_usage(
        [mean_usage([run.usage or UNKNOWN_USAGE for run in seeds]) for seeds in by_task.values()]
    )
    cells = {CALLS: Cell(usage["calls"], is_cost=True)}
    for column, tokens in ((PROMPT_TOKENS, usage["prompt_tokens"]), (REPLY_TOKENS, usage["reply_tokens"])):
        mark = ESTIMATED if usage["estimated"] and tokens is not None else ""
        cells[column] = Cell(tokens, mark=mark, is_cost=True)
    return cells
