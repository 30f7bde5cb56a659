"""How a benchmark's released files are pinned and laid out."""

from pathlib import Path
from typing import Any, Literal, NamedTuple
from urllib.parse import unquote

MAX_BYTES = 256 * 2**20  # eight times the largest release


class DataFile(NamedTuple):
    path: str  # folder/name, as under TOM_TASKS_DATA
    sha256: str
    columns: Any  # what a record holds; see columns.py
    format: Literal["json", "json_by_id", "csv", "headerless_csv", "lines"] = "json"
    unique: str = ""  # a column in which no value repeats
    url: str = ""
    archive_sha256: str = ""  # set if `url` is a .tar.gz or .zip archive that holds the file
    hub_repo: str = ""
    hub_revision: str = ""
    sha256_is_certain: bool = True  # False where only a third party vouches for it
    sample: Path | None = None  # the folder that TOM_TASKS_DATA=sample stands for
    inside: str = ""  # the key under which a JSON object holds the records

    @property
    def folder(self) -> str:
        return self.path.partition("/")[0]

    @property
    def name(self) -> str:
        return self.path.partition("/")[2]

    @property
    def downloaded_name(self) -> str:
        return unquote(self.url.rpartition("/")[2])

    @property
    def source(self) -> str:
        hub = f"https://huggingface.co/datasets/{self.hub_repo}/resolve/{self.hub_revision}/{self.name}"
        return self.url or hub
