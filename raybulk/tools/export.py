"""`raybulk export`."""

from __future__ import annotations

import os
import time
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING, Any

from raybulk.errors import StorageError, UsageError, did_you_mean
from raybulk.hbase.reading.source import plan_table
from raybulk.hbase.reading.tasks import BYTES_WORTH_RAY
from raybulk.job.job import Job, make_job
from raybulk.run.documents import storage_errors
from raybulk.run.report import Report
from raybulk.sources.sequence_header import CODECS, EXPORT_CLASSES, SequenceHeader
from raybulk.storage import join, storage_for
from raybulk.threads import in_threads
from raybulk.tools.arguments import Arguments, row_key
from raybulk.tools.export_files import Exported, export_split
from raybulk.tools.tool import Outcome, Settings, Work, scan_settings

if TYPE_CHECKING:
    from raybulk.sources.base import Split

_SCAN = "hbase.mapreduce.scan"
_COMPRESS = "mapreduce.output.fileoutputformat.compress"
_FILE_BYTES = 1 << 30
# A split spends much of its time waiting for a server.
_SPLITS_PER_CORE = 2


def translate(arguments: Arguments, settings: Settings) -> Work:
    words = arguments.positional("TABLE OUTPUT [VERSIONS [START_TIME [END_TIME [^REGEX|PREFIX]]]]", 2, 6)
    versions, start_time, end_time, pattern = [*words[2:], None, None, None, None][:4]
    families = (arguments.text(f"{_SCAN}.column.family") or "").split(",")
    scan = scan_settings(
        rows=(arguments.text(f"{_SCAN}.row.start"), arguments.text(f"{_SCAN}.row.stop")),
        times=(start_time, end_time),
        versions=versions,
        families=[family.strip() for family in families if family.strip()],
    )
    if pattern:
        scan |= {"row_regex": pattern[1:]} if pattern[0] == "^" else {"row_prefix": row_key(pattern)}
    arguments.refuse("hbase.export.visibility.labels", "raybulk does not carry visibility labels")
    arguments.ignore("hbase.export.scanner.batch", "hbase.export.scanner.caching")
    job = make_job(**scan, raw=arguments.flag("hbase.mapreduce.include.deleted.rows"), **settings)
    if job.format not in (None, "sequencefile", "parquet"):
        raise UsageError(f"export writes sequencefile or parquet, not {job.format}")
    header = None if job.format == "parquet" else _header(arguments)
    return _Export(str(arguments.table(words[0])), arguments.path(words[1]), job, header)


def _header(arguments: Arguments) -> SequenceHeader:
    """Hadoop still reads each property under its older name too."""
    is_compressed = arguments.flag(_COMPRESS) | arguments.flag("mapred.output.compress")
    codecs = [arguments.text(key) for key in (f"{_COMPRESS}.codec", "mapred.output.compression.codec")]
    units = [
        arguments.choice(key, "none", "record", "block")
        for key in (f"{_COMPRESS}.type", "mapred.output.compression.type")
    ]
    codec, unit = next(filter(None, [*codecs, *CODECS])), next(filter(None, units), "record")
    if not is_compressed or unit == "none":
        return SequenceHeader(EXPORT_CLASSES, None, False, os.urandom(16))
    if codec not in CODECS:
        raise UsageError(f"raybulk cannot write the codec {codec!r}{did_you_mean(codec, CODECS)}")
    return SequenceHeader(EXPORT_CLASSES, codec, unit == "block", os.urandom(16))


@dataclass(frozen=True)
class _Export:
    source: str
    output: str
    job: Job
    header: SequenceHeader | None  # None for Parquet

    def __call__(self) -> Outcome:
        started, storage = time.monotonic(), storage_for(self.output)
        splits = plan_table(self.source, self.job, is_copy=True, split_bytes=lambda _: _FILE_BYTES)
        with storage_errors(f"export to {self.output}"):
            with self._work_folder() as folder:
                files = self._write(splits, folder)
                suffix = "" if self.header else ".parquet"

                def publish(number: int) -> None:
                    storage.rename(files[number].url, join(self.output, f"part-m-{number:05}{suffix}"))

                in_threads(publish, range(len(files)))
            storage.create(join(self.output, "_SUCCESS")).close()
        counts = sum((file.counts for file in files), Counter[str]())
        seconds = dict.fromkeys(("write", "total"), round(time.monotonic() - started, 3))
        entries = {"status": "exported", "files": len(files), "seconds": seconds, "output": self.output}
        return Outcome(
            Report.from_dict({**counts, **entries}), {"Map output records": counts["rows_written"]}
        )

    @contextmanager
    def _work_folder(self) -> Iterator[str]:
        """Files wait here until all are whole. Readers skip it, by its name."""
        storage, folder = storage_for(self.output), join(self.output, "_temporary")
        if (found := storage.stat(self.output)) and (not found.is_dir or storage.list(self.output)):
            raise StorageError(f"{self.output} is not an empty folder")
        storage.make_dirs(folder)
        try:
            yield folder
        finally:
            with suppress(OSError):
                storage.delete(folder)

    def _write(self, splits: Sequence[Split], folder: str) -> list[Exported]:
        write = partial(export_split, header=self.header, folder=folder)
        if sum(split.size for split in splits) > BYTES_WORTH_RAY:
            return self._write_on_ray(write, splits, folder)
        return in_threads(write, splits, _SPLITS_PER_CORE * (self.job.workers or os.cpu_count() or 1))

    def _write_on_ray(
        self, write: Callable[[Split], Exported], splits: Sequence[Split], folder: str
    ) -> list[Exported]:
        import ray

        from raybulk.shuffle.nodes import check_nodes, near, working_nodes
        from raybulk.shuffle.session import connect
        from raybulk.shuffle.worker import WorkerSettings, cancel_unfinished, explained_failures, run_with

        connect()
        nodes = working_nodes(self.job.workers)
        able = check_nodes(nodes, (), folder)
        is_anywhere = able == working_nodes()
        task: Any = ray.remote(num_cpus=1 / _SPLITS_PER_CORE, max_retries=5)(run_with)
        worker, tasks, running = WorkerSettings(), [], list[Any]()
        try:
            with explained_failures():
                for number, split in enumerate(splits):
                    if len(running) >= _SPLITS_PER_CORE * sum(node.cores for node in able):
                        done, running = ray.wait(running)
                        ray.get(done)
                    place = "SPREAD" if is_anywhere else near(able[number % len(able)].id)
                    tasks.append(task.options(scheduling_strategy=place).remote(worker, write, split))
                    running.append(tasks[-1])
                return list(ray.get(tasks))
        except BaseException:
            cancel_unfinished(running)
            raise
