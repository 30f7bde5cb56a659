"""Finds a benchmark's file (the user's folder, the cache, the network) and reads its bytes."""

import gzip
import hashlib
import io
import itertools
import tarfile
import zipfile
import zlib
from pathlib import Path, PurePosixPath
from typing import Literal, NamedTuple

from tom_tasks.errors import DataError
from tom_tasks.utils.download import cached_path, download
from tom_tasks.utils.releases import MAX_BYTES, DataFile

SAMPLE = "sample"
MAX_ARCHIVE_MEMBERS = 1000
TOO_LARGE = f"is over the limit of {MAX_BYTES >> 20} MB, so it cannot be this benchmark's data"
# What is often found under a data file's name, by its first bytes.
IMPOSTORS = {
    b"PAR1": "a Parquet file, as the Hub's converted copies are, and not the format that its name says",
    b"version https://git-lfs": "a Git LFS pointer and not the data, which `git lfs pull` fetches",
}
# zipfile raises a RuntimeError for a password, or a compression that it lacks.
UNREADABLE = (OSError, EOFError, RuntimeError, tarfile.TarError, zipfile.BadZipFile, zlib.error, DataError)

Origin = Literal["release", "local", "sample"]


class FoundFile(NamedTuple):
    path: Path
    content: bytes
    sha256: str
    origin: Origin


def way_out(file: DataFile) -> str:
    return f"Mend the file, or replace it with the release: {file.source}"


def local_path(file: DataFile, data: str | None) -> Path | None:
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
    places = (folder / name for folder in (root / file.folder, root) for name in names)
    return next((path for path in places if path.exists() or path.is_symlink()), None)


def find_file(file: DataFile, data: str | None) -> FoundFile:
    local = local_path(file, data)
    path = local or cached_path(file) or download(file)
    try:
        content = _read(path)
        is_release = local is None or _sha256(content) == file.archive_sha256
        if path.name != file.name:
            content = (_unzip if path.suffix == ".zip" else _unpack)(content, file.name)
    except UNREADABLE as error:
        raise DataError(f"{path} cannot be read: {error}. {way_out(file)}") from error
    sha256 = _sha256(content)
    origin: Origin = "release" if is_release or sha256 == file.sha256 else "local"
    return FoundFile(path, content, sha256, "sample" if data == SAMPLE else origin)


def _sha256(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()


def _read(path: Path) -> bytes:
    if not path.is_file():
        raise DataError("it is not a regular file")
    if path.stat().st_size > MAX_BYTES:
        raise DataError(f"it {TOO_LARGE}")
    content = path.read_bytes()
    for opening, what in IMPOSTORS.items():
        if content.startswith(opening):
            raise DataError(f"it is {what}")
    return content


def _unpack(archive: bytes, name: str) -> bytes:
    """One member, in memory: nothing that an archive names is ever written to disk."""
    unpacked = gzip.GzipFile(fileobj=io.BytesIO(archive)).read(MAX_BYTES + 1)
    if len(unpacked) > MAX_BYTES:
        raise DataError(f"unpacked, it {TOO_LARGE}")
    with tarfile.open(fileobj=io.BytesIO(unpacked), mode="r:") as tar:
        for member in itertools.islice(tar, MAX_ARCHIVE_MEMBERS):
            if member.isfile() and PurePosixPath(member.name).name == name:
                if member.size > MAX_BYTES:
                    raise DataError(f"its {name} {TOO_LARGE}")
                if stream := tar.extractfile(member):
                    return stream.read()
    raise DataError(f"it holds no {name}")


def _unzip(archive: bytes, name: str) -> bytes:
    with zipfile.ZipFile(io.BytesIO(archive)) as zipped:
        for member in zipped.infolist():
            if PurePosixPath(member.filename).name == name:
                if member.file_size > MAX_BYTES:
                    raise DataError(f"its {name} {TOO_LARGE}")
                return zipped.open(member).read(MAX_BYTES)
    raise DataError(f"it holds no {name}")
