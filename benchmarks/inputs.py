"""A workload's input files, written once for each size and seed."""

import contextlib
import gzip
import json
import os
import shutil
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path

import numpy as np
import pyarrow as pa
from pyarrow import csv, orc, parquet

from benchmarks.workloads import Workload

_BATCH_BYTES = 25 * 2**20


@dataclass(frozen=True)
class Input:
    folder: Path
    cells: int  # that a right load writes

    @property
    def files(self) -> list[Path]:
        return sorted(self.folder.iterdir())

    @property
    def size(self) -> int:
        return sum(file.stat().st_size for file in self.files)


def generate(workload: Workload, seed: int, root: Path) -> Input:
    files = min(workload.files, workload.rows)
    folder = root / f"{workload.shape.__name__}-{workload.rows}-seed{seed}-{files}-{workload.format}"
    finished = folder / "cells.json"
    if not finished.exists():
        shutil.rmtree(folder, ignore_errors=True)
        (folder / "files").mkdir(parents=True)

        def write(part: int) -> int:
            start, stop = (workload.rows * edge // files for edge in (part, part + 1))
            path = folder / "files" / f"part-{part:03}.{workload.format}"
            return _write_file(workload, seed, path, range(start, stop))

        with ThreadPoolExecutor(os.cpu_count()) as pool:
            finished.write_text(json.dumps(sum(pool.map(write, range(files)))))
    return Input(folder / "files", json.loads(finished.read_text()))


def _write_file(workload: Workload, seed: int, path: Path, numbers: range) -> int:
    def rows(start: int, stop: int) -> pa.Table:
        unique = np.arange(start, stop, dtype=np.uint64) + np.uint64(seed << 40)
        return workload.shape(unique, np.random.default_rng([seed, start]))

    sample, fields, cells = rows(0, 16), list(workload.columns), 0
    edges = [*numbers[:: _BATCH_BYTES * len(sample) // sample.nbytes], numbers.stop]
    with _writer(path, workload.format, sample.schema) as write:
        for start, stop in pairwise(edges):
            table = rows(start, stop)
            write(table)
            cells += sum(len(table) - table[name].null_count for name in fields)
    return cells


@contextlib.contextmanager
def _writer(path: Path, format: str, schema: pa.Schema) -> Iterator[Callable[[pa.Table], object]]:
    if format in ("parquet", "orc"):
        with parquet.ParquetWriter(path, schema) if format == "parquet" else orc.ORCWriter(path) as columnar:
            yield columnar.write
        return
    delimiter = "," if format == "csv" else "\t"
    options = csv.WriteOptions(include_header=False, delimiter=delimiter, quoting_style="none")
    with gzip.open(path, "wb", compresslevel=1) if format.endswith(".gz") else path.open("wb") as text:
        if format == "jsonl":
            yield lambda table: table.to_pandas().to_json(text, orient="records", lines=True)
        else:
            yield lambda table: csv.write_csv(table, text, options)
