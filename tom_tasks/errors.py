"""The errors that bad input raises."""

from collections.abc import Collection
from difflib import get_close_matches


class TomTasksError(ValueError):
    """Bad input. The message names the cause and the way out."""


class DataError(TomTasksError):
    """A data file is missing, damaged or wrongly shaped."""


class SpoiledRunError(TomTasksError):
    """The model's responses cannot give a true score."""


def unknown_name(where: str, what: str, name: str, known: Collection[str]) -> TomTasksError:
    """The error for a name that is not known, with the nearest that are."""
    by_lower_case = {other.lower(): other for other in known}
    close = get_close_matches(name.lower()[:200], sorted(by_lower_case), n=3, cutoff=0)
    nearest = ", ".join(by_lower_case[other] for other in close)
    return TomTasksError(f"{where}: there is no {what} {name!r:.100}. The nearest are: {nearest}.")
