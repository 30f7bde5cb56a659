"""Tables as Markdown, LaTeX, CSV or JSON. Whatever a name holds, it stays text."""

import csv
import io
import json
import unicodedata
from collections.abc import Sequence
from dataclasses import asdict

from tom_tasks.report.tables import NO_BETTER, OTHER_RULE, Table
from tom_tasks.utils.tables import markdown_grid, markdown_text, one_line

REPORT_FORMAT = 1
LATEX_CHARACTERS = {
    **{character: f"\\{character}" for character in "#$%&_{}"},
    **{character: f"{{{character}}}" for character in "[]*"},  # after \\ these would be its options
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    "–": "--",
    NO_BETTER: r"$^\dagger$",
    OTHER_RULE: r"$^\ddagger$",
}
LATEX_OPENING = r"""% Compiles alone, or through \input in a document that loads booktabs and graphicx.
\makeatletter
\ifx\documentclass\@twoclasseserror\expandafter\@firstoftwo\else\expandafter\@secondoftwo\fi
  {\def\tomtasksend{}}
  {\documentclass{article}\usepackage[T1]{fontenc}\usepackage{booktabs,graphicx}%
   \def\tomtasksend{\end{document}}\begin{document}}
\makeatother
"""


def as_markdown(tables: Sequence[Table]) -> str:
    blocks = []
    for table in tables:
        blocks += [f"### {markdown_text(f'{table.task}: {table.title}')}", markdown_grid(table.grid())]
        blocks += map(markdown_text, table.notes)
    return "\n\n".join(blocks) + "\n"


def _latex_text(text: str) -> str:
    def spelled(character: str) -> str:
        if character in LATEX_CHARACTERS or character.isascii():
            return LATEX_CHARACTERS.get(character, character)
        # pdflatex sets accented Latin letters, and stops at most other characters.
        is_latin = unicodedata.category(character).startswith("L") and "À" <= character <= "ÿ"
        return character if is_latin else f"U+{ord(character):04X}"

    return "".join(map(spelled, one_line(text)))


def as_latex(tables: Sequence[Table]) -> str:
    blocks = [LATEX_OPENING]
    for table in tables:
        header, *lines = [" & ".join(map(_latex_text, line)) + r" \\" for line in table.grid()]
        if not table.is_breakdown:
            kinds = [row.kind for row in table.rows]
            lines = [
                r"\midrule " * (kinds[max(at - 1, 0)] != kinds[at]) + line for at, line in enumerate(lines)
            ]
        caption = _latex_text(" ".join([f"{table.task}: {table.title}.", *table.notes]))
        block = [
            r"\begin{table}[htbp]\centering\small",
            r"\resizebox{\ifdim\width>\linewidth\linewidth\else\width\fi}{!}{%",
            rf"\begin{{tabular}}{{l{'c' * (len(table.grid()[0]) - 1)}}}",
            *(r"\toprule", header, r"\midrule", *lines, r"\bottomrule"),
            r"\end{tabular}}",
            rf"\caption{{{caption}}}",
            "\\end{table}\n",
        ]
        blocks.append("\n".join(block))
    return "\n".join([*blocks, "\\tomtasksend\n"])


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
