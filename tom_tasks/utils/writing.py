"""Writes a file whole, or not at all."""

import shutil
import tempfile
import uuid
from pathlib import Path

from tom_tasks.errors import TomTasksError

UNFINISHED = ".part"


def require_writable(flag: str, folder: Path) -> None:
    try:
        folder.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=folder).close()
    except OSError as error:
        raise TomTasksError(f"{flag}: nothing can be written in {folder} ({error}). Name another.") from error


def write_whole(path: Path, content: bytes) -> None:
    """Writes beside the file and then renames, so that a failure leaves an older file as it was."""
    if path.exists() and not path.is_file():  # A device such as /dev/stdout must not be replaced.
        path.write_bytes(content)
        return
    target = path.resolve()  # Replacing a link's target lets the link stay a link.
    unfinished = target.with_name(f".{uuid.uuid4().hex}{UNFINISHED}")
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        unfinished.write_bytes(content)
        if target.exists():
            shutil.copymode(target, unfinished)
        unfinished.replace(target)
    except OSError as error:
        raise TomTasksError(
            f"{path} could not be written ({error.strerror}), and is as it was. Check the disk's space and "
            "permissions, or name another place."
        ) from error
    finally:
        if unfinished.exists():
            unfinished.unlink()
