"""Checks files in full, and a table against the counts and digests of what was loaded into it."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from itertools import groupby, islice
from operator import attrgetter

from raybulk.errors import InputError, UsageError
from raybulk.hbase import hfile
from raybulk.hbase.client import Cluster
from raybulk.hbase.load.checks import check_families, describe_usable
from raybulk.hbase.load.layout import Layout
from raybulk.hbase.load.samples import Finding, Sample, look_up
from raybulk.hbase.model import ALL_VERSIONS, LATEST_TIMESTAMP, CellType, Selection
from raybulk.hbase.survey import survey
from raybulk.hbase.target import connect
from raybulk.run.folder import RunFolder
from raybulk.storage import join, storage_for
from raybulk.target import DataFile, Verification
from raybulk.threads import in_threads

_MOST_NAMED = 10
_LOOKED_UP_AT_ONCE = 500


def verify(source: str, to: str | None = None) -> Verification:
    """`source` is a folder of HFiles, or a run's folder. A damaged file raises InputError."""
    cluster = connect(to) if to else None
    run = RunFolder(source)
    if (plan := run.read("plan")) and plan["command"] != "build":
        if not (manifest := run.manifest()):
            raise InputError(f"the run in {run.url} has not written its files yet; resume it first")
        if "splits" not in manifest.layout or plan["job"].get("mode") == "direct":
            raise UsageError(f"the run in {run.url} did not load one table from HFiles, so it has no digests")
        folder, files, times = manifest.folder, manifest.files, Layout.from_json(manifest.layout).time_range
        cluster, is_run = cluster or connect(plan["job"]["to"]), True
    else:
        found, is_run = survey(plan["job"]["output"] if plan else source, "full"), False
        if not found.files and not found.built:
            raise InputError(f"{found.folder} holds no HFiles and no run")
        folder, files = found.folder, found.files
        times = Layout.from_json(found.built.layout).time_range if found.built else found.time_range
    counts = len(files), sum(file.cells for file in files), not is_run
    if cluster is None:
        return Verification(*counts)
    with cluster:
        comparison = _Comparison(cluster, folder, {file.family for file in files}, times)
        differences = [line for lines in in_threads(comparison.compare, _spans(files)) for line in lines]
    return Verification(*counts, str(cluster.url.table), differences)


def _spans(files: Sequence[DataFile]) -> list[list[DataFile]]:
    """Files of one family whose rows overlap: a scan cannot tell their cells apart."""
    spans: list[list[DataFile]] = []
    end = ("", b"")
    for file in sorted(files, key=attrgetter("family", "first_key")):
        if (file.family, file.first_key) > end:
            spans.append([])
        spans[-1].append(file)
        end = max(end, (file.family, file.last_key))
    return spans


class _Comparison:
    """Cells from before or after the load do not count against it, unless they hide one of its own."""

    def __init__(
        self, cluster: Cluster, folder: str, families: set[str], times: tuple[int, int] | None
    ) -> None:
        self._cluster, self._folder = cluster, folder
        self._table = describe_usable(cluster, cluster.url.table)
        check_families(self._table, families)
        self._earliest, self._latest = times or (0, LATEST_TIMESTAMP - 1)

    def compare(self, span: Sequence[DataFile]) -> list[str]:
        cells, digest = sum(file.cells for file in span), sum(file.digest for file in span) % 2**64
        has_digest = all(file.rows for file in span)

        def is_ours(tally: tuple[int, int]) -> bool:
            return tally[0] == cells and (tally[1] == digest or not has_digest)

        earliest, after = self._earliest, self._latest + 1
        visible = self._tally(span, earliest, after)
        if not is_ours(visible):
            if is_ours(self._stored_since_load(span)):
                return []
            problem = f"{visible[0]:,} cells of the load's time, and the load had {cells:,}"
            problem = "other cells than the load's" if visible[0] == cells else problem
        elif hidden := self._count_displaced(span, cells):
            problem = f"newer versions in the place of {hidden:,} of the load's cells"
        else:
            return []
        urls = [join(self._folder, file.path) for file in span]
        if all(storage_for(url).stat(url) for url in urls):
            findings = (finding for pair in zip(urls, span, strict=True) for finding in self._misses(*pair))
            return list(map(str, islice(findings, _MOST_NAMED)))
        first, last = map(hfile.printable, _ends(span))
        return [f"rows {first} to {last} of the family {span[0].family} hold {problem}"]

    def _stored_since_load(self, span: Sequence[DataFile]) -> tuple[int, int]:
        """With markers, and versions past the family's limit. A marker that replaces a row is 1 ms older.

        It subtracts, as a lower time bound can make a raw scan spin (see docs/reading-hbase.md).
        """
        cells, digest = self._tally(span, 0, LATEST_TIMESTAMP, raw=True)
        older = self._tally(span, 0, self._earliest - 1, raw=True) if self._earliest > 1 else (0, 0)
        return cells - older[0], (digest - older[1]) % 2**64

    def _count_displaced(self, span: Sequence[DataFile], cells: int) -> int:
        """A scan of the load's own time still returns a version that a newer one has pushed out."""
        newer, _ = self._tally(span, self._latest + 1, LATEST_TIMESTAMP)
        if not newer:
            return 0
        both, _ = self._tally(span, self._earliest, LATEST_TIMESTAMP)
        return cells + newer - both

    def _tally(self, span: Sequence[DataFile], since: int, until: int, raw: bool = False) -> tuple[int, int]:
        first, last = _ends(span)
        selection = Selection({span[0].family.encode(): ()}, ALL_VERSIONS, (since, until))
        cells = digest = 0
        for block in self._cluster.scan_blocks(self._table.name, first, last + b"\0", selection, raw=raw):
            summary = hfile.summarize_cell_block(block)
            cells, digest = cells + summary.cells, (digest + summary.digest) % 2**64
        return cells, digest

    def _misses(self, url: str, file: DataFile) -> Iterator[Finding]:
        doubtful = self._not_returned(url, file)
        while samples := list(islice(doubtful, _LOOKED_UP_AT_ONCE)):
            for finding in look_up(self._cluster, self._table, samples):
                may_be_own = self._earliest < self._latest and (finding.hidden_at or 0) <= self._latest
                if finding.is_wrong or (finding.hidden_at is not None and not may_be_own):
                    yield finding

    def _not_returned(self, url: str, file: DataFile) -> Iterator[Sample]:
        """Walks the file and the table side by side."""
        selection = Selection({file.family.encode(): ()}, ALL_VERSIONS, (self._earliest, LATEST_TIMESTAMP))
        scan = self._cluster.scan(self._table.name, file.first_key, file.last_key + b"\0", selection)
        rows = ((row, {cell[:6] for cell in cells}) for row, cells in groupby(scan, attrgetter("row")))
        held = next(rows, None)
        for cell in hfile.cells(url):
            while held and held[0] < cell.row:
                held = next(rows, None)
            if (cell.type != CellType.PUT or not held or cell[:6] not in held[1]) and (
                sample := Sample.of(cell)
            ):
                yield sample


def _ends(span: Sequence[DataFile]) -> tuple[bytes, bytes]:
    return span[0].first_key, max(file.last_key for file in span)
