"""Tables as people and spreadsheets save them."""

import csv
import io

import pytest

from tom_tasks.errors import DataError
from tom_tasks.utils.tables import DELIMITERS, csv_rows

NAMES = ["question_id", "reply"]
REPLIES = [
    *("NA", "null", "nan", "007", "1.50", "TRUE", "", " b ", "=1+1", "a\\nb\\", "'a', 'b'", '"b"'),
    *(
        "Well, b, I think",
        "a; b; c",
        "| a | b |\n| c | d |",
        "a\tb",
        "one\n\ntwo",
        "so, reply b",
        "so; reply b",
    ),
]


def saved(rows, delimiter=",", **options):
    text = io.StringIO()
    csv.writer(text, delimiter=delimiter, lineterminator="\n", **options).writerows(rows)
    return text.getvalue()


def replies_in(text, has_header=True):
    return [row["reply"] for _, row in csv_rows(text, NAMES, has_header, "file")]


@pytest.mark.parametrize("delimiter", DELIMITERS)
@pytest.mark.parametrize("titles", [[], [["My run, in May"], []]])
@pytest.mark.parametrize("trailing", [[], ["", ""]])
@pytest.mark.parametrize("quoting", [csv.QUOTE_MINIMAL, csv.QUOTE_ALL])
def test_no_reply_is_altered(delimiter, titles, trailing, quoting):
    rows = [["Question_ID", "cost, USD", "Reply"], *(["q", "1", reply] for reply in REPLIES)]
    text = saved(titles + [row + trailing for row in rows], delimiter, quoting=quoting)
    assert replies_in(text) == REPLIES


@pytest.mark.parametrize(
    "header", ["question_id, reply", '"question_id", "reply"', "reply_id,question_id, reply"]
)
def test_a_padded_header_shows_that_the_cells_are_padded(header):
    ids = "q, " * header.count(",")
    assert replies_in(f'{header}\n{ids}"a, or b"\n{ids}b\n') == ["a, or b", "b"]


@pytest.mark.parametrize("last_row", ['q,"It is in', "q", "q,a,b"])
def test_a_damaged_row_is_named_by_its_line(last_row):
    with pytest.raises(DataError, match=r"file, (row 4, )?line 5: .*cut short"):
        replies_in(f'Title\nquestion_id,reply\nq,"a\nb"\n{last_row}')


def test_a_stray_line_is_quoted():
    with pytest.raises(DataError, match=r"line 4: .*The row starts with '```'"):
        replies_in("```csv\nquestion_id,reply\nq,a\n```\n")


def test_a_damaged_first_record_is_not_taken_for_a_title():
    with pytest.raises(DataError, match="expected rows of the columns x, y, z"):
        list(csv_rows("a;b\nd;e;f\n", list("xyz"), False, "file"))
