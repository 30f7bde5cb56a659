"""The HTML report: the tables with their plots, the audit, the wrong answers and the signatures."""

from collections.abc import Iterator, Sequence
from itertools import groupby

from tom_tasks.report.audit.audit_tables import audit_tables
from tom_tasks.report.audit.findings import audits_of
from tom_tasks.report.audit.output import findings_of
from tom_tasks.report.replies.wrong_answers import wrong_answers
from tom_tasks.report.tables import figures
from tom_tasks.report.tables.curves import curves, has_checkpoints, panels_of
from tom_tasks.report.tables.entries import Entry
from tom_tasks.report.writers.document import Code, Fold, Heading, PageBlock, Paragraph, Picture
from tom_tasks.report.writers.table import SUMMARY, Table
from tom_tasks.runs.run import Run

ABOUT_THE_AUDIT = (
    "Does a score come from a shortcut, from the order of the options, or from memory? "
    "The command tom-tasks audit says how to run each missing probe."
)


def report_page(tables: Sequence[Table], runs: Sequence[Run], entries: Sequence[Entry]) -> list[PageBlock]:
    """`runs` include the probed ones. `entries` are those of the summary, which give the curves."""
    document: list[PageBlock] = []
    # An empty summary stays, since its notes say what the runs lack.
    shown = [table for table in tables if table.task == SUMMARY or table.has_scores]
    for task, of_task in groupby(shown, key=lambda table: table.task):
        document.append(Heading(task))
        for table in of_task:
            pictures = list(_pictures(table, entries))
            document.append(Fold(table.title.capitalize(), [table, *pictures], is_open=bool(pictures)))

    document += [Heading("Audit"), Paragraph(ABOUT_THE_AUDIT)]
    for table, audits in audit_tables(audits_of(runs)):
        picture = Picture("Changes in accuracy under each check", figures.audit(table))
        findings = [block for audit in audits for block in findings_of(audit)]
        is_probed = any(audit.effects for audit in audits)
        document.append(Fold(table.task, [picture, table, *findings], is_open=is_probed))

    plain = [run for run in runs if not run.setup.probe]
    document += [Heading("Wrong answers"), wrong_answers(plain), Heading("Signatures")]
    return document + [Code(f"{run.label}: {run.setup.signature}") for run in plain]


def _pictures(table: Table, entries: Sequence[Entry]) -> Iterator[Picture]:
    if not table.is_breakdown:
        yield Picture("Scores against baselines and humans", figures.scores(table.without_costs()))
    elif table.title == "by construct":
        yield Picture("Heat map of constructs", figures.heat_map(table))
    if table.task == SUMMARY:
        panels = {title: points for title, points in panels_of(entries).items() if has_checkpoints(points)}
        if panels:
            yield Picture("Curve over checkpoints", figures.data_url(curves(panels)))
