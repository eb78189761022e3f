"""The load calls: rounds of one call a region, until the journal shows every file as loaded."""

from __future__ import annotations

import time
from bisect import bisect_right
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any, TypeVar

from raybulk.errors import ClusterError, PartialLoadError, RaybulkError
from raybulk.hbase.load.checks import check_families, describe_usable, find_table
from raybulk.hbase.load.cutting import splits_within
from raybulk.hbase.load.diagnosis import explain_refusal, is_steady
from raybulk.hbase.load.doubt import Fate, find_fate, find_unlisted, put_back
from raybulk.hbase.load.intake import Intake
from raybulk.hbase.load.layout import Layout, make_table
from raybulk.hbase.load.ledger import Staged
from raybulk.hbase.load.pacing import next_batch, store_limits
from raybulk.hbase.load.replace import marked
from raybulk.hbase.load.staging import server_url
from raybulk.hbase.model import Region, Table, TableName
from raybulk.hbase.rpc.errors import AccessDeniedError, BusyError, RegionMovedError, TransientError
from raybulk.hbase.rpc.retry import pauses
from raybulk.job.cells import duration_millis
from raybulk.run.documents import storage_errors
from raybulk.threads import in_threads

if TYPE_CHECKING:
    from raybulk.hbase.client import Cluster
    from raybulk.job.job import Job
    from raybulk.run.journal import Journal
    from raybulk.run.manifest import Manifest

T = TypeVar("T")

_CALLS_PER_SERVER = 8
_MOST_CALLS = 64
_MOST_REFUSALS = 3
_SETTLING_SECONDS = 5  # a file is in its store's folder a moment before the store serves it


def with_any_region(cluster: Cluster, table: TableName, call: Callable[[Region], T]) -> T:
    """For calls about tokens, which any open region answers."""
    for attempt, _ in enumerate(pauses(_patience(cluster))):
        regions = cluster.regions(table)
        try:
            return call(regions[attempt % len(regions)])
        except TransientError as error:
            failure = error
            describe_usable(cluster, table)
    raise ClusterError(str(failure))


def _patience(cluster: Cluster) -> float:
    return cluster.site.number("hbase.client.operation.timeout", 300_000) / 1000


@dataclass
class _Call:
    region: Region
    files: list[Staged]  # none while the region's stores are full
    loaded: bool = False
    error: ClusterError | None = None

    @property
    def is_in_doubt(self) -> bool:
        return not self.loaded and not isinstance(self.error, RegionMovedError | BusyError)


class Loader:
    def __init__(
        self, cluster: Cluster, table: TableName, job: Job, journal: Journal, manifest: Manifest
    ) -> None:
        self._cluster, self._name, self._job, self._manifest = cluster, table, job, manifest
        self._layout = Layout.from_json(manifest.layout)
        if self._layout.replaces:
            self._layout = replace(self._layout, table=marked(self._layout.table, manifest.run_id))
        self._families = {file.family for file in manifest.files}
        self._intake = Intake(cluster, table, job, journal, manifest)
        self.ledger = self._intake.ledger
        self._in_doubt = bool(self.ledger.tokens)
        self._refusals: Counter[Region] = Counter()
        self._asked_to_compact: set[Region] = set()
        self._calls = self._files_done = 0

    def load(self, advance: Callable[[int], None], *, create: bool, just_checked: bool) -> dict[str, Any]:
        ledger = self.ledger
        try:
            if ledger.pending and ledger.tokens:
                self._settle(list(ledger.pending.values()))
            if ledger.pending or "prepared" not in ledger.steps:
                self._prepare(create, just_checked)
            while ledger.pending:
                self._load_some()
                self._report_progress(advance)
        except RaybulkError as error:
            if not ledger.loaded and not self._in_doubt:
                if ledger.tokens:
                    ledger.record("refused")
                raise
            total = len(ledger.loaded) + len(ledger.pending)
            raise PartialLoadError(
                f"{error}; {len(ledger.loaded)} of {total} files are known to be in {self._name}"
            ) from error
        self._report_progress(advance)
        report: dict[str, Any] = {
            "table_created": "creating" in ledger.steps,
            "files_loaded": len(ledger.loaded),
            "files_recut": len(ledger.recut),
            "load_calls": self._calls,
            "locality": self._locality(),
        }
        try:
            if self._job.move and not self._manifest.disposable:
                self._intake.remove_originals()
            self._clean_up()
        except RaybulkError as error:
            report["clean_up_failed"] = str(error)
        return report

    def abandon(self) -> None:
        # The server deletes whatever is in a token's folder, so files that wait are first put back.
        if tokens := self.ledger.tokens:
            in_threads(lambda staged: put_back(staged, tokens), self.ledger.pending.values())
        self._clean_up()

    def _clean_up(self) -> None:
        cluster, ledger = self._cluster, self.ledger
        if ledger.tokens:
            if cluster.exists(self._name):
                with_any_region(cluster, self._name, self._drop_tokens)
            ledger.record("cleaned")
        self._intake.remove_copies()

    def _drop_tokens(self, region: Region) -> None:
        for token in self.ledger.tokens:
            self._cluster.cleanup_bulk_load(region, token)

    @cached_property
    def _table(self) -> Table:
        return self._cluster.describe(self._name)

    def _prepare(self, create: bool, just_checked: bool) -> None:
        """All that can fail on our side comes before the table is made."""
        cluster, ledger, intake = self._cluster, self.ledger, self._intake
        table = find_table(cluster, self._name, may_create=create and not ledger.loaded)
        if table:
            check_families(table, self._families & {*table.families} if create else self._families)
        intake.check(just_checked)
        splits = _splits(cluster.regions(self._name)) if table else self._layout.splits
        intake.fit(splits, list(ledger.pending.values()))
        samples = intake.missing_samples()
        if not table:
            ledger.record("creating")
        if create:
            make_table(cluster, self._name, self._layout, self._families)
            vars(self).pop("_table", None)
        ledger.record_prepared(with_any_region(cluster, self._name, cluster.prepare_bulk_load), samples)

    def _load_some(self) -> None:
        """Repeats rounds, ever more slowly, until one loads a file."""
        ledger, started = self.ledger, time.monotonic()
        limits = store_limits(self._cluster, self._table, self._job.max_store_files)
        loaded_before, full_seconds = (
            len(ledger.loaded),
            duration_millis(self._job.compaction_wait or 1) / 1000,
        )
        failing_since = started
        self._asked_to_compact.clear()
        for _ in pauses(float("inf")):
            calls = self._round(limits)
            if len(ledger.loaded) > loaded_before:
                return
            now = time.monotonic()
            if errors := [call.error for call in calls if call.error]:
                describe_usable(self._cluster, self._name)
                if now - failing_since > _patience(self._cluster):
                    raise ClusterError(str(errors[0]))
                continue
            failing_since = now
            if not any(call.files for call in calls) and now - started > full_seconds:
                raise ClusterError(
                    f"a store of the region {calls[0].region.encoded_name} has no room for more files "
                    f"without stalling writes, and no compaction made any in {full_seconds:g} seconds; "
                    "compact the table, or raise --max-store-files"
                )

    def _round(self, limits: dict[str, int]) -> list[_Call]:
        regions = self._cluster.regions(self._name)
        splits = _splits(regions)
        if straddling := [one for one in self.ledger.pending.values() if splits_within(one.file, splits)]:
            self._intake.fit(splits, straddling)
        by_region = defaultdict(list)
        for staged in self.ledger.pending.values():
            by_region[regions[bisect_right(splits, staged.file.first_key)]].append(staged)
        threads = min(_MOST_CALLS, _CALLS_PER_SERVER * len({region.server for region in by_region}))
        self._in_doubt = True
        calls = in_threads(lambda region: self._call(region, by_region[region], limits), by_region, threads)
        self._calls += sum(bool(call.files) for call in calls)
        self.ledger.record_loaded([staged for call in calls if call.loaded for staged in call.files])
        stranded = self._settle([staged for call in calls if call.is_in_doubt for staged in call.files])
        # A call whose reply was lost may still be running.
        self._in_doubt = any(call.is_in_doubt and isinstance(call.error, TransientError) for call in calls)
        for call in calls:
            if call.error and not isinstance(call.error, TransientError):
                raise call.error
            if call.files and not call.loaded and not call.error:
                self._note_refusal(call, stranded)
        return calls

    def _call(self, region: Region, waiting: Sequence[Staged], limits: dict[str, int]) -> _Call:
        call = _Call(region, [])
        try:
            held = Counter(url.split("/")[-2] for url in self._cluster.store_files(region))
            call.files = next_batch(waiting, held, limits)
            if call.files:
                files = [(staged.file.family, server_url(staged.url)) for staged in call.files]
                # Peers have no table to match the one that is to replace another.
                token, replicate = self.ledger.tokens[-1], not self._layout.replaces
                call.loaded = self._cluster.bulk_load(region, files, token, replicate=replicate)
            elif region not in self._asked_to_compact:
                self._asked_to_compact.add(region)
                with suppress(AccessDeniedError):
                    self._cluster.admin.start_compaction(region)
        except ClusterError as error:
            call.error = error
        return call

    def _settle(self, files: Sequence[Staged]) -> set[Staged]:
        """Journals those that were loaded after all, and returns those that had to be put back."""
        ledger, stranded = self.ledger, set()

        def fate_of(staged: Staged) -> Fate:
            samples = ledger.samples.get(staged.file.path)
            if samples is None:  # journalled with the first token that could have taken it
                return Fate.WAITING
            return find_fate(self._cluster, self._table, staged, ledger.tokens, samples)

        for _ in pauses(_SETTLING_SECONDS):
            fates = list(zip(files, in_threads(fate_of, files), strict=True))
            ledger.record_loaded([staged for staged, fate in fates if fate is Fate.LOADED])
            stranded |= {staged for staged, fate in fates if fate is Fate.STRANDED}
            if not (files := [staged for staged, fate in fates if fate in (Fate.UNLISTED, Fate.LOST)]):
                break
        if lost := [staged for staged, fate in fates if fate is Fate.LOST]:
            raise ClusterError(
                f"{lost[0].url} has gone from staging, and the table does not hold its cells: abort this "
                "run, and load the data again"
            )
        with storage_errors("look in the stores' folders"):
            urls = {one: find_unlisted(self._cluster, self._table, one) for one in files}
        self._intake.copy_from({one: url for one, url in urls.items() if url})
        self._in_doubt = False
        return stranded

    def _note_refusal(self, call: _Call, stranded: Collection[Staged]) -> None:
        files = [staged for staged in call.files if staged.file.path in self.ledger.pending]
        if files and is_steady(self._cluster, call.region, files[0]):
            self._refusals[call.region] += 1
            if self._refusals[call.region] == _MOST_REFUSALS:
                raise explain_refusal(
                    self._cluster, call.region, files, any(one in stranded for one in files)
                )

    def _report_progress(self, advance: Callable[[int], None]) -> None:
        done = len(self._manifest.files) - len({staged.origin for staged in self.ledger.pending.values()})
        advance(done - self._files_done)
        self._files_done = done

    def _locality(self) -> float | None:
        """The share of the table's bytes that lie on the machines that serve them."""
        with suppress(ClusterError):  # it takes an administrator's rights
            loads = [load for load in self._cluster.region_loads(self._name).values() if load.store_files]
            weights = [max(1, load.store_file_megabytes) for load in loads]
            if loads:
                local = sum(load.locality * weight for load, weight in zip(loads, weights, strict=True))
                return round(local / sum(weights), 3)
        return None


def _splits(regions: Sequence[Region]) -> list[bytes]:
    return [region.start_key for region in regions[1:]]
