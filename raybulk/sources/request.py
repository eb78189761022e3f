"""What the planner of each file format is asked, and what it gives back."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Protocol

from raybulk.sources.fields import fold
from raybulk.sources.listing import Partition, partition_of

if TYPE_CHECKING:
    from raybulk.job.reading import Reading
    from raybulk.sources.base import Split
    from raybulk.sources.fields import Spellings


@dataclass(frozen=True)
class Request:
    reading: Reading
    named: tuple[str, ...]
    others: bool

    def partition(self, url: str) -> Partition:
        """The partition fields that the job names. A job that names none has a hook, which gets them all."""
        if not self.named:
            return partition_of(url)
        values = {fold(name): value for name, value in partition_of(url)}
        return tuple((name, values[fold(name)]) for name in self.named if fold(name) in values)

    def required(self, url: str) -> list[str]:
        """The named fields that only the file itself can give."""
        given = dict(self.partition(url))
        return [name for name in self.named if name not in given]

    def takes(self, name: str) -> bool:
        return self.others or not self.named or name in self.named


class ProbedFile(Protocol):
    """A file whose header or footer has been read."""

    @property
    def size(self) -> int:
        """About how many bytes its rows take in memory."""

    def splits(self, split_bytes: int, spellings: Spellings) -> Sequence[Split]: ...
