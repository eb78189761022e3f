from collections.abc import Callable, Sequence
from typing import Any, BinaryIO

from ._arrow import ArrowData
from ._runs import Records, Sorted

_Finished = tuple[str, bytes, bytes, int, int, int, int]
# A description, the primary key, the first expiry, and each column's name, value and timestamp.
_Expected = tuple[str, list[bytes], int, list[tuple[str, bytes, int]]]
_Send = Callable[[bytes, list[tuple[int, list[Any]]]], None]

def cql_timestamp(text: str, dialect: str, latest_bare: int) -> int:
    """In microseconds. Raises ValueError with the cause, as `cql_ttl` does."""

def cql_ttl(seconds: str, now: int) -> int: ...
def partition_start(partitioner: str, sort_key: bytes) -> bytes: ...
def preview_rows(layout: str, records: Sorted, limit: int) -> str:
    """JSON: the first `limit` cells."""

class CqlPlan:
    """How to map batches of one schema: see native/sstable/src/rows/mapper.rs."""

    def __init__(self, classes: str, plan: str) -> None: ...
    def map(self, data: ArrowData, records: Records) -> tuple[list[tuple[int, str | None, str]], int]:
        """The bad rows, and the number of nulls in the good."""

class SSTableFiles:
    """Writes one range, to files numbered from `first` in steps of `step`."""

    def __init__(
        self, layout: str, folder: str, first: int, step: int, size: int, splits: Sequence[bytes]
    ) -> None: ...
    def write(self, records: Sorted) -> list[_Finished]:
        """Of each finished file: its prefix, end sort keys, rows, cells, and Data.db's size and CRC32."""

    def close(self) -> list[_Finished]: ...
    def counts(self) -> str: ...

class CqlStatements:
    """Sorted records as batches of bound values: see native/sstable/src/rows/statements.rs."""

    def __init__(self, layout: str) -> None: ...
    def columns(self, is_static: bool) -> list[str]: ...
    def write(self, records: Sorted, send: _Send | None, unset: object) -> None:
        """Calls `send` with each batch's routing key, and its statements' verbs and values."""

    def counts(self) -> tuple[str, int]:
        """The rows' counts as JSON, and the number of cells."""

class SSTableRows:
    def next_expected(self) -> _Expected | None: ...
    def next_cells(self) -> str | None:
        """The next row's cells as JSON; None at the end."""

class SSTableReader:
    header: bytes
    compression: tuple[bytes, int, list[int]]  # serialized parameters, chunk size, the chunks' edges

    def __init__(self, version: str, statistics: bytes, compression: bytes, data_size: int) -> None: ...
    def describe(self) -> str: ...
    def misfit(self, classes: str) -> str | None: ...
    def end_keys(self, summary: bytes) -> list[tuple[bytes, int]]: ...
    def locate(self, index: BinaryIO, tokens: Sequence[int]) -> list[tuple[int, int]]:
        """For each of the ascending tokens, the position and number of the first partition after it."""

    def sample(self, data: BinaryIO, index: BinaryIO, count: int) -> list[_Expected]: ...
    def check(self, data: BinaryIO, index: BinaryIO, filter: bytes | None) -> str: ...
    def rows(self, data: BinaryIO) -> SSTableRows: ...
