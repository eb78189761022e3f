"""Yardsticks for the tools: the part of a job that HDFS and the codec need, in a process that is warm."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import TypeVar

from benchmarks.contenders import contender
from benchmarks.contenders.tools import COPY_SNAPSHOT, EXPORT, exported, is_plain_tsv, loaded_table
from benchmarks.services import CORES
from benchmarks.trial import Trial
from raybulk import storage
from raybulk.hbase import hfile
from raybulk.hbase.model import TableName
from raybulk.threads import in_threads

T = TypeVar("T")


def _write_each(write: Callable[[T, str], object], items: Sequence[T], folder: str) -> None:
    in_threads(lambda number: write(items[number], f"{folder}/{number}"), range(len(items)), 2 * CORES)


def _time_writing(trial: Trial, write: Callable[[T, str], object], items: Sequence[T]) -> None:
    call = partial(trial.python(trial.services.hbase.status().env), _write_each, write)
    trial.services.stop_ray()
    call(items[:1], trial.hdfs_folder())
    with trial.timed():
        call(items, trial.hdfs_folder())


def _write_zeros(size: int, url: str) -> None:
    zeros = bytes(1 << 20)
    with storage.storage_for(url).create(url) as file:
        for start in range(0, size, len(zeros)):
            file.write(zeros[: size - start])


@contender("hdfs-write-alone", EXPORT, is_plain_tsv)
def write_alone(trial: Trial) -> None:
    """One process writes zeros to HDFS through hdfs-native, in files of the export's sizes."""
    folder = exported(trial)
    sizes = [file.size for file in storage.storage_for(folder).list(folder)]
    storage.storage_for(folder).delete(folder)
    _time_writing(trial, _write_zeros, sizes)


@contender("rewrite-alone", COPY_SNAPSHOT, is_plain_tsv)
def rewrite_alone(trial: Trial) -> None:
    """One process writes the cells of each store file to a new one on HDFS: no Ray, Arrow, checks or load."""
    regions = trial.hbase.regions(TableName.parse(loaded_table(trial)))
    files = [url for region in regions for url in trial.hbase.store_files(region)]
    _time_writing(trial, hfile.copy_range, files)
