"""HDFS with one NameNode and one DataNode, and Hadoop's local job runner."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from raybulk.sandbox.java import add_opens
from raybulk.sandbox.processes import LOOPBACK, Server, free_port
from raybulk.sandbox.sandbox import Sandbox
from raybulk.sandbox.setup import Setup

NAMENODE = "org.apache.hadoop.hdfs.server.namenode.NameNode"
DATANODE = "org.apache.hadoop.hdfs.server.datanode.DataNode"

_JVM_OPTIONS = [
    *add_opens(["java.nio", "sun.nio.ch", "java.lang", "java.lang.reflect", "java.io"]),
    *add_opens(["java.util", "java.util.concurrent", "jdk.internal.ref"]),
    "--add-exports=java.base/jdk.internal.misc=ALL-UNNAMED",
    "-Dorg.apache.hbase.thirdparty.io.netty.tryReflectionSetAccessible=true",
]

_LOG4J = """\
log4j.rootLogger=INFO,console
log4j.appender.console=org.apache.log4j.ConsoleAppender
log4j.appender.console.target=System.err
log4j.appender.console.layout=org.apache.log4j.PatternLayout
log4j.appender.console.layout.ConversionPattern=%d{ISO8601} %-5p %c{2}: %m%n
log4j.logger.org.apache.zookeeper=WARN
log4j.logger.org.apache.hadoop.hdfs.server.namenode.FSNamesystem.audit=WARN
log4j.logger.org.apache.hadoop.hdfs.server.datanode.DataNode.clienttrace=WARN
"""


@dataclass
class Hdfs:
    """The servers `namenode` and `datanode`. They run from the jars that the `HBase` part brings."""

    settings: Mapping[str, object] = field(default_factory=dict)

    def configure(self, setup: Setup) -> None:
        # The web servers refuse to start without these, which the Maven jars leave out.
        for application in ("hdfs", "datanode", "static"):
            (setup.conf / "webapps" / application).mkdir(parents=True)
        (setup.conf / "log4j.properties").write_text(_LOG4J)

        url = f"hdfs://{LOOPBACK}:{free_port()}"
        setup.addresses["hdfs_url"] = url
        setup.env["HADOOP_CONF_DIR"] = str(setup.conf)
        setup.jvm_options += _JVM_OPTIONS
        setup.site("core").update({"fs.defaultFS": url, "hadoop.tmp.dir": setup.data / "hadoop"})
        setup.site("hdfs").update(
            {
                "dfs.replication": 1,
                "dfs.namenode.safemode.extension": 0,
                "dfs.namenode.http-address": f"{LOOPBACK}:0",
                "dfs.datanode.hostname": "localhost",
                "dfs.datanode.address": f"{LOOPBACK}:0",
                "dfs.datanode.ipc.address": f"{LOOPBACK}:0",
                "dfs.datanode.http.address": f"{LOOPBACK}:0",
                # Java clients otherwise sleep 400 ms when they close a file before the DataNode reports.
                "dfs.client.block.write.locateFollowingBlock.initial.delay.ms": 10,
                "dfs.client.block.write.locateFollowingBlock.retries": 12,
                **self.settings,
            }
        )
        setup.site("mapred").update(
            {
                "mapreduce.framework.name": "local",
                "mapreduce.jobtracker.staging.root.dir": setup.data / "jobs",
                "mapreduce.client.completion.pollinterval": 100,
                "mapreduce.client.progressmonitor.pollinterval": 100,
            }
        )

    def start(self, sandbox: Sandbox) -> None:
        sandbox.processes.run("format", sandbox.java(NAMENODE, "-format", "-nonInteractive"))
        sandbox.processes.start(
            Server("namenode", sandbox.java(NAMENODE), ready="NameNode RPC up"),
            Server("datanode", sandbox.java(DATANODE), ready="Successfully sent block report"),
        )
