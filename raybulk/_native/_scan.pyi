from _typeshed import ReadableBuffer

from ._arrow import ArrowBatch
from ._hfile import HFileSource

def cell_block_records(block: ReadableBuffer) -> ArrowBatch:
    """Cell records: row, family, qualifier, timestamp, type, value and tags."""

def row_digests(records: ArrowBatch, with_tags: bool) -> ArrowBatch:
    """From cell records of whole rows, the fields row and digest."""

class StoredScan:
    """Merges store files, and keeps what a scan would return. `query` is native/scan's `Query` as JSON."""

    def __init__(self, query: str) -> None: ...
    def add(self, name: str, source: HFileSource, rows: tuple[bytes, bytes], sequence_id: int | None) -> None:
        """Oldest first. `sequence_id` replaces that of each of the file's cells."""

    def next_batch(self, size: int) -> ArrowBatch | None:
        """Cell records of whole rows, about `size` bytes of them."""

class Pivot:
    """Turns cell records of whole rows into typed rows. `plan` is native/scan's `Pivot` as JSON."""

    def __init__(self, plan: str) -> None: ...
    def apply(self, records: ArrowBatch) -> ArrowBatch: ...
