"""Keeps embeddings on disk, for ranks, runs and users to share.

Each text has a file of its own. Unlike a database, that needs no lock, which a cluster's network disk may lack,
and it can be read by users who may not write to it.
"""

import hashlib
import logging
import os
from collections.abc import Callable
from pathlib import Path
from typing import IO

import numpy as np
from cachelib import FileSystemCache
from cachelib.serializers import FileSystemSerializer
from numpy.typing import NDArray

from tom_tasks.utils.download import CACHE_VARIABLE, cache_folder

logger = logging.getLogger(__name__)

Vector = NDArray[np.float32]
CHECKSUM_BYTES = 32
_unwritable_folders: set[Path] = set()  # The user has been warned about these.


class _RawBytes(FileSystemSerializer):
    """Takes the place of pickle, with which anyone who shares the cache could run code in our process."""

    def dump(self, value: object, f: IO[bytes], *_: object, **__: object) -> None:
        assert isinstance(value, bytes)
        f.write(value)

    def load(self, f: IO[bytes], *_: object, **__: object) -> bytes:
        return f.read()


class _ByteStore(FileSystemCache):
    serializer = _RawBytes()

    def _run_safely(self, fn: Callable[..., object], *args: object, **kwargs: object) -> object:
        """Tries once. cachelib would spend over ten seconds on each file that it lacks a permission for."""
        return fn(*args, **kwargs)


class VectorCache:
    """One embedder's vectors. An entry is a SHA-256 checksum, then the vector as little-endian float32."""

    def __init__(self, embedder: str) -> None:
        """`embedder` must tell apart any two models that could embed a text differently."""
        self._embedder_key = _key(embedder)[:24]
        self._folder = cache_folder() / "embeddings" / "v2" / self._embedder_key
        self._v1_folder = cache_folder() / "embeddings" / "v1" / self._embedder_key

    def get(self, text: str) -> Vector | None:
        """Returns None if the entry is missing or damaged."""
        for read in (self._read, self._read_v1):
            entry = read(_key(text))
            checksum, numbers = entry[:CHECKSUM_BYTES], entry[CHECKSUM_BYTES:]
            if checksum == self._checksum(text, numbers):
                return np.frombuffer(numbers, "<f4")
        return None

    def put(self, text: str, vector: Vector) -> None:
        """Stores the vector. A cache that cannot be written only costs time, so it gets one warning."""
        if self._folder in _unwritable_folders:
            return
        numbers = vector.astype("<f4").tobytes()
        try:
            self._write(_key(text), self._checksum(text, numbers) + numbers)
        except OSError as error:
            _unwritable_folders.add(self._folder)
            logger.warning(
                f"Embeddings cannot be kept ({error}), so the next run will compute them again. "
                f"Name a folder that you can write to in {CACHE_VARIABLE}."
            )

    def _read(self, key: str) -> bytes:
        if not os.access(self._folder, os.X_OK):  # It is not there yet, or is another user's alone.
            return b""
        return self._store().get(key) or b""

    def _read_v1(self, key: str) -> bytes:
        """Format 1 held the same entries, each in a plain file named by its key."""
        try:
            return (self._v1_folder / key).read_bytes()
        except OSError:
            return b""

    def _write(self, key: str, entry: bytes) -> None:
        self._folder.mkdir(parents=True, exist_ok=True)
        if not (os.access(self._folder, os.W_OK) and self._store().set(key, entry)):
            raise OSError(f"{self._folder} cannot be written")

    def _store(self) -> FileSystemCache:
        # cachelib would make its files private. They take the folder's permissions, which follow the umask.
        mode = self._folder.stat().st_mode & 0o666
        # The two zeros say that no entry is ever evicted, and that none expires.
        return _ByteStore(str(self._folder), threshold=0, default_timeout=0, mode=mode)

    def _checksum(self, text: str, numbers: bytes) -> bytes:
        """It covers the keys too, so that a file copied under another name counts as damaged."""
        return hashlib.sha256(f"{self._embedder_key}/{_key(text)}".encode() + numbers).digest()


def _key(text: str) -> str:
    return hashlib.sha256(text.encode(errors="surrogatepass")).hexdigest()
