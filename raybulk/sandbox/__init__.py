"""Real servers on loopback, run from their Maven artifacts."""

from raybulk.sandbox.cassandra import Cassandra
from raybulk.sandbox.hbase import HBase
from raybulk.sandbox.hdfs import Hdfs
from raybulk.sandbox.sandbox import Part, Sandbox, Status

__all__ = ["Cassandra", "HBase", "Hdfs", "Part", "Sandbox", "Status"]
