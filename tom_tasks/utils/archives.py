"""Reads one file out of a .tar.gz or .zip archive. Nothing that an archive names is ever written to disk."""

import gzip
import io
import itertools
import tarfile
import zipfile
import zlib
from pathlib import PurePosixPath

import fsspec

from tom_tasks.errors import DataError
from tom_tasks.utils.releases import MAX_BYTES, TOO_LARGE

MAX_TAR_MEMBERS = 1000
# zipfile raises a RuntimeError for a password or an unknown compression, and tarfile a KeyError for a dead link.
DAMAGED = (OSError, EOFError, RuntimeError, KeyError, tarfile.TarError, zipfile.BadZipFile, zlib.error)


def read_member(archive: bytes, name: str, is_zip: bool) -> bytes:
    """Returns the content of the file with this name, in whichever of the archive's folders it lies."""
    try:
        if is_zip:
            members = fsspec.filesystem("zip", fo=io.BytesIO(archive))
        else:
            members = fsspec.filesystem("tar", fo=io.BytesIO(_tar_within_limits(archive)))
        for path, details in members.find("", detail=True).items():
            if PurePosixPath(path).name != name:
                continue
            if details["size"] > MAX_BYTES:
                raise DataError(f"its {name} {TOO_LARGE}")
            with members.open(path) as member:
                return member.read(MAX_BYTES)
    except FileNotFoundError:  # fsspec lists some members with an absolute path, but opens none.
        pass
    except DAMAGED as error:
        raise DataError(str(error)) from error
    raise DataError(f"it holds no {name}, or only under an absolute path")


def _tar_within_limits(archive: bytes) -> bytes:
    """Undoes the gzip layer. fsspec has no limits, and would first list all of an archive, however large."""
    unpacked = gzip.GzipFile(fileobj=io.BytesIO(archive)).read(MAX_BYTES + 1)
    if len(unpacked) > MAX_BYTES:
        raise DataError(f"unpacked, it {TOO_LARGE}")
    with tarfile.open(fileobj=io.BytesIO(unpacked), mode="r:") as tar:
        first_members = list(itertools.islice(tar, MAX_TAR_MEMBERS + 1))
    if len(first_members) > MAX_TAR_MEMBERS:
        raise DataError(f"it holds over {MAX_TAR_MEMBERS} files, so it cannot be this benchmark's archive")
    return unpacked
