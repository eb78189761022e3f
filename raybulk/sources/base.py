"""What the rest of raybulk knows of an input: splits that yield Arrow batches."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Protocol

if TYPE_CHECKING:
    from raybulk._native import ArrowData

# A row's index in its batch, the field at fault if there is one, and the cause.
Fault = tuple[int, str | None, str]


class Rejects(Protocol):
    """Bad rows of one batch, with what a reject file needs. It can be pickled."""

    def __len__(self) -> int: ...

    def describe_first(self) -> str:
        """One line naming file, line, field and cause (or the record itself, where it has no place)."""


class Batch(Protocol):
    @property
    def data(self) -> ArrowData:
        """The rows that could be parsed."""

    @property
    def unparsed(self) -> int:
        """How many more rows could not be."""

    def rejects(self, faults: Sequence[Fault]) -> Rejects:
        """The unparsed rows together with these rows of `data`, in input order."""


class Split(Protocol):
    """A part of the input that one task reads. It can be pickled, and read more than once."""

    @property
    def name(self) -> str:
        """The file or other origin, for messages."""

    @property
    def size(self) -> int:
        """About how many bytes its rows take in memory."""

    def read(self) -> Iterator[Batch]: ...


class RowSplit(Split, Protocol):
    """The cell records of a range of rows, in order. A batch holds whole rows."""

    @property
    def start(self) -> bytes: ...

    def within(self, start: bytes, stop: bytes) -> RowSplit | None:
        """Its part in that range, if it has one. An empty key is an open end."""
