"""Keeps each reply on disk as it arrives, in a file of lm-eval's --use_cache that is tied to one model.

lm-eval's keys hold the request alone, so the file has an entry that says whose replies they are.
"""

import logging
import secrets
import shlex
import sqlite3
from collections.abc import Iterable, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from sqlitedict import SqliteDict

from tom_tasks.errors import TomTasksError
from tom_tasks.metrics.replies import Reply
from tom_tasks.models.marks import as_content, reply_in
from tom_tasks.utils.download import CACHE_VARIABLE, cache_folder
from tom_tasks.utils.hashes import fingerprint

logger = logging.getLogger(__name__)

STAMP = "tom-tasks"
DETAILS = "+tom-tasks"  # ends the key of what lm-eval's own entry cannot hold of a reply
DETAIL_FIELDS = ("end", "prompt_tokens", "reply_tokens", "served_by")

Identity = Mapping[str, str] | None  # None if nothing names the model


def cache_file(prefix: object, rank: int = 0) -> str:
    """The file that `--use_cache PREFIX` means."""
    return f"{prefix}_rank{rank}.db"


class ReplyStore:
    """The user's own file. Its replies are reused."""

    def __init__(self, file: str) -> None:
        self.file = file
        # lm-eval keeps no journal, so that a kill in the middle of a write could spoil its file.
        self.entries = SqliteDict(file, autocommit=True, journal_mode="TRUNCATE", outer_stack=False)
        self._stamp: dict[str, Any] = {}

    @property
    def way_to_resume(self) -> str:
        return f"The replies so far are kept in {self.file}, so repeating the command asks only for the rest."

    def claim(self, identity: Identity, confirmation: str) -> None:
        """Stops unless the file is new, is this model's, or the user has confirmed that it is."""
        ours = {"identity": identity, "tasks": {}}
        if not self.entries:  # of two models that start on a new file together, only one gets to stamp it
            add = "INSERT OR IGNORE INTO unnamed (key, value) VALUES (?, ?)"
            claimant = ours | {"claimant": secrets.token_hex(8)}
            self.entries.conn.execute(add, (STAMP, self.entries.encode(claimant)))
            if self.entries[STAMP] == claimant:
                self._stamp = claimant
                return
        stamp = self.entries.get(STAMP, {})
        stored = stamp.get("identity")
        if identity is not None and stored == identity:
            self._stamp = stamp
            return
        code = fingerprint([stored, identity, stamp.get("claimant")])
        if confirmation != code:
            raise TomTasksError(
                f"{self.file} {_doubt(stored, identity)}, and its replies would be scored as this run's. Give "
                "--use_cache a new file. Or, if you know that this very model gave them, add "
                f'"tom_same_model": "{code}" to --metadata.'
            )
        if not stamp:  # lm-eval stores a failed request as an empty reply
            self.forget([key for key, content in self.entries.items() if content in ("", None)])
        self._stamp = self.entries[STAMP] = ours | stamp | {"identity": identity}

    def sample_tag(self, task: str, is_seeded: bool) -> str:
        """It goes into the key of each sample. Earlier releases put a digest of the task's set-up there.

        Samples with no seed are reused only to resume the run that drew them, so theirs lasts until that ends.
        """
        if is_seeded:
            return self._stamp.get("tasks", {}).get(task, "")
        if "unseeded" not in self._stamp:
            self._stamp = self.entries[STAMP] = self._stamp | {"unseeded": secrets.token_hex(8)}
        return self._stamp["unseeded"]

    def get(self, key: str) -> Any:
        """A generation's `Reply`, a likelihood, or None."""
        content = self.entries.get(key)
        if content is None or isinstance(content, tuple):
            return content
        reply = replace(reply_in(content), **self.entries.get(key + DETAILS, {}))
        return reply if reply.is_answer else None

    def put(self, key: str, reply: Reply) -> None:
        if reply.likelihood is not None:
            self.entries[key] = reply.likelihood
            return
        details = {name: getattr(reply, name) for name in DETAIL_FIELDS}
        self.entries.update({key + DETAILS: details, key: str(as_content(reply))})

    def forget(self, keys: Iterable[str]) -> None:
        for key in keys:
            self.entries.pop(key, None)

    def close(self, is_needed: bool) -> None:
        """`is_needed` says that the run has no results for some of its replies."""
        if self._stamp and not self.has_replies:  # the way out of a stop may be other arguments
            self.forget([STAMP])
        elif not is_needed and self._stamp.pop("unseeded", None):
            self.entries[STAMP] = self._stamp
        self.entries.close()

    @property
    def has_replies(self) -> bool:
        return len(self.entries) > (STAMP in self.entries)


class TemporaryStore(ReplyStore):
    """For a run with no --use_cache. It is only written to, and is removed once the run has its results."""

    def __init__(self, prefix: Path, suffix: str, rank: int) -> None:
        prefix.parent.mkdir(parents=True, exist_ok=True)
        super().__init__(cache_file(f"{prefix}{suffix}", rank))
        self._flag = shlex.join(["--use_cache", str(prefix)])

    @property
    def way_to_resume(self) -> str:
        return f"The replies so far are kept: {self._flag} reuses them, and asks only for the rest."

    def claim(self, identity: Identity, confirmation: str) -> None:
        super().claim(identity, confirmation)
        logger.warning(f"If this run is stopped, repeat it with {self._flag} to keep the replies so far.")

    def get(self, key: str) -> None:
        return None

    def close(self, is_needed: bool) -> None:
        is_kept = is_needed and self.has_replies
        self.entries.close()
        if not is_kept:
            for ending in ("", "-journal"):
                Path(self.file + ending).unlink(missing_ok=True)


def temporary_store(name: str, suffix: str, rank: int) -> TemporaryStore | None:
    """None if the cache folder cannot be written, which should not keep anybody from running."""
    try:
        return TemporaryStore(cache_folder() / "replies" / name, suffix, rank)
    except (OSError, sqlite3.Error, RuntimeError) as error:
        logger.warning(
            f"Replies cannot be kept ({error}), so a stop would lose them. Pass --use_cache, or name a folder "
            f"that you can write to in {CACHE_VARIABLE}."
        )
        return None


def _doubt(stored: Identity, identity: Identity) -> str:
    if stored is None:
        return "does not say which model filled it"
    if identity is None:
        return "was filled by a named model, while nothing names this one"
    differing = sorted(key for key in {*stored, *identity} if stored.get(key) != identity.get(key))
    return f"was filled by a model that differs in {' and '.join(differing)}"
