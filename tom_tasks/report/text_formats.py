"""Tables as Markdown, CSV or JSON. Whatever a name holds, it stays text."""

import csv
import io
import json
from collections.abc import Sequence
from dataclasses import asdict

from tom_tasks.report.markdown import markdown_grid, markdown_text, one_line
from tom_tasks.report.tables import SUMMARY, Table

REPORT_FORMAT = 1


def as_markdown(tables: Sequence[Table]) -> str:
    blocks = []
    for table in tables:
        keys = table.flag_keys() if table.task == SUMMARY else {}
        blocks += [f"### {markdown_text(f'{table.task}: {table.title}')}", markdown_grid(table.grid(keys))]
        blocks += map(markdown_text, [*table.footnotes(keys), *table.notes])
    return "\n\n".join(blocks) + "\n"


def as_csv(tables: Sequence[Table]) -> str:
    """One score a line, as a fraction."""
    output = io.StringIO()
    writer = csv.writer(output, lineterminator="\n")
    writer.writerow("task table model kind flags metric value stderr low high mark source".split())  # noqa: SIM905
    for table in tables:
        for row in table.rows:
            for name in (name for name in table.columns if name in row.cells):
                cell = row.cells[name]
                texts = [table.task, table.title, row.name, row.kind, "; ".join(row.flags), name]
                numbers = [cell.value, cell.stderr, *(cell.interval or (None, None))]
                writer.writerow([*map(_no_formula, texts), *numbers, cell.mark, _no_formula(row.source)])
    return output.getvalue()


def _no_formula(text: str) -> str:
    text = one_line(text)
    return f"'{text}" if text.lstrip().startswith(("=", "+", "-", "@")) else text


def as_json(tables: Sequence[Table]) -> str:
    records = [asdict(table) for table in tables]
    for record in records:
        for row in record["rows"]:
            row["cells"] = {name: row["cells"][name] for name in record["columns"] if name in row["cells"]}
    return json.dumps({"format": REPORT_FORMAT, "tables": records}, indent=1, allow_nan=False) + "\n"
