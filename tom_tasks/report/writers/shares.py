"""Joins the notes of a summary that differ only in a share, since they would outgrow the table."""

import re
from collections import defaultdict
from dataclasses import replace

from tom_tasks.report.writers.table import SUMMARY, Row, Table

# A flag that holds for only some tasks ends in their names, which may have brackets of their own.
OF_A_SHARE = re.compile(r"(?P<share>(?:under |over )?(?P<number>\d+)%) (?P<rest>of .*?)(?: \(.*\))?")


def with_shares_joined(table: Table) -> Table:
    """`3% of X (ToMi)` and `40% of X` both become `up to 40% of X`. CSV, JSON and HTML keep each share."""
    if table.task != SUMMARY:
        return table
    alike: dict[str, dict[str, re.Match[str]]] = defaultdict(dict)
    for flag in (flag for row in table.rows for flag in row.flags):
        if parts := OF_A_SHARE.fullmatch(flag):
            alike[parts["rest"]][flag] = parts

    joined: dict[str, str] = {}
    for rest, flags in alike.items():
        if len(flags) > 1:
            largest = max(flags.values(), key=lambda parts: int(parts["number"]))
            joined |= dict.fromkeys(flags, f"up to {largest['share']} {rest}")
    return replace(table, rows=[_reworded(row, joined, list(table.columns)) for row in table.rows])


def _reworded(row: Row, joined: dict[str, str], columns: list[str]) -> Row:
    flagged: dict[str, list[str]] = defaultdict(list)
    for flag in row.flags:
        flagged[joined.get(flag, flag)] += row.flagged_columns.get(flag, columns)
    of_some = {flag: own for flag, own in flagged.items() if not set(own) >= set(columns)}
    return replace(row, flags=list(flagged), flagged_columns=of_some)
