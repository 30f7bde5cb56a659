"""Makes the audit of each model and task, with one sentence for each check."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from tom_tasks.metrics.options import NO_STORY, PROBES, RENAMED, REORDERED
from tom_tasks.metrics.statistics import Difference, holm
from tom_tasks.probes.probing import why_unfit
from tom_tasks.report.audit.effects import Effect, effect_of
from tom_tasks.report.audit.pairing import Subject, subjects_in
from tom_tasks.report.audit.rights import rights_of
from tom_tasks.report.audit.shortcut import Split, split_by_shortcut
from tom_tasks.report.marks import damage_of, flags_of_seeds
from tom_tasks.report.tables.significance import FEWEST_STORIES, LEVEL
from tom_tasks.runs.names import names_across_tasks, natural_order
from tom_tasks.runs.run import Run

SHORTCUT = "shortcut"
NEGLIGIBLE = 0.05  # A model that surely loses less than this without the story does not need it.


class Finding(NamedTuple):
    text: str
    is_flagged: bool = False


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
    def missing_probes(self) -> list[str]:
        run = self.run
        lacking = (probe for probe in PROBES if probe not in self.effects)
        return [probe for probe in lacking if not why_unfit(probe, run.benchmark, run.scorer, run.questions)]


def audits_of(runs: Sequence[Run]) -> list[Audit]:
    """All their tests are corrected together, so that more models and tasks bring no more false flags."""
    subjects = [subject for subject in subjects_in(runs) if rights_of(subject.plain)]
    splits = [split_by_shortcut(subject.plain) for subject in subjects]
    effects = [_effects(subject) for subject in subjects]
    tested = [test for split, own in zip(splits, effects, strict=True) for test in _tests(split, own)]
    corrected = holm([test.p_value or 0.0 for test in tested])
    shown = [
        test
        for test, p_value in zip(tested, corrected, strict=True)
        if p_value < LEVEL and _excludes_zero(test)
    ]

    names = names_across_tasks([subject.plain[0] for subject in subjects])
    audits = []
    for name, subject, split, own in zip(names, subjects, splits, effects, strict=True):
        findings = {SHORTCUT: _on_shortcut(split, shown)}
        findings |= {probe: ON_PROBE[probe](effect, shown) for probe, effect in own.items()}
        audits.append(Audit(name, subject, split, own, findings))
    return sorted(audits, key=lambda audit: (audit.run.task, natural_order(audit.name)))


def _effects(subject: Subject) -> dict[str, Effect]:
    found = {
        probe: effect_of(subject.plain, subject.probed[probe]) for probe in PROBES if probe in subject.probed
    }
    return {probe: effect for probe, effect in found.items() if effect}


def _tests(split: Split, effects: dict[str, Effect]) -> Iterator[Difference]:
    differences = [split.change]
    for effect in effects.values():
        differences += [effect.change, effect.later_option]
    return (found for found in differences if found and _is_testable(found))


def _is_testable(difference: Difference) -> bool:
    return difference.interval is not None and difference.stories >= FEWEST_STORIES


def _excludes_zero(difference: Difference) -> bool:
    low, high = difference.interval or (0, 0)
    return low > 0 or high < 0


def _change(difference: Difference) -> str:
    points = f"{100 * difference.gain:+.1f} points"
    if difference.interval is None:
        return points
    low, high = difference.interval
    return f"{points} ({100 * low:+.1f} to {100 * high:+.1f})"


def _not_shown(claim: str, evidence: str, difference: Difference) -> Finding:
    text = f"It is not shown {claim}: {evidence}."
    if _excludes_zero(difference):
        text += " The interval leaves out zero, but one of so many tests may do that by chance."
    return Finding(text)


def _is_a_loss(difference: Difference, shown: list[Difference]) -> bool:
    return difference in shown and difference.gain < 0


def _too_few(what: str, difference: Difference) -> Finding:
    return Finding(
        f"Telling {what} takes {FEWEST_STORIES} stories, and the comparison rests on {difference.stories}."
    )


def _on_shortcut(split: Split, shown: list[Difference]) -> Finding:
    rule = f"the shortcut '{split.shortcut}'"
    if split.change is None:
        return Finding(
            f"No kind of question here has cases both where {rule} is right and where it is wrong."
        )
    if not _is_testable(split.change):
        return _too_few(f"whether it fails where {rule} fails", split.change)
    change = f"among questions of one kind, its accuracy changes by {_change(split.change)} there"
    if _is_a_loss(split.change, shown):
        return Finding(f"It does worse where {rule} fails: {change}.", is_flagged=True)
    if split.change in shown:
        return Finding(f"It does better where {rule} fails: {change}.")
    return _not_shown(f"to do worse where {rule} fails", change, split.change)


def _on_no_story(effect: Effect, shown: list[Difference]) -> Finding:
    if not (effect.change.interval and _is_testable(effect.change)):
        return _too_few("whether it needs the story", effect.change)
    change = f"without it, its accuracy changes by {_change(effect.change)}"
    if learner := effect.above_learner:
        change += f", and stands {_change(learner)} from that of a learner that never saw a story"
    if effect.change.interval[0] > -NEGLIGIBLE:
        return Finding(
            f"The story adds less than {100 * NEGLIGIBLE:.0f} points to its score: {change}.", is_flagged=True
        )
    if _is_a_loss(effect.change, shown):
        return Finding(f"It uses the story: {change}.")
    return _not_shown("whether it uses the story", change, effect.change)


def _on_renamed(effect: Effect, shown: list[Difference]) -> Finding:
    if not _is_testable(effect.change):
        return _too_few("whether the names matter", effect.change)
    change = f"its accuracy changes by {_change(effect.change)}"
    if _is_a_loss(effect.change, shown):
        return Finding(
            f"It does worse with new names, as it may if it has seen these stories: {change}.",
            is_flagged=True,
        )
    if effect.change in shown:
        return Finding(f"It does better with new names: {change}.")
    change += ", which does not rule out that it has seen these stories"
    return _not_shown("to do worse with new names", change, effect.change)


def _on_reordered(effect: Effect, shown: list[Difference]) -> Finding:
    position = effect.later_option
    if not (position and _is_testable(position)):
        return _too_few("whether the order of the options matters", effect.change)
    when_later = f"its accuracy changes by {_change(position)} when the right one stands later"
    if position in shown:
        favoured = "earlier" if position.gain < 0 else "later"
        return Finding(f"It favours the {favoured} options: {when_later}.", is_flagged=True)
    if _is_a_loss(effect.change, shown):
        change = f"its accuracy changes by {_change(effect.change)}"
        return Finding(
            f"It does worse when the options leave their published order: {change}.", is_flagged=True
        )
    return _not_shown("to favour either end of the list of options", when_later, position)


ON_PROBE = {NO_STORY: _on_no_story, RENAMED: _on_renamed, REORDERED: _on_reordered}
