"""Fetches a pinned file into the cache, once, whole and checked."""

import hashlib
import os
from pathlib import Path

import requests
import tenacity
from urllib3 import Retry
from urllib3.exceptions import ProtocolError, ReadTimeoutError

from tom_tasks.errors import DataError
from tom_tasks.utils.releases import MAX_BYTES, DataFile

CACHE_VARIABLE = "TOM_TASKS_CACHE"
OFFLINE_VARIABLES = ("HF_HUB_OFFLINE", "TRANSFORMERS_OFFLINE", "HF_DATASETS_OFFLINE")
RETRIES = 4
BUSY_STATUSES = (429, *range(500, 600))


def cache_folder() -> Path:
    """Our own cache. Files from the Hub go to the Hugging Face cache instead."""
    import pooch

    return Path(os.environ.get(CACHE_VARIABLE) or pooch.os_cache("tom-tasks")).expanduser()


def cached_path(file: DataFile) -> Path | None:
    """Returns the place of the file, or of its archive, if the cache holds it undamaged."""
    path = _url_cache_path(file) if file.url else _hub_cache_path(file)
    try:
        if path is not None and path.is_file() and _is_intact(file, path):
            return path
        return None
    except PermissionError as error:
        raise DataError(
            f"{path} is in the cache, but you may not read it. Have its owner run `chmod -R a+rX` on the "
            f"cache, or name your own in {CACHE_VARIABLE if file.url else 'HF_HOME'}."
        ) from error


def download(file: DataFile) -> Path:
    """Fetches the file, or its archive, and returns its place in the cache."""
    for variable in OFFLINE_VARIABLES:
        if os.environ.get(variable, "").upper() in ("1", "ON", "YES", "TRUE"):
            raise _unavailable(file, f"{variable} is set and the cache has no undamaged copy")
    try:
        return _from_url(file) if file.url else _from_hub(file)
    except Exception as error:  # The errors of the HTTP clients share no base class.
        raise _unavailable(file, f"the download failed: {str(error).strip():.300}") from error


def _unavailable(file: DataFile, cause: str) -> DataError:
    return DataError(
        f"{file.path} is missing: {cause}. Get it from {file.source}, put it in "
        f"DIR/{file.folder}/ and set TOM_TASKS_DATA=DIR; or run `tom-tasks data --fetch` where there is "
        "a network. To try the tasks without the real data, set TOM_TASKS_DATA=sample."
    )


def _pinned_sha256(file: DataFile) -> str | None:
    """The checksum that a download must have, or None if we know none for certain."""
    if file.archive_sha256:
        return file.archive_sha256
    return file.sha256 if file.sha256_is_certain else None


def _is_intact(file: DataFile, path: Path) -> bool:
    if path.stat().st_size > MAX_BYTES:
        return False
    # The file is read even if there is no pin, so that one which we may not read is noticed here.
    sha256 = hashlib.sha256(path.read_bytes()).hexdigest()
    return _pinned_sha256(file) in (None, sha256)


def _hub_cache_path(file: DataFile) -> Path | None:
    from huggingface_hub import try_to_load_from_cache

    found = try_to_load_from_cache(file.hub_repo, file.name, revision=file.hub_revision, repo_type="dataset")
    return Path(found) if isinstance(found, str) else None


def _url_cache_path(file: DataFile) -> Path:
    # The checksum in the path lets packs with different pins share one cache.
    return cache_folder() / "v1" / file.folder / str(_pinned_sha256(file))[:12] / file.downloaded_name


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

    for force in (False, True):  # The first try may return a damaged copy from the Hub's cache.
        path = hf_hub_download(
            file.hub_repo, file.name, repo_type="dataset", revision=file.hub_revision, force_download=force
        )
        if _is_intact(file, Path(path)):
            return Path(path)
    raise DataError(f"its SHA-256 is not {file.sha256}")


def _fetch(url: str, temporary: str, _pooch: object) -> None:
    """Downloads for pooch, whose own downloader has no size limit and would also ask again after a 404."""
    path = Path(temporary)
    path.unlink()  # pooch made this file private, whereas a new one follows the umask.
    _save(url, path)


def _may_pass(error: BaseException) -> bool:
    """Whether the server was busy or broke off. A host that cannot be reached at all is not asked again."""
    if isinstance(error, requests.HTTPError) and error.response is not None:
        return error.response.status_code in BUSY_STATUSES
    # requests passes on urllib3's error as the argument of its own.
    return any(isinstance(cause, ProtocolError | ReadTimeoutError) for cause in error.args)


def _seconds_to_wait(state: tenacity.RetryCallState) -> float:
    """Waits as long as the server's Retry-After header asks, or else twice as long each time."""
    error = state.outcome.exception() if state.outcome else None
    if isinstance(error, requests.HTTPError) and error.response is not None:
        asked = Retry().get_retry_after(error.response.raw)
        if asked:
            return asked
    return tenacity.wait_exponential(multiplier=0.5)(state)


@tenacity.retry(
    retry=tenacity.retry_if_exception(_may_pass),
    stop=tenacity.stop_after_attempt(1 + RETRIES),
    wait=_seconds_to_wait,
    reraise=True,
)
def _save(url: str, path: Path) -> None:
    with requests.get(url, stream=True, timeout=60) as response, path.open("wb") as target:
        response.raise_for_status()
        for chunk in response.iter_content(2**16):
            if target.tell() + len(chunk) > MAX_BYTES:
                raise DataError(f"the server sent over {MAX_BYTES >> 20} MB")
            target.write(chunk)
