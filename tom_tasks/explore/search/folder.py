"""A run's output folder: its plan, its checkpoint, and the guarantee that no other run's files are lost."""

import json
import logging
import os
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from tom_tasks.errors import TomTasksError
from tom_tasks.explore.stories.rows import FORMAT_VERSION
from tom_tasks.metrics.replies import ENDS
from tom_tasks.utils.secrets import without_secrets
from tom_tasks.utils.writing import UNFINISHED, write_whole

# Files in the folder.
PLAN = "run.json"
CHECKPOINT = "responses.jsonl"
SUMMARY = "summary.json"
LOCK = ".lock"
# Keys of the plan.
SETTINGS = "model_settings"
METHOD = "search"

logger = logging.getLogger(__name__)


class Folder:
    def __init__(self, path: Path, plan: Mapping[str, Any]) -> None:
        self.path = path
        self.plan: dict[str, Any] = json.loads(json.dumps({"format_version": FORMAT_VERSION, **plan}))

    @contextmanager
    def claimed(self) -> Iterator[None]:
        """Refuses a folder that holds anything but this same run, or that a running command is using."""
        try:
            self._check_owner()  # before the lock's file is left in a stranger's folder
            self.path.mkdir(parents=True, exist_ok=True)
            with FileLock(self.path / LOCK, timeout=0):
                self._check_owner()  # again, since another run may have written here meanwhile
                if self._lacks_settings():
                    self._adopt_settings()
                yield
        except Timeout:
            raise TomTasksError(f"Another run is using {self.path}. Wait, or change --output_path.") from None
        except OSError as error:
            raise TomTasksError(
                f"Cannot use {self.path}: {error}. Mend that, or change --output_path."
            ) from error

    def write(self, name: str | Path, text: str) -> None:
        """Writes the whole file, or nothing if it is interrupted."""
        if name != PLAN:
            self._record_plan()
        write_whole(self.path / name, text.encode())

    def saved_responses(self) -> dict[str, Any]:
        path = self.path / CHECKPOINT
        if not path.exists():
            return {}
        whole, newline, torn = path.read_bytes().rpartition(b"\n")
        responses = {}
        for number, line in enumerate(whole.splitlines(), 1):
            try:
                batch = json.loads(line)
                if batch["format_version"] != FORMAT_VERSION:
                    raise ValueError("another format version")
                responses.update(batch["responses"])
                for end, kind in ENDS.items():
                    responses.update({key: kind(responses[key]) for key in batch.get(end, ())})
            except (ValueError, KeyError, TypeError) as error:
                raise TomTasksError(
                    f"{path}, line {number} is damaged ({error})."
                    " Delete that line to have its questions asked again."
                ) from error
        if torn:  # the run was killed while it wrote its last line
            os.truncate(path, len(whole + newline))
        return responses

    def save_responses(self, responses: Mapping[str, Any]) -> None:
        self._record_plan()
        batch = {"format_version": FORMAT_VERSION, "responses": responses}
        for end, kind in ENDS.items():
            if keys := [key for key, response in responses.items() if isinstance(response, kind)]:
                batch[end] = keys
        with (self.path / CHECKPOINT).open("a", encoding="utf-8") as file:
            file.write(json.dumps(batch) + "\n")
            file.flush()
            os.fsync(file.fileno())

    def _record_plan(self) -> None:
        """Is called only once there is work to protect, so that a mistyped model name claims no folder."""
        if not (self.path / PLAN).exists():
            self.write(PLAN, json.dumps(self.plan, indent=2) + "\n")

    def _adopt_settings(self) -> None:
        logger.warning(
            f"{self.path} does not record {', '.join(self.plan[SETTINGS])}. Its stored replies are taken to "
            "come from the values given now; if they do not, change --output_path."
        )
        self.write(PLAN, json.dumps(self.plan, indent=2) + "\n")

    def _lacks_settings(self) -> bool:
        """Whether this run was stored by a version that did not record the model's settings."""
        if not (self.path / PLAN).exists():
            return False
        return SETTINGS not in read_plan(self.path) and bool(self.plan.get(SETTINGS))

    def _check_owner(self) -> None:
        """Raises unless the folder is new, is empty, or holds this same run."""
        if (self.path / PLAN).exists():
            self._check_same_plan(read_plan(self.path))
        elif self.path.exists():
            others = [
                entry for entry in self.path.iterdir() if entry.name != LOCK and entry.suffix != UNFINISHED
            ]
            if others:
                raise TomTasksError(
                    f"{self.path} holds other files. Give a new or empty folder as --output_path."
                )

    def _check_same_plan(self, stored: Mapping[str, Any]) -> None:
        # Older versions did not record the model's settings, its route or the search method.
        earlier = {key: self.plan.get(key) for key in (SETTINGS, "model_route")} | dict(stored)
        if METHOD in self.plan and "budget" in stored:
            earlier[METHOD] = method_of(stored)
        changes = [
            f"{key} was {earlier.get(key)}, is {self.plan.get(key)}"
            for key in sorted({*earlier, *self.plan})
            if earlier.get(key) != self.plan.get(key)
        ]
        if changes:
            raise TomTasksError(
                f"{self.path} holds a different run ({'; '.join(changes)})."
                " Repeat that run's arguments to resume it, or change --output_path."
            )


def method_of(plan: Mapping[str, Any]) -> str:
    """Returns a plan's search method. A plan that names none was stored when A* was the only method."""
    return plan.get(METHOD, "astar")


def method_plan(folder: Path, asked: str | None) -> dict[str, str]:
    """The plan's entry for the search method. A stored search keeps its own, unless another is asked for."""
    stored = read_plan(folder) if (folder / PLAN).is_file() else {}
    if "budget" in stored and asked in (None, method_of(stored)):
        return {METHOD: stored[METHOD]} if METHOD in stored else {}
    return {METHOD: asked or "learned"}


def read_plan(folder: Path) -> dict[str, Any]:
    path = folder / PLAN
    try:
        plan = json.loads(path.read_bytes())
        version = plan["format_version"]
    except (OSError, ValueError, KeyError, TypeError) as error:
        raise TomTasksError(
            f"{path} cannot be read ({error!r}). Restore it, or name another folder."
        ) from error
    if version != FORMAT_VERSION:
        raise TomTasksError(
            f"{path} has format version {version}, and this tom-tasks reads {FORMAT_VERSION}."
            " Use the tom-tasks that wrote it, or name another folder."
        )
    for part in (plan, plan.get("transfer_from", {})):  # version 0.1.0 stored the credentials too
        if "gen_kwargs" in part:
            part["gen_kwargs"] = without_secrets(part["gen_kwargs"])
    return plan
