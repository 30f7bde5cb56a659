"""Why a run's scores are not the benchmark's, or not to be set beside its neighbours'."""

from collections import Counter
from collections.abc import Sequence

from tom_tasks.metrics.diagnosis import percent
from tom_tasks.metrics.generation import REASONING_BUDGET
from tom_tasks.metrics.options import Options
from tom_tasks.runs.departures import story_settings
from tom_tasks.runs.run import Run
from tom_tasks.runs.settings import REWORDED, SETTINGS, UNKNOWN

ORIGIN_FLAGS = {
    "local": "not the release's data",
    "sample": "bundled sample, not the release's data",
    "exported": "exported task, data not verified",
}


def flags_of(run: Run, neighbours: Sequence[Run] = ()) -> list[str]:
    """Returns all that a reader of the run's row should be told. `neighbours` are the runs in its table."""
    return flags_of_seeds([run], neighbours)


def flags_of_seeds(seeds: Sequence[Run], neighbours: Sequence[Run] = ()) -> list[str]:
    """The seeds of one set-up differ only in their shares of faults, and the worst of each is told."""
    run = seeds[0]
    flags = [*_question_flags(run), *_protocol_flags(run), *_odd_story_flags(run, neighbours)]
    if corrections := sum(seed.setup.corrections for seed in seeds):
        flags.append(f"the reading of {counted(corrections, 'reply', 'replies')} was corrected")
    findings = [seed.findings for seed in seeds]
    for finding in dict.fromkeys(finding for found in findings for finding in found):
        shares = [found.get(finding, 0.0) for found in findings]
        worst = percent(max(shares))
        is_in_all_seeds = percent(min(shares)) == worst
        flags.append(finding.format(worst) + ("" if is_in_all_seeds else " in the worst seed"))
    return flags


def counted(count: int, one: str, several: str) -> str:
    return f"{count} {one if count == 1 else several}"


def damage_of(run: Run) -> list[str]:
    """Returns the flags for what keeps the run's scores from showing what the model knows."""
    return [finding.format(percent(share)) for finding, share in run.damage.items()]


def _question_flags(run: Run) -> list[str]:
    """Says where the run's questions were not all of the release's."""
    setup = run.setup
    flags = []
    # Questions that lack only their replies are flagged by the setting `partial` instead.
    is_only_partial = setup.partial and not setup.limit
    asked = run.asked + setup.faulty_left_out
    if asked + int(setup.left_out or 0) < run.total and not is_only_partial:
        flags.append(f"limited: {asked} of {run.total}")
    if setup.faulty_left_out:
        flags.append(f"without {counted(setup.faulty_left_out, 'faulty label', 'faulty labels')}")
    if setup.stories_left_out:
        flags.append(f"limited: {setup.stories_left_out} tuning stories left out")
    if setup.data_origin in ORIGIN_FLAGS:
        flags.append(ORIGIN_FLAGS[setup.data_origin])
    return flags


def _protocol_flags(run: Run) -> list[str]:
    """Says where the run asked or scored in another way than the benchmark does."""
    setup = run.setup
    flags = []
    if setup.version != run.scorer.version:
        flags.append(f"run at version {setup.version}, scored again by the rules of {run.scorer.version}")
    for key in setup.changed:
        if key.startswith("aggregation"):
            flags.append(f"its own {key} is not applied")
        else:
            flags.append(f"its own {key}")
    if setup.prompts.endswith(REWORDED):
        flags.append("reworded prompts")
    for key, value in setup.settings.items():
        # A chat model gets this budget unasked, as do the rows of `prompts`.
        is_usual = key.endswith("budget") and value == str(REASONING_BUDGET) and bool(setup.chat)
        if value != UNKNOWN and SETTINGS[key].mark and not is_usual:
            flags.append(SETTINGS[key].mark.format(value))
    return flags


def _odd_story_flags(run: Run, neighbours: Sequence[Run]) -> list[str]:
    """Flags a run whose stories were generated with other settings than most of its neighbours'."""
    flags = []
    for key, default in story_settings(Options()).items():
        own = run.setup.settings.get(key)
        if not own:
            continue
        counts = Counter(other.setup.settings.get(key) for other in neighbours)
        if len(counts) > 1 and not _is_usual(own, counts, default):
            others = ", ".join(sorted(str(value) for value in counts if value != own))
            flags.append(f"{SETTINGS[key].name}: {own}, where other rows have {others}")
    return flags


def _is_usual(value: str, counts: Counter[str | None], default: str) -> bool:
    """The usual value is the commonest one. On a tie, only the default is."""
    commonest = [other for other, count in counts.items() if count == max(counts.values())]
    if len(commonest) == 1:
        return value in commonest
    return value in commonest and value == default
