"""A Cassandra ring. Its nodes share one address and differ in their ports."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, ClassVar

from raybulk.sandbox.java import Artifact, Jars, add_opens, find_java
from raybulk.sandbox.processes import LOOPBACK, Server, free_port
from raybulk.sandbox.sandbox import Sandbox
from raybulk.sandbox.setup import Setup

_DAEMON = "org.apache.cassandra.service.CassandraDaemon"

JVM_OPTIONS = [
    *add_opens(["java.io", "java.nio", "java.math", "java.util", "sun.nio.ch"]),
    *add_opens(f"java.lang{inner}" for inner in ("", ".module", ".ref", ".reflect")),
    *add_opens(["java.util.concurrent", "java.util.concurrent.atomic"]),
    *add_opens(
        f"jdk.internal.{name}" for name in ("loader", "math", "misc", "module", "ref", "reflect", "util.jar")
    ),
    *add_opens(["java.sql"], "java.sql"),
    *add_opens(["sun.rmi.registry", "sun.rmi.server"], "java.rmi"),
    *add_opens(["com.sun.jmx.remote.internal.rmi"], "java.management.rmi"),
    *add_opens(["com.sun.management.internal"], "jdk.management"),
    "-Djdk.attach.allowAttachSelf=true",
    "-Djava.net.preferIPv4Stack=true",
]

_LOGBACK = """\
<configuration>
  <appender name="console" class="ch.qos.logback.core.ConsoleAppender">
    <target>System.err</target>
    <encoder><pattern>%date %-5level %logger{0}: %message%n</pattern></encoder>
  </appender>
  <root level="INFO"><appender-ref ref="console"/></root>
</configuration>
"""


@dataclass
class Cassandra:
    """The servers `cassandra1`, `cassandra2` and so on. `settings` go into each node's cassandra.yaml."""

    nodes: int = 1
    settings: Mapping[str, Any] = field(default_factory=dict)
    heap: str = "1g"

    jars: ClassVar[Jars] = Jars("cassandra-5.0", (Artifact("org.apache.cassandra:cassandra-all:5.0.9"),))

    def configure(self, setup: Setup) -> None:
        (setup.conf / "cassandra-logback.xml").write_text(_LOGBACK)
        storage_ports = [free_port() for _ in range(self.nodes)]
        native_ports = [free_port() for _ in range(self.nodes)]
        seeds = ",".join(f"{LOOPBACK}:{port}" for port in storage_ports)
        for number, (storage, native) in enumerate(zip(storage_ports, native_ports, strict=True), 1):
            settings = {
                "cluster_name": "raybulk sandbox",
                "partitioner": "org.apache.cassandra.dht.Murmur3Partitioner",
                "num_tokens": 16,
                "endpoint_snitch": "SimpleSnitch",
                "seed_provider": [
                    {
                        "class_name": "org.apache.cassandra.locator.SimpleSeedProvider",
                        "parameters": [{"seeds": seeds}],
                    }
                ],
                "listen_address": LOOPBACK,
                "rpc_address": LOOPBACK,
                "storage_port": storage,
                "native_transport_port": native,
                "commitlog_sync": "periodic",
                "commitlog_sync_period": "10s",
                "auto_snapshot": False,
                "materialized_views_enabled": True,
                **self.settings,
            }
            # JSON is YAML.
            (setup.conf / f"cassandra{number}.yaml").write_text(json.dumps(settings, indent=2))
            (setup.conf / f"cassandra{number}.jmx").write_text(str(free_port()))
        setup.addresses["cassandra_port"] = native_ports[0]
        setup.classpath.append(self.jars.classpath())
        setup.jvm_options += JVM_OPTIONS

    def start(self, sandbox: Sandbox) -> None:
        agent = next(self.jars.fetch().glob("jamm-*.jar"))
        servers = []
        for number in range(1, self.nodes + 1):
            node = Node(sandbox, number)
            options = [
                f"-javaagent:{agent}",
                f"-Dcassandra.jmx.local.port={node.jmx_port}",
                "-Dcassandra-foreground=yes",
                "-Dcassandra.skip_wait_for_gossip_to_settle=0",
                "-Dcassandra.ring_delay_ms=1000",
                "-Dcassandra.superuser_setup_delay_ms=0",
            ]
            argv = node.java(_DAEMON, heap=self.heap, options=options)
            servers.append(Server(node.name, argv, ready="Startup complete"))
        sandbox.processes.start(*servers)


@dataclass(frozen=True)
class Node:
    """One node of a sandbox's ring, counted from 1."""

    sandbox: Sandbox
    number: int = 1

    @property
    def name(self) -> str:
        return f"cassandra{self.number}"

    @property
    def config(self) -> Path:
        return self.sandbox.conf / f"{self.name}.yaml"

    @property
    def settings(self) -> dict[str, Any]:
        return dict(json.loads(self.config.read_text()))

    @property
    def jmx_port(self) -> int:
        return int(self.config.with_suffix(".jmx").read_text())

    def java(
        self, main: str | Path, *arguments: object, heap: str = "1g", options: Sequence[str] = ()
    ) -> list[str]:
        """The command that runs a class from Cassandra's jars, which clash with HBase's."""
        return [
            find_java(),
            f"-Xmx{heap}",
            "-XX:+UseSerialGC",
            *JVM_OPTIONS,
            f"-Djava.io.tmpdir={self.sandbox.data}",
            f"-Dlogback.configurationFile={self.sandbox.conf / 'cassandra-logback.xml'}",
            f"-Dcassandra.config={self.config.as_uri()}",
            f"-Dcassandra.storagedir={self.sandbox.data / self.name}",
            *options,
            *("-cp", Cassandra.jars.classpath(), str(main)),
            *map(str, arguments),
        ]
