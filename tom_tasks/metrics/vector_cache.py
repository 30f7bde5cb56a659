"""Keeps embeddings on disk, for ranks, runs and users to share.

Each text has a file of its own. Unlike a database, that needs no lock, which a cluster's network disk may lack,
and it can be read by users who may not write to it.
"""

import hashlib
import logging
import uuid
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from tom_tasks.utils.download import CACHE_VARIABLE, cache_folder

logger = logging.getLogger(__name__)

Vector = NDArray[np.float32]
CHECKSUM_BYTES = 32
HEADER = bytes(4)  # Format 2 is cachelib's layout, in which this says that an entry never expires.
_unwritable_folders: set[Path] = set()  # The user has been warned about these.


class VectorCache:
    """One embedder's vectors. An entry is a SHA-256 checksum, then the vector as little-endian float32."""

    def __init__(self, embedder: str) -> None:
        """`embedder` must tell apart any two models that could embed a text differently."""
        self._embedder_key = _key(embedder)[:24]
        self._folder = cache_folder() / "embeddings" / "v2" / self._embedder_key
        self._v1_folder = cache_folder() / "embeddings" / "v1" / self._embedder_key

    def get(self, text: str) -> Vector | None:
        """Returns None if the entry is missing or damaged."""
        for path, header in self._places(text):
            try:
                entry = path.read_bytes()[len(header) :]
            except OSError:
                continue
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
            self._write(self._path(text), HEADER + self._checksum(text, numbers) + numbers)
        except OSError as error:
            _unwritable_folders.add(self._folder)
            logger.warning(
                f"Embeddings cannot be kept ({error}), so the next run will compute them again. "
                f"Name a folder that you can write to in {CACHE_VARIABLE}."
            )

    def _path(self, text: str) -> Path:
        return self._folder / _key(_key(text))

    def _places(self, text: str) -> Iterator[tuple[Path, bytes]]:
        """Each file that may hold the text's entry, with what precedes the entry there."""
        yield self._path(text), HEADER
        # Older releases of cachelib named their files by MD5.
        yield self._folder / hashlib.md5(_key(text).encode(), usedforsecurity=False).hexdigest(), HEADER
        yield self._v1_folder / _key(text), b""

    def _write(self, path: Path, content: bytes) -> None:
        """Unlike `write_whole`, it follows no link, since anyone who shares the cache could have put one there."""
        self._folder.mkdir(parents=True, exist_ok=True)
        unfinished = path.with_name(f".{uuid.uuid4().hex}")
        try:
            unfinished.write_bytes(content)
            unfinished.replace(path)
        finally:
            unfinished.unlink(missing_ok=True)

    def _checksum(self, text: str, numbers: bytes) -> bytes:
        """It covers the keys too, so that a file copied under another name counts as damaged."""
        return hashlib.sha256(f"{self._embedder_key}/{_key(text)}".encode() + numbers).digest()


def _key(text: str) -> str:
    return hashlib.sha256(text.encode(errors="surrogatepass")).hexdigest()
