"""Which of Hadoop's and HBase's properties only tune their own machinery."""

import re

_TUNING = (
    "dfs.block",
    "dfs.client.",
    "dfs.replication",
    "fs.permissions.umask-mode",
    "hadoop.tmp.dir",
    "hbase.bulkload.retries.",
    "hbase.client.max.",
    "hbase.client.operation.timeout",
    "hbase.client.pause",
    "hbase.client.retries.",
    "hbase.client.rpc.codec",  # tags are always carried
    "hbase.client.scanner.",
    "hbase.client.write.buffer",
    "hbase.fs.tmp.dir",
    "hbase.mapreduce.bulkload.",
    "hbase.mapreduce.input.autobalance",
    "hbase.mapreduce.inputtable.shufflemaps",
    "hbase.mapreduce.scan.cache",
    "hbase.mapreduce.tableinput.mappers.per.region",
    "hbase.mapreduce.tif.",
    "hbase.regionserver.lease.period",
    "hbase.rpc.read.timeout",
    "hbase.rpc.timeout",
    "hbase.rpc.write.timeout",
    "io.file.buffer.size",
    "io.seqfile.",
    "io.sort.",
    "ipc.client.connect",
    "mapred.",
    "mapreduce.",
    "putcombiner.",
    "putsortreducer.",
    "reducer.row.threshold",
    "yarn.",
    "zookeeper.recovery.retry",
    "zookeeper.session.timeout",
)
# These choose which input is read, or which code reads it.
_NOT_TUNING = re.compile(r"\.class$|line\.?maxlength|linerecordreader|ignore\.subdirs|\.input\.?dir$")


def is_tuning(key: str) -> bool:
    return key.startswith(_TUNING) and not _NOT_TUNING.search(key)
