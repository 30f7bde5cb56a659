"""The answers that either reading finds wrong, with the two readings side by side."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

from tom_tasks.metrics.options import AUTHORS, ROBUST
from tom_tasks.metrics.statistics import Judgement
from tom_tasks.report.replies.attempts import LoggedReply, judged_by_id, replies_of, verdict_of, wording_of
from tom_tasks.report.replies.browser import Card, Deck, browser_of
from tom_tasks.report.writers.document import Browser
from tom_tasks.runs.run import Run

TAGS = {
    "disputed": "The readings disagree",
    "unfinished": "Unfinished reply",
    "faulty": "Faulty label",
    "corrected": "Reading corrected",
}
# So many characters of a long reply are kept. Its answer is mostly at the end.
START, END = 1000, 3000


def wrong_answers(runs: Sequence[Run], titles: Mapping[str, str]) -> Browser:
    """`titles` are the tasks' names in print."""
    headings = ["Our reading", "The authors' rule"]
    decks = [Deck(f"{titles[run.base_task]}: {run.label}", headings, list(_cards(run))) for run in runs]
    used = {tag for deck in decks for card in deck.cards for tag in card.tags}
    tags = {tag: words for tag, words in TAGS.items() if tag in used}
    return browser_of(decks, "answers that either reading finds wrong", tags)


def _cards(run: Run) -> Iterator[Card]:
    """A page may hold a whole sweep, so they leave out a method's calls and the middles of long replies."""
    by_authors = judged_by_id(run, AUTHORS)
    for question_id, ours in judged_by_id(run, ROBUST).items():
        theirs = by_authors[question_id]
        if False not in (ours.judgement.get("right"), theirs.judgement.get("right")):  # None is no verdict.
            continue
        sides = [[replace(verdict_of(ours), replies=[_shortened(reply) for reply in replies_of(ours)])]]
        if run.scorer.authors_metrics:
            sides.append([verdict_of(theirs)])
        question, fault = ours.question, run.faulty_labels.get(question_id, "")
        tags = _tags(ours.judgement, is_faulty=bool(fault))
        yield Card(question_id, question["kind"], question["labels"], tags, [wording_of(ours)], sides, fault)


def _tags(judgement: Judgement, is_faulty: bool) -> list[str]:
    holds = {
        "disputed": judgement.get("disputed"),
        "unfinished": "unfinished" in judgement.get("states", [judgement["state"]]),
        "faulty": is_faulty,
        "corrected": "correction" in judgement,
    }
    return [tag for tag in TAGS if holds[tag]]


def _shortened(reply: LoggedReply) -> LoggedReply:
    left_out = len(reply.text) - START - END
    if left_out <= 0:
        return reply
    gap = f"\n[… {left_out} characters left out …]\n"
    return replace(reply, text=reply.text[:START] + gap + reply.text[-END:])
