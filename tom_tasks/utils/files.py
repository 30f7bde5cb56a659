"""Finds a benchmark's file, in the user's folder, in the cache or on the network, and reads its bytes."""

import hashlib
from pathlib import Path
from typing import Literal, NamedTuple

from tom_tasks.errors import DataError
from tom_tasks.utils.archives import read_member
from tom_tasks.utils.download import cached_path, download
from tom_tasks.utils.formats import parse
from tom_tasks.utils.releases import MAX_BYTES, TOO_LARGE, DataFile

SAMPLE = "sample"
# These are often found under a data file's name. Their first bytes give them away.
OTHER_KINDS_OF_FILE = {
    b"PAR1": "a Parquet file, as the Hub's converted copies are, and not the format that its name says",
    b"version https://git-lfs": "a Git LFS pointer and not the data, which `git lfs pull` fetches",
}

Origin = Literal["release", "local", "sample"]


class FoundFile(NamedTuple):
    """If the file came out of an archive, `path` is the archive's, and the rest describes the file itself."""

    path: Path
    content: bytes
    sha256: str
    origin: Origin


def way_out(file: DataFile) -> str:
    """The advice that ends an error about a damaged file."""
    return f"Mend the file, or replace it with the release: {file.source}"


def local_path(file: DataFile, data: str | None) -> Path | None:
    """Looks for the file, or its archive, in the folder that `data` names or in the bundled sample."""
    if data is None:
        return None
    root = file.sample if data == SAMPLE else Path(data).expanduser()
    if root is None:
        raise DataError(f"{file.path} has no bundled sample. Name a folder in TOM_TASKS_DATA, or unset it.")
    if not root.is_dir():
        raise DataError(
            f"TOM_TASKS_DATA (or tom_data) names {root}, which is not a folder. Name a folder that holds "
            f"{file.path} ({file.source}), or `sample`, or unset it to download the release."
        )
    names = [file.name, file.downloaded_name] if file.archive_sha256 else [file.name]
    for folder in (root / file.folder, root):
        for name in names:
            path = folder / name
            # A dead link counts as found, so that the user hears of it and does not get the release instead.
            if path.exists() or path.is_symlink():
                return path
    return None


def find_file(file: DataFile, data: str | None) -> FoundFile:
    """Reads the file from the first place that has it: the folder `data`, the cache, or the network."""
    local = local_path(file, data)
    if local is None and not file.can_be_downloaded:
        raise DataError(f"{file.path} has no url. Set TOM_TASKS_DATA to the folder that holds it.")
    path = local or cached_path(file) or download(file)
    try:
        stored = _read(path)
        is_archive = path.name != Path(file.name).name
        content = read_member(stored, file.name, is_zip=path.suffix == ".zip") if is_archive else stored
    except (OSError, DataError) as error:
        raise DataError(f"{path} cannot be read: {error}. {way_out(file)}") from error

    sha256 = _sha256(content)
    origin: Origin
    if data == SAMPLE:
        origin = "sample"
    elif local is None or sha256 == file.sha256 or _sha256(stored) == file.archive_sha256:
        origin = "release"
    else:
        origin = "local"
    if origin == "release" and file.records:
        _require_all_records(file, path, content)
    return FoundFile(path, content, sha256, origin)


def _require_all_records(file: DataFile, path: Path, content: bytes) -> None:
    found = len(parse(content, file, str(path)))
    if found != file.records:
        raise DataError(f"{path} has {found} records, and the release has {file.records}. {way_out(file)}")


def _sha256(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()


def _read(path: Path) -> bytes:
    if not path.is_file():
        raise DataError("it is not a regular file")
    if path.stat().st_size > MAX_BYTES:
        raise DataError(f"it {TOO_LARGE}")
    content = path.read_bytes()
    for first_bytes, kind in OTHER_KINDS_OF_FILE.items():
        if content.startswith(first_bytes):
            raise DataError(f"it is {kind}")
    return content
