"""How a benchmark's released files are pinned."""

from typing import Literal, NamedTuple

MAX_BYTES = 256 * 2**20  # eight times the largest release


class DataFile(NamedTuple):
    folder: str
    name: str
    sha256: str
    shape: Literal["rows", "by_id", "csv"] = "rows"
    url: str = ""
    archive_sha256: str = ""  # set if `url` is a tar archive that holds the file
    hub_repo: str = ""
    hub_revision: str = ""
    sha256_is_certain: bool = True  # False where only a third party vouches for it

    @property
    def source(self) -> str:
        hub = f"https://huggingface.co/datasets/{self.hub_repo}/resolve/{self.hub_revision}/{self.name}"
        return self.url or hub
