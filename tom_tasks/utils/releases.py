"""How a benchmark's released files are pinned and laid out."""

from pathlib import Path
from typing import Literal, NamedTuple
from urllib.parse import unquote

from tom_tasks.utils.columns import Column

MAX_BYTES = 256 * 2**20  # This is eight times the largest release.
TOO_LARGE = f"is over the limit of {MAX_BYTES >> 20} MB, so it cannot be this benchmark's data"

Format = Literal["json", "json_by_id", "csv", "headerless_csv", "lines"]


class DataFile(NamedTuple):
    """One file of a benchmark's release. It comes either from `url` or from `hub_repo` at `hub_revision`."""

    path: str
    """Its place under TOM_TASKS_DATA, as folder/name. The name may have folders of its own."""
    sha256: str
    """As `sha256sum FILE` prints it. A file with another is marked as not the release."""
    columns: Column
    """What one record holds."""
    format: Format = "json"
    """`json` reads a list of records, and JSON Lines too. `lines` gives each line as plain text."""
    unique: str = ""
    """A column in which no value may repeat."""
    url: str = ""
    archive_sha256: str = ""
    """The archive's checksum, if `url` is a .tar.gz or .zip archive that holds the file."""
    hub_repo: str = ""
    hub_revision: str = ""
    sha256_is_certain: bool = True
    """False if only a third party vouches for `sha256`, or nobody. A download is then not held to it."""
    records: int = 0
    """How many the release has. A download is held to that, so give it where no checksum is certain."""
    sample: Path | None = None
    """The folder that TOM_TASKS_DATA=sample stands for."""
    inside: str = ""
    """The key under which the records stand, if the file wraps them in a JSON object."""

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
    def can_be_downloaded(self) -> bool:
        return bool(self.url or self.hub_repo)

    @property
    def source(self) -> str:
        """The address at which a user can get the file by hand."""
        if self.url:
            return self.url
        if not self.hub_repo:
            return "its declaration gives no address"
        return f"https://huggingface.co/datasets/{self.hub_repo}/resolve/{self.hub_revision}/{self.name}"
