"""Makes the audit of each model and task, with a verdict on each check."""

from collections.abc import Sequence
from dataclasses import dataclass

from tom_tasks.metrics.options import PROBES
from tom_tasks.metrics.statistics import Difference
from tom_tasks.probes.probing import why_unfit
from tom_tasks.report.audit.effects import Effect, effect_of
from tom_tasks.report.audit.pairing import Subject, subjects_in
from tom_tasks.report.audit.precision import Size
from tom_tasks.report.audit.rights import rights_of
from tom_tasks.report.audit.shortcut import Split, split_by_shortcut
from tom_tasks.report.audit.verdicts import ON_PROBE, SHORTCUT, Check, Finding, Tests, on_shortcut
from tom_tasks.report.marks import damage_of, flags_of_seeds
from tom_tasks.runs.names import names_across_tasks, natural_order
from tom_tasks.runs.run import Run


@dataclass(frozen=True)
class Audit:
    name: str
    subject: Subject
    split: Split
    effects: dict[str, Effect]  # by probe
    findings: dict[str, Finding]  # by probe, and for the shortcut

    @property
    def run(self) -> Run:
        return self.subject.plain[0]

    @property
    def flags(self) -> list[str]:
        of_probes = [
            f"under {probe}, {damage}"
            for probe in self.effects
            for damage in damage_of(self.subject.probed[probe][0])
        ]
        return [*flags_of_seeds(self.subject.plain), *of_probes]

    @property
    def faulty_labels(self) -> int:
        """The number of the run's questions that are left out for that."""
        return len({question["question_id"] for question in self.run.questions} & set(self.run.faulty_labels))

    @property
    def missing_probes(self) -> list[str]:
        run = self.run
        lacking = (probe for probe in PROBES if probe not in self.effects)
        return [probe for probe in lacking if not why_unfit(probe, run.benchmark, run.scorer, run.questions)]


def audits_of(runs: Sequence[Run]) -> list[Audit]:
    """A verdict depends on the other runs too, since all their tests are corrected together."""
    subjects = [subject for subject in subjects_in(runs) if rights_of(subject.plain)]
    splits = [split_by_shortcut(subject.plain) for subject in subjects]
    effects = [_effects(subject) for subject in subjects]
    differences: list[Difference | None] = [split.change for split in splits]
    for effect in (effect for own in effects for effect in own.values()):
        differences += [effect.change, effect.later_option]
    tests = Tests(differences)

    names = names_across_tasks([subject.plain[0] for subject in subjects])
    audits = []
    for name, subject, split, own in zip(names, subjects, splits, effects, strict=True):
        plain = subject.plain[0]
        findings = {SHORTCUT: on_shortcut(Check(SHORTCUT, tests, _size(plain, plain)), split)}
        for probe, effect in own.items():
            check = Check(probe, tests, _size(plain, subject.probed[probe][0]))
            findings[probe] = ON_PROBE[probe](check, effect)
        audits.append(Audit(name, subject, split, own, findings))
    return sorted(audits, key=lambda audit: (audit.run.task, natural_order(audit.name)))


def _effects(subject: Subject) -> dict[str, Effect]:
    found = {
        probe: effect_of(subject.plain, subject.probed[probe]) for probe in PROBES if probe in subject.probed
    }
    return {probe: effect for probe, effect in found.items() if effect}


def _size(plain: Run, other: Run) -> Size:
    """Of the comparison between the two. A probe may fit only some of the task's questions."""
    ids = ({question["question_id"] for question in run.questions} for run in (plain, other))
    return Size(len(set.intersection(*ids)), None if plain.setup.data_origin == "generated" else other.total)
