from typing import Protocol

class ArrowData(Protocol):
    """A record batch from any Arrow library."""

    @property
    def num_rows(self) -> int: ...
    def __arrow_c_array__(self, requested_schema: object = None) -> tuple[object, object]: ...

class ArrowBatch(ArrowData):
    """A batch made in Rust. `pyarrow.record_batch(batch)` takes it without a copy."""
