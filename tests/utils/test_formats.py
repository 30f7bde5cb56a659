"""Labels as spreadsheets spell them, and JSON that is not quite JSON."""

import pytest

from tom_tasks.errors import DataError
from tom_tasks.utils.columns import checked
from tom_tasks.utils.formats import json_rows

ORDERS = ("1", "2", "-1")


@pytest.mark.parametrize("spelling", [-1, -1.0, "-1", " -1 ", "-1.0", "-1.00", "-1E+00"])
def test_a_numeric_label_may_be_spelled_as_any_number(spelling):
    assert checked(spelling, ORDERS, "row 1") == "-1"


@pytest.mark.parametrize("spelling", ["1.5", "NaN", "", True, None])
def test_no_other_value_passes_for_a_numeric_label(spelling):
    with pytest.raises(DataError, match="row 1: expected one of 1, 2, -1"):
        checked(spelling, ORDERS, "row 1")


@pytest.mark.parametrize(
    ("text", "number", "line"),
    [("```json\n{}\n```\n", 1, "```json"), ('{}\n\n{"a": 1},\n', 3, '{"a": 1},'), ("[\n{},\n", 3, "")],
)
def test_a_line_that_is_not_json_is_quoted(text, number, line):
    with pytest.raises(DataError) as raised:
        list(json_rows(text, "file"))
    assert str(raised.value).startswith(f"file, line {number}: not valid JSON")
    assert str(raised.value).endswith(repr(line))
