"""The error for a name that is not known, with the nearest that are."""

from collections.abc import Collection
from difflib import get_close_matches

from tom_tasks.utils.errors import TomTasksError


def unknown_name(where: str, what: str, name: str, known: Collection[str]) -> TomTasksError:
    by_lower_case = {other.lower(): other for other in known}
    nearest = [by_lower_case[n] for n in get_close_matches(name.lower()[:200], sorted(by_lower_case), 3, 0)]
    return TomTasksError(f"{where}: there is no {what} {name!r:.100}. The nearest are: {', '.join(nearest)}.")
