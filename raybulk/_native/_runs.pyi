from collections.abc import Iterator, Sequence

from _typeshed import ReadableBuffer

class Records:
    """The records of one block of input, in input order. Mappers add to it."""

    def __init__(self, block: int = 0, capacity: int = 0) -> None: ...
    def __len__(self) -> int: ...
    @property
    def size(self) -> int: ...
    def sample(self, stride: int, phase: int) -> list[bytes]:
        """The keys found every `stride` bytes, from byte `phase` on."""

    def sort(self) -> Sorted:
        """Leaves this object empty."""

class Sorted:
    """Records by key, and in input order within a key."""

    @staticmethod
    def merge(buffers: Sequence[ReadableBuffer], low: bytes = b"", high: bytes | None = None) -> Sorted:
        """The records of these runs with `low <= key < high`."""

    def __len__(self) -> int: ...
    @property
    def digest(self) -> int | None:
        """Of the records that `merge` read."""

    def cut_at(self, edges: Sequence[bytes]) -> Iterator[Run]: ...
    def cut_evenly(self, count: int) -> Iterator[Run]: ...

class Run:
    first_key: bytes
    last_key: bytes
    records: int
    size: int
    digest: int
    def __buffer__(self, flags: int, /) -> memoryview: ...
    def save(self, path: str) -> int:
        """Writes a new file past the page cache, and returns the size that `SavedRun` needs."""

class SavedRun:
    def __init__(self, path: str, size: int) -> None: ...
    def __buffer__(self, flags: int, /) -> memoryview: ...

def run_digest(run: ReadableBuffer) -> int:
    """The digest that the run had when it was packed."""
