"""Writes the sheet of `report --review`. It never shows the right answer, nor whether a reply was right."""

import csv
import io
import re
from collections.abc import Iterator, Sequence
from itertools import islice
from string import ascii_uppercase

from tom_tasks.errors import TomTasksError
from tom_tasks.report.review.readings import Reading, readings_in
from tom_tasks.runs.run import Run
from tom_tasks.utils.hashes import digest

RANDOM, UNSURE = "random", "unsure"
RANDOM_REPLIES = 100
UNSURE_OF_EACH_KIND = 25
# A spreadsheet's cell holds 32,767 characters, and an answer tends to stand at the end.
KEPT_START, KEPT_END = 2_000, 28_000
# The last column is never empty, since some spreadsheets drop empty cells from the end of a row.
COLUMNS = ["sample", "question", "options", "reply", "read", "correction", "run", "question_id", "reply_id"]


def review_sheet(runs: Sequence[Run]) -> bytes:
    # Sorting by a hash is a seeded shuffle that does not depend on the order of the runs.
    by_id = {reading.id: reading for reading in readings_in(runs)}
    shuffled = [by_id[name] for name in sorted(by_id, key=lambda name: digest([name]))]
    if not shuffled:
        raise TomTasksError("--review needs generated replies, and these runs were scored by likelihood.")
    drawn, rest = shuffled[:RANDOM_REPLIES], shuffled[RANDOM_REPLIES:]

    text = io.StringIO()
    writer = csv.writer(text, quoting=csv.QUOTE_ALL)
    writer.writerow(COLUMNS)
    writer.writerows(_row(reading, RANDOM) for reading in drawn)
    writer.writerows(_row(reading, UNSURE) for reading in dict.fromkeys(_least_sure(rest)))
    return text.getvalue().encode("utf-8-sig", errors="replace")  # Excel needs the BOM to know UTF-8.


def _least_sure(readings: Sequence[Reading]) -> Iterator[Reading]:
    """Those with words in which we found no answer, and those that the authors' rule reads otherwise."""
    for doubt in ("unanswered", "disputed"):
        # The question's judgement is at hand, and spares judging most of its replies alone.
        suspects = (one for one in readings if one.run.judgements[one.index].get(doubt) and one.reply.strip())
        yield from islice((one for one in suspects if one.judgement[doubt]), UNSURE_OF_EACH_KIND)


def _row(reading: Reading, sample: str) -> list[str]:
    question, run = reading.question, reading.run
    cells = [
        sample,
        _asked(reading),
        "\n".join(f"{label}. {option}" if label else option for label, option in labelled_options(reading)),
        shortened(reading.reply),
        reading.read,
        "",
        f"{run.label} on {run.task}",
        question["question_id"],
    ]
    return [*map(_as_text, cells), reading.id]


def _asked(reading: Reading) -> str:
    """What follows the story. For one of several orders, that would list the options in another."""
    question = reading.question
    _, story_end = question["story_span"]
    return question["ask"] if reading.order else question["prompt"][story_end:].strip()


def labelled_options(reading: Reading) -> list[tuple[str, str]]:
    """Each has the letter that the prompt gave it, if it gave any. People and bare letters need none."""
    options = reading.options
    are_letters = not reading.order and "".join(options).upper() == ascii_uppercase[: len(options)]
    if reading.is_list or are_letters:
        return [("", option) for option in options]
    return list(zip(ascii_uppercase, options, strict=False))


def shortened(reply: str) -> str:
    if len(reply) <= KEPT_START + KEPT_END:
        return reply
    return f"{reply[:KEPT_START]} [...] {reply[-KEPT_END:]}"


def _as_text(cell: str) -> str:
    """An apostrophe keeps a spreadsheet from taking the cell for a formula, a number or a date."""
    cell = re.sub(r"[\x00-\x08\x0b-\x1f]", " ", cell)
    return f"'{cell}" if re.match(r"\s*(?:[=+\-@]|[($.]?\d|\w{3,9}[ -]\d+\s*$)", cell) else cell
