"""Audits as a document, and as records for JSON."""

from collections.abc import Iterator, Sequence

from tom_tasks.metrics.options import RENAMED
from tom_tasks.report.audit.audit_tables import audit_tables, on_faulty_labels
from tom_tasks.report.audit.effects import Effect
from tom_tasks.report.audit.findings import Audit
from tom_tasks.report.audit.next_commands import command_for
from tom_tasks.report.audit.shortcut import Subset
from tom_tasks.report.audit.verdicts import SHORTCUT, TITLES, UNCLEAR
from tom_tasks.report.compare.comparison_output import difference_record
from tom_tasks.report.writers.document import Bullets, Code, Heading, Paragraph, TextBlock
from tom_tasks.report.writers.table import Table

LEFT_OUT_OF_COMMANDS = "Add any server address or key yourself, since the commands leave those out."
BETWEEN_COMMANDS = "Answer each file of prompts as you did the plain ones, and then score the replies."
ON_SHORTCUTS = (
    "A shortcut needs little or no theory of mind. A model that leans on one does worse where it is wrong."
)
ON_HABITS = "A habit is a liking for one sort of option, such as the object's first place."
ON_NEW_NAMES = "A model that has seen the stories may still do as well with new names."


def audit_document(audits: Sequence[Audit], has_details: bool) -> list[TextBlock]:
    document: list[TextBlock] = [Paragraph(_headline(audits))]
    tables = audit_tables(audits)
    for table, own in tables:
        document.append(Heading(table.task))
        for audit in sorted(own, key=lambda audit: not _flagged_checks(audit)):
            document += findings_of(audit)
        document.append(Paragraph(" ".join(_on_task(own))))
    document.append(Paragraph(" ".join(_legend(audits))))
    if not has_details:
        return [*document, Paragraph("--details adds the figures.")]
    for table, own in tables:
        document += [table, *(block for audit in own for block in _next_steps(audit))]
    return document


def audit_for_a_paper(audits: Sequence[Audit], has_details: bool) -> list[Table | Paragraph]:
    """It has no commands. Its tables float away, so each paragraph names its task."""
    document: list[Table | Paragraph] = [Paragraph(_headline(audits))]
    for table, own in audit_tables(audits):
        document += [Paragraph(f"{audit.name} on {table.task}. {' '.join(_lines(audit))}") for audit in own]
        document.append(Paragraph(" ".join(_on_task(own))))
        if has_details:
            document.append(table)
    return [*document, Paragraph(" ".join(_legend(audits)))]


def findings_of(audit: Audit) -> list[TextBlock]:
    return [Heading(audit.name, is_minor=True), Bullets(_lines(audit))]


def _headline(audits: Sequence[Audit]) -> str:
    suspects = [
        f"{audit.name} on {audit.run.task} ({', '.join(_flagged_checks(audit)).lower()})"
        for audit in audits
        if _flagged_checks(audit)
    ]
    text = f"Suspect: {'; '.join(suspects)}." if suspects else "No check found a problem."
    verdicts = [finding.verdict for audit in audits for finding in audit.findings.values()]
    if unclear := verdicts.count(UNCLEAR):
        text += f" Unclear checks: {unclear} of {len(verdicts)}."
    return text


def _flagged_checks(audit: Audit) -> list[str]:
    return [TITLES[check] for check, finding in audit.findings.items() if finding.is_flagged]


def _lines(audit: Audit) -> list[str]:
    lines = [finding.text for finding in audit.findings.values()]
    return [*lines, f"Note: {'; '.join(audit.flags)}."] if audit.flags else lines


def _on_task(audits: Sequence[Audit]) -> Iterator[str]:
    rules = dict.fromkeys(f"'{audit.split.shortcut}' gets {audit.split.accuracy:.0%}" for audit in audits)
    yield f"On {audits[0].run.task}, the best shortcut {' or '.join(rules)}."
    names = {audit.split.shortcut for audit in audits}
    for rule in audits[0].run.benchmark.baselines:
        if rule.name in names and rule.in_words:
            subject = "It" if len(names) == 1 else f"'{rule.name}'"
            yield f"{subject} answers with {rule.in_words}."
    yield from on_faulty_labels(audits)
    if missing := dict.fromkeys(probe for audit in audits for probe in audit.missing_probes):
        yield f"Probes still to run: {', '.join(missing)}."


def _legend(audits: Sequence[Audit]) -> Iterator[str]:
    yield ON_SHORTCUTS
    if any(audit.findings[SHORTCUT].is_flagged for audit in audits):
        yield ON_HABITS
    if any(RENAMED in audit.effects for audit in audits):
        yield ON_NEW_NAMES


def _next_steps(audit: Audit) -> Iterator[TextBlock]:
    if commands := _commands(audit):
        hint = BETWEEN_COMMANDS if audit.run.setup.replies else LEFT_OUT_OF_COMMANDS
        yield Paragraph(f"These probes have not been run for {audit.name}: {', '.join(commands)}. {hint}")
        yield Code("\n".join(commands.values()))


def _commands(audit: Audit) -> dict[str, str]:
    return {probe: command_for(probe, audit.run) for probe in audit.missing_probes}


def audit_record(audit: Audit) -> dict[str, object]:
    split = audit.split
    return {
        "task": audit.run.task,
        "model": audit.name,
        "signature": audit.run.setup.signature,
        "notes": audit.flags,
        "faulty_labels": audit.faulty_labels,
        "shortcut": {
            "name": split.shortcut,
            "where_right": _side(split.where_right),
            "where_wrong": _side(split.where_wrong),
            "change": difference_record(split.change),
            "errors": split.errors._asdict(),
            **_finding(audit, SHORTCUT),
        },
        "probes": {probe: _effect(audit, probe, effect) for probe, effect in audit.effects.items()},
        "missing": _commands(audit),
    }


def _effect(audit: Audit, probe: str, effect: Effect) -> dict[str, object]:
    differences = {
        name: difference_record(getattr(effect, name)) for name in ("change", "later_option", "above_learner")
    }
    signature = audit.subject.probed[probe][0].setup.signature
    return effect._asdict() | differences | {"signature": signature, **_finding(audit, probe)}


def _finding(audit: Audit, check: str) -> dict[str, object]:
    finding = audit.findings[check]
    return {
        "finding": finding.text,
        "flagged": finding.is_flagged,
        "verdict": finding.verdict,
        "at_most": finding.at_most,
        "questions_needed": finding.questions_needed,
    }


def _side(side: Subset) -> dict[str, object]:
    return {
        "questions": side.questions,
        "accuracy": side.accuracy.value,
        "interval": side.accuracy.interval(),
    }
