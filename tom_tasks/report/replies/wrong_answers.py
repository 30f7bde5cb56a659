"""The answers that either reading finds wrong, with the two readings side by side."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from tom_tasks.metrics.options import AUTHORS, ROBUST
from tom_tasks.report.replies.attempts import LoggedReply, judged_by_id, replies_of, verdict_of, wording_of
from tom_tasks.report.replies.browser import Card, Deck, browser_of
from tom_tasks.report.writers.document import Browser
from tom_tasks.runs.run import Run

DISPUTED = "disputed"
MAX_REPLY_CHARACTERS = 4000


def wrong_answers(runs: Sequence[Run]) -> Browser:
    headings = ["Our reading", "The authors' rule"]
    decks = [Deck(f"{run.task}: {run.label}", headings, list(_cards(run))) for run in runs]
    return browser_of(decks, "answers that either reading finds wrong", {DISPUTED: "The readings disagree"})


def _cards(run: Run) -> Iterator[Card]:
    """A page may hold a whole sweep, so they leave out a method's calls and the ends of long replies."""
    by_authors = judged_by_id(run, AUTHORS)
    for question_id, ours in judged_by_id(run, ROBUST).items():
        theirs = by_authors[question_id]
        if False not in (ours.judgement.get("right"), theirs.judgement.get("right")):  # None is no verdict.
            continue
        sides = [[replace(verdict_of(ours), replies=[_shortened(reply) for reply in replies_of(ours)])]]
        if run.scorer.authors_metrics:
            sides.append([verdict_of(theirs)])
        tag = DISPUTED if ours.judgement.get(DISPUTED) else ""
        yield Card(
            question_id, ours.question["kind"], ours.question["labels"], tag, [wording_of(ours)], sides
        )


def _shortened(reply: LoggedReply) -> LoggedReply:
    if len(reply.text) <= MAX_REPLY_CHARACTERS:
        return reply
    return replace(reply, text=f"{reply.text[:MAX_REPLY_CHARACTERS]} […]")
