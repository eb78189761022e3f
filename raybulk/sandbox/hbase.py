"""HBase with ZooKeeper and the Thrift gateway, on the sandbox's HDFS."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from raybulk.sandbox.java import Artifact, Jars
from raybulk.sandbox.processes import LOOPBACK, Server, free_port
from raybulk.sandbox.sandbox import Sandbox
from raybulk.sandbox.setup import Setup

# These modules are published for Hadoop 2 only; without its jars they run on Hadoop 3 as well.
_HADOOP_2_MODULES = ("thrift", "compression-snappy", "compression-lz4", "compression-zstd")

HBASE_2_6 = Jars(
    "hbase-2.6",
    (
        Artifact("org.apache.hbase:hbase-server:2.6.1-hadoop3"),
        Artifact("org.apache.hbase:hbase-mapreduce:2.6.1-hadoop3"),
        Artifact("org.apache.hadoop:hadoop-mapreduce-client-jobclient:3.3.5"),
        *(
            Artifact(f"org.apache.hbase:hbase-{module}:2.6.1", ("org.apache.hbase", "org.apache.hadoop"))
            for module in _HADOOP_2_MODULES
        ),
    ),
)

CODECS = {
    f"hbase.io.compress.{name}.codec": f"org.apache.hadoop.hbase.io.compress.{codec}"
    for name, codec in {
        "snappy": "xerial.SnappyCodec",
        "lz4": "lz4.Lz4Codec",
        "zstd": "zstd.ZstdCodec",
    }.items()
}

_ON_LOOPBACK = {
    "hbase.zookeeper.quorum": LOOPBACK,
    "hbase.zookeeper.property.clientPortAddress": LOOPBACK,
    "hbase.master.hostname": "localhost",
    "hbase.master.ipc.address": LOOPBACK,
    "hbase.master.port": 0,
    "hbase.master.info.port": -1,
    "hbase.unsafe.regionserver.hostname": "localhost",
    "hbase.regionserver.ipc.address": LOOPBACK,
    "hbase.regionserver.port": 0,
    "hbase.regionserver.info.port": -1,
    "hbase.regionserver.thrift.ipaddress": LOOPBACK,
    "hbase.thrift.info.port": -1,
}

# The stock pauses batch the work of a large cluster. Here they would only be waiting.
_SHORT_PAUSES = {
    "hbase.master.wait.on.regionservers.interval": 200,
    "hbase.master.wait.on.regionservers.timeout": 1000,
    "hbase.assignment.dispatch.wait.msec": 10,
    "hbase.procedure.remote.dispatcher.delay.msec": 10,
    "hbase.zookeeper.property.tickTime": 1000,
}

# A busy or sleeping laptop must not end the master's session, nor an idle client's connection.
_LONG_TIMEOUTS = {
    "hbase.zookeeper.property.maxSessionTimeout": 86_400_000,
    "zookeeper.session.timeout.localHBaseCluster": 86_400_000,
    "hbase.thrift.server.socket.read.timeout": 0,
}


@dataclass
class HBase:
    """The server `hbase` holds ZooKeeper, the master and one region server.

    Extra region servers are processes of their own, `regionserver-1` and so on, to kill and restart.
    """

    settings: Mapping[str, object] = field(default_factory=dict)
    extra_region_servers: int = 0
    thrift: bool = True
    jars: Jars = HBASE_2_6
    heap: str = "2g"

    def configure(self, setup: Setup) -> None:
        zookeeper_port = free_port()
        setup.classpath.append(self.jars.classpath())
        setup.env["HBASE_CONF_DIR"] = str(setup.conf)
        setup.addresses["hbase_url"] = f"hbase://{LOOPBACK}:{zookeeper_port}"
        if self.thrift:
            setup.addresses["thrift_port"] = free_port()
        setup.site("hbase").update(
            {
                "hbase.rootdir": f"{setup.addresses['hdfs_url']}/hbase",
                "hbase.tmp.dir": setup.data / "hbase",
                "hbase.cluster.distributed": False,
                "hbase.zookeeper.property.clientPort": zookeeper_port,
                **_ON_LOOPBACK,
                **CODECS,
                **_SHORT_PAUSES,
                **_LONG_TIMEOUTS,
                **self.settings,
            }
        )

    def start(self, sandbox: Sandbox) -> None:
        master = sandbox.java("org.apache.hadoop.hbase.master.HMaster", "start", heap=self.heap)
        servers = [Server("hbase", master, ready="Master has completed initialization")]
        if port := sandbox.status().thrift_port:
            gateway = sandbox.java("org.apache.hadoop.hbase.thrift.ThriftServer", "start", "-p", port)
            servers.append(Server("thrift", gateway, ready=port))
        sandbox.processes.start(*servers)

        region_server = sandbox.java(
            "org.apache.hadoop.hbase.regionserver.HRegionServer",
            "-Dhbase.cluster.distributed=true",
            "-Dzookeeper.session.timeout=6000",  # how long the master takes to notice a kill
            "start",
        )
        sandbox.processes.start(
            *(
                Server(f"regionserver-{number + 1}", region_server, ready="Serving as")
                for number in range(self.extra_region_servers)
            )
        )
