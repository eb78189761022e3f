"""The interface that local disks, HDFS and S3 share."""

from dataclasses import dataclass
from typing import BinaryIO, Protocol


@dataclass(frozen=True)
class Entry:
    url: str
    is_dir: bool
    size: int
    modified_ns: int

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

    def create(self, url: str) -> BinaryIO:
        """A writer of a new file, making its parents. FileExistsError if there is one."""

    def make_dirs(self, url: str, mode: int | None = None) -> None: ...

    def rename(self, source: str, destination: str) -> None:
        """Replaces a file at `destination` in one step."""

    def delete(self, url: str) -> None:
        """A file or a whole folder; nothing there is no error."""
