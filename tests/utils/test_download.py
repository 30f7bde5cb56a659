"""Downloads, against a server on loopback."""

import hashlib
import io
import os
import subprocess
import sys
import tarfile
import threading
from concurrent.futures import ThreadPoolExecutor
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from types import SimpleNamespace

import pytest

from tom_tasks import cli
from tom_tasks.errors import DataError
from tom_tasks.utils import archives, download, files
from tom_tasks.utils.files import find_file
from tom_tasks.utils.releases import DataFile
from tom_tasks.yaml.fantom import utils as fantom

CONTENT = b'[{"story": "' + b"once upon a time " * 9000 + b'"}]'
REVISION = "a" * 40


def sha256(content):
    return hashlib.sha256(content).hexdigest()


def archive(members):
    packed = io.BytesIO()
    with tarfile.open(fileobj=packed, mode="w:gz") as tar:
        for name, content in members.items():
            member = tarfile.TarInfo(name)
            member.size = len(content)
            tar.addfile(member, io.BytesIO(content))
    return packed.getvalue()


class Handler(BaseHTTPRequestHandler):
    def do_HEAD(self):
        self.send_response(200)
        self.send_header("Content-Length", len(self.server.content))
        self.send_header("ETag", f'"{sha256(self.server.content)}"')
        self.send_header("X-Repo-Commit", REVISION)
        self.end_headers()

    def do_GET(self):
        if self.path == "/moved/tales.json":
            self.send_response(302)
            self.send_header("Location", "/tales.json")
            return self.end_headers()
        if not self.path.endswith(("tales.json", ".gz")):
            return self.send_error(404)
        if self.server.retry_after:
            self.send_response(429)
            self.send_header("Retry-After", self.server.retry_after.pop())
            return self.end_headers()
        if self.server.statuses:
            return self.send_error(self.server.statuses.pop(0))
        self.server.downloads += 1
        self.do_HEAD()
        drops = self.server.downloads <= self.server.drops
        return self.wfile.write(self.server.content[: 999 if drops else self.server.cut_at])

    def log_message(self, *_):
        pass


@pytest.fixture
def server():
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as running:
        running.content, running.cut_at, running.downloads, running.statuses = CONTENT, None, 0, []
        running.drops = 0
        running.retry_after = []
        running.url = f"http://127.0.0.1:{running.server_port}"
        threading.Thread(target=running.serve_forever, args=(0.01,), daemon=True).start()
        yield running
        running.shutdown()


@pytest.fixture(autouse=True)
def waits(monkeypatch):
    """The seconds that the download would have waited before each further try."""
    seconds = []
    monkeypatch.setattr(download._save.retry, "sleep", seconds.append)
    return seconds


@pytest.fixture
def file(server):
    return DataFile("tales/tales.json", sha256(CONTENT), {}, url=f"{server.url}/tales.json")


def test_eight_at_once_download_once_and_later_runs_need_no_network(server, file, monkeypatch):
    with ThreadPoolExecutor(8) as pool:
        found = list(pool.map(lambda _: find_file(file, None), range(8)))
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")
    assert {(at.content, at.origin) for at in [*found, find_file(file, None)]} == {(CONTENT, "release")}
    assert server.downloads == 1


@pytest.mark.parametrize("variable", ["HF_HUB_OFFLINE", "TRANSFORMERS_OFFLINE", "HF_DATASETS_OFFLINE"])
def test_offline_with_a_cold_cache_names_the_url_and_the_variable(server, file, variable, monkeypatch):
    monkeypatch.setenv(variable, "1")
    with pytest.raises(DataError, match=f"{variable}.*{file.url}.*TOM_TASKS_DATA"):
        find_file(file, None)
    assert server.downloads == 0


@pytest.mark.parametrize("fault", [{"cut_at": 70_000}, {"content": b"<html>Sign in</html>"}])
def test_a_bad_download_leaves_no_bad_cache(server, file, fault, tmp_path):
    vars(server).update(fault)
    with pytest.raises(DataError, match="download failed"):
        find_file(file, None)
    assert [p for p in (tmp_path / "cache").rglob("*") if p.is_file() and p.suffix != ".lock"] == []
    server.content, server.cut_at = CONTENT, None
    assert find_file(file, None).content == CONTENT


def test_a_damaged_cache_is_fetched_again(file):
    find_file(file, None).path.write_bytes(CONTENT[:99])
    assert find_file(file, None).content == CONTENT


def test_only_the_needed_member_is_unpacked(server, tmp_path):
    server.content = archive({"../stray.txt": b"x", "inner/tales.json": CONTENT})
    file = DataFile(
        "tales/tales.json", "", {}, url=f"{server.url}/t.tar.gz", archive_sha256=sha256(server.content)
    )
    assert find_file(file, None)[1:] == (CONTENT, sha256(CONTENT), "release")
    assert not list(tmp_path.rglob("stray.txt"))


def test_things_past_the_size_limit_are_refused(server, file, tmp_path, monkeypatch):
    for module in (archives, download, files):
        monkeypatch.setattr(module, "MAX_BYTES", 100_000)
    with pytest.raises(DataError, match="the server sent over"):
        find_file(file, None)
    packed = file._replace(url=f"{server.url}/t.tar.gz", archive_sha256="0")
    for name, content in (("t.tar.gz", archive({"tales.json": CONTENT})), ("tales.json", CONTENT)):
        (tmp_path / name).write_bytes(content)
        with pytest.raises(DataError, match=f"{name} cannot be read.*over the limit"):
            find_file(packed, str(tmp_path))


def test_the_users_folder_comes_first(server, file, tmp_path):
    (tmp_path / "tales").mkdir()
    for content, origin in ((CONTENT, "release"), (b"[{}]", "local")):
        (tmp_path / "tales/tales.json").write_bytes(content)
        assert find_file(file, str(tmp_path))[1::2] == (content, origin)
    assert server.downloads == 0
    with pytest.raises(DataError, match="not a folder"):
        find_file(file, str(tmp_path / "typo"))


def test_a_hub_file_is_fetched_at_its_revision_checked_and_cached(server, tmp_path):
    code = f"""
import os
from tom_tasks.utils.files import find_file
from tom_tasks.utils.releases import DataFile
file = DataFile("tales/part/tales.json", "{sha256(CONTENT)}", dict(), hub_repo="a/tales", hub_revision="{REVISION}")
find_file(file, None).path.resolve().write_bytes(b"damaged")
print(find_file(file, None).sha256)
os.environ["HF_HUB_OFFLINE"] = "1"
print(find_file(file._replace(sha256="hearsay", sha256_is_certain=False), None).origin)
"""
    hub = {"HF_ENDPOINT": server.url, "HF_HOME": str(tmp_path / "hub"), "HF_HUB_DISABLE_XET": "1"}
    done = subprocess.run(
        [sys.executable, "-c", code], env={**os.environ, **hub}, capture_output=True, text=True
    )
    assert done.stdout.split() == [sha256(CONTENT), "release"], done.stderr
    assert server.downloads == 2


def test_the_data_command_shows_fetches_and_verifies(server, file, monkeypatch, capsys):
    monkeypatch.setattr(
        "tom_tasks.registry.benchmarks", lambda: {"tales": SimpleNamespace(files=[file], scorers=[])}
    )
    assert [cli.main(["data"]), cli.main(["data", "--verify"]), server.downloads] == [0, 1, 0]
    assert "missing" in capsys.readouterr().out
    assert [cli.main(["data", "--fetch"]), cli.main(["data", "--verify"]), server.downloads] == [0, 0, 1]
    assert "release" in capsys.readouterr().out
    assert cli.main(["data", "fables"]) == 1


def test_an_exported_task_downloads_once_and_checks_what_it_got(server, tmp_path, monkeypatch):
    monkeypatch.setattr("datasets.config.DOWNLOADED_DATASETS_PATH", tmp_path)
    server.content = archive({"inner/fantom_v1.json": CONTENT})

    def read(pin):
        monkeypatch.setattr(fantom, "URL", f"{server.url}/t.tar.gz")
        monkeypatch.setattr(fantom, "SHA256", pin)
        return fantom.read_rows(None)

    pin = sha256(server.content)
    assert "once upon a time" in str(read(pin))
    server.content = b"gone"
    assert "once upon a time" in str(read(pin))
    with pytest.raises(ValueError, match="not the release"):
        read("0")


@pytest.mark.parametrize(("statuses", "succeeds"), [([429, 503], True), ([404], False), ([500] * 9, False)])
def test_a_busy_server_is_asked_again(server, file, statuses, succeeds):
    server.statuses = list(statuses)
    if succeeds:
        assert find_file(file, None).content == CONTENT
    else:
        with pytest.raises(DataError, match=f"download failed.*{statuses[0]}"):
            find_file(file, None)


def test_a_drop_in_mid_file_and_a_busy_server_behind_a_redirect_are_retried(server):
    server.statuses, server.drops = [503], 2
    moved = DataFile("tales/tales.json", sha256(CONTENT), {}, url=f"{server.url}/moved/tales.json")
    assert find_file(moved, None).content == CONTENT
    assert server.downloads == 3


@pytest.mark.parametrize("mask", [0o002, 0o027])
def test_the_cache_follows_the_umask(file, mask, tmp_path):
    earlier = os.umask(mask)
    try:
        find_file(file, None)
    finally:
        os.umask(earlier)
    modes = {(path.is_dir(), path.stat().st_mode & 0o777) for path in (tmp_path / "cache").rglob("*")}
    assert modes == {(True, 0o777 & ~mask), (False, 0o666 & ~mask)}


def test_a_busy_server_gets_four_more_tries_ever_further_apart(server, file, waits):
    server.statuses = [503] * 9
    with pytest.raises(DataError, match="503"):
        find_file(file, None)
    assert waits == [0.5, 1, 2, 4]
    assert len(server.statuses) == 4


def test_a_server_may_say_how_long_to_wait(server, file, waits):
    server.retry_after = ["7"]
    assert find_file(file, None).content == CONTENT
    assert waits == [7]


def test_a_server_that_is_gone_is_not_asked_again(server, file, waits):
    server.shutdown()
    server.server_close()
    with pytest.raises(DataError, match="download failed"):
        find_file(file, None)
    assert waits == []
