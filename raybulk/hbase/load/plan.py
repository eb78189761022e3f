"""The table that a job writes for: as it is, or as it will be made."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from raybulk.errors import UsageError, did_you_mean
from raybulk.hbase.client import Cluster
from raybulk.hbase.load.checks import check_families, find_table
from raybulk.hbase.load.families import Codecs, file_options, new_family, with_options
from raybulk.hbase.load.layout import Layout, even_splits, region_count
from raybulk.hbase.model import Family, Table, TableName
from raybulk.hbase.reading.jobs import copied_families
from raybulk.hbase.url import is_table_url
from raybulk.job.hbase import ALL_FAMILIES, unescape
from raybulk.target import Check

if TYPE_CHECKING:
    from raybulk.job.job import Job

_OFFLINE = TableName("default", "offline")


class TablePlan:
    def __init__(
        self,
        job: Job,
        cluster: Cluster | None,
        built: Layout | None = None,
        codecs: Mapping[str, str] | None = None,
    ) -> None:
        """New tables and families follow the layout that files were `built` for, or their `codecs`."""
        self._job, self._cluster, self._codecs = job, cluster, Codecs(cluster)
        self._of_files = {name: new_family(name, codec) for name, codec in (codecs or {}).items()}
        for source in copied_families(job) if job.create or not cluster else ():
            family = new_family(source.name, self._codecs.default)
            self._of_files[source.name] = replace(
                family, attributes={**family.attributes, **source.attributes}
            )
        self._of_files |= built.table.families if built else {}
        name = cluster.url.table if cluster else _OFFLINE
        self.live = find_table(cluster, name, may_create=job.create) if cluster else None
        self.is_new = self.live is None or job.replace
        if cluster and self.is_new and not job.output:
            cluster.require_right_to_create(name)
        self.splits: Sequence[bytes] | None = None
        self.table = Table(name, {})
        if not self.is_new and not job.create and (job.like or job.regions or job.splits):
            raise UsageError(f"like, regions and splits shape a new table, but {name} exists")
        if job.like and self.is_new:
            self._copy(*_locate(job.like, cluster))
        elif cluster and self.live:
            self._copy(cluster, name)
        elif built:
            self.table, self.splits = replace(built.table, name=name), built.splits
        if self.is_new:
            families = {name: self._as_stated(family) for name, family in self.table.families.items()}
            self.table = replace(self.table, families=families)
            if job.regions or job.splits:
                self.splits = sorted(map(unescape, job.splits)) or None
        if job.create or not cluster:
            self.need_families(job.families.keys() - {ALL_FAMILIES})
        if unknown := sorted(job.families.keys() - {ALL_FAMILIES, *self.table.families}):
            hint = did_you_mean(unknown[0], self.table.families)
            raise UsageError(f"families names {unknown[0]!r}, which {name} does not have{hint}")

    def need_families(self, names: Iterable[str]) -> list[Family]:
        """Adds those that the job may make, and raises for any other that cannot be loaded."""
        names = sorted(names)
        if self._job.create or not self._cluster:
            added = {
                name: self._as_stated(self._of_files.get(name) or new_family(name, self._codecs.default))
                for name in names
                if name not in self.table.families
            }
            self.table = replace(self.table, families={**self.table.families, **added})
        check_families(self.table, names, by_files=self._job.mode == "files")
        return [self.table.families[name] for name in names]

    def choose_splits(self, rows: Callable[[int], Sequence[bytes]], total_bytes: int) -> Sequence[bytes]:
        """`rows` gives a sample in order that is fine enough for so many regions."""
        if self.splits is None:
            servers = len(self._cluster.servers()) if self._cluster else 1
            regions = self._job.regions or region_count(total_bytes, servers)
            self.splits = even_splits(rows(regions), regions)
        return self.splits

    def file_options(self, name: str) -> dict[str, Any]:
        stated = self._job.family_options(name)
        family = with_options(self.table.families[name], stated)
        return dict(file_options(family, self._codecs.for_files(family, stated.compression)))

    def describe(self) -> list[Check]:
        name, job = self.table.name, self._job
        if not self._cluster:
            return []
        if self.live is None:
            return [Check("table", f"{name} will be created")]
        checks = [Check("table", f"{name} is enabled")]
        if not self.is_new and (job.like or job.regions or job.splits):
            checks.append(Check("regions", f"{name} exists, and keeps its own regions and settings"))
        for family in self.live.families.values():
            stated, codec = job.family_options(family.name), self.file_options(family.name)["compression"]
            if not self.is_new and (stated.versions or stated.ttl):
                checks.append(Check("families", f"{family.name} exists, and keeps its own versions and TTL"))
            if not stated.compression and not codec.startswith(family.compression.lower()):
                outcome = f"files for {family.name} use {codec}, until compactions make {family.compression}"
                checks.append(Check("compression", outcome))
        return checks

    def _copy(self, cluster: Cluster, table: TableName) -> None:
        self.table = replace(cluster.describe(table), name=self.table.name)
        self.splits = [region.start_key for region in cluster.regions(table)[1:]]

    def _as_stated(self, family: Family) -> Family:
        return with_options(family, self._job.family_options(family.name))


def _locate(like: str, cluster: Cluster | None) -> tuple[Cluster, TableName]:
    """A bare name is a table of the target's cluster."""
    if cluster and not is_table_url(like):
        return cluster, TableName.parse(like)
    other = Cluster(like)
    return other, other.url.table
