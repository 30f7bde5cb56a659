"""Archives, whole and damaged."""

import io
import zipfile

import pytest

from tests.utils.test_download import archive as tarred
from tom_tasks.errors import DataError
from tom_tasks.utils import archives
from tom_tasks.utils.archives import read_member


def zipped(members):
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w", zipfile.ZIP_DEFLATED) as target:
        for name, content in members.items():
            target.writestr(name, content)
    return packed.getvalue()


both_kinds = pytest.mark.parametrize("pack", [tarred, zipped])


@both_kinds
@pytest.mark.parametrize("folder", ["", "./", "../", "a/b/", "./a/", "a [1]/"])
def test_a_member_is_found_in_any_folder(pack, folder):
    packed = pack({f"{folder}._tales.json": b"twin", f"{folder}tales.json": b"tales"})
    assert read_member(packed, "tales.json", pack is zipped) == b"tales"


@both_kinds
@pytest.mark.parametrize("member", ["fables.json", "/tales.json", "/data/tales.json"])
def test_a_missing_member_is_named(pack, member):
    with pytest.raises(DataError, match=r"it holds no tales\.json"):
        read_member(pack({member: b"[]"}), "tales.json", pack is zipped)


@both_kinds
@pytest.mark.parametrize(
    "damage", [lambda packed: packed[:-30], lambda _: b"<html>Sign in</html>", lambda _: b""]
)
def test_a_damaged_archive_is_a_data_error(pack, damage):
    with pytest.raises(DataError):
        read_member(damage(pack({"tales.json": b"[]"})), "tales.json", pack is zipped)


@both_kinds
def test_a_small_archive_that_unpacks_past_the_limit_is_refused(pack, monkeypatch):
    monkeypatch.setattr(archives, "MAX_BYTES", 100_000)
    with pytest.raises(DataError, match="over the limit"):
        read_member(pack({"tales.json": bytes(100_001)}), "tales.json", pack is zipped)


def test_a_tar_of_countless_files_is_refused():
    with pytest.raises(DataError, match="over 1000 files"):
        read_member(tarred({str(number): b"" for number in range(1001)}), "tales.json", is_zip=False)
