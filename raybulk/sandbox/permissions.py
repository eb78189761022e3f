"""What the superusers of a new secured sandbox give the others. Run with `hdfs` or `hbase` to be one."""

import sys

from raybulk.hbase.client import Cluster
from raybulk.hbase.rpc.retry import pauses
from raybulk.hbase.site import Site
from raybulk.storage.hdfs import HdfsStorage

_START_SECONDS = 120


def make_folders() -> None:
    root = Site.load()["fs.defaultFS"]
    hdfs = HdfsStorage(root)
    for path, owner, mode in (
        ("/hbase", "hbase", 0o711),
        ("/user/loader", "loader", 0o755),
        ("/user/guest", "guest", 0o755),
        ("/tmp", "hdfs", 0o1777),
    ):
        hdfs.make_dirs(root + path, mode)
        hdfs.chown(root + path, owner)


def grant_tables() -> None:
    with Cluster("hbase:acl") as cluster:
        # The master makes this table just after it says that it is ready.
        next(_ for _ in pauses(_START_SECONDS, 0.2) if cluster.exists(cluster.url.table))
        cluster.admin.grant("loader", "default", "RWC")


if __name__ == "__main__":
    {"hdfs": make_folders, "hbase": grant_tables}[sys.argv[1]]()
