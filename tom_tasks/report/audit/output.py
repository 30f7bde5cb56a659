"""Audits as a document, and as records for JSON."""

from collections.abc import Sequence

from tom_tasks.report.audit.audit_tables import audit_tables
from tom_tasks.report.audit.effects import Effect
from tom_tasks.report.audit.findings import SHORTCUT, Audit
from tom_tasks.report.audit.next_commands import command_for
from tom_tasks.report.audit.shortcut import Subset
from tom_tasks.report.compare.comparison_output import difference_record
from tom_tasks.report.writers.document import Bullets, Code, Heading, Paragraph, TextBlock
from tom_tasks.report.writers.table import Table

LEFT_OUT_OF_COMMANDS = "Add any server address or key yourself, since the commands leave those out."
BETWEEN_COMMANDS = "Answer each file of prompts as you did the plain ones, and then score the replies."


def audit_document(audits: Sequence[Audit]) -> list[TextBlock]:
    document: list[TextBlock] = []
    for table, own in audit_tables(audits):
        document.append(table)
        for audit in own:
            document += findings_of(audit)
            if commands := _commands(audit):
                hint = BETWEEN_COMMANDS if audit.run.setup.replies else LEFT_OUT_OF_COMMANDS
                document.append(Paragraph(f"These probes have not been run: {', '.join(commands)}. {hint}"))
                document.append(Code("\n".join(commands.values())))
    return document


def audit_for_a_paper(audits: Sequence[Audit]) -> list[Table | Paragraph]:
    """It has no commands. Its tables float away, so each paragraph names its task."""
    paragraphs = [
        Paragraph(f"{audit.name} on {audit.run.task}. {' '.join(_sentences(audit))}") for audit in audits
    ]
    return [*(table for table, _ in audit_tables(audits)), *paragraphs]


def findings_of(audit: Audit) -> list[TextBlock]:
    return [Heading(audit.name, is_minor=True), Bullets(_sentences(audit))]


def _sentences(audit: Audit) -> list[str]:
    return [f"Flag: {found.text}" if found.is_flagged else found.text for found in audit.findings.values()]


def _commands(audit: Audit) -> dict[str, str]:
    return {probe: command_for(probe, audit.run) for probe in audit.missing_probes}


def audit_record(audit: Audit) -> dict[str, object]:
    split = audit.split
    return {
        "task": audit.run.task,
        "model": audit.name,
        "signature": audit.run.setup.signature,
        "notes": audit.flags,
        "shortcut": {
            "name": split.shortcut,
            "where_right": _side(split.where_right),
            "where_wrong": _side(split.where_wrong),
            "change": difference_record(split.change),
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
    return {"finding": audit.findings[check].text, "flagged": audit.findings[check].is_flagged}


def _side(side: Subset) -> dict[str, object]:
    return {
        "questions": side.questions,
        "accuracy": side.accuracy.value,
        "interval": side.accuracy.interval(),
    }
