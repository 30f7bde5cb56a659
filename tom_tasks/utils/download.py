"""Fetches a pinned file into the cache, once, whole and checked."""

import hashlib
import os
from pathlib import Path
from typing import Any

from tom_tasks.errors import DataError
from tom_tasks.utils.releases import MAX_BYTES, DataFile

CACHE_VARIABLE = "TOM_TASKS_CACHE"
OFFLINE_VARIABLES = ("HF_HUB_OFFLINE", "TRANSFORMERS_OFFLINE", "HF_DATASETS_OFFLINE")
RETRIES, RETRIED_STATUSES = 4, (429, *range(500, 600))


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
    try:
        return path if path.is_file() and _is_intact(file, path) else None
    except PermissionError as error:
        raise DataError(
            f"{path} is in the cache, but you may not read it. Have its owner run `chmod -R a+rX` on the "
            f"cache, or name your own in {CACHE_VARIABLE if file.url else 'HF_HOME'}."
        ) from error


def download(file: DataFile) -> Path:
    for variable in OFFLINE_VARIABLES:
        if os.environ.get(variable, "").upper() in ("1", "ON", "YES", "TRUE"):
            raise _unavailable(file, f"{variable} is set and the cache has no undamaged copy")
    try:
        return _from_url(file) if file.url else _from_hub(file)
    except Exception as error:  # the HTTP clients share no base class
        raise _unavailable(file, f"the download failed: {str(error).strip():.300}") from error


def _unavailable(file: DataFile, cause: str) -> DataError:
    return DataError(
        f"{file.path} is missing: {cause}. Get it from {file.source}, put it in "
        f"DIR/{file.folder}/ and set TOM_TASKS_DATA=DIR; or run `tom-tasks data --fetch` where there is "
        "a network. To try the tasks without the real data, set TOM_TASKS_DATA=sample."
    )


def _pinned_sha256(file: DataFile) -> str | None:
    return file.archive_sha256 or (file.sha256 if file.sha256_is_certain else None)


def _is_intact(file: DataFile, path: Path) -> bool:
    if path.stat().st_size > MAX_BYTES:
        return False
    return _pinned_sha256(file) in (None, hashlib.sha256(path.read_bytes()).hexdigest())


def cache_folder() -> Path:
    import pooch

    return Path(os.environ.get(CACHE_VARIABLE) or pooch.os_cache("tom-tasks")).expanduser()


def _url_cache_path(file: DataFile) -> Path:
    # The checksum in the path lets packs with different pins share one cache.
    return cache_folder() / "v1" / file.folder / str(_pinned_sha256(file))[:12] / file.downloaded_name


def _fetch(url: str, temporary: str, _pooch: Any) -> None:
    import requests
    from urllib3 import Retry

    Path(temporary).unlink()  # it was made private; a new file follows the umask
    retry = Retry(RETRIES, connect=0, status_forcelist=RETRIED_STATUSES, backoff_factor=0.5)
    with requests.Session() as session:
        for scheme in ("http://", "https://"):  # a redirect may lead anywhere
            session.mount(scheme, requests.adapters.HTTPAdapter(max_retries=retry))
        for tries_left in reversed(range(RETRIES + 1)):
            response = session.get(url, stream=True, timeout=60)
            response.raise_for_status()
            try:
                _save(response, Path(temporary))
                return
            except requests.RequestException:  # it dropped in mid-file, which `Retry` does not cover
                if not tries_left:
                    raise


def _save(response: Any, path: Path) -> None:
    with path.open("wb") as target:
        for chunk in response.iter_content(2**16):
            if target.tell() + len(chunk) > MAX_BYTES:
                raise DataError(f"the server sent over {MAX_BYTES >> 20} MB")
            target.write(chunk)


def _from_url(file: DataFile) -> Path:
    import pooch
    from filelock import FileLock

    path = _url_cache_path(file)
    path.parent.mkdir(parents=True, exist_ok=True)
    # pooch renames a checked temporary file into place; the lock spares other ranks the download.
    with FileLock(f"{path}.lock"):
        pooch.retrieve(file.url, _pinned_sha256(file), path.name, path.parent, downloader=_fetch)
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
