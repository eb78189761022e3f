"""Encoders alone, and the floor that the codec sets.

An encoder's time is its user CPU time, which leaves out the kernel's copying of the output.
"""

import resource
import shutil
import time
from pathlib import Path

import pyarrow as pa
from pyarrow import csv

from benchmarks.contenders import BUILD, Task, contender
from benchmarks.contenders.own import build_command
from benchmarks.meter import Usage
from benchmarks.services import CORES
from benchmarks.trial import Output, Trial
from benchmarks.workloads import TIMESTAMP, Workload
from raybulk._native import Records, Sorted
from raybulk.job.cells import Cells
from raybulk.mapping import cell_format

ENCODE = Task("Encoder alone: the first file's cells, sorted in memory; one core, no codec", False)
_PASSES = 4
_BLOCK_BYTES = 65_536
# A single-purpose loop for the whole job takes this many times the CPU of its compression alone.
_FLOOR_PER_COMPRESSION = 1.8


def _is_reference(workload: Workload) -> bool:
    return workload.name == "reference"


@contender("storefilewriter", ENCODE, _is_reference)
def store_file_writer(trial: Trial) -> Output:
    """HBase 2.6 StoreFileWriter with a row bloom; user CPU time of the fastest of four passes."""
    services, fields = trial.services, ",".join(trial.workload.schema.names)
    classpath = services.compiled("EncoderAlone", services.hbase.status().classpath)
    arguments = [trial.input.files[0], fields, TIMESTAMP, trial.folder / "d" / "cells"]
    command = services.java("EncoderAlone", *arguments, classpath=classpath, options=services.hbase_jvm())
    seconds = float(trial.run(command, timed=False))
    trial.usage = Usage(seconds, seconds)
    return trial.hfiles_in(trial.folder)


@contender("raybulk-encoder", ENCODE, _is_reference)
def encoder(trial: Trial) -> Output:
    """The writer that a load uses, with a row bloom; user CPU time of the fastest of four passes."""
    seconds = trial.python()(_encode, trial.workload, trial.input.files[0], trial.folder / "out")
    trial.usage = Usage(seconds, seconds)
    return trial.hfiles_in(trial.folder / "out")


def _encode(workload: Workload, file: Path, output: Path) -> float:
    table = csv.read_csv(
        file,
        csv.ReadOptions(column_names=workload.schema.names),
        csv.ParseOptions(delimiter="\t"),
        csv.ConvertOptions(column_types=workload.schema),
    )
    format = cell_format(Cells(**workload.cell_settings()), TIMESTAMP)
    mapper, records = format.mapper(), Records()
    for batch in table.to_batches():
        mapper.add(batch, file.name, records)
    runs = list(records.sort().cut_evenly(1))
    writers = format.writers(mapper.facts(), [], {"d": {"compression": "none", "bloom": "row"}}, 2**40)
    seconds = []
    for _ in range(_PASSES):
        shutil.rmtree(output, ignore_errors=True)
        output.mkdir()
        in_order, started = Sorted.merge(runs), resource.getrusage(resource.RUSAGE_SELF).ru_utime
        writer = writers.open(str(output), "0" * 24)
        writer.write(in_order)
        writer.close()
        seconds.append(resource.getrusage(resource.RUSAGE_SELF).ru_utime - started)
    return min(seconds)


@contender("floor", BUILD, _is_reference)
def floor(trial: Trial) -> None:
    """Not a loader, but the least work that the job needs: 1.8 times the time that libsnappy takes for the
    uncompressed files in 64 KB blocks, shared among the cores."""
    command = build_command(trial, families={"d": {"compression": "none"}})
    trial.run(command, trial.ray.env, timed=False)
    trial.services.stop_ray()
    snappy, seconds = pa.Codec("snappy"), 0.0
    for path in (trial.folder / "out" / "d").iterdir():
        data = pa.py_buffer(path.read_bytes())
        started = time.perf_counter()
        for offset in range(0, data.size, _BLOCK_BYTES):
            snappy.compress(data[offset : offset + _BLOCK_BYTES])
        seconds += time.perf_counter() - started
    trial.details["snappy_s"] = seconds
    trial.usage = Usage(_FLOOR_PER_COMPRESSION * seconds / CORES, _FLOOR_PER_COMPRESSION * seconds)
