"""Why a run's scores are not the benchmark's, or not to be set beside its neighbours'."""

from collections import Counter
from collections.abc import Sequence

from tom_tasks.metrics.diagnosis import FINDINGS, LIMITS, faults, percent
from tom_tasks.metrics.options import Options
from tom_tasks.metrics.settings import REWORDED, SETTINGS, UNKNOWN
from tom_tasks.report.runs import Run

ORIGIN_FLAGS = {
    "local": "not the release's data",
    "sample": "bundled sample, not the release's data",
    "exported": "exported task, data not verified",
}


def flags_of(run: Run, neighbours: Sequence[Run] = ()) -> list[str]:
    """Returns all that a reader of the run's row should be told. `neighbours` are the runs in its table."""
    return [*_question_flags(run), *_protocol_flags(run), *_odd_story_flags(run, neighbours), *damage_of(run)]


def damage_of(run: Run) -> list[str]:
    """Returns the flags for what keeps the run's scores from showing what the model knows."""
    flags = []
    for fault, share in faults(run.judgements).items():
        if fault != "disputed":  # That two readings disagree is no damage to the replies.
            flags.append(FINDINGS[fault].format(percent(share)))
    if run.provenance.cut_prompts:
        window = run.provenance.settings["window"]
        flags.append(
            f"{percent(run.provenance.cut_prompts)} of prompts were cut to a window of {window} tokens"
        )
    return flags


def _question_flags(run: Run) -> list[str]:
    """Says where the run's questions were not all of the release's."""
    provenance = run.provenance
    flags = []
    # Questions that lack only their replies are flagged by the setting `partial` instead.
    is_only_partial = "partial" in provenance.settings and "limit" not in provenance.settings
    if run.asked < run.total and not is_only_partial:
        flags.append(f"limited: {run.asked} of {run.total}")
    if provenance.stories_left_out:
        flags.append(f"limited: {provenance.stories_left_out} tuning stories left out")
    if provenance.data_origin in ORIGIN_FLAGS:
        flags.append(ORIGIN_FLAGS[provenance.data_origin])
    return flags


def _protocol_flags(run: Run) -> list[str]:
    """Says where the run asked or scored in another way than the benchmark does."""
    provenance = run.provenance
    flags = []
    if provenance.version != run.scorer.version:
        flags.append(
            f"run at version {provenance.version}, scored again by the rules of {run.scorer.version}"
        )
    for key in provenance.changed:
        if key.startswith("aggregation"):
            flags.append(f"its own {key} is not applied")
        else:
            flags.append(f"its own {key}")
    if provenance.settings["prompts"].endswith(REWORDED):
        flags.append("reworded prompts")
    for key, value in provenance.settings.items():
        if value != UNKNOWN and SETTINGS[key].mark:
            flags.append(SETTINGS[key].mark.format(value))
    if provenance.cut_replies > LIMITS["unfinished"]:
        flags.append(f"{percent(provenance.cut_replies)} of replies were cut off by their budget")
    return flags


def _odd_story_flags(run: Run, neighbours: Sequence[Run]) -> list[str]:
    """Flags a run whose stories were generated with other settings than most of its neighbours'."""
    flags = []
    for key, default in Options().as_settings("generated", chat=False).items():
        own = run.provenance.settings.get(key)
        counts = Counter(other.provenance.settings.get(key) for other in neighbours)
        if own and len(counts) > 1 and not _is_usual(own, counts, default):
            others = ", ".join(sorted(str(value) for value in counts if value != own))
            flags.append(f"{SETTINGS[key].name}: {own}, where other rows have {others}")
    return flags


def _is_usual(value: str, counts: Counter[str | None], default: str) -> bool:
    """The usual value is the commonest one. On a tie, only the default is."""
    commonest = [other for other, count in counts.items() if count == max(counts.values())]
    if len(commonest) == 1:
        return value in commonest
    return value in commonest and value == default
