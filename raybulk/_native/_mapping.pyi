from collections.abc import Callable, Sequence

from ._arrow import ArrowData
from ._runs import Records, Sorted

_Fault = tuple[int, str | None, str]
_Finished = tuple[str, str, bytes, bytes, int, int, int, int]

def describe_fields(data: ArrowData) -> str:
    """JSON: each field's name, type, kind, conventional and suggested encoding, and children."""

def encode_text(text: str, encoding: str, dialect: str) -> bytes:
    """Raises ValueError with the cause."""

def cell_sort_key(row: bytes) -> bytes:
    """The least sort key of a row whose cells are shuffled one by one."""

def row_of_cell_sort_key(key: bytes) -> bytes: ...
def preview_cells(
    layout: str, records: Sorted, limit: int
) -> list[tuple[bytes, int, bytes, int, str, bytes, bytes]]:
    """Row, index of the family, qualifier, timestamp, type, value and tags."""

class MappedBatch:
    faults: list[_Fault]
    rows_without_cells: int
    nulls: int
    time_range: tuple[int, int] | None
    families: set[tuple[int | None, str]]
    tags: bool

class CellPlan:
    """How to map batches of one schema: see native/mapping/src/plan.rs."""

    def __init__(self, plan: str) -> None: ...
    def map(self, data: ArrowData, records: Records) -> MappedBatch: ...

class CellFiles:
    """Writes one range. `write` and `close` return the fields of each `DataFile` that they finished."""

    def __init__(
        self,
        layout: str,
        options: str,
        folder: str,
        name: str,
        splits: Sequence[bytes],
        file_size: int,
        is_uncached: bool,
    ) -> None: ...
    def write(self, records: Sorted) -> list[_Finished]: ...
    def close(self) -> list[_Finished]: ...
    def counts(self) -> str: ...

class MutationBatch:
    """Puts and Deletes, in the order of their rows. As a buffer, it is their cell block."""

    rows: int
    cells: int
    deletes_versions: bool
    def __buffer__(self, flags: int, /) -> memoryview: ...
    def row(self, index: int) -> bytes | None:
        """None past the last mutation."""

    def call(self, start: int, end_key: bytes, durability: int) -> tuple[int, bytes, tuple[int, int]]:
        """Of the mutations from `start` to a region's end: their number, encoded actions, and cells' span."""

class CellBatches:
    """Turns one range into Puts and Deletes. `write` and `close` submit each batch as it ends."""

    def __init__(self, layout: str, most_rows: int, most_bytes: int | None) -> None:
        """With no `most_bytes`, batches have only their counts and `deletes_versions`."""

    def write(self, records: Sorted, submit: Callable[[MutationBatch], None]) -> None: ...
    def close(self, submit: Callable[[MutationBatch], None]) -> None: ...
    def counts(self) -> str: ...
