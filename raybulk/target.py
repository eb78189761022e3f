"""What the shuffle and the run know of a database.

A `Format` and a `WriterFactory` go to Ray workers, so they pickle, and their modules import neither
pydantic, pyarrow nor a database client: each such import delays every worker's start.
"""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Protocol

if TYPE_CHECKING:
    from raybulk._native import ArrowData, Records, Sorted
    from raybulk.run.folder import RunFolder
    from raybulk.run.manifest import Manifest
    from raybulk.sources.base import Fault

# What mappers learn that writers and the report need, such as each column's encoding. Only a format reads it.
Facts = Any
Counts = Mapping[str, int]


@dataclass(frozen=True)
class DataFile:
    """One unit that a target loads: an HFile, or an SSTable with all of its components."""

    path: str  # relative to the folder that holds the run's files
    family: str
    first_key: bytes
    last_key: bytes
    rows: int
    cells: int
    size: int
    digest: int
    companions: tuple[str, ...] = ()  # further files that go wherever `path` goes
    modified_ns: int = 0  # of `path`, once staged


@dataclass(frozen=True)
class Check:
    """A check that passed or could not be made. One that fails raises instead."""

    name: str
    outcome: str


@dataclass(frozen=True)
class Verification:
    files: int
    cells: int
    files_checked: bool  # False for a run: the database has taken its files
    table: str | None = None
    differences: Sequence[str] = ()
    is_sample: bool = False  # whether `cells` are only some of those that were loaded


@dataclass(frozen=True)
class KeySample:
    """Sort keys in order, each standing for about the same number of bytes."""

    keys: Sequence[bytes]
    total_bytes: int


class Mapper(Protocol):
    """Turns the rows of one task into records: a sort key and a payload."""

    def add(self, data: ArrowData, origin: str, records: Records) -> list[Fault]:
        """Adds each good row, in order, and returns the bad ones. `origin` names the file."""

    def facts(self) -> Facts: ...

    def counts(self) -> Counts:
        """Such as `rows_without_cells` and `nulls`. The report sums them."""


class RecordFormat(Protocol):
    """All that the sort needs."""

    def mapper(self) -> Mapper: ...

    def merge_facts(self, facts: Facts, more: Facts) -> Facts:
        """Raises InputError when the two disagree."""

    def row_start(self, key: bytes) -> bytes:
        """The least sort key of the row that `key` belongs to. Files are cut only at such keys."""


class Format(RecordFormat, Protocol):
    def encodings(self, facts: Facts) -> dict[str, str]:
        """Each column's encoding, for the report."""

    @property
    def needs_order(self) -> bool:
        """Whether the result depends on the order of the input."""

    @property
    def keeps_rows(self) -> bool:
        """Whether it takes cell records and leaves each in its row. It is then a `CopyFormat`."""

    def show_key(self, key: bytes) -> str: ...

    def preview(self, records: Sorted, facts: Facts, limit: int) -> list[dict[str, Any]]:
        """The first cells, as JSON."""

    def pinned(self, facts: Facts) -> dict[str, Any]:
        """Settings that state every encoding which the data decided."""


class CopyFormat(Format, Protocol):
    def sort_key(self, row: bytes) -> bytes: ...

    def row_key(self, sort_key: bytes) -> bytes: ...

    def suffices(self, facts: Facts, more: Facts) -> bool:
        """Whether writers that are made for `facts` can take the records that gave `more`."""


class RangeWriter(Protocol):
    """Writes one range of keys to a local folder."""

    def write(self, records: Sorted) -> list[DataFile]:
        """Takes the range's next records, and returns the files that they completed.

        Records with equal keys come in one call, in input order.
        """

    def close(self) -> list[DataFile]: ...

    def counts(self) -> Counts:
        """Such as `rows_superseded` and `duplicates`. The report sums them."""


class WriterFactory(Protocol):
    def open(self, folder: str, name: str) -> RangeWriter:
        """`name` is 24 hex digits: the range's index and the number of ranges, six each, then random."""

    def check(self, url: str) -> None:
        """Raises if a finished file's checksums do not hold."""


class Target(Protocol):
    """One table, or the layout of one for an offline build. It pickles; connections reopen on use."""

    @property
    def format(self) -> Format: ...

    @property
    def named_fields(self) -> Sequence[str]:
        """The input fields that the job names."""

    @property
    def takes_other_fields(self) -> bool: ...

    def plan(self) -> list[Check]:
        """Reads the table's layout and makes every check that needs no data. Changes nothing."""

    def prepare_staging(self, run_id: str) -> str:
        """Makes the run's private staging folder, proves it usable, and returns its URL."""

    def check_facts(self, facts: Facts) -> list[Check]:
        """The checks that need to know the data. Called after the first blocks, and after the last."""

    def boundaries(self, sample: KeySample) -> list[bytes]:
        """Sort keys that no file may straddle. For a table yet to be made, chosen from the sample."""

    def writers(self, facts: Facts) -> WriterFactory:
        """Called after `boundaries`. For direct writes they keep nothing, and only find bad data."""

    def layout(self) -> dict[str, Any]:
        """JSON for the manifest: what a later process needs to make the table and load the files."""

    def commit(self, run: RunFolder, manifest: Manifest, advance: Callable[[int], None]) -> dict[str, Any]:
        """Loads what the journal does not show as loaded, and returns entries for the report.

        `advance` takes a number of files done. Needs no `plan`, so that `resume` can call it alone.
        """

    def read_back(self, run: RunFolder, manifest: Manifest) -> dict[str, Any]:
        """Compares a sample with the table, and returns entries for the report, or raises ReadBackError."""

    def survey(self, folder: str) -> list[DataFile]:
        """The files that any tool left in a folder. Called before `plan`; raises if one is not valid."""

    def may_have_loaded(self, run: RunFolder) -> bool:
        """Whether the journal shows that the table may hold files of this run."""

    def abort(self, run: RunFolder, manifest: Manifest | None) -> None:
        """Removes what an unfinished commit left with the servers."""


class DirectWriting(Protocol):
    """What a target adds for `mode = "direct"`."""

    def senders(self, facts: Facts, writers: int) -> WriterFactory:
        """Makes the table if asked, and gives writers that send to it and return no files.

        `writers` of them run at once, and share the rate limit. They also count `cells_written`.
        """
