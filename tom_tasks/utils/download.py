"""Fetches a pinned file into the cache, once, whole and checked."""

import hashlib
import os
from pathlib import Path
from typing import IO, Any

from tom_tasks.utils.errors import DataError
from tom_tasks.utils.releases import MAX_BYTES, DataFile

CACHE_VARIABLE = "TOM_TASKS_CACHE"


def is_offline() -> bool:
    return os.environ.get("HF_HUB_OFFLINE", "").upper() in ("1", "ON", "YES", "TRUE")


def cached_path(file: DataFile) -> Path | None:
    """The file, or its archive, if the cache holds it undamaged."""
    if file.url:
        path = _url_cache_path(file)
    else:
        from huggingface_hub import try_to_load_from_cache

        found = try_to_load_from_cache(
            file.hub_repo, file.name, revision=file.hub_revision, repo_type="dataset"
        )
        if not isinstance(found, str):
            return None
        path = Path(found)
    return path if path.is_file() and _is_intact(file, path) else None


def download(file: DataFile) -> Path:
    if is_offline():
        raise _unavailable(file, "HF_HUB_OFFLINE is set and the cache has no undamaged copy")
    try:
        return _from_url(file) if file.url else _from_hub(file)
    except Exception as error:  # the HTTP clients share no base class
        raise _unavailable(file, f"the download failed: {str(error).strip():.300}") from error


def _unavailable(file: DataFile, cause: str) -> DataError:
    return DataError(
        f"{file.folder}/{file.name} is missing: {cause}. Get it from {file.source}, put it in "
        f"DIR/{file.folder}/ and set TOM_TASKS_DATA=DIR; or run `tom-tasks data --fetch` where there is "
        "a network. To try the tasks without the real data, set TOM_TASKS_DATA=sample."
    )


def _pinned_sha256(file: DataFile) -> str | None:
    return file.archive_sha256 or (file.sha256 if file.sha256_is_certain else None)


def _is_intact(file: DataFile, path: Path) -> bool:
    if path.stat().st_size > MAX_BYTES:
        return False
    return _pinned_sha256(file) in (None, hashlib.sha256(path.read_bytes()).hexdigest())


def _url_cache_path(file: DataFile) -> Path:
    import pooch

    root = Path(os.environ.get(CACHE_VARIABLE) or pooch.os_cache("tom-tasks")).expanduser()
    # The checksum in the path lets packs with different pins share one cache.
    return root / "v1" / file.folder / str(_pinned_sha256(file))[:12] / file.url.rpartition("/")[2]


class _CappedWriter:
    def __init__(self, target: IO[bytes]) -> None:
        self._target = target
        self.flush = target.flush

    def write(self, chunk: bytes) -> None:
        if self._target.tell() + len(chunk) > MAX_BYTES:
            raise DataError(f"the server sent over {MAX_BYTES >> 20} MB")
        self._target.write(chunk)


def _from_url(file: DataFile) -> Path:
    import pooch
    from filelock import FileLock

    def capped_download(url: str, temporary: str, _pooch: Any) -> None:
        with Path(temporary).open("wb") as target:
            pooch.HTTPDownloader(chunk_size=2**16, timeout=60)(url, _CappedWriter(target), None)

    path = _url_cache_path(file)
    path.parent.mkdir(parents=True, exist_ok=True)
    # pooch renames a checked temporary file into place; the lock spares other ranks the download.
    with FileLock(f"{path}.lock"):
        pooch.retrieve(file.url, _pinned_sha256(file), path.name, path.parent, downloader=capped_download)
    return path


def _from_hub(file: DataFile) -> Path:
    from huggingface_hub import hf_hub_download

    for again in (False, True):  # the first try may return a damaged cached copy
        path = hf_hub_download(
            file.hub_repo, file.name, repo_type="dataset", revision=file.hub_revision, force_download=again
        )
        if _is_intact(file, Path(path)):
            return Path(path)
    raise DataError(f"its SHA-256 is not {file.sha256}")
