"""The flips as a document, and as a page that also shows each question with its replies."""

from collections.abc import Iterator, Sequence
from dataclasses import asdict

from tom_tasks.metrics.options import AUTHORS
from tom_tasks.report.compare.flips import BROKE, FIXED, OUTCOMES, Flip, Flips, Side
from tom_tasks.report.replies.browser import Card, Deck, browser_of
from tom_tasks.report.writers.data import as_json
from tom_tasks.report.writers.document import (
    Bullets,
    Code,
    Fold,
    Grid,
    Heading,
    PageBlock,
    Paragraph,
    TextBlock,
)
from tom_tasks.report.writers.html import as_html
from tom_tasks.report.writers.markdown import as_markdown

FLIP_RULE = "B fixed a question if A is wrong and B is right. It broke one if A is right and B is wrong."
SEED_RULE = (
    "A side is right on a question if most of its seeds are right, and wrong if most are wrong. "
    "A tie on either side is no flip."
)


def flips_text(tasks: Sequence[Flips], format_name: str) -> str:
    if format_name == "json":
        return as_json(tasks=[asdict(flips) for flips in tasks])
    if format_name == "html":
        return as_html("Theory of mind: flips", _page(tasks))
    return as_markdown(_document(tasks))


def _document(tasks: Sequence[Flips]) -> list[TextBlock]:
    document: list[TextBlock] = []
    for flips in tasks:
        document += [Heading(f"{_title(flips)}: flips"), Paragraph(_headline(flips)), *_counts(flips)]
        for change in (FIXED, BROKE):
            if ids := list(_ids_by_kind(flips, change)):
                document += [Paragraph(f"B {change}:"), Bullets(ids)]
    return document


def _page(tasks: Sequence[Flips]) -> list[PageBlock]:
    document: list[PageBlock] = [Paragraph(FLIP_RULE)]
    decks = []
    for flips in tasks:
        sides = {"A": flips.a, "B": flips.b}
        signatures = [Code(f"{name}: {each}") for name, side in sides.items() for each in side.signatures]
        counts: list[PageBlock] = [*_counts(flips), Fold("Signatures", signatures)]
        document.append(Fold(f"{_title(flips)}: {_headline(flips)}", counts, is_open=len(tasks) <= 2))
        headings = [f"{name}: {side.model}" for name, side in sides.items()]
        decks.append(Deck(f"{_title(flips)}: {flips.b.model}", headings, list(map(_card, flips.flips))))
    return [*document, browser_of(decks, "flips", {FIXED: "B fixed", BROKE: "B broke"})]


def _card(flip: Flip) -> Card:
    wordings = [flip.asked, flip.asked_of_b] if flip.asked_of_b else [flip.asked]
    return Card(flip.question_id, flip.kind, flip.labels, [flip.change], wordings, [flip.a, flip.b])


def _ids_by_kind(flips: Flips, change: str) -> Iterator[str]:
    for kind in flips.by_kind:
        if ids := [flip.question_id for flip in flips.flips if (flip.change, flip.kind) == (change, kind)]:
            yield f"{kind}: {', '.join(ids)}"


def _counts(flips: Flips) -> list[TextBlock]:
    return [*map(Paragraph, _notes(flips)), Grid(_count_grid(flips))]


def _title(flips: Flips) -> str:
    return flips.task if flips.a.task == flips.b.task else f"{flips.a.task} against {flips.b.task}"


def _headline(flips: Flips) -> str:
    total = flips.total
    return f"B fixed {total['fixed']} and broke {total['broke']} of {sum(total.values())} questions."


def _notes(flips: Flips) -> list[str]:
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


def _count_grid(flips: Flips) -> list[list[str]]:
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
