"""The sentences and the table that open a task's flips, in Markdown and on the page alike."""

from tom_tasks.metrics.options import AUTHORS
from tom_tasks.report.flips import OUTCOMES, Flips, Side

SEED_RULE = (
    "A side is right on a question if most of its seeds are right, and wrong if most are wrong. "
    "A tie on either side is no flip."
)


def title_of(flips: Flips) -> str:
    return flips.task if flips.a.task == flips.b.task else f"{flips.a.task} against {flips.b.task}"


def headline_of(flips: Flips) -> str:
    total = flips.total
    return f"B fixed {total['fixed']} and broke {total['broke']} of {sum(total.values())} questions."


def notes_on(flips: Flips) -> list[str]:
    notes = [f"A: {_describe(flips.a)}", f"B: {_describe(flips.b)}"]
    if flips.reading == AUTHORS:
        notes.append("Replies are read by the authors' rule, where the task has one.")
    if _has_several_seeds(flips):
        notes.append(SEED_RULE)
    if flips.unshared:
        notes.append(f"Questions left out because not every run asked them: {flips.unshared}.")
    if flips.no_verdict:
        notes.append(f"Questions left out because they have no right or wrong verdict: {flips.no_verdict}.")
    return notes


def count_grid(flips: Flips) -> list[list[str]]:
    """A header, a line for each kind of question, and one for them all."""
    outcomes = [outcome for outcome in OUTCOMES if outcome != "tied" or _has_several_seeds(flips)]
    grid = [["Kind", *(outcome.replace("_", " ").capitalize() for outcome in outcomes)]]
    for kind, counts in [*flips.by_kind.items(), ("All", flips.total)]:
        grid.append([kind, *(str(counts[outcome]) for outcome in outcomes)])
    return grid


def _has_several_seeds(flips: Flips) -> bool:
    return len(flips.a.seeds) > 1 or len(flips.b.seeds) > 1


def _describe(side: Side) -> str:
    parts = [side.model]
    if len(side.seeds) > 1:
        parts.append("seeds " + ", ".join(seed or "none" for seed in side.seeds))
    elif side.seeds[0]:
        parts.append(f"seed {side.seeds[0]}")
    return "; ".join([*parts, *side.flags])
