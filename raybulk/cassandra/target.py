"""A Cassandra table as a `Target`. The driver is imported on use: a build with no cluster does without it."""

from __future__ import annotations

import json
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any

from raybulk.cassandra import verify
from raybulk.cassandra.access import Access
from raybulk.cassandra.format import RowFormat, Types
from raybulk.cassandra.plan import read_row_spec
from raybulk.cassandra.ring import Ring, sort_key_of
from raybulk.cassandra.statements import Definition, read_statements
from raybulk.cassandra.table import PARTITIONERS, Table
from raybulk.cassandra.writers import SSTableWriters
from raybulk.errors import UsageError
from raybulk.job.hbase import HBase
from raybulk.run.documents import storage_errors
from raybulk.run.plan import default_runs_folder
from raybulk.storage import PRIVATE_FOLDER, absolute, join, storage_for
from raybulk.target import Check, DataFile, KeySample, WriterFactory

if TYPE_CHECKING:
    from raybulk.cassandra.cluster import Cluster
    from raybulk.job.job import Job
    from raybulk.run.folder import RunFolder
    from raybulk.run.manifest import Manifest

# A writer holds 16 bytes for each partition of its open file.
_USUAL_FILE_SIZE = 512 << 20
# A file that has one set of replicas is copied to them whole, which spares them parsing it.
_SMALLEST_WHOLE_FILE = 64 << 20
# Every stretch of this many bytes can keep several cores busy.
_STRETCH = 1 << 30


@dataclass(frozen=True)
class _Found:
    table: Table
    checks: Sequence[Check] = ()
    ring: Ring | None = None
    statements: Sequence[tuple[str, str]] = ()  # those that will make the table


class CassandraTarget:
    def __init__(self, job: Job, started_ms: int) -> None:
        self._job, self._started_ms = job, started_ms
        self._access = Access.of(job.to, job) if job.to else None
        self._splits: list[bytes] = []
        for name in sorted({*HBase.model_fields, "move"} - {"file_size"}):
            if getattr(job, name) != type(job).model_fields[name].default:
                raise UsageError(f"{name} applies to HBase, not to Cassandra")

    @cached_property
    def format(self) -> RowFormat:
        return RowFormat(read_row_spec(self._job, self._found.table, self._started_ms))

    @property
    def named_fields(self) -> Sequence[str]:
        return self.format.rows.named_fields()

    @property
    def takes_other_fields(self) -> bool:
        return self.format.rows.spec.operation not in ("delete_row", "delete_partition")

    def plan(self) -> list[Check]:
        self._found.table.classes()
        return list(self._found.checks)

    def prepare_staging(self, run_id: str) -> str:
        url = join(
            absolute(self._job.staging or self._job.run_dir or default_runs_folder()), f"staging-{run_id}"
        )
        with storage_errors(f"write to {url} (the setting staging moves it)"):
            storage_for(url).make_dirs(url, PRIVATE_FOLDER)
        return url

    def check_facts(self, facts: Types) -> list[Check]:
        unfilled = [column.name for column in self.format.rows.wanted if column.name not in facts]
        return [Check("columns", f"no field fills {', '.join(unfilled)}" if unfilled else "all are filled")]

    def boundaries(self, sample: KeySample) -> list[bytes]:
        ring, partitioner = self._found.ring, self._found.table.partitioner
        if ring and sample.total_bytes >= _SMALLEST_WHOLE_FILE * len(ring.ends):
            self._splits = [sort_key_of(partitioner, end + 1) for end in ring.ends[:-1] if end != 2**63 - 1]
        count = min(sample.total_bytes // max(_STRETCH, 2 * self._file_size) + 1, len(sample.keys))
        if len(self._splits) >= count:
            return self._splits
        even = (sample.keys[len(sample.keys) * nth // count] for nth in range(1, count))
        return sorted({*self._splits, *map(self.format.row_start, even)})

    def writers(self, facts: Types) -> WriterFactory:
        layout = json.dumps(self.format.rows.layout())
        if self._job.mode == "files":
            return SSTableWriters(layout, self._found.table.folder, self._file_size, tuple(self._splits))
        from raybulk.cassandra.direct import StatementWriters

        return StatementWriters(layout)

    def senders(self, facts: Types, writers: int) -> WriterFactory:
        from raybulk.cassandra.direct import Destination, StatementWriters

        with self._connected() as cluster:
            cluster.create(str(self._found.table.keyspace), self._found.statements)
        job = self._job
        share = job.rate_limit and job.rate_limit / writers
        destination = Destination(self._reach, self._found.table, job.consistency, share)
        return StatementWriters(json.dumps(self.format.rows.layout()), destination)

    def layout(self) -> dict[str, Any]:
        table = self._found.table
        return {"keyspace": table.keyspace, "table": table.name, "statements": list(self._found.statements)}

    def commit(self, run: RunFolder, manifest: Manifest, advance: Callable[[int], None]) -> dict[str, Any]:
        from raybulk.cassandra.loading import Loading

        layout = manifest.layout
        report = {
            "table": f"{layout['keyspace']}.{layout['table']}",
            "table_created": bool(layout["statements"]),
        }
        with self._connected() as cluster:
            cluster.create(layout["keyspace"], layout["statements"])
            if manifest.files:
                report |= Loading(self._job, self._reach, run, manifest, advance).load(cluster)
                verify.keep_sample(run, manifest)
        return report

    def read_back(self, run: RunFolder, manifest: Manifest) -> dict[str, Any]:
        return verify.read_back(run, self._reach, self._job.consistency)

    def survey(self, folder: str) -> list[DataFile]:
        return verify.survey(folder)

    def may_have_loaded(self, run: RunFolder) -> bool:
        return bool(run.journal.entries())

    def abort(self, run: RunFolder, manifest: Manifest | None) -> None:
        """A node drops an unfinished stream by itself."""

    @property
    def _file_size(self) -> int:
        return self._job.file_size if "file_size" in self._job.model_fields_set else _USUAL_FILE_SIZE

    @property
    def _reach(self) -> Access:
        assert self._access, "only a build has no table to reach"
        return self._access

    def _connected(self) -> AbstractContextManager[Cluster]:
        from raybulk.cassandra.cluster import connected

        return connected(self._reach)

    @cached_property
    def _found(self) -> _Found:
        job = self._job
        if self._access is None:
            return _Found(self._definition(None, PARTITIONERS[job.partitioner]).table)
        from raybulk.cassandra.cluster import NoTableError

        with self._connected() as cluster:
            try:
                return self._existing(cluster)
            except NoTableError as error:
                if not (job.create_table and (job.create or job.output)):
                    raise NoTableError(f"{error}; create, with create_table, makes it") from None
            return self._to_be_made(cluster.partitioner())

    def _existing(self, cluster: Cluster) -> _Found:
        from raybulk.cassandra.loading import check_ring_is_settled, unreachable_nodes

        live = cluster.describe()
        if self._job.mode == "direct" or self._job.output:
            return _Found(live.table)
        checks, ring = [check_ring_is_settled(cluster)], cluster.ring()
        down = unreachable_nodes(ring, self._reach)
        outcome = f"the load will be partial, for lack of {', '.join(down.values())}"
        checks.append(Check("replicas", outcome if down else f"all {len(ring.nodes)} take streams"))
        if live.has_views:
            checks.append(
                Check("views", "the nodes apply the rows as writes, and flush them after confirming")
            )
        return _Found(live.table, checks, ring)

    def _to_be_made(self, partitioner: str) -> _Found:
        url = self._reach.url
        definition = self._definition(url.keyspace.lower(), partitioner)
        table = definition.table
        if table.name not in (url.table, url.table.lower()) or table.keyspace not in (
            url.keyspace,
            url.keyspace.lower(),
        ):
            raise UsageError(f"create_table describes {table}, and the URL names {url.keyspace}.{url.table}")
        return _Found(table, [Check("table", "not there yet")], statements=definition.runnable)

    def _definition(self, keyspace: str | None, partitioner: str) -> Definition:
        return Definition(read_statements(str(self._job.create_table)), keyspace, partitioner)
