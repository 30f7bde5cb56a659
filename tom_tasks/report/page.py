"""The HTML report: the verdict, the tables with their plots, the audit, the wrong answers and the signatures."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import groupby

from tom_tasks.report.audit.audit_tables import audit_tables
from tom_tasks.report.audit.findings import Audit, audits_of
from tom_tasks.report.audit.output import findings_of
from tom_tasks.report.plain_names import SHARED_NAMES, metric_name
from tom_tasks.report.replies.wrong_answers import wrong_answers
from tom_tasks.report.tables import figures
from tom_tasks.report.tables.curves import curve_picture, has_checkpoints, panels_of
from tom_tasks.report.tables.entries import Entry
from tom_tasks.report.verdict import is_flagged, verdict_on
from tom_tasks.report.writers.document import Code, Fold, Heading, PageBlock, Paragraph
from tom_tasks.report.writers.table import Table
from tom_tasks.runs.run import Run

ABOUT_THE_AUDIT = (
    "Does a score come from a shortcut, from the order of the options, or from memory? "
    "The command tom-tasks audit says how to run each missing probe."
)


def report_page(tables: Sequence[Table], runs: Sequence[Run], entries: Sequence[Entry]) -> list[PageBlock]:
    """The first table is the summary, and `entries` are its own. `runs` include the probed ones."""
    summary, *others = tables
    audits = audits_of(runs)
    plain = [run for run in runs if not run.setup.probe]
    titles = {run.base_task: run.base_task for run in runs}  # for tasks that the summary leaves out
    titles |= {entry.task: entry.task_in_print for entry in entries}
    return [
        Heading("Summary"),
        *_summary(summary, entries, audits, titles),
        *_tasks([table for table in others if table.has_scores], plain, titles),
        Heading("Audit"),
        *_audit(audits, titles),
        Heading("Wrong answers"),
        wrong_answers(plain, titles),
        Heading("Signatures"),
        *(Code(f"{run.label}: {run.setup.signature}") for run in plain),
    ]


def _summary(
    summary: Table, entries: Sequence[Entry], audits: Sequence[Audit], titles: Mapping[str, str]
) -> Iterator[PageBlock]:
    # Under --metrics, a heading ends in the metric's own name.
    plain = {
        f"{entry.task_in_print} {metric}": f"{entry.task_in_print}: {metric_name(metric, entry.seeds[0].benchmark)}"
        for entry in entries
        for metric in entry.metrics
        if not entry.group
    }
    verdict, ranked = verdict_on(_with_headings(summary, plain), entries, audits, titles)
    table = ranked.in_print()
    yield from (verdict, table, figures.scores(table.without_costs()))
    if panels := {title: points for title, points in panels_of(entries).items() if has_checkpoints(points)}:
        yield curve_picture(panels)


def _tasks(tables: Sequence[Table], runs: Sequence[Run], titles: Mapping[str, str]) -> Iterator[PageBlock]:
    benchmarks = {run.base_task: run.benchmark for run in runs}
    for task, of_task in groupby(tables, key=lambda table: table.task):
        yield Heading(titles.get(task, task))
        for table in of_task:
            if task in benchmarks:
                plain = {metric: metric_name(metric, benchmarks[task]) for metric in table.columns}
            else:
                plain = SHARED_NAMES | dict(titles)  # A group has a column for each member.
            yield _fold(_with_headings(table, plain).in_print())


def _with_headings(table: Table, new: Mapping[str, str]) -> Table:
    return replace(table, columns={name: new.get(old, old) for name, old in table.columns.items()})


def _fold(table: Table) -> Fold:
    title = table.title.capitalize()
    if not table.is_breakdown:
        return Fold(title, [table, figures.scores(table)], is_open=True)
    if table.title == "by construct":
        return Fold(title, [figures.heat_map(table)], is_open=True)
    return Fold(title, [table])


def _audit(audits: Sequence[Audit], titles: Mapping[str, str]) -> Iterator[PageBlock]:
    yield Paragraph(ABOUT_THE_AUDIT)
    for table, own in audit_tables(audits):
        findings = [block for audit in own for block in findings_of(audit)]
        is_open = any(is_flagged(audit) or audit.effects for audit in own)
        yield Fold(
            titles.get(table.task, table.task), [*findings, figures.audit(table), table.in_print()], is_open
        )
