from ._arrow import ArrowBatch, ArrowData
from ._runs import Records, Sorted

def add_whole_rows(records: Records, keys: ArrowData, rows: ArrowData, tag: int) -> None:
    """One record for each row, marked with `tag`, which stands for the schema of `rows`."""

def whole_rows(records: Sorted, like: ArrowData, tag: int) -> tuple[ArrowBatch, ArrowBatch]:
    """The rows with this tag, whose schema is that of `like`, and a batch of their places in `records`."""

def group_starts(records: Sorted) -> list[int]: ...
