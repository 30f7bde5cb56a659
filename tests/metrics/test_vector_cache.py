"""The cache of embeddings: its older formats, and sharing it."""

import os
import pickle
import subprocess
import sys

import numpy as np
import pytest

from tom_tasks.metrics.vector_cache import VectorCache
from tom_tasks.utils.download import cache_folder

VECTOR = np.arange(4, dtype=np.float32)
# What format 1 wrote for VectorCache("one").put("text", VECTOR).
V1_PATH = (
    "embeddings/v1/7692c3ad3540bb803c020b3a/982d9e3eb996f559e633f4d194def3761d909f5a3b647d1a851fead67c32c9d1"
)
V1_ENTRY = bytes.fromhex(
    "e7cc6eef2da09bc99b33fb2c3b6d804169a7d49ddb6fe92e03647b6ef52dea97000000000000803f0000004000004040"
)
# What cachelib 0.17.2 and 0.13.0 wrote for it in format 2.
V2_FOLDER = "embeddings/v2/7692c3ad3540bb803c020b3a"
V2_NAMES = [
    "2cbb4a15c1f6b60881ee02676a78710635ebb12a348b593c9763277e0763ce92",
    "1dbbebab325a2547a5cc4064242565f7",
]
V2_ENTRY = bytes.fromhex(
    "00000000e7cc6eef2da09bc99b33fb2c3b6d804169a7d49ddb6fe92e03647b6ef52dea97000000000000803f0000004000004040"
)


def entries():
    return [path for path in cache_folder().rglob("*") if path.is_file()]


def store(place, entry):
    path = cache_folder() / place
    path.parent.mkdir(parents=True)
    path.write_bytes(entry)


def test_an_entry_of_format_1_is_still_found():
    store(V1_PATH, V1_ENTRY)
    assert VectorCache("one").get("text").tolist() == VECTOR.tolist()
    assert VectorCache("one").get("other text") is None


def test_a_damaged_entry_of_format_1_gives_way_to_a_new_one():
    store(V1_PATH, V1_ENTRY[:-4])
    assert VectorCache("one").get("text") is None
    VectorCache("one").put("text", VECTOR)
    assert VectorCache("one").get("text").tolist() == VECTOR.tolist()


@pytest.mark.parametrize("name", V2_NAMES)
def test_an_entry_that_cachelib_wrote_is_still_found(name):
    store(f"{V2_FOLDER}/{name}", V2_ENTRY)
    assert VectorCache("one").get("text").tolist() == VECTOR.tolist()
    assert VectorCache("one").get("other text") is None


def test_a_new_entry_is_as_cachelib_wrote_it():
    VectorCache("one").put("text", VECTOR)
    assert {path: path.read_bytes() for path in entries()} == {
        cache_folder() / V2_FOLDER / V2_NAMES[0]: V2_ENTRY
    }


def test_a_link_in_the_cache_is_not_written_through(tmp_path):
    (tmp_path / "thesis").write_text("Mine.")
    (cache_folder() / V2_FOLDER).mkdir(parents=True)
    (cache_folder() / V2_FOLDER / V2_NAMES[0]).symlink_to(tmp_path / "thesis")
    VectorCache("one").put("text", VECTOR)
    assert VectorCache("one").get("text").tolist() == VECTOR.tolist()
    assert (tmp_path / "thesis").read_text() == "Mine."


def test_an_entry_is_never_unpickled(tmp_path):
    class MakesAFolder:
        def __reduce__(self):
            return os.mkdir, (str(tmp_path / "unpickled"),)

    VectorCache("one").put("text", VECTOR)
    (entry,) = entries()
    assert entry.read_bytes() == bytes(4) + V1_ENTRY  # The four zeros say that it never expires.
    entry.write_bytes(bytes(4) + pickle.dumps(MakesAFolder()))
    assert VectorCache("one").get("text") is None
    assert not (tmp_path / "unpickled").exists()


@pytest.mark.parametrize("mask", [0o002, 0o027])
def test_it_follows_the_umask(mask):
    earlier = os.umask(mask)
    try:
        VectorCache("one").put("text", VECTOR)
    finally:
        os.umask(earlier)
    modes = {(path.is_dir(), path.stat().st_mode & 0o777) for path in cache_folder().rglob("*")}
    assert modes == {(True, 0o777 & ~mask), (False, 0o666 & ~mask)}


def test_a_lacking_permission_is_not_waited_out(monkeypatch, caplog):
    def refuse(*_):
        raise PermissionError("Operation not permitted")

    monkeypatch.setattr("pathlib.Path.replace", refuse)
    waits = []
    monkeypatch.setattr("time.sleep", waits.append)
    VectorCache("one").put("text", VECTOR)
    assert (waits, entries()) == ([], [])
    assert "Embeddings cannot be kept" in caplog.text


def test_several_processes_use_it_at_once():
    code = """
import numpy as np
from tom_tasks.metrics.vector_cache import VectorCache
for number in range(300):
    VectorCache("one").put(str(number % 10), np.full(1024, number % 10, np.float32))
    assert VectorCache("one").get(str(number % 10))[-1] == number % 10
"""
    processes = [subprocess.Popen([sys.executable, "-c", code]) for _ in range(3)]
    assert [process.wait() for process in processes] == [0, 0, 0]
    assert len(entries()) == 10
