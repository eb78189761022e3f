"""Cassandra's own driver and tools, as the judges."""

import subprocess
import uuid

from cassandra.cluster import EXEC_PROFILE_DEFAULT, Cluster, ExecutionProfile
from cassandra.policies import RoundRobinPolicy
from cassandra.query import tuple_factory

from raybulk.sandbox.cassandra import Node


class Judge:
    def __init__(self, sandbox, **driver):
        self.sandbox, self.port = sandbox, sandbox.status().cassandra_port
        profile = ExecutionProfile(RoundRobinPolicy(), request_timeout=120, row_factory=tuple_factory)
        self.session = Cluster(
            ["127.0.0.1"],
            self.port,
            protocol_version=4,
            execution_profiles={EXEC_PROFILE_DEFAULT: profile},
            schema_metadata_enabled=False,
            **driver,
        ).connect()

    def close(self):
        self.session.cluster.shutdown()

    def __call__(self, query):
        return list(self.session.execute(query))

    def keyspace(self, replicas=1):
        """Makes a new one, and uses it."""
        name = f"k{uuid.uuid4().hex[:10]}"
        replication = {"class": "NetworkTopologyStrategy", "datacenter1": replicas}
        self(f"CREATE KEYSPACE {name} WITH replication = {replication}")
        self.session.set_keyspace(name)
        return name

    def url(self, table):
        return f"cassandra://127.0.0.1:{self.port}/{self.session.keyspace}.{table}"

    def table(self, definition):
        """Makes one in the keyspace in use, and returns its name and URL."""
        name = f"t{uuid.uuid4().hex[:10]}"
        self(f"CREATE TABLE {name} {definition}")
        return name, self.url(name)

    def java(self, main, *arguments, node=1):
        command = Node(self.sandbox, node).java(main, *arguments, options=["-XX:TieredStopAtLevel=1"])
        done = subprocess.run(command, capture_output=True, text=True, timeout=300)
        assert done.returncode == 0, f"{main} failed:\n{done.stdout[-2000:]}\n{done.stderr[-4000:]}"
        return done.stdout

    def nodetool(self, *arguments, node=1):
        port = Node(self.sandbox, node).jmx_port
        return self.java("org.apache.cassandra.tools.NodeTool", "-h", "127.0.0.1", "-p", port, *arguments)
