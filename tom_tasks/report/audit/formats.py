"""Audits as Markdown, JSON or LaTeX."""

import json
from collections.abc import Sequence
from textwrap import indent

from tom_tasks.metrics.statistics import Difference
from tom_tasks.report import latex
from tom_tasks.report.audit.audit_tables import audit_tables, sentences_of
from tom_tasks.report.audit.effects import Effect
from tom_tasks.report.audit.findings import SHORTCUT, Audit
from tom_tasks.report.audit.next_commands import command_for
from tom_tasks.report.audit.shortcut import Side
from tom_tasks.report.markdown import markdown_grid, markdown_text

AUDIT_FORMAT = 1
LEFT_OUT_OF_COMMANDS = "Add any server address or key yourself, since the commands leave those out."
BETWEEN_COMMANDS = "Answer each file of prompts as you did the plain ones, and then score the replies."


def as_markdown(audits: Sequence[Audit]) -> str:
    blocks = []
    for table, own in audit_tables(audits):
        keys = table.flag_keys()
        blocks += [f"### {markdown_text(table.task)}: {table.title}", markdown_grid(table.grid(keys))]
        blocks += map(markdown_text, [*table.footnotes(keys), *table.notes])
        for audit in own:
            blocks.append(f"#### {markdown_text(audit.name)}")
            blocks.append("\n".join(f"- {markdown_text(sentence)}" for sentence in sentences_of(audit)))
            if commands := _commands(audit):
                hint = BETWEEN_COMMANDS if audit.run.setup.replies else LEFT_OUT_OF_COMMANDS
                blocks.append(f"These probes have not been run: {', '.join(commands)}. {hint}")
                blocks.append(indent("\n".join(commands.values()), "    "))
    return "\n\n".join(blocks) + "\n"


def as_latex(audits: Sequence[Audit], width: int) -> str:
    paragraphs = [f"{audit.name} on {audit.run.task}. {' '.join(sentences_of(audit))}" for audit in audits]
    return latex.as_latex([table for table, _ in audit_tables(audits)], width, paragraphs)


def as_json(audits: Sequence[Audit]) -> str:
    records = [_record(audit) for audit in audits]
    return json.dumps({"format": AUDIT_FORMAT, "audits": records}, indent=1, allow_nan=False) + "\n"


def _commands(audit: Audit) -> dict[str, str]:
    return {probe: command_for(probe, audit.run) for probe in audit.missing_probes}


def _record(audit: Audit) -> dict[str, object]:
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
            "change": _difference(split.change),
            **_finding(audit, SHORTCUT),
        },
        "probes": {probe: _effect(audit, probe, effect) for probe, effect in audit.effects.items()},
        "missing": _commands(audit),
    }


def _effect(audit: Audit, probe: str, effect: Effect) -> dict[str, object]:
    differences = {
        name: _difference(getattr(effect, name)) for name in ("change", "later_option", "above_learner")
    }
    signature = audit.subject.probed[probe][0].setup.signature
    return effect._asdict() | differences | {"signature": signature, **_finding(audit, probe)}


def _finding(audit: Audit, check: str) -> dict[str, object]:
    return {"finding": audit.findings[check].text, "flagged": audit.findings[check].is_flagged}


def _side(side: Side) -> dict[str, object]:
    return {
        "questions": side.questions,
        "accuracy": side.accuracy.value,
        "interval": side.accuracy.interval(),
    }


def _difference(difference: Difference | None) -> dict[str, object] | None:
    return {**difference._asdict(), "gain": difference.gain} if difference else None
