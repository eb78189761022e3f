"""Reading one of the nearly equal parts of a file whose records have no index."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Protocol, Self, TypeVar

_WORTH_PARSING = 64 << 10


class Parsed(Protocol):
    @property
    def consumed(self) -> int:
        """The bytes up to the end of the last whole record."""


P = TypeVar("P", bound=Parsed)


class RecordTooLongError(Exception):
    pass


@dataclass(frozen=True)
class Part:
    index: int
    count: int

    @classmethod
    def all(cls, size: int, split_bytes: int) -> list[Self]:
        count = max(1, round(size / split_bytes))
        return [cls(index, count) for index in range(count)]

    def bounds(
        self, body: int, size: int, first_record: Callable[[int, int], int | None]
    ) -> tuple[int, int] | None:
        """Where it starts and ends. Neighbours work out the cut between them alike.

        `first_record` gives an offset between two others where a record surely starts. A part that has none
        is taken by the part before it.
        """

        def cut(index: int) -> int | None:
            start, limit = (body + (size - body) * i // self.count for i in (index, index + 1))
            return first_record(start, limit) if index else body

        start = cut(self.index)
        if start is None:
            return None
        later_cuts = map(cut, range(self.index + 1, self.count))
        return start, next((end for end in later_cuts if end is not None), size)


def parse_chunks(
    chunks: Iterator[bytes], parse: Callable[[bytes, bool], P], longest: int
) -> Iterator[tuple[bytes, P]]:
    """Each run of whole records, and bytes that start with it. `parse` is told when the input ends."""
    data, ahead, wanted = b"", next(chunks, b""), 1
    while data or ahead:
        pieces, size = [data], len(data)
        while size < wanted and ahead:
            pieces.append(ahead)
            size, ahead = size + len(ahead), next(chunks, b"")
        data = b"".join(pieces)
        parsed = parse(data, not ahead)
        if parsed.consumed:
            yield data, parsed
            data = data[parsed.consumed :]
            wanted = min(len(data) + 1, _WORTH_PARSING)
        elif len(data) > longest:
            raise RecordTooLongError
        else:
            wanted = min(2 * len(data), longest + 1)
