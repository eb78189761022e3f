"""The interface that local disks, HDFS and S3 share."""

from dataclasses import dataclass
from typing import BinaryIO, Protocol

PRIVATE_FILE = 0o600
PRIVATE_FOLDER = 0o700


@dataclass(frozen=True)
class Entry:
    url: str
    is_dir: bool
    size: int
    modified_ns: int
    mode: int | None = None  # S3 has neither modes nor owners
    owner: str | None = None  # a name on HDFS, a uid on the local disk

    @property
    def name(self) -> str:
        return self.url.rstrip("/").rpartition("/")[2]


class Storage(Protocol):
    """Methods take whole URLs (a local one is a plain path) and raise OSError, as `open` does."""

    def stat(self, url: str) -> Entry | None:
        """None when nothing is there."""

    def list(self, url: str) -> list[Entry]:
        """A folder's direct children, sorted by name."""

    def open(self, url: str) -> BinaryIO:
        """A seekable reader."""

    def create(self, url: str, private: bool = False) -> BinaryIO:
        """A writer of a new file, making its parents. FileExistsError if there is one.

        No other user can read a private file, from its first byte on.
        """

    def make_dirs(self, url: str, mode: int | None = None) -> None:
        """`mode` is for the folder itself, if it is new. Missing parents get the usual one."""

    def chmod(self, url: str, mode: int) -> None: ...

    def rename(self, source: str, destination: str) -> None:
        """Replaces a file at `destination` in one step."""

    def delete(self, url: str) -> None:
        """A file or a whole folder; nothing there is no error."""
