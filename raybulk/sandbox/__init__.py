"""Real servers on loopback, run from their Maven artifacts."""

from raybulk.sandbox.hbase import HBase
from raybulk.sandbox.hdfs import Hdfs
from raybulk.sandbox.sandbox import Part, Sandbox, Status

__all__ = ["HBase", "Hdfs", "Part", "Sandbox", "Status"]
