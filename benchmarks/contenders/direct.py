"""Puts in place of files. A loop takes minutes on the whole reference input, so give it --rows 1000000."""

import time
from collections.abc import Sequence
from pathlib import Path

from benchmarks.contenders import Task, contender, own
from benchmarks.contenders.tools import is_plain_tsv
from benchmarks.meter import Usage, metered
from benchmarks.trial import Output, Trial
from benchmarks.workloads import TIMESTAMP

DIRECT = Task("Direct writes")
_BATCH_ROWS = 5000
_IDLE_SECONDS = 10


def _put_lines(port: int, table: str, files: Sequence[Path], columns: Sequence[bytes]) -> None:
    import happybase

    rows = happybase.Connection("127.0.0.1", port).table(table)
    with rows.batch(timestamp=TIMESTAMP, batch_size=_BATCH_ROWS * len(columns)) as batch:
        for path in files:
            with Path(path).open("rb") as lines:
                for line in lines:
                    key, *values = line.rstrip(b"\n").split(b"\t")
                    batch.put(key, dict(zip(columns, values, strict=True)))


@contender("happybase", DIRECT, is_plain_tsv)
def loop(trial: Trial) -> Output:
    """One Python process that puts each line through the Thrift gateway, in batches of 5,000 rows."""
    table, call = trial.table(), trial.python()
    columns = [column.encode() for column in trial.workload.columns.values()]
    with trial.timed():
        call(_put_lines, trial.services.hbase.status().thrift_port, table, trial.input.files, columns)
    return trial.cells_of(table)


def _idle_cores(trial: Trial) -> float:
    """What the Ray cluster uses with no job, which adds up while a load waits for the servers."""
    with metered(idle := Usage(), trial.services.server_pids(), trial.services.spill):
        time.sleep(_IDLE_SECONDS)
    return idle.cpu_s / idle.wall_s


@contender("raybulk-direct", DIRECT, is_plain_tsv)
def direct(trial: Trial) -> Output:
    """The whole process of `raybulk load --mode direct`, on a Ray cluster that is already up."""
    table = trial.table()
    command = own.command(trial, "load", {"to": trial.url(table), "mode": "direct"})
    own.run_cold(trial, command, trial.services.hbase.status().env)
    output = trial.cells_of(table)
    trial.details["idle_cpu_s"] = _idle_cores(trial) * trial.usage.wall_s
    return output
