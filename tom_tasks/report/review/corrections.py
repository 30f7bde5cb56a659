"""Reads the sheet that a person filled in, and corrects our reading of those replies. The logs stay as they are."""

import json
import logging
import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from tom_tasks.errors import DataError
from tom_tasks.report.review.readings import (
    NO_ANSWER,
    NOBODY,
    Reading,
    corrected_judgement,
    readings_in,
    run_id,
)
from tom_tasks.report.review.sheet import RANDOM, labelled_options, shortened
from tom_tasks.runs.run import Run
from tom_tasks.utils.tables import csv_rows

logger = logging.getLogger(__name__)
OK = "ok"  # what a person types for a reply that we read rightly
NEEDED_COLUMNS = ["question_id", "reply", "correction"]

Cells = Mapping[str, str]


class Check(NamedTuple):
    """One reply of the sheet."""

    reading: Reading
    is_random: bool
    is_checked: bool
    correction: str | None  # the answer that it gives, if we read another


def checks_in(path: Path, runs: Sequence[Run]) -> list[Check]:
    """Rows of runs that were not given are passed over, so that one sheet serves `report` and `compare`."""
    by_question = defaultdict(list)
    for reading in readings_in(runs):
        by_question[reading.question["question_id"]].append(reading)
    given = set(map(run_id, runs))

    checks: dict[str, Check] = {}
    passed_over = []
    for where, cells in _rows(path):
        typed, reply_id = cells["correction"].strip(), cells.get("reply_id", "").strip().lower()
        fitting = _fitting(cells, reply_id, by_question[cells["question_id"].strip().removeprefix("'")])
        is_of_another_run = bool(reply_id) and reply_id.partition("-")[0] not in given
        if typed and is_of_another_run:
            passed_over.append(where)
        elif typed and not fitting:
            raise DataError(
                f"{where}: the correction belongs to another reply, since no run has this one for "
                f"{cells['question_id']!r:.80}. Undo any change outside the column `correction`. If the run "
                "was repeated, make a new sheet with --review."
            )
        for reading in fitting:
            is_random = cells.get("sample", "").strip().lower() == RANDOM
            check = Check(reading, is_random, bool(typed), _correction(typed, reading, where))
            checks[reading.id] = _merged(checks.get(reading.id, check), check, where)

    if passed_over and not checks:
        raise DataError(
            f"{passed_over[0]}: the correction belongs to another reply, since the sheet was made from other "
            "runs. Give those runs, or make a new sheet with --review."
        )
    if passed_over:
        logger.warning(
            f"Left out: {len(passed_over)} filled rows are of runs that were not given, such as {passed_over[0]}."
        )
    elif not any(check.is_checked for check in checks.values()):
        logger.warning(f"{path} has nothing under `correction`. If you filled it in, save it as CSV again.")
    return list(checks.values())


def corrected(runs: Sequence[Run], checks: Sequence[Check]) -> list[Run]:
    """A copy of a run has the same replies, and so the same corrections."""
    answers = {check.reading.id: check.correction for check in checks if check.correction is not None}
    concerned = {name.partition("-")[0] for name in answers}
    return [_corrected(run, answers) if run_id(run) in concerned else run for run in runs]


def _corrected(run: Run, answers: Mapping[str, str]) -> Run:
    by_index = defaultdict(list)
    for reading in readings_in([run]):
        if reading.id in answers:
            by_index[reading.index].append((reading, answers[reading.id]))
    judgements = list(run.judgements)
    for index, own in by_index.items():
        judgements[index] = corrected_judgement(own)
    count = sum(map(len, by_index.values()))
    return replace(run, judgements=judgements, setup=replace(run.setup, corrections=count))


def _rows(path: Path) -> Iterator[tuple[str, Cells]]:
    content = path.read_bytes()
    # A spreadsheet may save in a local encoding. Replies are compared by their ASCII alone, so that does no harm.
    text = content.decode(json.detect_encoding(content), errors="replace")
    try:
        yield from csv_rows(re.sub(r"\r\n?", "\n", text), NEEDED_COLUMNS, has_header=True, source=str(path))
    except DataError as error:
        raise DataError(f"{error}. Save the sheet of `report --review` as CSV.") from error


def _fitting(cells: Cells, reply_id: str, readings: Sequence[Reading]) -> list[Reading]:
    """A row that the user added has no id, and stands for every reply with its very words."""
    if reply_id:
        shown = _ascii(cells["reply"])
        return [one for one in readings if one.id == reply_id and _ascii(shortened(one.reply)) == shown]
    words = cells["reply"].removeprefix("'").split()
    return [one for one in readings if one.reply.split() == words]


def _ascii(text: str) -> str:
    return re.sub(r"[^A-Za-z0-9]", "", text).lower()


def _merged(earlier: Check, later: Check, where: str) -> Check:
    if earlier.is_checked and later.is_checked and earlier.correction != later.correction:
        raise DataError(f"{where}: an earlier row gives this reply another answer. Keep one of the two.")
    return (earlier if earlier.is_checked else later)._replace(is_random=earlier.is_random or later.is_random)


def _correction(typed: str, reading: Reading, where: str) -> str | None:
    """None if nothing was typed, or if we read the same."""
    if not typed:
        return None
    answers = _answers_meant(typed, reading)
    if not answers and _plain(typed) == OK:
        return None
    if len(answers) != 1:
        raise DataError(f"{where}: {_why_not(typed, reading, is_ambiguous=bool(answers))}")
    (answer,) = answers
    if reading.reads_as(answer):
        return None
    if not reading.reply.strip():
        raise DataError(
            f"{where}: the reply is empty, so it cannot answer {typed!r:.80}. Clear the correction."
        )
    return answer


def _answers_meant(typed: str, reading: Reading) -> set[str]:
    said = _plain(typed)
    if said == NO_ANSWER:
        return {NO_ANSWER}
    if not reading.is_list:
        return {
            option
            for label, option in labelled_options(reading)
            if said and said in (_plain(option), _plain(label), _plain(f"{label} {option}"))
        }
    if said == NOBODY:
        return {NOBODY}
    people = {_plain(person): person for person in reading.options}
    named = {_plain(part) for part in re.split(r"[,;\n]|\band\b", typed)} - {""}
    return {", ".join(sorted(people[name] for name in named))} if named and named <= people.keys() else set()


def _plain(text: str) -> str:
    """Without letter case and punctuation, so that `(B)` is b and `Red box.` is red_box."""
    return " ".join(re.findall(r"[^\W_]+", text.casefold()))


def _why_not(typed: str, reading: Reading, is_ambiguous: bool) -> str:
    options = "; ".join(f"{label}. {text:.60}".lstrip(". ") for label, text in labelled_options(reading))
    if is_ambiguous:
        return f"{typed!r:.80} fits several options. Type a letter with its text, from: {options}."
    wanted = f"names joined by commas, or `{NOBODY}`" if reading.is_list else "an option or its letter"
    return (
        f"{typed!r:.80} is no option of {reading.question['question_id']}. Type {wanted}, or `{NO_ANSWER}`, "
        f"or `{OK}` if we read it rightly. The options are: {options}."
    )
