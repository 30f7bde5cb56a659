"""Ties a --use_cache file to the model that filled it. lm-eval's keys hold the request alone."""

import math
import uuid
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

from lm_eval.api.model import LM, CacheHook, CachingLM
from sqlitedict import SqliteDict

from tom_tasks.errors import TomTasksError
from tom_tasks.metrics.generation import is_sampled
from tom_tasks.metrics.request import Request
from tom_tasks.models.backend import Backend
from tom_tasks.models.instances import cache_key
from tom_tasks.models.marks import MARK
from tom_tasks.models.sampling import Send
from tom_tasks.utils.download import cache_folder
from tom_tasks.utils.patching import replaced

STAMP = "tom-tasks"  # its entry holds the model, and for each task the set-up that was checked
ASKED_AGAIN = 16
MAY_DIFFER = 1 / 8  # a server's replies change with how it batches them
COMPARED_CHARACTERS = 40


def cache_file(prefix: object, rank: int = 0) -> str:
    """The file that `--use_cache PREFIX` means."""
    return f"{prefix}_rank{rank}.db"


def claim(lm: CachingLM, task: str, backend: Backend, requests: Sequence[Request], send_afresh: Send) -> None:
    """Stops if the file holds another model's replies."""
    entries, identity = lm.dbdict, backend.identity
    stamp = entries.get(STAMP)
    has_replies = len(entries) > (1 if stamp else 0)
    if not has_replies:
        stamp = {"model": identity, "tasks": stamp["tasks"] if stamp else {}}
    else:
        stored = stamp["model"] if stamp else identity
        if differing := [key for key in identity if stored.get(key) != identity[key]]:
            raise _foreign(lm, task, f"another {' and '.join(differing)}")
        stamp = stamp or _adopted(entries, identity)
        # A name does not show what a server at another address holds, and some models have none.
        if stamp["tasks"].get(task) != backend.set_up or not identity["model"]:
            with replaced(lm.lm, "cache_hook", CacheHook(None)):  # or the model would store them itself
                if not _replies_recur(entries, requests, send_afresh):
                    raise _foreign(lm, task, "another model or window, since this model's replies differ")
    stamp["tasks"][task] = backend.set_up
    entries[STAMP] = stamp
    entries.commit()


def forget(lm: LM, requests: Iterable[Request]) -> None:
    """So that these are asked again."""
    if isinstance(lm, CachingLM):
        for request in requests:
            lm.dbdict.pop(cache_key(request), None)
        lm.dbdict.commit()


def rescue(paid: Mapping[str, Any], backend: Backend, tasks: Iterable[str], suffix: str) -> Path:
    """Keeps replies in a new cache file, and gives the value of --use_cache that finds it."""
    prefix = cache_folder() / "replies" / uuid.uuid4().hex[:12]
    prefix.parent.mkdir(parents=True, exist_ok=True)
    with SqliteDict(cache_file(f"{prefix}{suffix}", backend.model.rank)) as entries:
        entries.update(paid)
        entries[STAMP] = {"model": backend.identity, "tasks": dict.fromkeys(tasks, backend.set_up)}
        entries.commit()
    return prefix


def _adopted(entries: SqliteDict, identity: dict[str, Any]) -> dict[str, Any]:
    """In a file that was filled without us, a failed request looks like an empty reply."""
    for key in [key for key, response in entries.items() if response in ("", None)]:
        del entries[key]
    return {"model": identity, "tasks": {}}


def _replies_recur(entries: SqliteDict, requests: Sequence[Request], send: Send) -> bool:
    chosen = []
    for request in requests:
        if not is_sampled(request.generation) and cache_key(request) in entries:
            chosen.append(request)
        if len(chosen) == ASKED_AGAIN:
            break
    fresh = send(chosen) if chosen else []
    differing = sum(not _agree(entries[cache_key(r)], new) for r, new in zip(chosen, fresh, strict=True))
    return differing <= MAY_DIFFER * len(chosen)


def _agree(old: Any, new: Any) -> bool:
    if isinstance(old, tuple):
        return math.isclose(old[0], new[0], rel_tol=0.02, abs_tol=0.1)
    old, new = (str(reply).partition(MARK)[0].strip() for reply in (old, new))
    return old[:COMPARED_CHARACTERS] == new[:COMPARED_CHARACTERS]


def _foreign(lm: CachingLM, task: str, cause: str) -> TomTasksError:
    return TomTasksError(
        f"{task}: {lm.cache_db} was filled under {cause}, and lm-eval would score its replies as this run's. "
        "Give --use_cache a new file, or repeat the --model_args that filled this one."
    )
