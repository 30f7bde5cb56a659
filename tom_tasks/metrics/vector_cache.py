"""Embeddings on disk: a file for each text, so that ranks and runs share them without a lock."""

import hashlib
import logging
import uuid
from contextlib import suppress
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from tom_tasks.utils.download import CACHE_VARIABLE, cache_folder

logger = logging.getLogger(__name__)

Vector = NDArray[np.float32]
CHECKSUM_BYTES = 32
_unwritable: set[Path] = set()


class VectorCache:
    """A file holds a SHA-256 of its key and vector, then the vector as little-endian float32."""

    def __init__(self, embedder: str) -> None:
        """`embedder` must tell apart any two that could embed a text differently."""
        self._folder = cache_folder() / "embeddings" / "v1" / _key(embedder)[:24]

    def get(self, text: str) -> Vector | None:
        """None if it is missing or damaged."""
        try:
            stored = (self._folder / _key(text)).read_bytes()
        except OSError:
            return None
        checksum, numbers = stored[:CHECKSUM_BYTES], stored[CHECKSUM_BYTES:]
        return np.frombuffer(numbers, "<f4") if checksum == self._checksum(text, numbers) else None

    def put(self, text: str, vector: Vector) -> None:
        if self._folder in _unwritable:
            return
        numbers, unfinished = vector.astype("<f4").tobytes(), self._folder / f"{uuid.uuid4().hex}.part"
        try:
            self._folder.mkdir(parents=True, exist_ok=True)
            unfinished.write_bytes(self._checksum(text, numbers) + numbers)
            unfinished.replace(self._folder / _key(text))
        except OSError as error:
            _unwritable.add(self._folder)
            logger.warning(
                f"Embeddings cannot be kept ({error}), so the next run will compute them again. "
                f"Name a folder that you can write to in {CACHE_VARIABLE}."
            )
            with suppress(OSError):
                unfinished.unlink()

    def _checksum(self, text: str, numbers: bytes) -> bytes:
        return hashlib.sha256(f"{self._folder.name}/{_key(text)}".encode() + numbers).digest()


def _key(text: str) -> str:
    return hashlib.sha256(text.encode(errors="surrogatepass")).hexdigest()
