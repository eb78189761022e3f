"""One timed attempt by one contender: all that a contender is given, and what it gives back."""

import contextlib
import multiprocessing
import os
import statistics
import subprocess
import time
import uuid
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from dataclasses import dataclass, field
from functools import cached_property, partial
from pathlib import Path
from typing import Any, TypeVar

from benchmarks.inputs import Input
from benchmarks.meter import Usage, metered
from benchmarks.services import CORES, Services
from benchmarks.workloads import Workload
from raybulk import storage
from raybulk.errors import RaybulkError
from raybulk.hbase import hfile
from raybulk.hbase.client import Cluster
from raybulk.hbase.model import Family, Table, TableName
from raybulk.hbase.reading.stored import at_first_place
from raybulk.sandbox.ray_cluster import RayCluster

T = TypeVar("T")

_GETS = 2000


@dataclass(frozen=True)
class Output:
    """Contenders at one task must agree on `cells` and `digest`."""

    cells: int
    digest: int  # independent of order
    size: int = 0


@dataclass
class Trial:
    workload: Workload
    input: Input
    services: Services
    folder: Path  # empty, and removed afterwards
    cleanup: contextlib.ExitStack  # unwound afterwards
    usage: Usage = field(default_factory=Usage)
    details: dict[str, Any] = field(default_factory=dict)  # further figures to keep, as JSON

    def timed(self) -> contextlib.AbstractContextManager[None]:
        """Only such blocks count, and they add up. The work must run in child processes."""
        return metered(self.usage, self.services.server_pids(), self.services.spill)

    def run(self, argv: Sequence[object], env: Mapping[str, str] | None = None, timed: bool = True) -> str:
        """Runs a command in the trial's folder, and returns its standard output."""
        with self.timed() if timed else contextlib.nullcontext():
            done = subprocess.run(
                list(map(str, argv)),
                cwd=self.folder,
                env={**os.environ, **(env or {})},
                capture_output=True,
                text=True,
                errors="backslashreplace",
            )
        if done.returncode != 0:
            raise RaybulkError(f"exit code {done.returncode}:\n{done.stdout[-2000:]}{done.stderr[-4000:]}")
        return done.stdout

    def python(self, env: Mapping[str, str] | None = None) -> Callable[..., Any]:
        """A new Python process. `call(function, *arguments)` runs in it, and returns the result."""
        context = multiprocessing.get_context("spawn")
        pool = ProcessPoolExecutor(1, context, _enter, (self.folder, dict(env or {})))
        self.cleanup.enter_context(pool)
        return lambda function, *arguments: pool.submit(function, *arguments).result()

    @property
    def ray(self) -> RayCluster:
        return self.services.ray(self.workload.object_store_bytes)

    @cached_property
    def hbase(self) -> Cluster:
        return self.cleanup.enter_context(Cluster(self.url("hbase:meta")))

    def url(self, table: str) -> str:
        return f"{self.services.hbase.status().hbase_url}/{table}"

    def table(self) -> str:
        """The name of a new table with the workload's regions and families."""
        name, workload = TableName.parse(f"bench_{uuid.uuid4().hex[:12]}"), self.workload
        attributes = {
            "COMPRESSION": workload.compression.upper(),
            "DATA_BLOCK_ENCODING": workload.encoding.upper(),
            "BLOOMFILTER": "ROW",
        }
        families = {family: Family(family, attributes) for family in workload.families}
        fixed_regions = {"SPLIT_ENABLED": "false"}
        self.hbase.admin.create_table(
            Table(name, families, fixed_regions), [*map(str.encode, workload.splits)]
        )
        self.cleanup.callback(self.hbase.admin.delete_table, name)
        return str(name)

    def hdfs_folder(self) -> str:
        """The URL of a folder that does not exist yet."""
        url = f"{self.services.hbase.status().hdfs_url}/benchmarks/{uuid.uuid4().hex[:12]}"
        self.cleanup.callback(storage.storage_for(url).delete, url)
        return url

    def hfiles_in(self, folder: Path) -> Output:
        paths = (path for family in self.workload.families for path in (folder / family).iterdir())
        files = [str(path) for path in paths if not path.name.startswith(".")]
        self.details["file_options"] = hfile.metadata(files[0]).options if files else None
        return _output(files)

    def cells_of(self, table: str) -> Output:
        """Read from the files that the servers have open. Also times Gets of a sample of the rows."""
        name = TableName.parse(table)
        self.hbase.admin.flush(name)
        files = [url for region in self.hbase.regions(name) for url in self.hbase.store_files(region)]
        if files and not self.workload.is_long_form:
            sample = partial(hfile.sample, count=max(1, _GETS // len(files)))
            keys = [cell.row for url in files for cell in _live_or_archived(sample, url)]
            self.details["get_ms"] = 1000 * statistics.median(self._get_seconds(name, key) for key in keys)
        return _output(files, partial(_live_or_archived, hfile.check))

    def _get_seconds(self, table: TableName, key: bytes) -> float:
        started = time.perf_counter()
        if not self.hbase.get_rows(table, [key])[0]:
            raise RaybulkError(f"a Get does not find the row {key!r}")
        return time.perf_counter() - started


@contextlib.contextmanager
def new_trial(workload: Workload, input: Input, services: Services) -> Iterator[Trial]:
    folder = services.folder / "trial"
    folder.mkdir()
    services.spill.mkdir(exist_ok=True)
    with contextlib.ExitStack() as cleanup:
        cleanup.callback(storage.storage_for(str(folder)).delete, str(folder))
        yield Trial(workload, input, services, folder, cleanup)


def _enter(folder: Path, env: Mapping[str, str]) -> None:
    os.chdir(folder)
    os.environ.update(env)


def _live_or_archived(read: Callable[[str], T], url: str) -> T:
    """A compaction may replace a store's file while it is read."""
    root, _, path = url.rpartition("/data/default/")
    return at_first_place([url, f"{root}/archive/data/default/{path}"], read)


def _output(hfiles: Iterable[str], check: Callable[[str], hfile.Summary] = hfile.check) -> Output:
    with ThreadPoolExecutor(CORES) as pool:
        files = list(pool.map(check, hfiles))
    digest = sum(file.digest for file in files) % 2**64
    return Output(sum(file.cells for file in files), digest, sum(file.size for file in files))
