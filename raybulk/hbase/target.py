"""An HBase table as a `Target`."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from functools import cached_property
from typing import TYPE_CHECKING, Any

from raybulk import mapping
from raybulk.errors import ClusterError, PartialLoadError, RaybulkError, ReadBackError, UsageError
from raybulk.hbase import hfile
from raybulk.hbase.client import Cluster
from raybulk.hbase.load import checks, staging
from raybulk.hbase.load.layout import Layout, make_table
from raybulk.hbase.load.ledger import Ledger
from raybulk.hbase.load.loader import Loader, with_any_region
from raybulk.hbase.load.plan import TablePlan
from raybulk.hbase.load.read_back import read_back
from raybulk.hbase.load.replace import Swap, check_replaceable, check_shrinkage, side_table
from raybulk.hbase.model import Family, Table, TableName
from raybulk.hbase.survey import Survey, survey
from raybulk.storage import absolute, join, storage_for, use_site
from raybulk.target import Check, DataFile, KeySample, WriterFactory

if TYPE_CHECKING:
    from raybulk.job.job import Job
    from raybulk.mapping import CellFacts, CellFormat
    from raybulk.run.folder import RunFolder
    from raybulk.run.manifest import Manifest

_SAMPLED_ROWS_PER_REGION = 8


def connect(url: str) -> Cluster:
    """The site files that the URL names also say how to reach the cluster's file system."""
    cluster = Cluster(url)
    if cluster.url.conf:
        use_site(cluster.site)
    return cluster


class HBaseTarget:
    """`url` and `cell_format` stand in for the job's own, for a job that writes several tables."""

    _plan: TablePlan

    def __init__(
        self, job: Job, started_ms: int, url: str | None = None, cell_format: CellFormat | None = None
    ) -> None:
        self._job, self._started_ms = job, started_ms
        self._url, self._format = url or job.to, cell_format
        self._time_range: tuple[int, int] | None = None
        self._widths_checked: set[str] = set()
        self._just_checked = False
        self._survey: Survey | None = None
        self._ledger: Ledger | None = None
        if job.replace and (job.output or not self._url):
            raise UsageError("replace applies to a load or a commit, not to a build")

    @cached_property
    def cluster(self) -> Cluster:
        if not self._url:
            raise UsageError("name the table with --to")
        return connect(self._url)

    @cached_property
    def format(self) -> CellFormat:
        return self._format or mapping.cell_format(self._job, self._started_ms)

    @property
    def named_fields(self) -> Sequence[str]:
        return self.format.named_fields

    @property
    def takes_other_fields(self) -> bool:
        return self.format.takes_other_fields

    @property
    def table(self) -> Table:
        """As it will be when the cells arrive. Known after `plan`."""
        return self._plan.table

    def plan(self) -> list[Check]:
        if self._survey:
            return self._plan_for_files(self._survey)
        families = self.format.families
        self._plan = TablePlan(self._job, self.cluster if self._url else None)
        return self._check_table(self._plan.need_families(families))

    def prepare_staging(self, run_id: str) -> str:
        cluster = self.cluster
        folder = staging.make_private_folder(cluster, self._staging(), run_id)
        if self._plan.live:
            try:
                with_any_region(
                    cluster, self._name, lambda region: staging.prove_usable(cluster, region, folder)
                )
            except RaybulkError:
                with suppress(OSError):
                    storage_for(folder).delete(folder)
                raise
        if relay := staging.relay(cluster, self._job.staging):
            storage_for(folder).delete(folder)
            return staging.make_relay_folder(relay, run_id)
        return folder

    def check_facts(self, facts: CellFacts) -> list[Check]:
        plan, skipped = self._plan, self._job.skip_checks
        families = plan.need_families(self.format.families_in(facts))
        done = self._check_replication(families)
        self._time_range = self.format.time_range(facts)
        if self._time_range and "ttl" not in skipped:
            done.append(checks.check_ttl(families, self._time_range[0], self._started_ms))
        if plan.live and not plan.is_new and "width" not in skipped:
            fixed = [
                column
                for column in self.format.columns(facts)
                if column.width
                and column.family in plan.live.families
                and column.name not in self._widths_checked
            ]
            if fixed:
                done.append(checks.check_widths(self.cluster, self._name, fixed))
                self._widths_checked |= {column.name for column in fixed}
        return done

    def boundaries(self, sample: KeySample) -> list[bytes]:
        row_key = self.format.row_key
        splits = self._plan.choose_splits(lambda _: [row_key(key) for key in sample.keys], sample.total_bytes)
        return [self.format.sort_key(split) for split in splits]

    def writers(self, facts: CellFacts) -> WriterFactory:
        plan, job = self._plan, self._job
        plan.need_families(self.format.families_in(facts))
        common = {
            "exclude_from_minor_compaction": job.exclude_from_compaction,
            "created_at": self._started_ms,
        }
        options = {name: plan.file_options(name) | common for name in plan.table.families}
        self._time_range = self.format.time_range(facts)
        self._just_checked = job.file_check is None  # each writer checks a file before it stages it
        return self.format.writers(facts, plan.splits or (), options, int(job.file_size))

    def survey(self, folder: str, built: Manifest | None = None) -> list[DataFile]:
        checks.find_table(self.cluster, self._name, may_create=self._job.create)  # before the long read
        self._refuse_to_move_live_files(folder)
        self._survey, self._just_checked = survey(folder, self._job.file_check, built), True
        return self._survey.files

    def _plan_for_files(self, found: Survey) -> list[Check]:
        job, cluster = self._job, self.cluster
        built = Layout.from_json(found.built.layout) if found.built else None
        codecs = {file.family: found.metadata[file.path].options["compression"] for file in found.files}
        self._plan = plan = TablePlan(job, cluster, built, codecs)
        families = plan.need_families(codecs)
        done = self._check_table(families)
        for family in () if "ttl" in job.skip_checks else families:
            if (earliest := found.earliest(b"EARLIEST_PUT_TS", family.name)) is not None:
                checks.check_ttl([family], earliest, self._started_ms)
        if found.empty_files:
            done.append(Check("files", f"{found.empty_files} file(s) with no cells are left out"))
        total = sum(file.size for file in found.files)
        plan.choose_splits(lambda regions: _sample_rows(found, regions), total)
        self._time_range = built.time_range if built else found.time_range
        self._started_ms = min(self._started_ms, found.earliest(b"BULKLOAD_TIMESTAMP") or self._started_ms)
        return done

    def layout(self) -> dict[str, Any]:
        is_staged = self._url and not self._job.output and self._job.mode == "files"
        plan, folder = self._plan, self._staging() if is_staged else None
        replaces = self._job.replace and plan.live is not None
        return Layout(
            plan.table, plan.splits or (), self._time_range, self._started_ms, folder, replaces
        ).to_json()

    def ensure_table(self, layout: Mapping[str, Any]) -> bool:
        """Makes the table or its new families, if the job asks for that. Returns whether the table is new."""
        planned = Layout.from_json(layout)
        return self._job.create and make_table(self.cluster, self._name, planned, planned.table.families)

    def commit(self, run: RunFolder, manifest: Manifest, advance: Callable[[int], None]) -> dict[str, Any]:
        loader = self._loader(run, manifest)
        with self.cluster:  # which cancels its delegation token
            if self._replaces(manifest):
                report = self._replace(loader, manifest, advance)
            else:
                report = loader.load(advance, create=self._job.create, just_checked=self._just_checked)
        self._ledger = loader.ledger
        return {"table": str(self._name), **report}

    def read_back(self, run: RunFolder, manifest: Manifest) -> dict[str, Any]:
        ledger = self._ledger or self._loader(run, manifest).ledger
        return {"read_back": self._read_back(self._name, ledger, manifest)}

    def may_have_loaded(self, run: RunFolder) -> bool:
        if not (manifest := run.manifest()):
            return False
        table = str(self._loaded_into(manifest))
        steps = [entry["step"] for entry in run.journal.entries() if entry.get("table") == table]
        begun, undone = ("swap-begun", "swap-undone") if self._replaces(manifest) else ("prepared", "refused")
        return [step for step in steps if step in (begun, undone)][-1:] == [begun]

    def abort(self, run: RunFolder, manifest: Manifest | None) -> None:
        """Removes what `commit` left on the cluster. Cells that were loaded stay."""
        if manifest:
            loader = self._loader(run, manifest)
            loader.abandon()
            if self._replaces(manifest):
                Swap(self.cluster, self._name, manifest.run_id, loader.ledger).undo()

    @property
    def _name(self) -> TableName:
        return self.cluster.url.table

    def _staging(self) -> str:
        given = None if staging.relay(self.cluster, self._job.staging) else self._job.staging
        return absolute(given or staging.default_staging(self.cluster))

    def _check_table(self, families: Sequence[Family]) -> list[Check]:
        done = self._plan.describe()
        if self._job.replace and self._plan.live:
            done.append(check_replaceable(self.cluster, self._plan.live, self._job.skip_checks))
        return done + self._check_replication(families)

    def _check_replication(self, families: Sequence[Family]) -> list[Check]:
        job = self._job
        if job.output or not self._url or job.mode != "files" or "replication" in job.skip_checks:
            return []
        return [checks.check_replication(self.cluster, families)]

    def _refuse_to_move_live_files(self, folder: str) -> None:
        if self._job.move and (theirs := staging.on_cluster(self.cluster, absolute(folder))):
            root = self.cluster.file_system_url()
            if theirs.startswith((join(root, "data/"), join(root, "archive/"))):
                raise UsageError(f"{folder} belongs to HBase, and --move would take its files away")

    def _replaces(self, manifest: Manifest) -> bool:
        """With create, the first run finds nothing to replace."""
        return Layout.from_json(manifest.layout).replaces

    def _loaded_into(self, manifest: Manifest) -> TableName:
        return side_table(self._name, manifest.run_id) if self._replaces(manifest) else self._name

    def _loader(self, run: RunFolder, manifest: Manifest) -> Loader:
        return Loader(self.cluster, self._loaded_into(manifest), self._job, run.journal, manifest)

    def _replace(self, loader: Loader, manifest: Manifest, advance: Callable[[int], None]) -> dict[str, Any]:
        swap = Swap(self.cluster, self._name, manifest.run_id, loader.ledger)
        side = side_table(self._name, manifest.run_id)
        try:
            report = loader.load(advance, create=True, just_checked=self._just_checked)
            if not swap.has_begun:
                self._read_back(side, loader.ledger, manifest)
                check_shrinkage(self.cluster, self._name, side, self._job.max_shrink)
        except (PartialLoadError, ReadBackError) as error:
            raise ClusterError(f"{error}; {self._name} itself is untouched") from error
        return {**report, "table_created": False, **swap.finish()}

    def _read_back(self, table: TableName, ledger: Ledger, manifest: Manifest) -> dict[str, Any]:
        layout = Layout.from_json(manifest.layout)
        return read_back(self.cluster, table, layout, ledger.loaded_samples())


def _sample_rows(found: Survey, regions: int) -> list[bytes]:
    """Keys from the files' indexes, each standing for about the same number of bytes."""
    total = sum(file.size for file in found.files)
    rows = []
    for file in found.files if regions > 1 else ():
        parts = -(-_SAMPLED_ROWS_PER_REGION * regions * file.size // total)
        rows += [file.first_key, *hfile.split_rows(join(found.folder, file.path), parts)]
    return sorted(rows)
