from collections.abc import Sequence

from ._arrow import ArrowBatch, ArrowData

_Fault = tuple[int, str | None, str]

class TextChunk:
    @property
    def data(self) -> ArrowBatch: ...
    @property
    def consumed(self) -> int:
        """The bytes up to the end of the last whole record."""
    @property
    def unparsed(self) -> int: ...
    def rejects(self, text: bytes, newline: int, faults: Sequence[_Fault]) -> tuple[bytes, list[_Fault]]:
        """Unparsed rows and those at fault: their bytes, and each one's line (from 0), field and cause."""

class DelimitedParser:
    def __init__(
        self,
        separator: str,
        padded: bool,
        newline: int,
        style: str,
        names: Sequence[str],
        taken: Sequence[int],
        null_markers: Sequence[bytes],
        header: bytes,
        binary: bool,
    ) -> None: ...
    def parse(self, text: bytes, last: bool) -> TextChunk: ...
    def sure_start(self, text: bytes, last: bool) -> int | None:
        """Where a record surely starts, wherever in the file `text` begins. None if more is needed."""

class JsonLinesParser:
    def __init__(self, named: Sequence[str], others: bool, newline: int) -> None: ...
    def parse(self, text: bytes, last: bool) -> TextChunk: ...
    def sure_start(self, text: bytes, last: bool) -> int | None: ...

def first_record(text: bytes, separator: str, newline: int, width: int) -> tuple[list[bytes], int] | None:
    """The fields and length of a record that may be quoted. None if it is malformed or wider than `width`."""

def count_lines(text: bytes, newline: int, end: int) -> int: ...
def with_constants(data: ArrowData, constants: Sequence[tuple[str, str | None]]) -> ArrowBatch: ...
def field_names(data: ArrowData) -> list[str]: ...

class SequenceChunk:
    @property
    def data(self) -> ArrowBatch: ...
    @property
    def consumed(self) -> int: ...

class SequenceParser:
    """Without `writables` it reads an HBase export as cell records. A bad file is a ValueError."""

    MAX_UNIT: int
    def __init__(
        self, marker: bytes, codec: str | None, blocks: bool, writables: tuple[str, str] | None
    ) -> None: ...
    def parse(self, data: bytes, last: bool) -> SequenceChunk: ...

class SequenceExporter:
    """Takes cell records in scan order, and gives the bytes that follow the header."""

    def __init__(self, marker: bytes, codec: str | None, blocks: bool) -> None: ...
    def add(self, cells: ArrowData) -> bytes: ...
    def finish(self) -> bytes: ...

def count_rows(cells: ArrowData) -> int:
    """The rows among the cell records of a scan."""
