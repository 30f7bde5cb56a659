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
    record, flags = run.provenance, []
    if run.asked < run.total and ("limit" in record.settings or "partial" not in record.settings):
        flags.append(f"limited: {run.asked} of {run.total}")
    if record.stories_left_out:
        flags.append(f"limited: {record.stories_left_out} tuning stories left out")
    if record.data_origin in ORIGIN_FLAGS:
        flags.append(ORIGIN_FLAGS[record.data_origin])
    if record.version != run.scorer.version:
        flags.append(f"run at version {record.version}, scored again by the rules of {run.scorer.version}")
    flags += [f"its own {key}" + " is not applied" * key.startswith("aggregation") for key in record.changed]
    flags += ["reworded prompts"] * record.settings["prompts"].endswith(REWORDED)
    told = {key: value for key, value in record.settings.items() if value != UNKNOWN}
    flags += [SETTINGS[key].mark.format(value) for key, value in told.items() if SETTINGS[key].mark]
    if record.cut_replies > LIMITS["unfinished"]:
        flags.append(f"{percent(record.cut_replies)} of replies were cut off by their budget")
    return flags + _other_stories(run, neighbours) + damage_of(run)


def damage_of(run: Run) -> list[str]:
    """What keeps its scores from showing what the model knows."""
    found = {fault: share for fault, share in faults(run.judgements).items() if fault != "disputed"}
    flags = [FINDINGS[fault].format(percent(share)) for fault, share in found.items()]
    if cut := run.provenance.cut_prompts:
        flags.append(
            f"{percent(cut)} of prompts were cut to a window of {run.provenance.settings['window']} tokens"
        )
    return flags


def _other_stories(run: Run, neighbours: Sequence[Run]) -> list[str]:
    """Marks the odd ones out. On a tie, those that are not the default."""
    flags = []
    for key, default in Options().as_settings("generated", chat=False).items():
        counts = Counter(other.provenance.settings.get(key) for other in neighbours)
        commonest = [value for value, count in counts.items() if count == max(counts.values())]
        own = run.provenance.settings.get(key)
        if own and len(counts) > 1 and not (own in commonest and (len(commonest) == 1 or own == default)):
            others = ", ".join(sorted(str(value) for value in counts if value != own))
            flags.append(f"{SETTINGS[key].name}: {own}, where other rows have {others}")
    return flags
